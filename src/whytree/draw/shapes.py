"""What a tree picture is made of. Lengths are in points, from the top left."""

from typing import Literal, NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str = "none"
    stroke: str = "none"
    radius: float = 0
    stroke_width: float = 1


class Words(NamedTuple):
    """One line of printable text, standing on the baseline `y`."""

    x: float
    y: float
    text: str
    colour: str
    bold: bool = False
    anchor: Literal["start", "middle"] = "start"


class Elbow(NamedTuple):
    """A line from `start` to `end` that turns once, on a curve, at `corner`."""

    start: Point
    corner: Point
    end: Point
    colour: str
    width: float

    def points(self) -> list[Point]:
        """The start, the three points of the curve, and the end."""
        start, corner, end = self.start, self.corner, self.end
        return [start, _towards(corner, start), corner, _towards(corner, end), end]


BEND = 10.0


def _towards(corner: Point, other: Point) -> Point:
    x, y = (at + max(-BEND, min(BEND, to - at)) for at, to in zip(corner, other, strict=True))
    return x, y


Shape: TypeAlias = Box | Words


class Card(NamedTuple):
    """Shapes that move as one, and the room they take."""

    width: float
    height: float
    shapes: list[Shape]


class Placed(NamedTuple):
    x: float
    y: float
    card: Card

    def shapes(self) -> list[Shape]:
        """The card's shapes, moved to this place."""
        return [one._replace(x=one.x + self.x, y=one.y + self.y) for one in self.card.shapes]


class Scene(NamedTuple):
    """A whole picture. The cards cover the edges."""

    width: float
    height: float
    edges: list[Elbow]
    cards: list[Placed]
    title: str
