"""The manual's code runs, its links lead somewhere, and it has every flag."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
import typer
from commands import whytree
from tables import EXAMPLES, ROOT

from whytree.cli.app import app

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


@pytest.mark.usefixtures("_beside_the_examples")
def test_the_steps_page_quotes_the_real_output():
    page = ROOT / "docs" / "steps.md"
    assert blocks(page, "text")[0] in whytree("", *commands(page)[0]).out


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    """Its headings, as GitHub names them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    file = page.parent / path if path else page
    return file.exists() and (not anchor or anchor in anchors(file))


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", EXAMPLES / "README.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", prose(PAGES[0]).split("## Documentation")[1]))
    assert listed == {page.name for page in PAGES[1:]}


def test_the_command_page_has_every_flag_and_no_others():
    program = typer.main.get_command(app)
    spellings = (
        spelling
        for command in (program, *program.commands.values())
        for parameter in command.params
        for spelling in parameter.opts
    )
    flags = {"--help", *(one for one in spellings if one.startswith("--"))}
    shown = re.findall(r"(?<![\w-])--[a-z][a-z-]*", prose(ROOT / "docs" / "command.md"))
    assert set(shown) == flags


def test_the_architecture_names_real_files():
    paths = re.findall(r"`([a-z]+/[a-z0-9_/]+\.py)`", prose(ROOT / "docs" / "architecture.md"))
    roots = ROOT, ROOT / "src" / "whytree"
    assert paths
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []
