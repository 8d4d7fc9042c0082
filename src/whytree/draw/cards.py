"""Each node, and the label on each branch, as a small group of shapes."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from whytree.draw.captions import Captions, branch_lines
from whytree.draw.lettering import BASELINE, LINE, text_width, wrapped
from whytree.draw.palette import EDGE, HUES, INK, PAPER, SOFT_INK, TRACK, Palette
from whytree.draw.shapes import Box, Card, Shape, Words
from whytree.tree import branch_condition

_SIDE, _TOP = 7.0, 4.0
"""Padding inside a node."""
_LEAF_ROOM = 100.0
_BAR_HEIGHT, _BAR_WIDTH, _BAR_GAP = 8.0, 72.0, 4.0
_BEAD, _BEAD_ROOM = 6.5, 8.0


def gap_bead(x: float, y: float) -> Box:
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

    def of_nodes(self, count: int, ends: list[int]) -> tuple[list[Card], list[Card]]:
        """The cards of the first `count` nodes, and of the branches into them.

        `ends` have no branch drawn below them: the leaves, and the splits where a picture is cut.
        """
        tree = self.palette.model.tree
        notes = {at: f"+ {tree.leaves_below[at]:,} leaves" for at in ends if not tree.is_leaf[at]}
        end_cards = dict(zip(ends, self._ends(ends, notes), strict=True))
        nodes = [end_cards.get(node) or self._split(node) for node in range(count)]
        return nodes, [Card(0, 0, []), *map(self._label, range(1, count))]

    def _label(self, node: int) -> Card:
        condition = branch_condition(self.palette.model, node)
        lines = branch_lines(condition, 96 if self.down else 124)
        bold = node in self.lit
        width, height = max(text_width(line, bold) for line in lines) + 8, len(lines) * LINE + 2
        shapes: list[Shape] = [Box(0, 0, width, height, PAPER, radius=3)]
        for at, line in enumerate(lines):
            shapes.append(Words(width / 2, 1 + BASELINE + at * LINE, line, INK, bold, "middle"))
        if not condition.missing:
            return Card(width, height, shapes)
        if self.down:
            return Card(width, height + _BEAD_ROOM, [*shapes, gap_bead(width / 2, height + 7)])
        return Card(width + _BEAD_ROOM, height, [*shapes, gap_bead(width + 8, height / 2)])

    def _split(self, node: int) -> Card:
        says = self.captions
        heading = says.question(node)
        lines = [*wrapped(says.rate(node), 130), says.size(node), *says.test(node)]
        lines += says.extras(node)
        return self._stack(node, heading, lines, *_room(heading, lines))

    def _ends(self, nodes: list[int], notes: Mapping[int, str]) -> list[Card]:
        """The leaves, all of one size. `notes` say what was cut from below some of them."""
        says = self.captions
        rows = [
            [says.answer(node), *[says.rate(node)] * bool(says.names), says.size(node)]
            + says.extras(node)
            + [notes.get(node, "")] * bool(notes)
            for node in nodes
        ]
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
            shapes += self._bar(node, 0, height + _BAR_GAP, width)
            cards.append(Card(width, height + _BAR_GAP + _BAR_HEIGHT, shapes))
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
        """The classes' shares of the whole width, or the mean measured from zero."""
        palette = self.palette
        if palette.names:
            bar: list[Shape] = []
            for hue, share in palette.shares(node):
                bar.append(Box(x, y, share * width, _BAR_HEIGHT, hue))
                x += share * width
            return bar
        low, high = min(0, palette.mean_range[0]), max(0, palette.mean_range[1])
        scale, mean = width / ((high - low) or 1), float(palette.model.answers[node])
        return [
            Box(x, y, width, _BAR_HEIGHT, TRACK),
            Box(x + (min(0, mean) - low) * scale, y, abs(mean) * scale, _BAR_HEIGHT, HUES[0]),
        ]


def _room(heading: list[str], lines: list[str]) -> tuple[float, float]:
    widest = max([text_width(line, True) for line in heading] + list(map(text_width, lines)))
    return widest + 2 * _SIDE, (len(heading) + len(lines)) * LINE + 2 * _TOP
