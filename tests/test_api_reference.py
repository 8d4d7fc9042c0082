"""The Python reference covers every public name, as it is today."""

import inspect
import re

import pytest
from estimator_lists import ESTIMATORS
from tables import ROOT

import whytree

PAGE = (ROOT / "docs" / "api.md").read_text("utf-8")
INTRODUCTION, *SECTIONS = re.split(r"(?m)^## ", PAGE)
CALLABLE = sorted(set(whytree.__all__) - {"WhytreeError"})


def written(name, parameters):
    """A signature as the page writes it: without annotations, and in double quotes."""
    plain = inspect.Signature([one.replace(annotation=one.empty) for one in parameters])
    return name + str(plain).replace("'", '"')


def test_the_page_lists_the_public_names_and_no_others():
    assert sorted(re.findall(r"(?m)^(\w+)\(", PAGE)) == CALLABLE
    assert "`WhytreeError`" in PAGE


@pytest.mark.parametrize("name", CALLABLE)
def test_the_signature_is_real_and_each_parameter_is_explained(name):
    parameters = inspect.signature(getattr(whytree, name)).parameters
    [section] = [one for one in SECTIONS if f"\n{name}(" in one]
    assert written(name, parameters.values()) in " ".join(section.split())
    assert [one for one in parameters if f"`{one}`" not in INTRODUCTION + section] == []


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_method_of_our_own_is_listed(kind):
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if method.__module__.startswith("whytree") and not name.startswith("_"):
            _self, *parameters = inspect.signature(method).parameters.values()
            assert f"`{written(name, parameters)}`" in PAGE
