"""C4.5 Release 8 (Quinlan, 1993 and 1996): gain ratio, fractional rows, error-based pruning."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from whytree.algorithms.base import Algorithm, Run, columns_of_kind, nothing_split
from whytree.algorithms.c45.pruning import Pruning, pessimism_of, prune_by_errors
from whytree.algorithms.options import CHECKS, FLAG, Check, row_count
from whytree.data.training import Training
from whytree.errors import WhytreeError
from whytree.grow.ranks import rank_weights, root_layout
from whytree.grow.recipe import Limits, Recipe
from whytree.grow.source import Source
from whytree.grow.thresholds import shortest_cuts
from whytree.kernels.c45_prune import Pessimism
from whytree.kernels.c45_split import ROUNDING, C45Rule, values_not_above
from whytree.kernels.criteria import ENTROPY
from whytree.kernels.threads import Threads
from whytree.kernels.types import MISSING_SPREADS, SplitParams
from whytree.prune import best_first
from whytree.text.messages import Message, Option
from whytree.tree import Array, Column, Model, Target

SIDE_SHARE = 0.1
"""Of the weight per class: what each side of a threshold needs."""
MANY_VALUES = 0.3
"""Categories per row, from which a column's gain stays out of the average."""

_CONFIDENCE: Check = (
    lambda value: isinstance(value, Real) and 0 < float(value) <= 0.5,
    "a number above 0 and up to 0.5",
)


@dataclass(frozen=True, kw_only=True)
class C45(Algorithm):
    name = "c45"
    title = "C4.5"
    tasks = ("classification",)
    checks = CHECKS | {"confidence": (_CONFIDENCE,), "prune": (FLAG,), "subtree_raising": (FLAG,)}

    confidence: float = 0.25
    prune: bool = True
    subtree_raising: bool = True
    min_samples_leaf: float = 2

    def criterion_for(self, target: Target) -> str:
        return "gain_ratio"

    def cluster_bins(self, max_bins: int) -> int:
        raise _needs_rows()

    def recipe(self, training: Source) -> Recipe:
        """`prepared` adds what depends on the table's values."""
        grouped = columns_of_kind(training.schema, "category", "ordered")
        side_share = SIDE_SHARE / int(np.count_nonzero(training.class_weights))
        least = row_count(self.min_samples_leaf, training.total_weight) - ROUNDING
        return Recipe(
            C45Rule(grouped, np.zeros_like(grouped), side_share),
            SplitParams(ENTROPY, MISSING_SPREADS, min_weight=least, best_only=False),
            Limits(self.max_depth),
            two_way=False,
            stops_at_unknown=True,
        )

    def prepared(self, training: Source, threads: Threads) -> tuple[Source, Recipe]:
        recipe = self.recipe(training)
        table, layout = root_layout(_classes_at_hand(training), threads, keep=True)
        # Only the values that occur count, whatever a dataframe or a dropped row declared.
        weight, first = rank_weights(table, layout), table.ranks.first_rank
        many, least_many = np.zeros_like(recipe.rule.grouped), MANY_VALUES * training.total_weight
        for at in recipe.rule.grouped.nonzero()[0].tolist():
            many[at] = np.count_nonzero(weight[first[at] : first[at + 1]]) >= least_many - ROUNDING
        # If every column has many categories, none is singled out.
        rule = recipe.rule._replace(many_valued=many & ~many.all())
        place_cuts = partial(_training_values, table.all_values, weight, first)
        return training, replace(recipe, rule=rule, place_cuts=place_cuts)

    def method(self) -> dict[str, Any]:
        method: dict[str, Any] = {"score": "gain ratio", "needs_average_gain": True}
        if (pessimism := self.pessimism()) is not None:
            method |= {"confidence": pessimism.confidence, "z": pessimism.z + 0.0}
        return method

    def pessimism(self) -> Pessimism | None:
        return pessimism_of(self.confidence, self.subtree_raising) if self.prune else None

    def pruning(self, training: Source, run: Run) -> Pruning:
        """Grow and prune, before `max_leaf_nodes` applies. Also serves `steps`."""
        grown = self.grow(training, run)
        return prune_by_errors(grown, _classes_at_hand(training), self.pessimism())

    def learn(self, training: Source, costs: Array | None, run: Run) -> Model:
        pruning = self.pruning(training, run)
        tree = pruning.tree
        if self.max_leaf_nodes is not None:
            tree = best_first(tree, self.max_leaf_nodes)
        if tree.node_count > 1 or pruning.unpruned.node_count == 1:
            return self.model(tree, training.schema, costs)
        why = "no split is expected to lower the errors on new rows, so all were pruned"
        if pruning.tree.node_count > 1:
            why = Message(
                "the first split has more branches than ",
                Option("max_leaf_nodes", self.max_leaf_nodes),
                " allows",
            )
        elif not self.prune:
            why = "no split lowers the errors on the training rows"
        notes = (nothing_split(why),)
        return Model(tree, training.schema, self.name, self.options(), costs, notes=notes)

    def why_no_split(self) -> str:
        return Message(
            "no column has a gain, after the penalty for a threshold, with ",
            Option("min_samples_leaf", self.min_samples_leaf),
            " rows in two branches (weights count as rows)",
        )

    def why_not_greedy(self) -> str:
        return "pruning raised a branch, so this split was chosen for fewer rows than now reach it"


def _needs_rows() -> WhytreeError:
    return WhytreeError(
        "C4.5 cannot be fitted on a cluster: its fractional rows and subtree raising need the rows "
        "at hand. Use Auto, CART, ID3 or CHAID there. A fitted C4.5 tree does predict on a cluster."
    )


def _classes_at_hand(training: Source) -> Training:
    if not isinstance(training, Training):
        raise _needs_rows()
    return training


def _training_values(
    values: Array,
    weight: Array,
    first: Array,
    columns: tuple[Column, ...],
    feature: Array,
    lower: Array,
    upper: Array,
) -> Array:
    """Given the ranks' values and weights, a `Recipe.place_cuts`: the last up to the midpoint."""
    with np.errstate(all="ignore"):
        # The midpoint of 0.1 and 0.7 is 0.4, though in floats it falls just short.
        middle = lower / 2 + upper / 2 + np.spacing(np.maximum(abs(lower), abs(upper)))
    cuts = np.where(middle < upper, middle, lower)
    values_not_above(values, weight, first, feature, cuts)
    if (endless := np.isinf(cuts)).any():
        cuts[endless] = shortest_cuts(columns, feature[endless], lower[endless], upper[endless])
    return cuts + 0.0
