"""The manual's code runs, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
from commands import whytree
from tables import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")


@pytest.mark.usefixtures("_beside_the_examples")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_runs(page):
    names = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert "whytree" in "".join(blocks(page, "python"))


def commands(page):
    """The arguments of each `whytree` line, less those that need a cluster's machines and files."""
    shown = "".join(blocks(page, "(?:sh|bash|console)")).replace("\\\n", " ")
    lines = re.findall(r"^(?:\$ )?(?:python3? (?:-m whytree|run\.py)|whytree) (.*)", shown, re.M)
    split = (shlex.split(line, comments=True) for line in lines)
    return [words for words in split if "--cluster" not in words and words[0] != "test"]


@pytest.mark.usefixtures("_beside_the_examples")
@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_run(page):
    for words in commands(page):
        outcome = whytree("", *words)
        assert outcome.out or Path(words[words.index("-o") + 1]).stat().st_size


@pytest.mark.usefixtures("_beside_the_examples")
def test_the_readme_shows_the_real_output():
    assert whytree("", *commands(PAGES[0])[0]).out == blocks(PAGES[0], "text")[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(
        r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []
