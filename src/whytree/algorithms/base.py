"""What the algorithms share: their common options, and the steps of a fit."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from whytree.algorithms.advice import ignored_class
from whytree.algorithms.costs import cost_matrix
from whytree.algorithms.dictated import Dictated, resolved
from whytree.algorithms.dispersion import with_dispersion
from whytree.algorithms.monotonic import overruled_splits, resolved_directions
from whytree.algorithms.options import CHECKS, Check, check_option, row_count
from whytree.data.training import Training
from whytree.errors import WhytreeError
from whytree.grow.greedy import grow_tree
from whytree.grow.recipe import Limits, Progress, Recipe
from whytree.grow.refit import refit
from whytree.grow.source import Source, root_rows
from whytree.kernels.criteria import CRITERIA, forbids_zero_means
from whytree.kernels.split_median import ABSOLUTE_ERROR
from whytree.kernels.threads import Threads
from whytree.prune import best_first
from whytree.store.plan_file import plan_from
from whytree.text.messages import Message, Option
from whytree.text.wording import counted
from whytree.tree import Array, Classes, Means, Model, Schema, Split, Target, Tree
from whytree.tree.plan import Plan

_CODES = CRITERIA | {"absolute_error": ABSOLUTE_ERROR}


@dataclass(frozen=True)
class Run:
    """The circumstances of one fit."""

    threads: Threads
    progress: Progress | None = None


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    """An algorithm's fields are its options."""

    name: ClassVar[str]
    title: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]] = ("classification", "regression")
    criteria: ClassVar[tuple[str, ...]] = (*Classes.criteria, *Means.criteria)
    """Those that it takes, if it has the option `criterion`."""
    prunes: ClassVar[bool] = True
    """Whether it has its own way to keep a tree from fitting noise, when given no limit."""
    cross_validates: ClassVar[bool] = False
    """Whether `fit` draws folds of its own, so that the rows' groups and times matter to it."""
    checks: ClassVar[dict[str, tuple[Check, ...]]] = CHECKS

    max_depth: int | None = None
    min_samples_leaf: float = 1
    max_leaf_nodes: int | None = None
    costs: Mapping[Any, Any] | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not field.default:
                check_option(field.name, value, self.checks.get(field.name, ()))
                if isinstance(value, np.generic):
                    # A narrow one would overflow, or make a kernel compile for its type.
                    object.__setattr__(self, field.name, value.item())
        if (plan := getattr(self, "plan", None)) is not None:
            object.__setattr__(self, "plan", plan_from(plan))

    @property
    def given_plan(self) -> Plan | None:
        """That of an algorithm which has the option `plan`."""
        return getattr(self, "plan", None) or None

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_names()}

    @abstractmethod
    def recipe(self, training: Source) -> Recipe:
        """How to grow a tree on this table."""

    def cluster_bins(self, max_bins: int) -> int:
        """The bins that a cluster keeps for each column. Refuses if the rows must be at hand."""
        if getattr(self, "criterion", None) == "absolute_error":
            raise WhytreeError(
                Option("criterion", "absolute_error"),
                " needs the rows in memory: a cluster adds up sums, and no sums give a median. "
                "Fit a sample of the rows, or use another criterion.",
            )
        return max_bins

    def fit(self, training: Source, progress: Progress | None = None) -> Model:
        if training.schema.target.task not in self.tasks:
            raise WhytreeError(
                f"{self.title} predicts classes. For a number target use CART or CHAID."
            )
        if forbids_zero_means(self.criterion_code(training.schema.target)):
            _require_counts(training)
        costs = cost_matrix(self.costs, training.schema)
        with Threads(self.n_jobs) as threads:
            own = self.resolved(training)
            learn = own._learn_by_plan if own.given_plan else own.learn
            model = learn(training, costs, Run(threads, progress))
        target = model.target.measured_by(self.criterion_for(model.target))
        schema = model.schema if target is model.target else replace(model.schema, target=target)
        schema = self.described(schema, training)
        model = replace(model, schema=schema, notes=model.notes + ignored_class(model))
        return with_dispersion(model, training) if training.taken_from is None else model

    def resolved(self, training: Source, shown_class: int | None = None) -> Self:
        """With any directions by name and sign, so that they mean the same on other rows."""
        if (given := getattr(self, "monotonic_cst", None)) is None:
            return self
        costs = cost_matrix(self.costs, training.schema)
        changes: dict[str, Any] = {
            "monotonic_cst": resolved_directions(given, training, costs, shown_class)
        }
        return replace(self, **changes)

    def criterion_for(self, target: Target) -> str:
        """The criterion whose impurity the nodes record."""
        return getattr(self, "criterion", None) or target.criteria[0]

    def criterion_code(self, target: Target) -> int:
        criterion = self.criterion_for(target)
        target.measured_by(criterion)
        return _CODES[criterion]

    def learn(self, training: Source, costs: Array | None, run: Run) -> Model:
        """Grow and prune. Unless an algorithm says otherwise, costs only relabel the leaves."""
        return self.model(self.grow(training, run), training.schema, costs)

    def _learn_by_plan(self, training: Source, costs: Array | None, run: Run) -> Model:
        assert self.given_plan is not None
        weighted = self.weighted(training, costs)
        best = partial(self.best_split, self.recipe(weighted), run)
        strict, fewest = training.taken_from is None, self.fewest_named(training)
        dictated = resolved(self.given_plan, weighted, best, strict=strict, fewest_named=fewest)
        dictated = replace(dictated, tree=self.refitted(dictated.tree, training))
        model = self.learn_below(dictated, training, costs, run)
        notes = (*dictated.notes, *self._limits_passed(dictated.tree, training), *model.notes)
        model = replace(model, node_names=dictated.names_in(model.tree))
        return replace(model, notes=(*notes, *overruled_splits(model)))

    def fewest_named(self, training: Source) -> int:
        """The rows that a category needs to be named in a split."""
        return 1

    def refitted(self, tree: Tree, training: Source) -> Tree:
        target = training.schema.target
        return refit(tree, training, target.measured_by(self.criterion_for(target)))

    def best_split(self, whole: Recipe, run: Run, rows: Source, feature: int) -> Split | None:
        """How to split weighted rows of just this column, within the `whole` table's limits."""
        whole, own = whole.undrawn(), slice(feature, feature + 1)
        rule = whole.rule._replace(grouped=whole.rule.grouped[own], signs=whole.rule.signs[own])
        recipe = replace(whole, rule=rule, limits=Limits(max_depth=1))
        return first_split(grow_tree(root_rows(rows, recipe, run.threads), rows.schema, recipe))

    def _limits_passed(self, top: Tree, training: Source) -> Iterator[Message]:
        smallest = top.n_rows[top.is_leaf].min()
        least = row_count(self.min_samples_leaf or 1, training.n_cases)
        has = {
            "max_leaf_nodes": top.n_leaves > (self.max_leaf_nodes or np.inf)
            and f"{top.n_leaves:,} leaves",
            "max_depth": top.max_depth > (self.max_depth or np.inf)
            and f"a depth of {top.max_depth}",
            "min_samples_leaf": smallest < least and f"a branch of {counted(smallest, 'row')}",
        }
        for name, what in has.items():
            if what:
                option = Option(name, getattr(self, name))
                yield Message(f"The plan has {what}. It is kept, in spite of ", option, ".")

    def learn_below(
        self, dictated: Dictated, training: Source, costs: Array | None, run: Run
    ) -> Model:
        """As `learn`, under a dictated top that has its observed figures."""
        tree = self.grow_below(dictated, training, run)
        return self.model(self.estimated(tree, training.schema), training.schema, costs)

    def grow_below(self, dictated: Dictated, training: Source, run: Run) -> Tree:
        """As `grow`. The limits are those of the whole tree and table."""
        prepared, recipe = self.prepared(training, run.threads)
        top, limits, subtrees = dictated.tree, recipe.limits, {}
        spare = None if limits.max_leaves is None else limits.max_leaves - top.n_leaves + 1
        for leaf, rows in dictated.open_rows(training, prepared):
            depth = None if limits.max_depth is None else limits.max_depth - int(top.depth[leaf])
            own = replace(recipe, limits=limits._replace(max_depth=depth, max_leaves=spare))
            if own.limits.deepest > 0:
                subtrees[leaf] = grow_tree(root_rows(rows, own, run.threads), training.schema, own)
        tree = dictated.with_subtrees(subtrees)
        return tree if limits.max_leaves is None else best_first(tree, limits.max_leaves)

    def greedy(self, training: Source, costs: Array | None) -> "Algorithm":
        """One that grows much as this does, without a search."""
        return self

    def estimated(self, tree: Tree, schema: Schema) -> Tree:
        """A tree that has its observed figures, with the values that this algorithm gives it."""
        return tree

    def described(self, schema: Schema, training: Source) -> Schema:
        """The schema, with whatever this algorithm's rules need to know of the rows."""
        return schema

    def weighted(self, training: Source, costs: Array | None) -> Source:
        """The rows as growth weighs them."""
        return training

    def prepared(self, training: Source, threads: Threads) -> tuple[Source, Recipe]:
        """The table that the engine scans, and the recipe for it."""
        return training, self.recipe(training)

    def grow(self, training: Source, run: Run) -> Tree:
        training, recipe = self.prepared(training, run.threads)
        return grow_tree(
            root_rows(training, recipe, run.threads), training.schema, recipe, run.progress
        )

    def method(self) -> dict[str, Any]:
        """For `steps`: the fields of its `Method` in which this algorithm is not the usual one."""
        return {}

    def pruning(self, training: Source, run: Run) -> Any:
        """For `steps`: the record of pruning by errors, where the algorithm does that."""
        return None

    def model(self, tree: Tree, schema: Schema, costs: Array | None) -> Model:
        notes = (nothing_split(self.why_one_leaf(tree)),) if tree.node_count == 1 else ()
        return Model(tree, schema, self.name, self.options(), costs, notes=notes)

    def why_one_leaf(self, tree: Tree) -> str:
        if "leaf" in (self.given_plan or ()):
            return "the plan is one leaf"
        if tree.n_rows[0] == 1:
            return "there is only one row"
        if tree.impurity[0] == 0:
            return "the target has the same value in every row"
        return self.why_no_split()

    def why_no_split(self) -> str:
        """Why a root with several target values stayed a leaf."""
        return "no column has a split within the limits on size and gain"

    def why_pruned(self, model: Model) -> str:
        """For `steps`: why a split that was grown is gone. Empty if nothing prunes."""
        return ""

    def why_searched(self) -> str:
        """For `steps`: why a split that a search made is not the greedy one."""
        return "the search chose it for the whole tree that it leads to"

    def why_not_greedy(self) -> str:
        """For `steps`: why a node's split is not the one that the recipe chooses for its rows."""
        return "the fit chose it, having seen other values in these columns or only their bins"


def first_split(tree: Tree) -> Split | None:
    return Split.at(tree, 0) if tree.node_count > 1 else None


def nothing_split(why: str) -> Message:
    return Message("Nothing was split: ", why, ".")


def columns_of_kind(schema: Schema, *kinds: str) -> Array:
    return np.array([column.kind in kinds for column in schema.columns])


def _signs(training: Training) -> Array:
    return np.array([np.count_nonzero(training.target < 0), np.count_nonzero(training.target)])


class NotCountsError(WhytreeError):
    """A fold may have no events, though its table has some."""


def _require_counts(training: Source) -> None:
    n_negative, n_nonzero = training.summed(_signs)
    if n_negative or not n_nonzero:
        raise NotCountsError(
            "The poisson criterion needs a target with no negative value and a positive sum."
        )
