import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from random_trees import AWKWARD, COLUMNS, STYLES, random_model, random_rows, with_estimates
from report_form import FILL_IN, check_form

import whytree
from whytree.draw.cards import Captions, Cards, Style
from whytree.draw.layout import MARGIN, lay_out
from whytree.draw.palette import palette_of
from whytree.predict import locate
from whytree.text.wording import printable
from whytree.tree.condition import rule_texts


def node(page, number):
    return page.locator(f'[data-node="{number}"]')


def shown(page):
    return page.locator("[role=treeitem]").count()


@pytest.mark.parametrize(
    ("style", "n_classes", "costs", "estimates"),
    [
        *((style, 3, None, False) for style in STYLES),
        *(("chaid", 0, None, estimates) for estimates in (False, True)),
        ("c45", 2, [[0, 1], [3, 0]], False),
        ("cart", 3, None, True),
    ],
)
def test_the_form_gives_predicts_answer(visit, style, n_classes, costs, estimates):
    model = random_model(1, style, n_classes, n_splits=20)
    model = with_estimates(model) if estimates else model
    model = replace(model, costs=costs and np.array(costs, float))
    rows = random_rows(model, 1, 100).with_columns(pl.col("moment").dt.truncate("1ms"))
    lit = check_form(visit(model), model, rows)
    parts = locate(model, rows).parts()
    for row, nodes in enumerate(lit):
        ends = parts.node[parts.row == row]
        assert set(nodes) == {step for end in ends for step in model.tree.path(end)}


def test_typing_a_row_and_clearing_it(visit, penguins):
    model, X, _ = penguins
    page, row = visit(model), X.row(300, named=True)
    for name in ("bill_length_mm", "flipper_length_mm"):
        page.get_by_label(name, exact=True).press_sequentially(str(row[name]))
    page.get_by_role("combobox", name="island").select_option(row["island"])
    assert page.inner_text("#answer") == model.predict([row])[0]
    assert page.text_content("#node-title").endswith(f"node {model.apply([row])[0]}")
    page.get_by_label("bill_length_mm", exact=True).press("e")
    assert (page.inner_text("#answer"), page.locator(".lit").count()) == ("", 0)
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="Predict", exact=True).click()
    assert page.inner_text("#answer") == model.predict([dict.fromkeys(row)])[0]


def test_an_infinite_threshold(visit):
    X = [[-np.inf], [0.0], [np.inf]]
    page = visit(whytree.DecisionTreeClassifier().fit(X, list("abc")))
    assert page.evaluate(FILL_IN, [["0"]])[0][0] == "b"


def test_clicking_a_node_shows_its_rule_and_classes(visit, penguins):
    model = penguins[0].model_
    page = visit(model)
    for number, rule in enumerate(rule_texts(model, range(model.tree.node_count))):
        node(page, number).click()
        assert " and ".join(page.locator("#node-rule li").all_text_contents()) == rule
        counts = page.locator("#node-classes td:nth-child(3)").all_text_contents()
        assert list(map(int, counts)) == sorted(filter(None, model.tree.outcome[number]))[::-1]


@pytest.mark.parametrize("n_splits", [3, 70])
def test_the_page_places_nodes_where_the_picture_does(visit, n_splits):
    model = random_model(2, "cart" if n_splits < 12 else "chaid", 3, n_splits, COLUMNS[:-1])
    page, size = visit(model), model.tree.node_count
    page.click("#unfold-all")
    placed = page.locator("[data-node]").evaluate_all(
        "nodes => nodes.map(node => `${node.dataset.node} ${node.getAttribute('transform')}`)"
    )
    found = sorted([*map(float, re.findall(r"[\d.]+(?:e-\d+)?", text))] for text in placed)
    palette, down = palette_of(model), page.get_attribute("#tree", "class") == "down"
    leaves = np.flatnonzero(model.tree.is_leaf).tolist()
    cards = Cards(palette, Captions(palette, Style()), down).of_nodes(size, leaves)
    layout = lay_out(list(map(model.tree.children, range(size))), *cards, down, MARGIN)
    expected = [card[:2] for card in layout.nodes]
    assert np.allclose(np.array(found)[:, 1:], expected, atol=0.6)


