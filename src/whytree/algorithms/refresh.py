"""A model's rules with the figures of other rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whytree.algorithms import algorithm_of
from whytree.algorithms.dispersion import is_grouped, with_dispersion
from whytree.errors import WhytreeError
from whytree.grow.refit import Summable, refit
from whytree.text.wording import counted, listed
from whytree.tree import Array, Model

_FEW_ROWS = 5


def refreshed(model: Model, rows: Summable) -> Model:
    """The values are shrunk, weighted and kept to their directions as the fit's were."""
    tree = refit(model.tree, rows, model.target, only_leaves=True)
    if not tree.weight[0]:
        raise WhytreeError(
            "No row reaches a leaf: each stops at a split where its value is missing or unseen."
        )
    if not model.is_classifier:
        tree = replace(tree, outcome=tree.inherited(tree.outcome))
    algorithm = algorithm_of(model)
    # To these rows every split is a given one, and is tested as such unless a branch is empty.
    given = tree.all_dictated() if tree.weight.all() else replace(tree, origin=None)
    tree = replace(algorithm.estimated(replace(given, test=None), model.schema), origin=tree.origin)
    fresh = replace(
        model,
        tree=tree,
        params=model.params | {"refitted": True},
        pruning=None,
        class_factors=algorithm.model(tree, model.schema, model.costs).class_factors,
    )
    if fresh.class_of_interest != model.class_of_interest:
        # The rarer class may have become the commoner, and views should not switch with it.
        fresh = replace(fresh, shown_class=model.class_of_interest)
    fresh = with_dispersion(fresh, rows, model.tree.dispersion if is_grouped(model) else None)
    return replace(fresh, notes=tuple(_notes(fresh)))


def _notes(model: Model) -> Iterator[str]:
    tree = model.tree
    yield (
        f"The figures were refitted on {counted(int(tree.n_rows[0]), 'row')}. "
        "The rules were learnt earlier."
    )
    if (empty := tree.is_leaf & (tree.weight == 0)).any():
        falls = "it falls back on its" if empty.sum() == 1 else "each falls back on its"
        yield f"No row reached {_places(model, empty)}, so {falls} parent."
    if (small := tree.is_leaf & ~empty & (tree.n_rows < _FEW_ROWS)).any():
        yield f"Under {_FEW_ROWS} rows reached {_places(model, small)}: too few to rely on."


def _places(model: Model, which: Array) -> str:
    return listed(map(model.node_title, np.flatnonzero(which).tolist()))
