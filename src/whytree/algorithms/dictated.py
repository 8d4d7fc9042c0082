"""Resolve a plan on some rows into the top of a tree, a level at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from whytree.algorithms.given_splits import categories_text, column_position, given_split
from whytree.data.training import Training
from whytree.errors import WhytreeError
from whytree.grow.source import Source
from whytree.predict import route
from whytree.text.wording import counted, printable, quoted
from whytree.tree import STOP, TIE, Array, Column, Model, Origin, Schema, Split, Tree, TreeBuilder
from whytree.tree.condition import rule_texts
from whytree.tree.grafting import grafted, numbers_in
from whytree.tree.plan import STOPS, Plan, fault, require_few_nodes, step_below
from whytree.tree.target import Means

BestSplit: TypeAlias = Callable[[Source, int], Split | None]
"""Given some rows of one column, and its position in the table: how to split them."""

_ROWS, _WEIGHT, _SUMS = range(3)


@dataclass(frozen=True, eq=False)
class Dictated:
    """The top of a tree, as a plan gives it on some rows."""

    tree: Tree
    is_open: Array
    """By node: the leaves that are still to be grown."""
    names: dict[int, str]
    notes: tuple[str, ...] = ()

    def open_rows(self, source: Source, prepared: Source) -> Iterator[tuple[int, Source]]:
        """Each open leaf, and its rows of `prepared`, which is `source` or its bins."""
        ends = source.marked(partial(leaves_of, self.tree))
        for leaf in np.flatnonzero(self.is_open).tolist():
            yield leaf, prepared.where(ends, leaf)

    def with_subtrees(self, subtrees: Mapping[int, Tree]) -> Tree:
        """The whole tree, given what was grown at some of the open leaves."""
        return grafted(self.tree, subtrees)[0]

    def names_in(self, whole: Tree) -> dict[int, str]:
        """The names, by the numbers that their nodes have in a tree with this top."""
        number = numbers_in(self.tree, whole)
        return {int(number[node]): name for node, name in self.names.items()}


def leaves_of(tree: Tree, rows: Training) -> Array:
    return route(tree, rows.cells, None).node


class _Waiting(NamedTuple):
    """A leaf so far, and what the plan says of it."""

    node: int
    step: Plan
    place: str = "plan"


def resolved(
    plan: Plan,
    source: Source,
    best_split: BestSplit,
    *,
    strict: bool,
    fewest_named: int,
    root: str = "",
) -> Dictated:
    """The plan's tree, yet without figures. Messages call its top `root`, if that is given.

    Unless `strict`, as in a fold, whatever these rows cannot fill is left out. A category that the
    plan does not list is named only if it has `fewest_named` rows, or its branch has no other.
    """
    return _Resolver(source, best_split, strict, fewest_named, root).run(plan)


class _Resolver:
    def __init__(
        self, source: Source, best_split: BestSplit, strict: bool, fewest_named: int, root: str
    ) -> None:
        self.source, self.best_split, self.strict, self.root = source, best_split, strict, root
        self.fewest_named = fewest_named
        self.schema, self.builder = source.schema, TreeBuilder()
        self.top = self.builder.tree(self.schema.target.width)
        self.notes: list[str] = []

    def run(self, plan: Plan) -> Dictated:
        # The builder numbers nodes as they are made, which is the tree's order too.
        steps: dict[int, Plan] = {}
        waiting = [_Waiting(0, plan)]
        while waiting:
            steps |= {one.node: one.step for one in waiting}
            require_few_nodes(len(steps))
            waiting = self._next_level([one for one in waiting if "split" in one.step])
        names = {node: step.get("leaf", step.get("name")) for node, step in steps.items()}
        return Dictated(
            self.top,
            self.top.is_leaf & np.array(["leaf" not in step for step in steps.values()]),
            {node: name for node, name in names.items() if name and name is not True},
            tuple(self.notes),
        )

    def _where(self, one: _Waiting) -> str:
        if not one.node:
            return self.root or one.place
        [rule] = rule_texts(Model(self.top, self.schema), [one.node], max_categories=3)
        return f"{one.place} ({rule})"

    @contextmanager
    def _at(self, one: _Waiting) -> Iterator[None]:
        try:
            yield
        except WhytreeError as error:
            raise fault(self._where(one), str(error)) from None

    def _next_level(self, level: list[_Waiting]) -> list[_Waiting]:
        splits = self._splits(level)
        if not splits:
            return []
        sizes = np.cumsum([_n_slots(split, self.schema) for split in splits.values()])
        sums = np.split(self.source.summed(partial(_slot_sums, self.top, splits)), sizes[:-1])
        below = []
        for one, own in zip((one for one in level if one.node in splits), sums, strict=True):
            with self._at(one):
                split, rows = self._routed(one, splits[one.node], own)
            filled = np.flatnonzero(rows).tolist()
            if len(filled) < 2:
                continue
            if len(filled) < len(rows):
                split = _without_empty_branches(split, rows)
            nodes = self.builder.split(one.node, replace(split, origin=Origin.DICTATED))
            for branch, node in zip(filled, nodes, strict=True):
                step, key = step_below(one.step, branch)
                below.append(_Waiting(node, step, f"{one.place}.{key}"))
        self.top = self.builder.tree(self.schema.target.width)
        return below

    def _splits(self, level: list[_Waiting]) -> dict[int, Split]:
        """Each node's column, and its cuts or groups."""
        splits, ends = {}, None
        for one in level:
            with self._at(one):
                feature = column_position(self.schema, one.step["split"])
                column = self.schema.columns[feature]
                if _is_spelt_out(one.step):
                    splits[one.node] = given_split(feature, column, one.step)
                    continue
            if ends is None:
                ends = self.source.marked(partial(leaves_of, self.top))
            if best := self.best_split(self.source.only(feature).where(ends, one.node), feature):
                splits[one.node] = replace(best, feature=feature)
            elif self.strict:
                self._without_split(one, column)
        return splits

    def _without_split(self, one: _Waiting, column: Column) -> None:
        why = f"no split of {quoted(column.name)} tells these rows apart within the limits"
        if not one.place.endswith(".then"):
            advice = "Give its cuts or groups, or check the size of a leaf and any direction."
            raise fault(self._where(one), f"{why}. {advice}")
        self.notes.append(f"At {self._where(one)}, {why}, so that node is grown as usual.")

    def _routed(self, one: _Waiting, split: Split, sums: Array) -> tuple[Split, Array]:
        """The split with a branch for missing and unlisted values, and each branch's rows."""
        step, column = one.step, self.schema.columns[split.feature]
        if not _is_spelt_out(step):
            step = {"missing": _named(split.missing), "other": _named(split.unseen)} | step
        missing: Any = step.get("missing")
        other: Any = step.get("other")
        branch = np.arange(len(sums) - 1)
        if column.is_categorical:
            split, branch, other = self._with_the_rest(one, split, sums, other)
        n_listed = len(split.groups) or len(split.cuts) + 1
        by_branch = np.zeros((n_listed + 1, sums.shape[1]))
        np.add.at(by_branch, branch[branch >= 0], sums[:-1][branch >= 0])
        if missing not in (None, STOPS) and missing > n_listed:
            self._refuse_branch("missing", missing, n_listed + 1)
            missing = None
        if has_missing := bool(sums[-1, _ROWS]):
            if missing in (None, STOPS):
                missing = _best_branch(by_branch[:-1], sums[-1], self.schema.target.width)
            by_branch[missing] += sums[-1]
        n_branches = n_listed + (missing == n_listed)
        if other not in (None, STOPS) and other >= n_branches:
            self._refuse_branch("other", other, n_branches)
            other = None
        heaviest = int(np.argmax(by_branch[:, _WEIGHT] >= by_branch[:, _WEIGHT].max() * (1 - TIE)))
        defaults: dict[Any, Any] = {None: heaviest, STOPS: STOP}
        missing, other = (defaults.get(to, to) for to in (missing, other))
        split = replace(split, missing=missing, unseen=other, missing_learned=has_missing)
        rows = by_branch[:n_branches, _ROWS]
        if self.strict:
            _require_filled(split, rows, column, len(step.get("branches", ())))
        return split, rows

    def _refuse_branch(self, key: str, branch: int, n_branches: int) -> None:
        if self.strict:
            raise WhytreeError(f"{key} is {branch}, but it can be 0 to {n_branches - 1}.")

    def _with_the_rest(
        self, one: _Waiting, split: Split, sums: Array, other: Any
    ) -> tuple[Split, Array, Any]:
        """Place the categories that the groups leave out.

        Also gives each code's branch, or -1, and the branch of any other category.
        """
        groups, branch = list(split.groups), np.full(len(sums) - 1, -1)
        is_common = sums[:-1, _ROWS] >= self.fewest_named
        if not _is_spelt_out(one.step):
            groups = [tuple(filter(is_common.item, group)) or group for group in groups]
        for at, group in enumerate(groups):
            branch[list(group)] = at
        rest = np.flatnonzero((branch < 0) & (sums[:-1, _ROWS] > 0))
        if not len(rest):
            return split, branch, other
        named = rest[is_common[rest]]
        if other is None and (len(groups) == 1 or "at" in one.step):
            other = len(groups)
        if other == len(groups):
            groups.append(())
        elif other in (None, STOPS) or other > len(groups):
            if other not in (None, STOPS):
                self._refuse_branch("other", other, len(groups) + 1)
            weights = np.bincount(branch + 1, sums[:-1, _WEIGHT], len(groups) + 1)[1:]
            other, column = int(weights.argmax()), self.schema.columns[split.feature]
            left_out = [categories_text(column, named)] if len(named) else []
            if n_rare := len(rest) - len(named):
                left_out.append(counted(n_rare, "rare category", "rare categories"))
            self.notes.append(
                f"At {self._where(one)}, the groups of {printable(column.name)} leave out "
                f"{' and '.join(left_out)}. Such rows take the largest branch, unless you list "
                "them or give other."
            )
        branch[rest] = other
        if groups[other] and ("other" in one.step or split.unseen_learned):
            return replace(split, groups=tuple(groups), unseen_learned=True), branch, other
        added = named if groups[other] or len(named) else rest
        groups[other] = tuple(sorted([*groups[other], *added.tolist()]))
        split = replace(split, groups=tuple(groups), unseen_learned=len(added) < len(rest))
        return split, branch, other