def test_folding_and_zooming(visit, penguins):
    tree, page = penguins[0].tree_, visit(penguins[0])
    assert shown(page) == tree.node_count
    node(page, 1).locator(".fold").click()
    assert shown(page) == tree.node_count - 2 * (tree.leaves_below[1] - 1)
    assert f"+ {tree.leaves_below[1]} leaves" in node(page, 1).text_content()
    page.click("#fold-all")
    assert shown(page) == 3
    page.click("#unfold-all")
    assert shown(page) == tree.node_count
    width = node(page, 0).bounding_box()["width"]
    page.click("#zoom-in")
    assert node(page, 0).bounding_box()["width"] == pytest.approx(1.25 * width, 0.02)


def test_the_keyboard_alone(visit, penguins):
    page = visit(penguins[0])
    page.get_by_role("button", name="Fit").focus()
    for key, reached, is_open in [
        ("Tab", 0, "true"),
        ("ArrowRight", 1, "true"),
        ("ArrowLeft", 1, "false"),
        ("ArrowDown", 2, "true"),
        ("Enter", 2, "false"),
        ("ArrowLeft", 0, "true"),
        ("End", 2, "false"),
    ]:
        page.keyboard.press(key)
        focused = page.locator(":focus")
        assert focused.get_attribute("data-node") == str(reached)
        assert focused.get_attribute("aria-expanded") == is_open
        assert page.inner_text("#node-title").endswith(f"node {reached}")


def test_segments_sort_and_lead_to_their_leaf(visit, penguins):
    page, tree = visit(*penguins), penguins[0].tree_
    sizes = sorted(tree.n_rows[tree.is_leaf])
    for expected in (sizes[::-1], sizes):
        page.get_by_role("button", name=re.compile("^Rows")).press("Enter")
        cells = page.locator("#segment-table tbody td:nth-child(4)").all_text_contents()
        assert list(map(int, cells)) == expected
    page.click("#fold-all")
    first = page.locator("#segment-table tbody a").first
    first.click()
    assert node(page, first.inner_text()).get_attribute("aria-selected") == "true"


def test_copying_the_sql(visit):
    model = whytree.ID3Classifier().fit({"a\r\nb": ["<x>", "y&amp;"]}, ["p", "q"])
    page = visit(model, dialect="postgres", table="t")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#copy-sql")
    page.get_by_role("button", name="Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == whytree.export_sql(model, "postgres", "t")


@pytest.mark.parametrize("show_all", [False, True])
def test_users_text_stays_text(visit, show_all):
    markup = ("</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "</template>")
    words = [*AWKWARD, *markup, "<!--", "{{ 1 + 1 }}", "__proto__"]
    # Each column singles out one row, so that the tree uses them all.
    X = {word: [word if word == other else "plain" for other in [*words, ""]] for word in words}
    y = pl.Series(markup[0], [*words, "rest"])
    model = whytree.ID3Classifier().fit(X, y).model_
    model = replace(model, node_names=dict.fromkeys(range(model.tree.node_count), markup[1]))
    page = visit(model, X, y, title=markup[1], show_all=show_all)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.title() == page.inner_text("h1") == markup[1]
    expected = set(map(printable, words))
    assert set(page.locator("#fields span").all_text_contents()) == expected
    assert set(page.locator("#importances th").all_text_contents()) == expected
    assert set(page.locator("#matrix tbody th").all_text_contents()) >= expected
    page.click("#unfold-all")
    for split in page.locator("[aria-expanded]").all():
        split.dispatch_event("click")
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


@pytest.mark.parametrize("n_classes", [0, 1, 3])
def test_a_single_leaf(visit, n_classes):
    page = visit(random_model(0, n_classes=n_classes, n_splits=0))
    assert (shown(page), page.text_content("#node-rule")) == (1, "all rows")


def test_a_large_tree_opens_folded(visit):
    page = visit(random_model(0, n_splits=1999))
    assert shown(page) < 130
    assert page.locator("#segment-table tbody tr:visible").count() == 20


def test_a_very_deep_tree(visit):
    X, y = np.arange(6000)[:, None], np.arange(6000) % 2
    model = whytree.DecisionTreeClassifier().fit(X, y)
    deepest = int(model.tree_.depth[model.apply(X)].argmax())
    [[answer, lit]] = visit(model).evaluate(FILL_IN, [[str(deepest)]])
    assert (answer, len(lit)) == (f"class {deepest % 2}", 6000)
