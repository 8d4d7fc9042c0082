"""What measures each kind of target: over all the rows, and segment by segment."""

from whytree.metrics.class_scores import ClassScores
from whytree.metrics.count_scores import CountScores, CountSums, IncidenceScores, IncidenceSums
from whytree.metrics.median_scores import MedianScores, MedianSums
from whytree.metrics.node_sums import MeanSums, NodeSums, RateSums
from whytree.metrics.number_scores import NumberScores
from whytree.metrics.scores import Scores
from whytree.tree import Model

_KINDS: dict[str, tuple[type[Scores], type[NodeSums]]] = {
    "classes": (ClassScores, RateSums),
    "means": (NumberScores, MeanSums),
    "counts": (CountScores, CountSums),
    "incidence": (IncidenceScores, IncidenceSums),
    "medians": (MedianScores, MedianSums),
}


def scores_type(model: Model) -> type[Scores]:
    return _KINDS[model.target.kind][0]


def sums_type(model: Model) -> type[NodeSums]:
    return _KINDS[model.target.kind][1]
