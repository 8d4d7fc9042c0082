"""Which values take a branch, and a node's rule in words. Every view and export starts here."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from whytree.text.wording import printable
from whytree.tree.category_lists import LongLists, category_list, is_long, level_list, runs_of
from whytree.tree.column import Column
from whytree.tree.model import Model
from whytree.tree.structure import SPREAD

EVERY_ROW = "all rows"
"""The rule of a tree that is one leaf."""
AND = " and "


class Condition(NamedTuple):
    """The set of one column's values that take a branch, or every branch of a path."""

    feature: int
    column: Column
    lower: float | None = None
    """Numbers and dates: the value must be above this, if given."""
    upper: float | None = None
    """Numbers and dates: the value must be at most this, if given."""
    present: bool = True
    """False when no value passes but a missing one."""
    codes: frozenset[int] = frozenset()
    """Categories: those that training sent this way."""
    excluded: frozenset[int] | None = None
    """Categories: if given, every value passes but these, unseen ones included."""
    missing: bool = False
    """A missing value passes, whole."""
    missing_learned: bool = False
    """Training had missing values here, so that `missing` is a finding and not a default."""
    spread: bool = False
    """A missing value passes in part: it goes down every branch."""
    unseen_learned: bool = False
    """Training rows passed with categories not in `codes`, so only `excluded` is true of all."""
    others: frozenset[int] | None = None
    """Categories: those that training sent other ways, where all are known and they are fewer."""

    def __and__(self, other: "Condition") -> "Condition":
        """The values of the column that pass both conditions."""
        lower = _tighter(max, self.lower, other.lower)
        upper = _tighter(min, self.upper, other.upper)
        codes, excluded, others = self.codes, None, None
        if self.column.is_categorical:
            codes = other._taken(self._taken(self.codes | other.codes))
            if self.excluded is not None and other.excluded is not None:
                excluded = self.excluded | other.excluded
            if self.others is not None and other.others is not None:
                others = self.others | other.others
            present = bool(codes) or excluded is not None
        else:
            empty = lower is not None and upper is not None and lower >= upper
            present = self.present and other.present and not empty
        return Condition(
            self.feature,
            self.column,
            lower,
            upper,
            present,
            codes,
            excluded,
            missing=self.missing and other.missing,
            missing_learned=self.missing_learned or other.missing_learned,
            spread=self.spread and other.spread,
            unseen_learned=excluded is not None and (self.unseen_learned or other.unseen_learned),
            others=others,
        )

    def within(self, earlier: "Condition | None") -> "Condition":
        """A branch's condition, less the values that `earlier` ones on its column turned away."""
        if earlier is None:
            return self
        both = earlier & self
        own = self._replace(missing=self.missing and (earlier.missing or earlier.spread))
        if not both.codes:
            return own
        if self.column.kind == "ordered":
            own = own._replace(excluded=both.excluded, unseen_learned=both.unseen_learned)
        return own._replace(codes=both.codes)

    def _taken(self, codes: frozenset[int]) -> frozenset[int]:
        return codes & self.codes if self.excluded is None else codes - self.excluded

    @property
    def bounds(self) -> list[tuple[str, float]]:
        """For code that tests a number or date: each comparison's sign and cut."""
        both = (">", self.lower), ("<=", self.upper)
        return [(sign, cut) for sign, cut in both if cut is not None]

    @property
    def listing(self) -> tuple[list[int], bool]:
        """For code that tests a category: the codes to list, and whether those are refused."""
        refuses = self.excluded is not None
        return sorted(self.codes if self.excluded is None else self.excluded), refuses

    def __str__(self) -> str:
        return self.describe()

    def describe(
        self,
        *,
        exact: bool = False,
        named: bool = True,
        max_categories: int | None = None,
        long_lists: LongLists | None = None,
    ) -> str:
        """The condition in words, on one line, with no control characters.

        By default it speaks of the values that training saw. With `exact` it is true of precisely
        the values that pass, missing and unseen ones included. Without `named` it leaves out the
        column, for a branch drawn under its name. A list of more than `max_categories` gives way
        to the other side's if that is shorter, and is then cut, and kept whole in `long_lists`.
        """
        name = printable(self.column.name) if named else ""
        seen_only_missing = self.column.is_categorical and not self.codes and self.missing
        if not self.present or (seen_only_missing and not exact and not self.unseen_learned):
            return f"{name} is missing" if named else "missing"
        shows_missing = self.missing and (exact or self.missing_learned)
        if not self.column.is_categorical:
            words = self._number_words(name, exact)
        elif self.excluded == frozenset():
            words = _range_words(name, None, None)
        elif self.column.kind == "ordered":
            words = self._level_words(name, exact, max_categories, long_lists)
        elif refused := self._refused(exact, max_categories):
            listed = category_list(self.column, refused, max_categories, long_lists)
            return _refusal_words(name, listed, len(refused) == 1, shows_missing)
        else:
            listed = category_list(self.column, self.codes, max_categories, long_lists)
            words = _member_words(name, listed, len(self.codes) == 1)
        return f"{words} or missing" if shows_missing else words

    def _number_words(self, name: str, exact: bool) -> str:
        is_whole = self.column.whole and not exact and (self.lower, self.upper) != (None, None)
        if is_whole and max(abs(self.lower or 0), abs(self.upper or 0)) < 1e15:
            first = None if self.lower is None else math.floor(self.lower) + 1
            last = None if self.upper is None else math.floor(self.upper)
            if first is None or last is None:
                return (f"{name} ≤ {last}" if first is None else f"{name} ≥ {first}").lstrip()
            if first == last:
                return _member_words(name, str(first), True)
            if first < last:
                return _run_words(name, f"{first} to {last}")
        lower = None if self.lower is None else self.column.text(self.lower)
        upper = None if self.upper is None else self.column.text(self.upper)
        return _range_words(name, lower, upper)

    def _level_words(
        self, name: str, exact: bool, limit: int | None, long_lists: LongLists | None
    ) -> str:
        """Always the levels that pass, so that every condition on the column reads alike."""
        span = range(len(self.column.categories))
        if self.codes and not (exact or self.unseen_learned):
            span = range(min(self.codes), max(self.codes) + 1)
        runs = runs_of(sorted(self._taken(frozenset(span))))
        if not runs:
            return _run_words(name, "unseen")
        listed = level_list(self.column, runs, limit, long_lists)
        if len(runs) == 1 and len(runs[0]) > 1:
            words = _run_words(name, listed)
        else:
            words = _member_words(name, listed, len(runs) == 1)
        return words + " or unseen" * (exact and self.excluded is not None)

    def _refused(self, exact: bool, limit: int | None) -> frozenset[int] | None:
        """The categories that do not pass, if those are the ones to name."""
        if self.excluded is not None and (
            exact or self.unseen_learned or not 0 < len(self.codes) <= max(3, len(self.excluded))
        ):
            return self.excluded
        is_shorter = not exact and self.others and len(self.others) < len(self.codes)
        return self.others if is_shorter and is_long(self.column, self.codes, limit) else None


