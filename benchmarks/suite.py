"""The reference tables in ../shared/data/suite, which may not be redistributed."""

import json
import sys
from pathlib import Path

import pandas as pd

SUITE = Path(__file__).resolve().parents[2] / "shared" / "data" / "suite"


def require_suite():
    if not SUITE.is_dir():
        sys.exit("This benchmark needs the reference tables in ../shared/data/suite.")


def reference(name):
    return json.loads((SUITE / "reference" / f"{name}.json").read_text())


def table(name):
    """X and y."""
    frame = pd.read_csv(SUITE / f"{name}.csv", keep_default_na=False, na_values=[""])
    return frame.iloc[:, :-1], frame.iloc[:, -1]
