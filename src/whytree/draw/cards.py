"""What each node, each branch and the legend of a tree picture say, as small groups of shapes."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Literal

import numpy as np

from whytree.draw.lettering import BASELINE, LINE, shortened, text_width, wrapped
from whytree.draw.palette import EDGE, INK, PAPER, SOFT_INK, Palette
from whytree.draw.shapes import Box, Card, Placed, Shape, Words
from whytree.errors import WhytreeError, require_whole
from whytree.text.messages import Option
from whytree.text.wording import count_text, p_clause, percent_text, printable, rounded_text
from whytree.tree import SPREAD, STOP, Condition
from whytree.tree.category_lists import LongLists
from whytree.tree.condition import shown_branches

_NAME_ROOM = 120.0
_COUNTS_LISTED = 8
_SIDE, _TOP = 7.0, 4.0
"""Padding inside a node."""
_LEAF_ROOM = 100.0
_BAR_HEIGHT, _BAR_WIDTH, _BAR_SPACE = 8.0, 72.0, 4.0
_BEAD, _BEAD_ROOM = 6.5, 8.0
_ENTRY_SPACE = 16.0


@dataclass(frozen=True)
class Style:
    """What nodes show, and how. `plot_tree` describes each choice."""

    label: Literal["all", "root", "none"] = "all"
    filled: bool = True
    rounded: bool = True
    impurity: bool = False
    counts: bool = False
    node_ids: bool = False
    proportion: bool = False
    precision: int | None = None

    def __post_init__(self) -> None:
        if self.label not in ("all", "root", "none"):
            raise WhytreeError(
                Option("label"), f" must be 'all', 'root' or 'none', not {self.label!r}."
            )
        require_whole("precision", self.precision, 0, or_none=True)

    def is_labelled(self, node: int) -> bool:
        """Whether a node names its figures."""
        return self.label == "all" or (self.label == "root" and node == 0)


def branch_lines(
    condition: Condition,
    room: float,
    long_lists: LongLists | None,
    most_lines: int = 3,
) -> list[str]:
    """A branch's label, with as many of its categories as fit on those lines."""

    def lines(limit: int, long_lists: LongLists | None = None) -> list[str]:
        text = condition.describe(named=False, max_categories=limit, long_lists=long_lists)
        return wrapped(shortened(text, room * (most_lines + 3)), room)

    if not condition.column.is_categorical:
        return lines(1)
    fitting = (limit for limit in (12, 8, 5, 3, 2) if len(lines(limit)) <= most_lines)
    return lines(next(fitting, 1), long_lists)


class Captions:
    """What each node of one model says."""

    def __init__(self, palette: Palette, style: Style) -> None:
        self.model, self.tree, self.style = palette.model, palette.model.tree, style
        self.figures = palette.figures(style.precision)
        self._columns: dict[int, list[str]] = {}
        self.branches = cache(partial(shown_branches, self.model))
        """Down to a depth. Every arrangement of a picture shows the same ones."""

    def column(self, node: int) -> str:
        name = printable(self.model.schema.columns[self.tree.feature[node]].name)
        return shortened(name, 3 * _NAME_ROOM, True)

    def question(self, node: int) -> list[str]:
        feature = int(self.tree.feature[node])
        if feature not in self._columns:
            self._columns[feature] = wrapped(self.column(node), _NAME_ROOM, True)
        return self._columns[feature]

    @property
    def size_name(self) -> str:
        return self.figures.weight_name if self.figures.weighted else "rows"

    def amount(self, node: int) -> str:
        """A node's size, as a bare figure."""
        if self.style.proportion:
            return self.figures.share(node)
        return count_text(float(self.tree.weight[node]))

    def size(self, node: int) -> str:
        amount = self.amount(node)
        if self.style.proportion:
            return self._named(node, "{} of " + self.size_name, amount)
        if self.figures.weighted:
            return self._named(node, self.size_name + " {}", amount)
        return self._named(node, "{} row" if amount == "1" else "{} rows", amount)

    def extras(self, node: int) -> list[str]:
        """The lines that were asked for. All nodes have equally many."""
        style, lines = self.style, []
        if style.impurity:
            impurity, decimals = float(self.tree.impurity[node]) + 0.0, style.precision
            value = rounded_text(impurity, 3) if decimals is None else f"{impurity:,.{decimals}f}"
            lines.append(self._named(node, self.model.target.impurity + " {}", value))
        if style.counts and self.figures.names:
            lines.append(self._named(node, "counts {}", self._counts(node)))
        if style.node_ids:
            lines.append(self._named(node, "node {}", str(node)))
        return lines

    def name(self, node: int) -> str:
        return shortened(printable(self.model.node_names.get(node, "")), 2 * _NAME_ROOM, True)

    def test(self, node: int) -> list[str]:
        return [] if self.tree.test is None else [p_clause(float(self.tree.test[node, 2]))]

    def _counts(self, node: int) -> str:
        if self.style.proportion:
            texts = map(percent_text, self.model.observed[node, :_COUNTS_LISTED].tolist())
        else:
            texts = map(count_text, self.tree.outcome[node, :_COUNTS_LISTED].tolist())
        return " / ".join(texts) + " / …" * (len(self.figures.names) > _COUNTS_LISTED)

    def _named(self, node: int, template: str, value: str) -> str:
        return template.format(value) if self.style.is_labelled(node) else value


