"""The tree as the page's script needs it: drawn cards, and what it takes to route a row."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from markupsafe import Markup

from whytree.draw.cards import Captions
from whytree.draw.layout import LEAD, MARGIN, SPACING, TreeLayout, edge_width
from whytree.draw.scene import AIR, Arrangement, Composer
from whytree.draw.shapes import BEND, FONT_ATTRIBUTES, Card, card_svg
from whytree.text.wording import printable, rounded_text
from whytree.tree import SPREAD, STOP, Model, Tree, merged_rules
from whytree.tree.condition import clause

MOST_CATEGORIES = 40
"""In one condition of a rule."""
_FIRST_SCREEN = 1190, 540
"""What a laptop has left for the tree, below the summary."""
_ROOMY_ZOOM, _COMPACT_ZOOM = 0.9, 1.1
"""A layout that can be shown this large is good enough."""
_INPUT_TYPES = {"number": "text", "date": "date", "datetime": "datetime-local"}


class TreeView(NamedTuple):
    data: dict[str, Any]
    cards: Markup
    heading: Markup
    """Over the leaves of a compact tree."""
    key: list[tuple[float, float, Markup]]
    footnotes: list[str]
    """As text, which can wrap."""
    font: Markup = Markup(FONT_ATTRIBUTES)


class FormField(NamedTuple):
    column: int
    name: str
    type: str
    options: list[tuple[int, str]]


def tree_view(composer: Composer, focus: int | None, *, with_impurity: bool) -> TreeView:
    """Impurities are left out where the arithmetic weighs the classes, and so finds others."""
    palette, captions = composer.palette, composer.captions
    model, tree = palette.model, palette.model.tree
    arrangement, layout = _best_layout(composer)
    placed, heading = layout.nodes[: tree.node_count], layout.nodes[tree.node_count :]
    cards, labels = ([one.card for one in parts] for parts in (placed, layout.labels))
    down = arrangement.down
    nodes = list(_nodes(captions, cards, labels, with_impurity))
    data = {
        "nodes": nodes,
        "focus": focus,
        "estimate": captions.figures.estimate_name,
        "classes": palette.whole_names,
        "hues": palette.hues,
        "costs": None if model.costs is None else model.costs.tolist(),
        "tolerance": model.tolerance,
        "spread": SPREAD,
        "stop": STOP,
        "down": down,
        "spacing": SPACING[down],
        "lead": LEAD,
        "margin": MARGIN,
        "bend": BEND,
    }
    if arrangement.is_compact:
        data |= _compact(tree, layout, nodes)
    # `card_svg` escapes all text.
    drawn = "".join(
        f"<g><g>{card_svg(card)}</g><g>{card_svg(label)}</g></g>\n"
        for card, label in zip(cards, labels, strict=True)
    )
    *marks, _footnotes = composer.legend
    key = [(card.width, card.height, Markup(card_svg(card))) for row in marks for card in row]
    above = "".join(card_svg(Card(0, 0, one.shapes())) for one in heading)
    footnotes = captions.figures.footnotes + arrangement.long_lists.footnotes
    return TreeView(data, Markup(drawn), Markup(above), key, footnotes)


def _best_layout(composer: Composer) -> tuple[Arrangement, TreeLayout]:
    """The roomiest of the picture's arrangements that is legible whole, or else the nearest."""
    tried = []
    for arrangement in composer.arrangements():
        tried.append((arrangement, layout := arrangement.lay_out()))
        if _zoom(layout) >= (_COMPACT_ZOOM if arrangement.is_compact else _ROOMY_ZOOM):
            break
    arrangement, layout = max(tried, key=lambda one: _zoom(one[1]))
    if arrangement.is_compact:
        width = min(_FIRST_SCREEN[0] / min(_zoom(layout), _COMPACT_ZOOM), AIR * layout.width)
        layout = arrangement.lay_out(spare=(max(0, width - layout.width), 0))
    return arrangement, layout


def _zoom(layout: TreeLayout) -> float:
    return layout.scale_in(_FIRST_SCREEN)


