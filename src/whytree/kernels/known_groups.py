"""C4.5's scan of a count table: a branch for each category, with the gaps spread over them."""

import numpy as np

from whytree.kernels.compiling import kernel
from whytree.kernels.records import ENTROPY, MISSING_KEY, WEIGHT, Nodes, Rules, Scored, Tables
from whytree.kernels.scoring import class_merit, information
from whytree.tree.structure import SPREAD, Array


@kernel
def scan_known_groups(
    rules: Rules, nodes: Nodes, tables: Tables, known: Array, scored: Scored
) -> None:
    """The gain is that among the rows with a value, and two branches must have the least weight.

    `known` is room for those rows' statistics.
    """
    for pair in range(len(tables.node)):
        first, end = tables.start[pair], tables.start[pair + 1]
        whole = nodes.stats[tables.node[pair]]
        has_gaps = end > first and tables.key[end - 1] == MISSING_KEY
        for at in range(len(whole)):
            known[at] = whole[at] - (tables.stats[end - 1, at] if has_gaps else 0.0)
        gain, bits, n_large = 0.0, 0.0, 0
        for group in range(first, end):
            stats = tables.stats[group]
            bits += information(stats[WEIGHT], whole[WEIGHT])
            scored.branch[group] = SPREAD
            if tables.key[group] != MISSING_KEY:
                scored.branch[group] = group - first
                gain += class_merit(ENTROPY, stats, whole)
                n_large += int(stats[WEIGHT] >= rules.min_weight)
        if n_large < 2:
            gain = -np.inf
        elif has_gaps:
            gain -= class_merit(ENTROPY, known, whole)
        scored.score[pair], scored.information[pair] = gain, bits
