"""From a tree to a smaller tree."""

from whytree.prune.cost_complexity import alpha_for_size, collapse_alphas, prune_at, pruning_path
from whytree.prune.sized import best_subtree
from whytree.prune.subtrees import best_first, keep_splits

__all__ = [
    "alpha_for_size",
    "best_first",
    "best_subtree",
    "collapse_alphas",
    "keep_splits",
    "prune_at",
    "pruning_path",
]