def _compact(tree: Tree, layout: TreeLayout, nodes: list[dict[str, Any]]) -> dict[str, Any]:
    """Gives the nodes what folding leaves alone: how far along they are, and who shares a line."""
    for entry, card, label in zip(nodes, layout.nodes, layout.labels, strict=False):
        entry |= {"at": round(card.x - MARGIN, 1), "labelAt": round(label.x - MARGIN, 1)}
    for node, edge in enumerate(layout.edges, 1):
        nodes[node] |= {"isLevel": edge.start[1] == edge.end[1]}
        nodes[node]["edge"] = round(edge_width(tree, node, 0.5), 1)
    spare = _FIRST_SCREEN[1] / min(_zoom(layout), _COMPACT_ZOOM) - layout.height
    return {
        "compact": {
            "width": layout.width,
            "top": layout.nodes[-1].card.height + 2,
            "fork": layout.edges[0].start[0] - layout.nodes[0].x,
        },
        "spacing": round(min(10, 1.5 + spare / tree.n_leaves), 2),
    }


def _nodes(
    captions: Captions, cards: list[Card], labels: list[Card], with_impurity: bool
) -> Iterator[dict[str, Any]]:
    model, tree = captions.model, captions.tree
    rules, leaves = _own_clauses(model), tree.leaves_below
    for node, (card, label) in enumerate(zip(cards, labels, strict=True)):
        entry = {
            "card": [round(card.width, 1), round(card.height, 1)],
            "label": [round(label.width, 1), round(label.height, 1)],
            "edge": round(edge_width(tree, node), 1),
            "weight": float(tree.weight[node]),
            "answer": captions.figures.leaf_captions(node)[0],
            "size": captions.size(node),
            "observed": captions.figures.caption(node),
            "facts": _facts(captions, node, with_impurity),
            "rule": rules.get(node),
        }
        if name := given_name(model, node):
            entry["name"] = name
        if estimates := captions.figures.estimates(node):
            entry["estimate"] = estimates[0]
        if counts := captions.figures.class_counts(node):
            entry["counts"] = _sparse(counts)
            if captions.figures.has_estimates:
                entry["estimates"] = _sparse(model.values[node].tolist())
        if not tree.is_leaf[node]:
            entry["split"] = _split(model, node) | {"leaves": int(leaves[node])}
        yield entry


def given_name(model: Model, node: int) -> str:
    """What the user calls a node, or the nearest above it that has a name. Empty if none has."""
    return printable(model.given_name(node) or "")


def _sparse(by_class: list[float]) -> list[tuple[int, float]]:
    return [(at, one) for at, one in enumerate(by_class) if one]


def _own_clauses(model: Model) -> dict[int, str]:
    """The part of each node's rule that differs from its parent's."""
    tested = model.tree.feature[model.tree.parent].tolist()
    return {
        node: clause(condition, max_categories=MOST_CATEGORIES)
        for node, conditions in merged_rules(model)
        for condition in conditions
        if condition.feature == tested[node]
    }


def _facts(captions: Captions, node: int, with_impurity: bool) -> str:
    model, tree = captions.model, captions.tree
    impurity, name = float(tree.impurity[node]), model.target.impurity
    facts = [f"{captions.figures.share(node)} of all"]
    if with_impurity:
        facts.append(f"{name} {rounded_text(impurity, 3)}")
    if name == "variance":
        facts.append(f"standard deviation {rounded_text(max(impurity, 0) ** 0.5)}")
    return " · ".join(filter(None, [*facts, captions.figures.test(node)]))


def _split(model: Model, node: int) -> dict[str, Any]:
    tree = model.tree
    feature = int(tree.feature[node])
    split: dict[str, Any] = {"column": feature, "branches": int(tree.n_children[node])}
    split["missing"] = int(tree.missing[node])
    if tree.is_dictated[node]:
        split["dictated"] = True
    if model.schema.columns[feature].is_categorical:
        return split | {"codes": tree.branch_by_code(node), "unseen": int(tree.unseen[node])}
    cuts = [repr(cut).replace("inf", "Infinity") for cut in tree.node_cuts(node).tolist()]
    return split | {"cuts": cuts}


def form_fields(model: Model, withheld: list[int]) -> list[FormField]:
    """A field per column that the tree uses. It offers only categories that some split lists."""
    fields = []
    for feature in model.tree.used_features.tolist():
        column = model.schema.columns[feature]
        codes = [] if feature in withheld else model.tree.listed_codes(feature)
        options = [(code, printable(column.text(code))) for code in codes]
        name = printable(column.name) + " (UTC)" * column.utc
        fields.append(FormField(feature, name, _INPUT_TYPES.get(column.kind, "select"), options))
    return fields