def _tighter(pick: Any, one: float | None, other: float | None) -> float | None:
    return other if one is None else one if other is None else pick(one, other)


def _range_words(name: str, lower: str | None, upper: str | None) -> str:
    if lower is None and upper is None:
        return f"{name} is not missing" if name else "not missing"
    if lower is None:
        return f"{name} ≤ {upper}".lstrip()
    if upper is None:
        return f"{name} > {lower}".lstrip()
    return f"{lower} < {name} ≤ {upper}" if name else f"> {lower}, ≤ {upper}"


def _run_words(name: str, run: str) -> str:
    return f"{name} is {run}" if name else run


def _member_words(name: str, listed: str, is_one: bool) -> str:
    if not name:
        return listed
    return f"{name} = {listed}" if is_one else f"{name} in {{{listed}}}"


def _refusal_words(name: str, listed: str, is_one: bool, or_missing: bool) -> str:
    """A missing value comes first: after a "not" it would read as one more thing refused."""
    if not name:
        return "missing, or " * or_missing + (f"not {listed}" if is_one else f"any but {listed}")
    if or_missing:
        return f"{name} is missing or not " + (listed if is_one else f"in {{{listed}}}")
    return f"{name} ≠ {listed}" if is_one else f"{name} not in {{{listed}}}"


def branch_conditions(model: Model, split: int, wanted: slice = slice(None)) -> list[Condition]:
    """The condition on each of a split's branches, or on those `wanted`."""
    tree = model.tree
    feature, missing = tree.feature.item(split), tree.missing.item(split)
    column, branches = model.schema.columns[feature], range(tree.n_children.item(split))[wanted]
    learned, spread, none = tree.missing_learned.item(split), missing == SPREAD, frozenset[int]()
    if not column.is_categorical:
        # A branch beyond the last interval is for missing values alone.
        cuts = [None, *tree.node_cuts(split).tolist(), None]
        ranges = [*((low, high, True) for low, high in pairwise(cuts)), (None, None, False)]
        return [
            Condition(feature, column, *ranges[at], none, None, at == missing, learned, spread)
            for at in branches
        ]
    by_code, groups = tree.branch_by_code(split), defaultdict(list)
    for code, at in by_code.items():
        groups[at].append(code)
    unlisted = tree.unseen_learned is not None and tree.unseen_learned.item(split)
    conditions = []
    for at in branches:
        own, takes_unseen = frozenset(groups[at]), at == tree.unseen.item(split)
        is_most = 2 * len(own) > len(by_code) and not unlisted
        rest = frozenset(by_code) - own if takes_unseen or is_most else None
        condition = Condition(
            feature,
            column,
            present=bool(own or takes_unseen),
            codes=own,
            excluded=rest if takes_unseen else None,
            missing=at == missing,
            missing_learned=learned,
            spread=spread,
            unseen_learned=takes_unseen and unlisted,
            others=rest if is_most else None,
        )
        conditions.append(condition)
    return conditions


