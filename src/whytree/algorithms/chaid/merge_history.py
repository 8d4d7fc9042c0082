"""Every merge and the final test of one histogram, by the scan itself. Serves `steps`."""

from typing import Literal, NamedTuple

import numpy as np

from whytree.grow.splits import blank_splits
from whytree.grow.workspace import workspace_for
from whytree.kernels.chaid_merge import ChaidRule
from whytree.kernels.chaid_tests import Test, kind_of
from whytree.kernels.column_scan import scan_histograms
from whytree.kernels.types import Histograms, Nodes, SplitParams
from whytree.tree import Array

Cause = Literal["alike", "too small", "too many", "search"]
_CAUSES: tuple[Cause, ...] = ("alike", "too small", "too many", "search")


class PairMerge(NamedTuple):
    """Two groups, each named by the position in the histogram of one of its members."""

    kept: int
    taken: int
    """From here on its members belong to `kept`."""
    test: Test
    cause: Cause
    """Their p-value was above `alpha_merge`; one was under the least size; there were more than
    `MOST_GROUPS`; or exhaustive search went on where plain CHAID stops."""


class MergeHistory(NamedTuple):
    kind: str
    """"nominal", "ordinal" or "floating"."""
    merges: list[PairMerge]
    n_standing: int
    """Exhaustive search merges down to two groups, and then keeps only this many merges."""
    branch: Array
    """By group of the histogram."""
    test: Test | None
    """Of the final groups, unadjusted. None if they do not all have the least size."""
    log_multiplier: float
    score: float
    """-(test.log_p + log_multiplier), or -inf if the column has no split."""


def merge_history(
    rule: ChaidRule, params: SplitParams, nodes: Nodes, histogram: Histograms
) -> MergeHistory:
    """`histogram` is of one pair, and has at least two groups."""
    n_groups, width = histogram.stats.shape
    rule, splits = rule.for_thread(n_groups, width, None), blank_splits(1, n_groups)
    found = scan_histograms(rule, params, nodes, histogram, splits, workspace_for(width, n_groups))
    n_merges, n_standing, *test, log_multiplier = rule.state.verdict[0].tolist()
    merges = [
        PairMerge(kept, taken, Test(*pair_test), _CAUSES[cause])
        for kept, taken, cause, *pair_test in rule.state.merges[:n_merges].tolist()
    ]
    kind = kind_of(rule.ordinal[histogram.column[0]], histogram.rank[-1])
    is_tested = not np.isnan(log_multiplier)
    return MergeHistory(
        ("nominal", "ordinal", "floating")[kind],
        merges,
        n_standing,
        splits.branch,
        Test(*test) if is_tested else None,
        log_multiplier if is_tested else 0.0,
        float(splits.records["score"][0]) if found else -np.inf,
    )
