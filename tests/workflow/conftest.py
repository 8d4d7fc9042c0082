import json

import dask.dataframe as dd
import pandas as pd
import pytest
from commands import whytree as command

import whytree
from whytree.cli.flag_names import flag_text
from whytree.text.messages import Option


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def from_python(table, **options):
    return whytree.fit(table, **options).to_dict()


def from_the_command(table, **options):
    table.to_csv("table.csv", index=False)
    flags = " ".join(flag_text(Option(*option)) for option in options.items())
    return json.loads(command(f"fit table.csv --json {flags}").out)


def on_dask(table, **options):
    if options.get("algorithm") == "c45":
        pytest.skip("C4.5 is not fitted on a cluster")
    return whytree.fit(dd.from_pandas(pd.DataFrame(table), npartitions=3), **options).to_dict()


@pytest.fixture(params=[from_python, from_the_command, on_dask])
def fit(request):
    """What `--json` prints, through each interface."""
    return request.param
