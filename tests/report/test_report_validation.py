"""The report's section on new rows."""

import re
from pathlib import Path

import pandas as pd
import pytest

import whytree


def table(*counts):
    """A kind for each pair of its rows and those that are bad."""
    kinds = [f"<k{at}>" for at, (n_rows, _) in enumerate(counts) for _ in range(n_rows)]
    y = ["bad" if at < n_bad else "good" for n_rows, n_bad in counts for at in range(n_rows)]
    return pd.DataFrame({"kind": kinds, "y": y})


OLD, NEW = (
    table((200, 100), (300, 60), (400, 40), (500, 5)),
    table((200, 20), (3, 1), (8, 7), (90, 1)),
)


def section(page):
    found = re.search(r'(?s)<section id="validation">.*?</section>', page)
    return found and " ".join(re.sub(r"<[^>]*>", " ", found[0]).split())


def test_a_fits_validation_is_in_its_report(tmp_path):
    whytree.fit(OLD, algorithm="id3", validate=NEW, report=tmp_path / "r.html", show_all=True)
    text = section(Path(tmp_path / "r.html").read_text("utf-8"))
    assert (
        "&lt;k0&gt; training 200 14.3% 100 50.0% 43.1% to 56.9% validation 200 66.4% 20 10.0%"
        in text
    )
    assert "moved from 50.0% to 10.0%" in text
    assert "validation 3 1.0% 1 33.3%" in text
    assert all(word in text for word in ("Gini", "KS", "PSI", "intervals are too narrow"))


def test_small_groups_are_withheld_and_training_rows_are_no_validation():
    model = whytree.ID3Classifier().fit(OLD[["kind"]], OLD["y"])
    names = {"feature_names": ["sort"], "class_names": {"bad": "late"}}
    text = section(whytree.export_html(model, NEW[["kind"]], NEW["y"], **names))
    # The next smallest goes too, or the total would give the three rows away.
    assert text.count("figures withheld") == 2
    assert [one for one in ("33.3%", "87.5%", "bad", "kind") if one in text] == []
    assert section(whytree.export_html(model, OLD[["kind"]], OLD["y"])) is None


@pytest.mark.parametrize("width", [390, 1280])
def test_it_is_not_cut_off(visit, width):
    page = visit(whytree.ID3Classifier().fit(OLD[["kind"]], OLD["y"]), NEW[["kind"]], NEW["y"])
    page.set_viewport_size({"width": width, "height": 800})
    page.reload()
    boxes = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("#validation :is(td, th, li)", boxes)) <= width


def test_a_new_class_is_named_only_if_it_has_several_rows(tmp_path):
    later = OLD.assign(y=["Ann Lee"] + ["pending"] * 5 + OLD["y"].tolist()[6:])
    whytree.fit(OLD, validate=later, report=tmp_path / "r.html", no_scores=True)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "pending" in section(page) and "Ann Lee" not in page


def test_new_rows_are_taken_in_their_own_groups():
    """Training's come in tens. The new ones stand alone, so they have Wilson's plain interval."""
    old = OLD.assign(who=OLD.index // 10)
    model = whytree.fit(old, "y", algorithm="id3", group="who", no_scores=True)
    new = table((200, 20), (50, 5), (50, 5), (50, 5)).assign(who=range(350))
    text = section(whytree.export_html(model, new, new["y"], feature_names=["sort"]))
    assert "20 10.0% 6.6% to 14.9%" in text and "not at hand" not in text
