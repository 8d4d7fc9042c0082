"""Where each node goes.

*Along* is the way the tree grows, and *across* the way siblings spread. Every subtree owns a band
across, which nothing else enters, so no two cards can overlap. The report's `layout.js` places by
the same rule as nodes fold and unfold.
"""

from collections.abc import Sequence
from typing import NamedTuple

from whytree.draw.shapes import Card, Elbow, Placed
from whytree.tree import Tree

SPACING = {True: 10.0, False: 5.0}
"""Between neighbouring bands, in a tree that grows down and in one that does not."""
LEAD = 9.0
"""The stretch of edge that shows before and after a label."""
MARGIN = 12.0


class TreeLayout(NamedTuple):
    width: float
    height: float
    nodes: list[Placed]
    labels: list[Placed]
    edges: list[Elbow]
    """Into each node but the root, with no colour or width yet."""

    def scale_in(self, frame: tuple[float, float]) -> float:
        return min(frame[0] / self.width, frame[1] / self.height)


def edge_width(tree: Tree, node: int, thickness: float = 1) -> float:
    return 0.9 + 11 * thickness * float(tree.weight[node] / tree.weight[0])


def lay_out(
    children: Sequence[range],
    nodes: list[Card],
    labels: list[Card],
    down: bool,
    margin: float,
    spare: tuple[float, float] = (0, 0),
) -> TreeLayout:
    """Place nodes, numbered parents first, and the labels of the branches that lead into them.

    They spread into at most the `spare` width and height.
    """

    def extents(cards: list[Card]) -> tuple[list[float], list[float]]:
        widths, heights = [card.width for card in cards], [card.height for card in cards]
        return (widths, heights) if down else (heights, widths)

    def point(across: float, along: float) -> tuple[float, float]:
        return (margin + across, margin + along) if down else (margin + along, margin + across)

    (node_across, node_along), (label_across, label_along) = extents(nodes), extents(labels)
    spare_across, spare_along = spare if down else spare[::-1]
    spacing = SPACING[down] + spare_across / sum(not below for below in children)
    own = [max(pair) + spacing for pair in zip(node_across, label_across, strict=True)]
    centre, breadth = _centres(children, own)
    node_at, label_at = _distances(children, node_along, label_along, spare_along)
    edges = {}
    for parent, below in enumerate(children):
        fork = node_at[parent] + node_along[parent] / 2
        for child in below:
            turn, end = point(centre[child], fork), point(centre[child], node_at[child])
            edges[child] = Elbow(point(centre[parent], fork), turn, end, "", 0)

    def placed(cards: list[Card], across: list[float], at: list[float]) -> list[Placed]:
        return [Placed(*point(centre[n] - across[n] / 2, at[n]), c) for n, c in enumerate(cards)]

    length = max(map(sum, zip(node_at, node_along, strict=True)))
    return TreeLayout(
        *point(breadth + margin, length + margin),
        placed(nodes, node_across, node_at),
        placed(labels, label_across, label_at),
        list(edges.values()),
    )


def _centres(children: Sequence[range], own: list[float]) -> tuple[list[float], float]:
    """Each node's middle across, and the breadth of the whole."""
    upwards = range(len(own) - 1, -1, -1)
    band, needed = own.copy(), [0.0] * len(own)
    for node in upwards:
        needed[node] = sum(band[child] for child in children[node])
        band[node] = max(own[node], needed[node])
    start = [0.0] * len(own)
    for node, below in enumerate(children):
        free = start[node] + (band[node] - needed[node]) / 2
        for child in below:
            start[child], free = free, free + band[child]
    centre = [0.0] * len(own)
    for node in upwards:
        below = children[node]
        wanted = (centre[below[0]] + centre[below[-1]]) / 2 if below else 0
        half = own[node] / 2
        centre[node] = min(max(wanted, start[node] + half), start[node] + band[node] - half)
    return centre, band[0]


def _distances(
    children: Sequence[range], node_along: list[float], label_along: list[float], spare: float
) -> tuple[list[float], list[float]]:
    """How far along each node and each label begins. Leaves all begin level with the farthest."""
    node_at, label_at = [0.0] * len(children), [0.0] * len(children)
    depth = [0] * len(children)
    for node, below in enumerate(children):
        for child in below:
            depth[child] = depth[node] + 1
    lead = LEAD + spare / (2 * max(depth) or 1)
    for node, below in enumerate(children):
        first = node_at[node] + node_along[node] + lead
        longest = max((label_along[child] for child in below), default=0)
        for child in below:
            label_at[child], node_at[child] = first, first + longest + lead
    last = max(node_at)
    return [at if below else last for at, below in zip(node_at, children, strict=True)], label_at
