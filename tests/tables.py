"""Where the tests' tables are: in `examples/`, or in the optional `../shared/data` folder."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared" / "data"


def shared(relative):
    """The path of a table that may not be redistributed. Skips the test where it is absent."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference tables in ../shared/data")
    return SHARED / relative