def _is_spelt_out(step: Plan) -> bool:
    return "at" in step or "groups" in step


def _named(route: int) -> int | str:
    return STOPS if route == STOP else route


def _n_slots(split: Split, schema: Schema) -> int:
    """A *slot* is one of a split's intervals or its column's categories. Missing comes last."""
    return (len(schema.columns[split.feature].categories) or len(split.cuts) + 1) + 1


def _slot_sums(top: Tree, splits: dict[int, Split], rows: Training) -> Array:
    """For each slot of each split in turn: its rows, their weight and the target's sums."""
    ends, slot, n_slots = leaves_of(top, rows), np.full(rows.n_rows, -1), 0
    order, bounds = (
        np.argsort(ends, kind="stable"),
        np.bincount(ends, None, top.node_count).cumsum(),
    )
    for node, split in splits.items():
        own = order[bounds[node - 1] if node else 0 : bounds[node]]
        values = rows.cells.column(split.feature)[own].astype(float)
        size = _n_slots(split, rows.schema)
        found = values if split.groups else np.searchsorted(split.cuts, values)
        slot[own], n_slots = n_slots + np.where(np.isnan(values), size - 1, found), n_slots + size
    slot[slot < 0] = n_slots
    weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
    # No sums give a median, so its missing values join the branch of the nearest mean.
    target = rows.schema.target if rows.n_classes else Means()
    sums = target.sums(rows.target, weights, slot, np.zeros(n_slots + 1))
    sizes = [np.bincount(slot, each, n_slots + 1) for each in (rows.counts, weights)]
    return np.column_stack([*sizes, sums])[:-1]


