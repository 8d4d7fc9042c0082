"""A tree as the binary nodes of ONNX's tree operator, each of which tests `x <= value`.

A category arrives as its code, so every split is a row of intervals, searched by halves. The leaves
hold our node ids, and the graph looks the answers up by them.
"""

import math
from itertools import groupby
from typing import Any

from whytree.errors import WhytreeError
from whytree.export.decision_list import Way, ways_out
from whytree.tree import Model
from whytree.tree.schema import UNSEEN_CODE

GAP_CODE = UNSEEN_CODE - 1
MAX_DEPTH = 10_000
"""ONNX Runtime loads a tree by recursion, and crashes on one that outgrows its stack."""

_Interval = tuple[float, int]
"""An upper bound, and the way out of the split that values up to it take."""


class BinaryTree:
    """Parallel lists with an entry per binary node."""

    def __init__(self, model: Model) -> None:
        tree = model.tree
        self.model = model
        self._input = {feature: at for at, feature in enumerate(tree.used_features.tolist())}
        self.feature: list[int] = []
        self.value: list[float] = []
        self.low: list[int] = []
        self.high: list[int] = []
        self.gap_goes_low: list[int] = []
        self.depth: list[int] = []
        self.leaves: dict[int, int] = {}
        """Our node's id, for each binary node that is a leaf."""
        waiting = [(self._new(0), 0, tree.node_count == 1)]
        while waiting:
            at, node, ends = waiting.pop()
            if ends:
                self.leaves[at] = node
            else:
                waiting += self._split(at, ways_out(model, node))

    def attributes(self) -> dict[str, Any]:
        """Those of the operator TreeEnsembleRegressor, but for the thresholds."""
        size, leaves = len(self.feature), self.leaves
        return {
            "n_targets": 1,
            "nodes_treeids": [0] * size,
            "nodes_nodeids": list(range(size)),
            "nodes_modes": [b"LEAF" if at in leaves else b"BRANCH_LEQ" for at in range(size)],
            "nodes_featureids": self.feature,
            "nodes_truenodeids": self.low,
            "nodes_falsenodeids": self.high,
            "nodes_missing_value_tracks_true": self.gap_goes_low,
            "target_treeids": [0] * len(leaves),
            "target_ids": [0] * len(leaves),
            "target_nodeids": list(leaves),
            "target_weights": list(map(float, leaves.values())),
        }

    def _new(self, depth: int) -> int:
        if depth > MAX_DEPTH:
            raise WhytreeError(
                f"This tree is more than {MAX_DEPTH:,} tests deep, which ONNX runtimes cannot "
                "load. Fit it with max_depth, or export it as SQL or Python."
            )
        for field in (self.feature, self.low, self.high, self.gap_goes_low):
            field.append(0)
        self.value.append(0.0)
        self.depth.append(depth)
        return len(self.depth) - 1

    def _split(self, top: int, ways: list[Way]) -> list[tuple[int, int, bool]]:
        """Lay a split out from binary node `top`, and return where each of its ways begins."""
        first = ways[0].condition
        feature = self._input[first.feature]
        intervals = _code_intervals(ways) if first.column.is_categorical else _intervals(ways)
        gap = next(at for at, way in enumerate(ways) if way.condition.missing)
        gap_interval = next(at for at, (_, way) in enumerate(intervals) if way == gap)
        # ONNX Runtime lets nodes share a child, but only as their low one.
        shares_children = len(intervals) > len({way for _, way in intervals})
        starts: dict[int, int] = {}

        def lead_to(start: int, stop: int, depth: int, is_low: bool) -> int:
            if stop - start > 1 or (shares_children and not is_low):
                waiting.append((at := self._new(depth), start, stop))
                return at
            if (way := intervals[start][1]) not in starts:
                starts[way] = self._new(depth)
            return starts[way]

        waiting = [(top, 0, len(intervals))]
        while waiting:
            at, start, stop = waiting.pop()
            middle, depth = (start + stop + 1) // 2, self.depth[at] + 1
            self.feature[at], self.value[at] = feature, intervals[middle - 1][0]
            self.gap_goes_low[at] = int(gap_interval < middle)
            self.low[at] = lead_to(start, middle, depth, True)
            if middle < stop:
                self.high[at] = lead_to(middle, stop, depth, False)
            else:
                # Nothing goes high from here, but the operator wants a node.
                self.high[at] = self._new(depth)
                self.leaves[self.high[at]] = 0
        return [(at, ways[way].node, ways[way].ends) for way, at in starts.items()]


def _intervals(ways: list[Way]) -> list[_Interval]:
    """A way for gaps alone comes last, after infinity, where only NaN is sent."""
    uppers = (way.condition.upper for way in ways)
    return [(math.inf if upper is None else upper, at) for at, upper in enumerate(uppers)]


def _code_intervals(ways: list[Way]) -> list[_Interval]:
    conditions = [way.condition for way in ways]
    unlisted = next(at for at, way in enumerate(conditions) if way.excluded is not None)
    way_of = {code: at for at, way in enumerate(conditions) for code in way.codes}
    way_of[GAP_CODE] = next(at for at, way in enumerate(conditions) if way.missing)
    # The code before each listed one stands for the whole run of unlisted ones.
    bounds = sorted({*way_of, *(code - 1 for code in way_of if code >= 0), UNSEEN_CODE, math.inf})
    runs = groupby(bounds, lambda bound: way_of.get(bound, unlisted))  # type: ignore[call-overload]
    return [(float(max(run)), way) for way, run in runs]