def _missing_bead(x: float, y: float) -> Box:
    """The mark, centred here, on the edge that a missing value takes."""
    return Box(x - _BEAD / 2, y - _BEAD / 2, _BEAD, _BEAD, PAPER, SOFT_INK, _BEAD / 2, 1.2)


@dataclass(frozen=True)
class Cards:
    """Makes the cards of one picture, for a tree that grows down the page or to the right."""

    palette: Palette
    captions: Captions
    down: bool
    lit: Container[int] = field(default=())
    """The nodes on a highlighted path."""
    long_lists: LongLists | None = None

    def of_nodes(self, count: int, ends: list[int]) -> tuple[list[Card], list[Card]]:
        """The cards of the first `count` nodes, and of the branches into them.

        `ends` have no branch drawn below them: the leaves, and the splits where a picture is cut.
        """
        tree = self.palette.model.tree
        notes = {at: f"+ {tree.leaves_below[at]:,} leaves" for at in ends if not tree.is_leaf[at]}
        end_cards = dict(zip(ends, self._ends(ends, notes), strict=True))
        nodes = [end_cards.get(node) or self._split(node) for node in range(count)]
        branches = self.captions.branches(int(tree.depth[count - 1]))
        return nodes, [Card(0, 0, []), *(self._label(at, branches[at]) for at in range(1, count))]

    def label_lines(self, condition: Condition) -> list[str]:
        return branch_lines(condition, 96 if self.down else 124, self.long_lists)

    def _label(self, node: int, condition: Condition) -> Card:
        lines = self.label_lines(condition)
        bold = node in self.lit
        width, height = max(text_width(line, bold) for line in lines) + 8, len(lines) * LINE + 2
        shapes: list[Shape] = [Box(0, 0, width, height, PAPER, radius=3)]
        for at, line in enumerate(lines):
            shapes.append(Words(width / 2, 1 + BASELINE + at * LINE, line, INK, bold, "middle"))
        if not (
            condition.missing and condition.feature in self.palette.model.features_with_missing
        ):
            return Card(width, height, shapes)
        if self.down:
            return Card(width, height + _BEAD_ROOM, [*shapes, _missing_bead(width / 2, height + 7)])
        return Card(width + _BEAD_ROOM, height, [*shapes, _missing_bead(width + 8, height / 2)])

    def _split(self, node: int) -> Card:
        says = self.captions
        heading = says.question(node)
        lines = [*wrapped(says.figures.caption(node), 130), says.size(node), *says.test(node)]
        lines += says.extras(node) + ["dictated"] * bool(says.tree.is_dictated[node])
        if name := says.name(node):
            lines = [*wrapped(name, 130), *lines]
        return self._stack(node, heading, lines, *_room(heading, lines))

    def _ends(self, nodes: list[int], notes: Mapping[int, str]) -> list[Card]:
        """The leaves, all of one size. `notes` say what was cut from below some of them."""
        says = self.captions
        rows = [
            [*says.figures.leaf_captions(node), says.size(node), *says.extras(node)]
            + [notes.get(node, "")] * bool(notes)
            for node in nodes
        ]
        if any(names := [says.name(node) for node in nodes]):
            # A name heads its card, and in a table of leaves it has a column.
            pairs = zip(names, rows, strict=True)
            rows = [[name, *row] if self.down and name else [*row, name] for name, row in pairs]
        return self._stacked_ends(nodes, rows) if self.down else self._flat_ends(nodes, rows)

    def _stacked_ends(self, nodes: list[int], rows: list[list[str]]) -> list[Card]:
        texts = [
            (
                wrapped(answer, _LEAF_ROOM, True),
                [line for fact in facts if fact for line in wrapped(fact, _LEAF_ROOM + 30)],
            )
            for answer, *facts in rows
        ]
        width, height = map(max, zip(*(_room(*text) for text in texts), strict=True))
        cards = []
        for node, text in zip(nodes, texts, strict=True):
            shapes = self._stack(node, *text, width, height).shapes
            shapes += self._bar(node, 0, height + _BAR_SPACE, width)
            cards.append(Card(width, height + _BAR_SPACE + _BAR_HEIGHT, shapes))
        return cards

    def _flat_ends(self, nodes: list[int], rows: list[list[str]]) -> list[Card]:
        """One line each, in columns like a table: the answer, the bar, then the figures."""
        answers, *facts = zip(*rows, strict=True)
        box = max(text_width(answer, True) for answer in answers) + 2 * _SIDE
        starts = [box + _BAR_WIDTH + 16]
        for column in facts:
            starts.append(starts[-1] + max(map(text_width, column)) + 12)
        height, baseline = LINE + 5, BASELINE + 2.5
        cards = []
        for node, (answer, *row) in zip(nodes, rows, strict=True):
            shapes: list[Shape] = [
                self._frame(node, box, height),
                Words(box / 2, baseline, answer, INK, True, "middle"),
                *self._bar(node, box + 8, (height - _BAR_HEIGHT) / 2, _BAR_WIDTH),
            ]
            cells = zip(starts, row, strict=False)
            shapes += [Words(x, baseline, fact, SOFT_INK) for x, fact in cells if fact]
            cards.append(Card(starts[-1] - 10, height, shapes))
        return cards

    def _stack(
        self, node: int, heading: list[str], lines: list[str], width: float, height: float
    ) -> Card:
        shapes: list[Shape] = [self._frame(node, width, height)]
        for at, line in enumerate(heading + lines):
            baseline = _TOP + BASELINE + at * LINE
            shapes.append(Words(width / 2, baseline, line, INK, at < len(heading), "middle"))
        return Card(width, height, shapes)

    def _frame(self, node: int, width: float, height: float) -> Box:
        style = self.captions.style
        fill = self.palette.fill(node) if style.filled else PAPER
        radius = 5 * style.rounded
        if node in self.lit:
            return Box(0, 0, width, height, fill, INK, radius, 2)
        return Box(
            0, 0, width, height, fill, self.palette.hue(node) if style.filled else EDGE, radius
        )

    def _bar(self, node: int, x: float, y: float, width: float) -> list[Shape]:
        return [
            Box(x + start * width, y, length * width, _BAR_HEIGHT, colour)
            for colour, start, length in self.palette.bar(node)
        ]


