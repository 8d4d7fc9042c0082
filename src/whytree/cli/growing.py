"""From the options about the tree to an algorithm."""

import re
from dataclasses import asdict
from typing import Any

from whytree.algorithms import ALGORITHMS, algorithm_class, configured
from whytree.algorithms.base import Algorithm
from whytree.algorithms.options import criterion_code
from whytree.cli.options import Growing
from whytree.data.reading.names import matching_names
from whytree.data.reading.options import listed, quoted
from whytree.errors import WhytreeError
from whytree.tree import Schema
from whytree.tree.naming import label_text

_FLAGS = {
    "max_leaf_nodes": "max-leaves",
    "n_jobs": "jobs",
    "prune": "no-prune",
    "subtree_raising": "no-raising",
}


def algorithm_name(growing: Growing, default: str) -> tuple[str, list[str]]:
    """The one asked for, the default, or else the first that takes every option; and a note."""
    # Every algorithm has folds to seed, and bins on a cluster.
    options = sorted(_given(growing).keys() - {"random_state", "max_bins"})
    takers = [name for name in (default, *ALGORITHMS) if all(takes(name, o) for o in options)]
    if growing.algorithm or not takers or takers[0] == default:
        return growing.algorithm or default, []
    lacking = listed(_flag(option) for option in options if not takes(default, option))
    return takers[0], [f"Used --algorithm {takers[0]}, since {default} does not take {lacking}."]


def _given(growing: Growing) -> dict[str, Any]:
    options = {key: value for key, value in asdict(growing).items() if value is not None}
    options.pop("algorithm", None)
    for negation in [key for key in options if key.startswith("no_")]:
        options[negation.removeprefix("no_")] = not options.pop(negation)
    return options


def algorithm_for(name: str, growing: Growing, schema: Schema | None = None) -> Algorithm:
    """Without a schema, costs are left out: that serves to check the rest before reading."""
    options = _given(growing)
    if not 0 <= options.get("random_state", 0) < 2**32:
        raise WhytreeError("--seed must be a whole number from 0 to 4294967295.")
    if growing.n_jobs == 0:
        raise WhytreeError("--jobs must be 1 or more; or -1 for all cores, -2 for all but one.")
    if schema is not None and growing.criterion is not None:
        criterion_code(growing.criterion, classify=schema.classes is not None)
    costs = [_split_cost(argument) for argument in options.pop("costs", ())]
    if not takes(name, "random_state"):
        # The seed still serves the folds of the scores.
        options.pop("random_state", None)
    for option in options:
        if not takes(name, option):
            takers = " or ".join(other for other in ALGORITHMS if takes(other, option))
            raise WhytreeError(
                f"{_flag(option)} does not apply to the algorithm {name}. Leave it out, or use "
                f"--algorithm {takers}{' or --cluster' * (option == 'max_bins')}."
            )
    if costs and schema is not None:
        options["costs"] = {_cost_key(key, schema): amount for key, amount in costs}
    try:
        return configured(name, **options)
    except WhytreeError as error:
        message = re.sub(r"^\w+(?= must)", lambda word: _flag(word[0]), str(error))
        raise WhytreeError(re.sub(" or None| or a fraction[^,]*", "", message)) from None


def takes(algorithm: str, option: str) -> bool:
    return option in algorithm_class(algorithm).option_names()


def _flag(option: str) -> str:
    return "--" + _FLAGS.get(option, option.replace("_", "-"))


def _split_cost(argument: str) -> tuple[str, float]:
    key, _, amount = argument.rpartition("=")
    if not (key and re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?\s*", amount)):
        raise WhytreeError(
            f"Write --cost as CLASS=NUMBER, as in --cost bad=5, not {quoted(argument)}. "
            "The number cannot be negative."
        )
    return key, float(amount)


def _cost_key(key: str, schema: Schema) -> Any:
    """A class, or a pair of the actual and the predicted one. A label may itself hold a colon."""
    if schema.classes is None:
        raise WhytreeError(f"--cost is for classes, and {quoted(schema.target.name)} is a number.")
    labels = {label_text(label): label for label in schema.classes.tolist()}
    pairs = [[key[: colon.start()], key[colon.end() :]] for colon in re.finditer(":", key)]
    for parts in ([key], *pairs):
        found = [matching_names(part, list(labels)) for part in parts]
        if all(len(matches) == 1 for matches in found):
            named = tuple(labels[matches[0]] for matches in found)
            return named if len(named) == 2 else named[0]
    raise WhytreeError(
        f"--cost names {quoted(key)}, which is not a class. The classes are "
        f"{listed(map(quoted, labels), 20)}."
    )