def _best_branch(by_branch: Array, added: Array, width: int) -> int:
    """Where some more rows add the least squared error: a new branch, if there is only one."""
    filled = np.flatnonzero(by_branch[:, _ROWS])
    if len(by_branch) == 1 or not len(filled):
        return len(by_branch)
    weight, outputs = by_branch[filled, _WEIGHT], slice(_SUMS, _SUMS + width)
    apart = by_branch[filled, outputs] / weight[:, None] - added[outputs] / added[_WEIGHT]
    return int(filled[np.argmin((apart**2).sum(axis=1) * weight / (weight + added[_WEIGHT]))])


def _require_filled(split: Split, rows: Array, column: Column, n_steps: int) -> None:
    name = quoted(column.name)
    if len(rows) < 2:
        raise WhytreeError(f"the split of {name} needs two or more branches.")
    if n_steps > len(rows):
        raise WhytreeError(
            f"the split of {name} has {counted(len(rows), 'branch', 'branches')}, "
            f"but branches lists {n_steps}."
        )
    if rows.all():
        return
    empty = int(rows.argmin())
    if split.groups:
        what = "missing"
        if empty < len(split.groups):
            what = categories_text(column, split.groups[empty])
    else:
        ends = [f"above {column.text(cut)}" for cut in split.cuts[max(empty - 1, 0) : empty]]
        ends += [f"up to {column.text(cut)}" for cut in split.cuts[empty : empty + 1]]
        what = " and ".join(ends) if empty <= len(split.cuts) else "missing"
    raise WhytreeError(
        f"branch {empty} of {name} ({what or 'no value'}) is empty: no row takes it. "
        "Change or remove it."
    )


def _without_empty_branches(split: Split, rows: Array) -> Split:
    """The values of an empty branch go to the next one that has rows, or else to the last."""
    n_listed = len(split.groups) or len(split.cuts) + 1
    kept = np.flatnonzero(rows[:n_listed])
    new = np.append(kept.searchsorted(np.arange(n_listed)).clip(max=len(kept) - 1), len(kept))
    new[-1] *= rows[-1] > 0
    groups: list[list[int]] = [[] for _ in kept] if split.groups else []
    for branch, group in enumerate(split.groups):
        groups[new[branch]] += group
    return replace(
        split,
        cuts=tuple(split.cuts[branch] for branch in kept[:-1]) if split.cuts else (),
        groups=tuple(map(tuple, groups)),
        missing=STOP if split.missing == STOP else int(new[split.missing]),
        unseen=STOP if split.unseen == STOP else int(new[split.unseen]),
    )
