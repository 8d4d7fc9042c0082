"""CHAID on one column, the slow and obvious way, with SciPy's tests and exact multipliers."""

import math
from itertools import combinations

import numpy as np
from scipy import special, stats

GAP = 999


def chi_square_p(samples):
    classes = np.unique(np.concatenate(samples))
    table = [[np.sum(sample == label) for label in classes] for sample in samples]
    return stats.chi2_contingency(table, correction=False).pvalue


def f_p(samples):
    return stats.f_oneway(*samples).pvalue if sum(map(len, samples)) > len(samples) else 1.0


def multiplier(n, k, ordinal, floating):
    """The ways to merge n categories into k groups."""
    if not ordinal:
        return special.stirling2(n, k, exact=True)
    if floating:
        return math.comb(n - 2, k - 2) + k * math.comb(n - 2, k - 1)
    return math.comb(n - 1, k - 1)


def merged(x, y, ordinal, p_of, alpha=0.05, least=7, exhaustive=False):
    """The final groups of values and their adjusted p-value; None if they are too small."""
    groups, stages = [[value] for value in np.unique(x).tolist()], []
    n, floating = len(groups), GAP in x

    def p(some):
        return p_of([y[np.isin(x, group)] for group in some])

    while len(groups) > 1:
        small = [np.isin(x, group).sum() < least for group in groups]
        pairs = {
            (i, j): float(f"{p([groups[i], groups[j]]):.9e}")
            for i, j in combinations(range(len(groups)), 2)
            if not ordinal or j == i + 1 or groups[j] == [GAP]
        }
        pair = max(pairs, key=pairs.get)
        done = len(groups) == 2 or (pairs[pair] <= alpha and not any(small))
        if (done or exhaustive) and not any(small):
            ways = multiplier(n, len(groups), ordinal, floating)
            if exhaustive and n > 2:
                ways = max(ways, n * (n - 1) // 2 * (1 if ordinal else n + 1))
            stages.append((sorted(map(sorted, groups)), p(groups) * ways))
        if done and not exhaustive:
            break
        if pairs[pair] <= alpha and any(small):
            pair = max((ij for ij in pairs if small[ij[0]] or small[ij[1]]), key=pairs.get)
        groups[pair[0]] = groups[pair[0]] + groups.pop(pair[1])
    return min(stages, key=lambda stage: stage[1], default=None)
