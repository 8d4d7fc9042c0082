import shutil

import pytest
from tables import EXAMPLES


@pytest.fixture(autouse=True)
def among_the_examples(tmp_path, monkeypatch):
    for table in EXAMPLES.glob("*.csv"):
        shutil.copy(table, tmp_path)
    monkeypatch.chdir(tmp_path)
