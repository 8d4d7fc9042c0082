"""`whytree.edit`: change a tree by hand, and see every figure follow from the rows."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from whytree.algorithms import algorithm_of, configured
from whytree.algorithms.auto.greedy import without_rare_categories
from whytree.algorithms.base import Algorithm, Run
from whytree.algorithms.dictated import Dictated, leaves_of, resolved
from whytree.algorithms.dispersion import is_grouped, with_dispersion
from whytree.algorithms.given_splits import column_position
from whytree.data.sampling import copies_key
from whytree.data.training import Training
from whytree.errors import WhytreeError, require_whole
from whytree.export.text import export_text
from whytree.grow.ranks import root_layout
from whytree.kernels.threads import Threads
from whytree.metrics.groups import groups_in
from whytree.prune import keep_splits
from whytree.reasoning.rivals import Rivals, offered_step, rivals_of
from whytree.reasoning.steps.replay import NodeTable, Replay
from whytree.reasoning.steps.scanning import NodeScan
from whytree.reasoning.steps.training_rows import NotTrainingRows, table_of
from whytree.text.wording import quoted
from whytree.tree import Array, Model, Tree, TreeBuilder, unwrap
from whytree.tree.category_lists import FEW_CATEGORIES
from whytree.tree.grafting import grafted, numbers_in
from whytree.tree.plan import Plan, checked_name, checked_plan, fault, plan_of

_MOST_SHOWN, _MOST_DRAWN = 200, 64
"""Nodes in the text of a tree, and leaves in its picture."""


def edit(model: Any, X: Any, y: Any, sample_weight: Any = None) -> "Editor":
    """An editor of a fitted tree, on these rows. `model` itself is left as it is."""
    fitted = unwrap(model)
    if "plan" not in (algorithm := algorithm_of(fitted.model)).option_names():
        raise WhytreeError(
            f"A tree of {algorithm.title} cannot be edited. Fit its export_plan as the plan of "
            "another algorithm, and edit that."
        )
    try:
        rows, kept = table_of(fitted.model, X := fitted.rows(X), y, sample_weight)
    except NotTrainingRows as error:
        raise WhytreeError(f"The tree cannot be edited on these rows: {error.evidence}.") from None
    if (groups := groups_in(fitted.model, X)) is not None:
        rows = replace(rows, groups=groups[kept])
    elif group := fitted.model.params.get("group"):
        raise WhytreeError(
            f"The fit's rows came in groups, on which the figures' intervals depend. Give X the "
            f"column {quoted(group)}."
        )
    elif is_grouped(fitted.model):
        rows = rows.grouped_by(copies_key)
    return Editor(fitted.model, rows)


@dataclass(frozen=True, eq=False)
class _Draft:
    """The tree after some actions, with its observed figures."""

    tree: Tree
    names: dict[int, str]
    notes: tuple[str, ...] = ()
    memo: dict[str, Any] = field(default_factory=dict)


class Editor:
    """Each action returns the editor, which shows as its tree.

    Nodes go by the numbers shown, which an action changes from the edited node's level down.
    """

    def __init__(self, model: Model, rows: Training) -> None:
        changes: dict[str, Any] = {"plan": None}
        self._algorithm = algorithm = replace(algorithm_of(model), **changes)
        self._rows = rows = replace(rows, schema=replace(rows.schema, target=model.target))
        root = algorithm.refitted(TreeBuilder().tree(model.target.width), rows)
        schema = algorithm.described(rows.schema, rows)
        factors = algorithm.model(root, schema, model.costs).class_factors
        self._given = replace(model, schema=schema, class_factors=factors)
        with self._threads() as threads:
            bare = replace(self._given, tree=root, params=model.params | changes)
            self._replay = Replay(bare, rows, np.arange(rows.n_rows), threads)
            self._replay.recipe = self._replay.recipe.undrawn()
            self._whole = self._replay.table_at(0)
            # Sorted once, for every action.
            root_layout(self._whole.scanned, threads, keep=True)
        self._drafts = [_Draft(self._on_these_rows(model.tree), dict(model.node_names))]

    def _threads(self) -> Threads:
        return Threads(self._algorithm.n_jobs)

    def _on_these_rows(self, tree: Tree) -> Tree:
        with np.errstate(all="ignore"):
            own = self._algorithm.refitted(tree, self._rows)
        if len(empty := np.flatnonzero(own.n_rows == 0)):
            raise WhytreeError(f"No row reaches node {empty[0]}, so it has no figures to edit by.")
        if len(stopped := np.flatnonzero(own.split_gains(own.n_rows))):
            raise WhytreeError(f"Some of these rows take no branch of node {stopped[0]}.")
        if own.test is None or np.allclose(own.outcome, tree.outcome):
            return own
        # To other rows, every split is a given one.
        tested = self._algorithm.estimated(own.all_dictated(), self._given.schema)
        return replace(own, test=tested.test)

    @property
    def _tree(self) -> Tree:
        return self._drafts[-1].tree

    @property
    def _shown(self) -> Model:
        draft, given = self._drafts[-1], self._given
        if "model" not in draft.memo:
            tree = self._algorithm.estimated(draft.tree, given.schema)
            own = replace(given, tree=tree, node_names=draft.names, notes=draft.notes)
            own = with_dispersion(own, self._rows)
            draft.memo["model"] = own if len(self._drafts) == 1 else replace(own, pruning=None)
        return draft.memo["model"]

    @property
    def model_(self) -> Model:
        """With the plan that gives it again, unless it is too large for one."""
        model = self._shown
        if len(self._drafts) > 1:
            model = replace(model, params=model.params | {"plan": None})
            model.params.pop("refitted", None)  # These rows have had a say in the splits.
            with suppress(WhytreeError):
                model.params["plan"] = self.plan
        return replace(model, node_names=dict(model.node_names))

    @property
    def model(self) -> Any:
        """The tree as it stands, as a fitted estimator that later actions leave alone."""
        from whytree.estimators.loading import estimator_of

        return estimator_of(self.model_)

    @property
    def plan(self) -> Plan:
        """The plan that spells out every node."""
        return plan_of(self._shown)

    def candidates(self, node: int = 0, most: int | None = 20) -> Rivals:
        """The best split of each of the `most` best columns at a node, best first."""
        require_whole("most", most, 1, or_none=True)
        node = self._checked(node)
        with self._threads() as threads:
            scan, hosts = self._scan(node, threads)
        is_observed = self._whole.observed.weights is self._rows.weights
        rows = scan.table if is_observed else self._part(self._rows, node)
        return rivals_of(scan, hosts, rows, self._shown, most)

    def split(
        self, node: int, column: Any, at: Any = None, groups: Any = None, missing: Any = None
    ) -> Self:
        """Split a node into leaves, in place of all below it; by default as `candidates` offers."""
        node = self._checked(node)
        where, given = f"node {node}", {"at": at, "groups": groups, "missing": missing}
        step = checked_plan({"split": column} | given, where)
        try:
            feature = column_position(self._rows.schema, step.get("split"))
        except WhytreeError as error:
            raise fault(where, str(error)) from None
        with self._threads() as threads:
            if at is None and groups is None:
                step = offered_step(*self._scan(node, threads), feature) | step
            best = partial(self._algorithm.best_split, self._replay.recipe, Run(threads))
            rows = self._part(self._whole.observed, node)
            fewest = self._algorithm.fewest_named(self._rows)
            made = resolved(step, rows, best, strict=True, fewest_named=fewest, root=where)
        return self._grafted(node, made.tree, made.notes)

    def prune(self, node: int) -> Self:
        """Make a node a leaf."""
        return self._grafted(self._checked(node), TreeBuilder().tree(self._given.target.width))

    def grow(self, node: int, *, search: bool = False, **options: Any) -> Self:
        """Grow all below a node afresh, but for its dictated splits and named nodes.

        The limits are the model's, on the whole tree, unless `options` give others. An Auto tree
        grows greedily, which is quick, unless told to `search` as a fit does.
        """
        node, tree, names = self._checked(node), self._tree, self._drafts[-1].names
        algorithm = self._grower(search, options)
        is_named = np.isin(np.arange(tree.node_count), list(names.keys() - {node}))
        is_fixed = tree.subtree_sums((tree.is_dictated | is_named).astype(int)) > is_named
        top = keep_splits(tree, is_fixed | tree.is_dictated | ~_below(tree, node))
        old = numbers_in(top, tree)
        is_open = top.is_leaf & (_below(tree, node) & ~(is_named & tree.is_leaf))[old]
        # While it grows, all that stays is safe from pruning.
        dictated = Dictated(top.all_dictated(), is_open, {})
        with self._threads() as threads:
            grown = algorithm.learn_below(
                dictated, self._rows, self._given.costs, Run(threads)
            ).tree
        new = numbers_in(top, grown)
        kept = {name: getattr(grown, name) for name in ("origin", "test")}
        for name, array in kept.items():
            if array is not None:
                kept[name], own = array.copy(), getattr(top, name)
                kept[name][new[~top.is_leaf]] = 0 if own is None else own[~top.is_leaf]
        number = np.full(tree.node_count, -1)
        number[old] = new
        notes = [f"Nothing was grown below node {node} within the limits. grow takes others."]
        return self._done(replace(grown, **kept), number, notes * (grown.n_leaves == top.n_leaves))

    def _grower(self, search: bool, options: dict[str, Any]) -> Algorithm:
        if fixed := options.keys() & {
            "plan",
            "costs",
            "class_weight",
            "monotonic_cst",
            "shrinkage",
        }:
            raise WhytreeError(f"{min(fixed)} is the whole tree's, so grow cannot change it.")
        algorithm = configured(self._algorithm.name, **self._algorithm.options() | options)
        return algorithm if search else algorithm.greedy(self._rows, self._given.costs)

    def name(self, node: int, text: str | None) -> Self:
        """Name a node, or with None take its name away."""
        node, draft = self._checked(node), self._drafts[-1]
        names = {at: name for at, name in draft.names.items() if at != node}
        if text is not None:
            names[node] = checked_name(str(text), f"node {node}")
        self._drafts.append(_Draft(draft.tree, names))
        return self

    def undo(self) -> Self:
        """Take back the last action that has not been taken back."""
        if len(self._drafts) == 1:
            raise WhytreeError("There is nothing to undo.")
        self._drafts.pop()
        return self

    def _checked(self, node: Any) -> int:
        last = self._tree.node_count - 1
        if not isinstance(node, Integral) or not 0 <= int(node) <= last:
            raise WhytreeError(f"There is no node {node!r}: the tree has nodes 0 to {last}.")
        return int(node)

    def _positions(self, rows: Training, node: int) -> Array:
        return np.flatnonzero(_below(self._tree, node)[leaves_of(self._tree, rows)])

    def _part(self, rows: Training, node: int) -> Training:
        return rows.take(self._positions(rows, node)) if node else rows

    def _scan(self, node: int, threads: Threads) -> tuple[NodeScan, dict[int, int]]:
        table = self._whole
        if node:
            own = self._positions(table.observed, node)
            observed = table.observed.take(own)
            is_binned = table.scanned is not table.observed
            table = NodeTable(own, observed, table.scanned.take(own) if is_binned else observed)
        pooled, hosts = without_rare_categories(
            table.scanned, self._algorithm.fewest_named(self._rows)
        )
        scan = NodeScan(self._replay, table._replace(scanned=pooled), threads, anonymous=False)
        scan.run()
        return scan, hosts

    def _grafted(self, node: int, subtree: Tree, notes: Any = ()) -> Self:
        return self._done(*grafted(self._tree, {node: subtree}), notes)

    def _done(self, tree: Tree, number: Array, notes: Any) -> Self:
        """`number` gives each node's in the new tree, or -1."""
        old = self._drafts[-1].names.items()
        names = {int(number[node]): name for node, name in old if number[node] >= 0}
        # Routing takes a tree with all its weights or none.
        tree = self._algorithm.refitted(replace(tree, weight=0 * tree.weight), self._rows)
        self._drafts.append(_Draft(tree, names, (*notes,)))
        return self

    def __repr__(self) -> str:
        model = self._shown
        depth = max(1, sum(level.stop <= _MOST_SHOWN for level in model.tree.levels) - 1)
        text = export_text(model, show_nodes=True, max_depth=depth, max_categories=FEW_CATEGORIES)
        return "\n".join([text.rstrip("\n"), *model.notes])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from whytree.draw.picture import notebook_picture

        picture = notebook_picture(self._shown, node_ids=True, max_leaves=_MOST_DRAWN)
        return {"text/plain": repr(self), **picture}


def _below(tree: Tree, node: int) -> Array:
    """By node: whether it is this one, or lies under it."""
    is_below = np.arange(tree.node_count) == node
    for level in tree.levels[tree.depth[node] + 1 :]:
        is_below[level] = is_below[tree.parent[level]]
    return is_below
