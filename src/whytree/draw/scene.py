"""A whole tree picture: the arrangement that suits its frame, with its title and legend."""

from collections.abc import Callable, Container, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain, tee
from typing import NamedTuple

from whytree.draw.cards import Captions, Cards, flow, legend, note_rows
from whytree.draw.compact import CompactCards, lay_out_compact
from whytree.draw.layout import MARGIN, TreeLayout, edge_width, lay_out
from whytree.draw.lettering import BASELINE, LINE, SIZE, text_width, wrapped
from whytree.draw.palette import EDGE, INK, Palette
from whytree.draw.shapes import Card, Placed, Scene, Shape, Words
from whytree.text.wording import counted, printable
from whytree.tree.category_lists import LongLists

Frame = tuple[float, float]
SLIDE: Frame = (960.0, 540.0)
"""16:9, in points."""
MOST_LEAVES_DOWN = 12
_MOST_LEAVES_COMPACT = 64
_NARROWEST = 340.0
"""A small tree still leaves its legend this much room."""
_TITLE = 1.6
"""Times the size of other text."""
_WORTH_CROWDING = 1.05
"""How much larger a more compact arrangement must let its text be."""
_CROWDINGS = (
    *((True, 150, 2), (False, 150, 2), (False, 260, 2), (False, 80, 3)),
    *((False, 260, 1), (False, 180, 1)),
)
"""The options of `CompactCards` to try."""
AIR = 1.25
"""The most that a compact tree spreads unasked."""


class Arrangement(NamedTuple):
    lay_out: Callable[..., TreeLayout]
    """Takes the `spare` width and height to spread into."""
    long_lists: LongLists
    is_compact: bool = False
    down: bool = False


@dataclass(frozen=True)
class Composer:
    palette: Palette
    captions: Captions
    n_shown: int
    lit: Container[int] = ()
    notes: Sequence[str] = ()
    title: str | None = None
    direction: str | None = None

    def scene(self, frame: Frame, fill: bool, most_scale: float) -> Scene:
        """In the roomiest arrangement that fits `frame` at full size, or else that fits it best.

        With `fill`, it spreads to the frame's shape, as enlarged by up to `most_scale`.
        """
        best, best_scale = None, 0.0
        for arrangement in self.arrangements():
            layout = arrangement.lay_out()
            if layout.scale_in(frame) <= best_scale * _WORTH_CROWDING:
                continue  # A title and a legend could only make it smaller.
            scene = self._scene(arrangement, layout, frame[0] * fill / most_scale)
            if (scale := scene.scale_in(frame)) > best_scale * _WORTH_CROWDING:
                best, best_scale = (arrangement, scene), scale
            if best_scale >= 1:
                break
        assert best is not None
        arrangement, scene = best
        width, height = (side / min(best_scale, most_scale) for side in frame)
        if not fill:
            if not arrangement.is_compact:
                return scene
            # A compact tree takes what air it can without making its text smaller on the slide.
            width, height = (side / best_scale for side in frame)
            width, height = min(width, scene.width * AIR), min(height, scene.height * AIR)
        spare = 0.0, 0.0
        # A wider legend takes fewer lines, and bands give way unevenly, so once is not enough.
        for _ in range(4):
            layout = arrangement.lay_out(spare=spare)
            scene = self._scene(arrangement, layout, width)
            wider, taller = width - layout.width, height - scene.height
            spare = max(0, spare[0] + wider), max(0, spare[1] + taller)
        return scene

    def arrangements(self) -> Iterator[Arrangement]:
        """The roomiest first. Each is made when it is first wanted, and serves every frame."""
        return copy(self._arrangements)

    @cached_property
    def _arrangements(self) -> Iterator[Arrangement]:
        return tee(self._arranged(), 1)[0]

    @cached_property
    def legend(self) -> list[list[Card]]:
        return legend(self.palette, self.captions, self.n_shown)

    def _arranged(self) -> Iterator[Arrangement]:
        tree, count, direction = self.palette.model.tree, self.n_shown, self.direction
        children = [range(c.start, min(c.stop, count)) for c in map(tree.children, range(count))]
        ends = [node for node in range(count) if not children[node]]
        ways = [True] * (direction == "down" or (not direction and len(ends) <= MOST_LEAVES_DOWN))
        for down in ways + [False] * (direction != "down"):
            maker = Cards(self.palette, self.captions, down, self.lit, lists := LongLists())
            cards = maker.of_nodes(count, ends)
            placing = cache(partial(lay_out, children, *cards, down, MARGIN))
            yield Arrangement(placing, lists, down=down)
        # Figures that were asked for need the room of a whole card.
        if (
            direction == "down"
            or not 1 < len(ends) <= _MOST_LEAVES_COMPACT
            or self.captions.extras(0)
        ):
            return
        for crowding in _CROWDINGS:
            lists = LongLists()
            compact = CompactCards(self.palette, self.captions, False, self.lit, lists, *crowding)
            parts = *compact.of_nodes(count, ends), compact.heading(ends)
            placing = cache(partial(lay_out_compact, children, *parts, MARGIN))
            yield Arrangement(placing, lists, True)

    def _scene(self, arrangement: Arrangement, layout: TreeLayout, least_width: float) -> Scene:
        model, thickness = self.palette.model, 0.5 if arrangement.is_compact else 1
        room = max(max(layout.width, least_width) - 2 * MARGIN, _NARROWEST)
        title = _title_card(self.title, room)
        edges = [
            edge.lowered(title.height)._replace(
                colour=INK if node in self.lit else EDGE,
                width=edge_width(model.tree, node, thickness),
            )
            for node, edge in enumerate(layout.edges, 1)
        ]
        edges.sort(key=lambda edge: edge.colour == INK)
        rows = self.legend
        lists = note_rows(arrangement.long_lists.footnotes, room, bold=False)
        rows = [list(chain(*rows)), list(chain(*lists))] if arrangement.is_compact else rows + lists
        key = flow(rows + note_rows(self.notes, room), room)
        below = title.height + layout.height + 4
        placed = [at._replace(y=at.y + title.height) for at in (*layout.labels[1:], *layout.nodes)]
        placed += [Placed(MARGIN, MARGIN, title)] * bool(title.shapes) + [
            Placed(MARGIN, below, key)
        ]
        leaves = counted(model.tree.n_leaves, "leaf", "leaves")
        about = printable(self.title or f"A decision tree for {model.target.name}, with {leaves}")
        width = max(layout.width, max(key.width, title.width) + 2 * MARGIN)
        return Scene(width, below + key.height + MARGIN, edges, placed, about)


def _title_card(title: str | None, room: float) -> Card:
    if not title:
        return Card(0, 0, [])
    lines = [
        line for part in title.split("\n") for line in wrapped(printable(part), room / _TITLE, True)
    ]
    shapes: list[Shape] = [
        Words(0, (BASELINE + at * LINE) * _TITLE, line, INK, True, size=SIZE * _TITLE)
        for at, line in enumerate(lines)
    ]
    width = max(text_width(line, True) for line in lines) * _TITLE
    return Card(width, len(lines) * LINE * _TITLE + 4, shapes)
