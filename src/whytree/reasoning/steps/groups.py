"""The engine's summed statistics as `Group` records."""

from whytree.kernels.records import ROWS, SUMS, WEIGHT, Layout, Nodes
from whytree.reasoning.steps.records import Group

MOST_GROUPS = 100
"""Of one split. An identifier can have a group for every row."""
FEW_VALUES = 12


def group_of(
    label: str, nodes: Nodes, at: int, classify: bool, rows: Layout | None = None
) -> Group:
    """One of these nodes. Given their `rows`, a small group lists its values of a number target."""
    stats = nodes.stats[at].tolist()
    sums = label, int(stats[ROWS]), stats[WEIGHT], float(nodes.loss[at]) / stats[WEIGHT]
    if classify:
        return Group(*sums, counts=stats[SUMS:])
    values = None
    if rows is not None and len(rows.target) <= FEW_VALUES and not len(rows.weights):
        values = rows.target[rows.start[at] : rows.start[at + 1]].tolist()
    return Group(*sums, mean=float(nodes.mean[at]), values=values)
