"""From a tree to a smaller tree."""

from whytree.prune.cost_complexity import collapse_alphas, prune_at, pruning_path
from whytree.prune.subtrees import best_first, keep_splits

__all__ = [
    "best_first",
    "collapse_alphas",
    "keep_splits",
    "prune_at",
    "pruning_path",
]