def branch_condition(model: Model, node: int) -> Condition:
    """The condition on the branch that leads into `node`, which is not the root."""
    split = model.tree.parent.item(node)
    branch = node - model.tree.first_child.item(split)
    return branch_conditions(model, split, slice(branch, branch + 1))[0]


def shown_branches(model: Model, max_depth: int | None = None) -> dict[int, Condition]:
    """For a view of the tree: each branch's condition, `within` those above it, by its node."""
    tree = model.tree
    n_above = tree.levels[: None if max_depth is None else max_depth + 1][-1].start
    # Nothing narrows a branch of any other column, and large trees are mostly of those.
    narrowing = {*model.features_with_missing, *np.flatnonzero(model.schema.n_categories).tolist()}
    shown, merged = {}, [dict[int, Condition]()]
    for split in np.flatnonzero(tree.n_children[:n_above]).tolist():
        above = merged[split]
        for condition in branch_conditions(model, split):
            shown[len(merged)] = condition.within(above.get(condition.feature))
            merged.append(_narrowed(above, condition) if condition.feature in narrowing else above)
    return shown


def path_conditions(model: Model, node: int) -> list[Condition]:
    """The rule of one node: a merged condition per column, in the order the path meets them."""
    merged: dict[int, Condition] = {}
    for step in model.tree.path(node)[1:]:
        merged = _narrowed(merged, branch_condition(model, step))
    return list(merged.values())


def merged_rules(model: Model) -> Iterator[tuple[int, Iterable[Condition]]]:
    """Every node with its rule, in reading order, without walking each path again."""
    waiting: list[tuple[int, dict[int, Condition]]] = [(0, {})]
    while waiting:
        node, merged = waiting.pop()
        yield node, merged.values()
        if model.tree.n_children.item(node):
            rules = (_narrowed(merged, one) for one in branch_conditions(model, node))
            waiting += reversed(list(enumerate(rules, model.tree.first_child.item(node))))


def _narrowed(merged: dict[int, Condition], condition: Condition) -> dict[int, Condition]:
    earlier = merged.get(condition.feature)
    return {**merged, condition.feature: condition if earlier is None else earlier & condition}


def clause(condition: Condition, **options: Any) -> str:
    """A condition in words, ready to stand beside others. It takes the options of `describe`."""
    words = condition.describe(**options)
    has_or = words.endswith((" or missing", " or unseen")) or " is missing or " in words
    # A spreadsheet takes a cell that starts with a minus sign for a formula.
    return f"({words})" if has_or or words[:1] == "-" else words


def admitting_missing(condition: Condition) -> Condition:
    """The condition, set to mention the missing value that a row passed it with."""
    return condition._replace(missing=True, missing_learned=True)


def admitting_unseen(condition: Condition) -> Condition:
    """The condition whose exact words cover an unseen value, and add no missing one."""
    return condition._replace(missing=condition.missing and condition.missing_learned)


def stop_clause(model: Model, node: int) -> str:
    """What is true of the rows that end at a split because no branch takes them."""
    column = model.schema.columns[model.tree.feature[node]]
    name = printable(column.name)
    return f"{name} is missing or unseen" if column.is_categorical else f"{name} is missing"


def rule_texts(model: Model, nodes: Iterable[int], **options: Any) -> list[str]:
    """The rule of each of these nodes. `Condition.describe` explains the options."""
    order = list(nodes)
    texts = dict.fromkeys(order, EVERY_ROW)
    clauses: dict[int, tuple[Condition, str]] = {}
    for node, conditions in merged_rules(model):
        if node and node in texts:
            for condition in conditions:
                # Rules share their ancestors' conditions. Holding each keeps its id its own.
                if id(condition) not in clauses:
                    clauses[id(condition)] = condition, clause(condition, **options)
            texts[node] = AND.join(clauses[id(condition)][1] for condition in conditions)
    return [texts[node] for node in order]