def _room(heading: list[str], lines: list[str]) -> tuple[float, float]:
    widest = max([text_width(line, True) for line in heading] + list(map(text_width, lines)))
    return widest + 2 * _SIDE, (len(heading) + len(lines)) * LINE + 2 * _TOP


def legend(palette: Palette, captions: Captions, n_shown: int) -> list[list[Card]]:
    """Rows of entries: the colours, then everything else."""
    tree, figures = palette.model.tree, captions.figures
    colours = [_swatch_entry(*one) for one in palette.key(figures)]
    marks = [_swatch_entry(*one) for one in palette.shading_key() if captions.style.filled]
    splits = np.flatnonzero(tree.n_children[:n_shown])
    if len(splits):
        wedge: list[Shape] = [Box(0, 6, 8, 1, EDGE), Box(8, 5, 8, 3, EDGE), Box(16, 3, 8, 7, EDGE)]
        marks.append(_entry(wedge, 24, f"wider is more {captions.size_name}"))
    splits = splits[np.isin(tree.feature[splits], list(palette.model.features_with_missing))]
    routes = set(tree.missing[splits].clip(max=0).tolist())
    if 0 in routes:
        beaded: list[Shape] = [Box(0, 5.5, 20, 2, EDGE), _missing_bead(10, LINE / 2)]
        marks.append(_entry(beaded, 20, "missing values go this way"))
    if SPREAD in routes:
        marks.append(_entry([], 0, "a missing value goes down every branch, in part"))
    if STOP in routes:
        where = "at a split with no mark they stop" if 0 in routes else "a missing value stops"
        marks.append(_entry([], 0, f"{where}, with that split's answer"))
    return [colours, marks, [_entry([], 0, line) for line in figures.footnotes]]


def note_rows(sentences: Iterable[str], room: float, bold: bool = True) -> list[list[Card]]:
    lines = (line for sentence in sentences for line in wrapped(sentence, room, bold) if line)
    return [[_entry([], 0, line, bold)] for line in lines]


def flow(rows: list[list[Card]], room: float) -> Card:
    """Entries from left to right, on further lines where a row is too long."""
    placed, y = [], -LINE - 4
    for row in filter(None, rows):
        x = np.inf
        for card in row:
            if x + card.width > room:
                x, y = 0, y + LINE + 4
            placed.append(Placed(x, y, card))
            x += card.width + _ENTRY_SPACE
    shapes = [shape for at in placed for shape in at.shapes()]
    return Card(max((at.x + at.card.width for at in placed), default=0), y + LINE, shapes)


def _swatch_entry(colours: list[str], text: str) -> Card:
    swatches: list[Shape] = [Box(10 * at, 1.5, 10, 10, one) for at, one in enumerate(colours)]
    return _entry(swatches, 10 * len(colours), text, bold=not colours)


def _entry(mark: list[Shape], mark_width: float, text: str, bold: bool = False) -> Card:
    indent = mark_width + 5 * bool(mark)
    words = Words(indent, BASELINE, text, INK if bold else SOFT_INK, bold)
    return Card(indent + text_width(text, bold), LINE, [*mark, words])
