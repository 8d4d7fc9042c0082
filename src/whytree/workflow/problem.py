"""From a table and the options about its columns to rows that are ready to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from whytree.algorithms.advice import are_like_counts
from whytree.algorithms.design import copies_together
from whytree.data.headings import HeadingKind, identifier_heading, is_count_heading
from whytree.data.identifiers import SOME_ROWS, Identifier, as_identifier, grouping, is_whole
from whytree.data.reading import Table, matching_names, resolve_name
from whytree.data.sampling import (
    are_counts,
    counted_rows,
    holds_counts,
    surveyed_rows,
    weight_sums,
)
from whytree.data.training import Training, training_set
from whytree.errors import WhytreeError
from whytree.grow.source import Source
from whytree.text.messages import Message, Option
from whytree.text.wording import counted, quoted
from whytree.tree import Array
from whytree.workflow.options import FitOptions
from whytree.workflow.tables import Log, Pieces, Preparation, Roles, TableRows, with_roles

FEW_VALUES = 12
"""A target of whole numbers with up to this many values, each met twice on average, is classes."""
MANY_CLASSES = 1000
"""More classes are likely a slip: numbers, or text with under five rows to each value."""
_TELLING_ROWS = 20_000
_PRICES = 100
"""More whole numbers, with under five rows to each, stay numbers beside an option for classes."""


@dataclass(frozen=True)
class Problem:
    source: Source
    rows: TableRows | None
    """None where they are on a cluster."""
    roles: Roles
    target_was_guessed: bool
    identifiers: list[str]
    """The columns that were set aside."""
    notes: list[str]
    has_copies: bool = False

    def with_copies_together(self) -> "Problem":
        source = None if self.roles.group else copies_together(self.source)
        return self if source is None else replace(self, source=source, has_copies=True)


@dataclass(frozen=True)
class _Digest:
    """What some pieces hold. Adds up."""

    log: Log
    target: pl.Series
    """Its first rows, its first few values, and any one that is not a whole number."""
    n_rows: int
    weight_sums: Array
    has_fractions: bool
    """Among its weights."""

    @classmethod
    def of(cls, roles: Roles, table: Table) -> "_Digest":
        rows = with_roles(table, roles._replace(group=None))
        if (weights := rows.survey_weights) is None:
            return cls(rows.log, rows.y, len(rows.y), np.ones(2), False)
        sums = weight_sums(weights, rows.counts)
        return cls(rows.log, rows.y, len(rows.y), sums, not are_counts(weights))

    def __add__(self, other: "_Digest") -> "_Digest":
        known = [_telling(one).to_frame() for one in (self.target, other.target) if len(one)]
        return _Digest(
            self.log + other.log,
            _telling(pl.concat(known, how="vertical_relaxed")[:, 0]) if known else self.target,
            self.n_rows + other.n_rows,
            self.weight_sums + other.weight_sums,
            self.has_fractions or other.has_fractions,
        )


def _telling(y: pl.Series) -> pl.Series:
    is_new = y.is_first_distinct()
    kept = is_new & (is_new.cum_sum() <= FEW_VALUES + 1)
    kept |= pl.int_range(len(y), eager=True) < _TELLING_ROWS
    if y.dtype.is_float():
        odd = (y != y.floor()) | (y.abs() >= 2.0**53)
        kept |= odd & odd.is_first_distinct()
    return y.filter(kept)


def problem_in(pieces: Pieces, options: FitOptions) -> Problem:
    roles, set_aside, notes = _roles(pieces, options)
    digest = pieces.surveyed(roles.columns, partial(_Digest.of, roles))
    _require_rows(digest, roles)
    classify, guesses = _is_classification(digest.target, digest.n_rows, options)
    may_be_counts = bool(roles.counts or (roles.weight and not digest.has_fractions))
    has_room = pieces.has_room_for_counts(digest.n_rows, roles.counts)
    how = Preparation(
        partial(_rows, roles, classify),
        partial(_training, roles, classify, options.categorical_features),
        may_be_counts and has_room,
        classify,
        options.categorical_features,
        float(digest.weight_sums[0] / digest.weight_sums[1]),
        bool(roles.group or roles.time),
        options.tree.get("plan"),
        roles.exposure,
    )
    source, rows = pieces.source(how)
    if rows is not None and roles.weight and not roles.counts and source.n_cases > source.n_rows:
        notes.append(_counts_note(roles.weight, source))
        roles = roles._replace(weight=None, counts=roles.weight)
    elif roles.weight:
        notes.append(_survey_note(roles.weight, source, may_be_counts and not roles.counts))
    people = [one.name for one in set_aside if one.is_person]
    read = pieces.notes(digest.log.silent_on(filter(None, [*people, roles.group])))
    names = [one.name for one in set_aside]
    is_guessed = options.target is None and not pieces.marks_target
    return Problem(source, rows, roles, is_guessed, names, [*read, *guesses, *notes])


def _require_rows(digest: _Digest, roles: Roles) -> None:
    if not digest.n_rows and (roles.exposure or roles.weight or roles.counts):
        what = "an exposure" if roles.exposure else "a weight"
        raise WhytreeError(f"No row has both a target and {what} above zero to learn from.")
    if not digest.n_rows:
        fault = f"The target {quoted(roles.target)} has no values. Name it with "
        raise WhytreeError(fault, Option("target"), ".")
    if digest.weight_sums[1] < 1e-60:
        raise WhytreeError("The weights are all nearer to 0 than 1e-30. Multiply them up.")


def _rows(roles: Roles, classify: bool, table: Table, piece: int) -> TableRows:
    rows = with_roles(table, roles, piece)
    return replace(rows, y=rows.y.cast(pl.Int64)) if classify and rows.y.dtype.is_float() else rows


def _training(roles: Roles, classify: bool, categorical: Any, rows: TableRows) -> Training:
    training = training_set(rows.X, rows.y, classify=classify, categorical=categorical)
    training = replace(training, groups=rows.groups, times=rows.times)
    if rows.exposure is not None:
        return training.reweighted(rows.exposure)
    counts, weights = rows.counts, rows.survey_weights
    if counts is None and holds_counts(training, weights, is_count_heading(roles.weight or "")):
        counts, weights = weights, None
    if counts is not None:
        training = counted_rows(training, counts)
    return training if weights is None else surveyed_rows(training, weights)


def _counts_note(name: str, source: Source) -> str:
    return (
        f"Took {quoted(name)} as counts, since the table is aggregated: its "
        f"{counted(source.n_rows, 'row')} stand for {source.n_cases:,}."
    )


def _survey_note(name: str, source: Source, are_whole: bool) -> Message:
    note = (
        f"Took {quoted(name)} as survey weights, and scaled them to add up to the effective sample "
        f"size, {counted(round(source.total_weight), 'row')}."
    )
    if not are_whole:
        return Message(note)
    return Message(note, " If they count identical rows, use ", Option("count", name), ".")


def _roles(pieces: Pieces, options: FitOptions) -> tuple[Roles, list[Identifier], list[str]]:
    """The columns' roles, under the table's names; those that were set aside; and notes."""
    marks = [name for name in (options.group, options.time) if name is not None]
    named = [options.target, options.weight, options.count, options.exposure, *marks]
    wanted = [*options.features, *filter(None, named)]
    drop = [name for name in options.drop if not matching_names(name, marks)]
    table = pieces.opening(wanted if options.features and options.target else None, drop)
    roles = _given_roles(table, pieces.names[0], options)
    # pandas and R save their row numbers first, under a blank name.
    unnamed = "column_1" if "column_2" not in table.names else None
    suspects = () if options.features else roles.features
    found = [one for name in suspects if (one := as_identifier(table.frame[name], name == unnamed))]
    if len(found) == len(roles.features):
        found.remove(_last_resort(found, table))
    set_aside = {one.name for one in found}
    roles = roles._replace(features=[name for name in roles.features if name not in set_aside])
    if roles.group is not None or options.shuffle:
        return roles, found, []
    group, notes = _group_among(found, _left_out(table, roles, set_aside), pieces, table)
    return roles._replace(group=group), found, notes


def _last_resort(identifiers: list[Identifier], table: Table) -> Identifier:
    """A tree needs one column: the last that names nobody."""
    for one in reversed(identifiers):
        if not one.is_person or table.frame[one.name].dtype.is_numeric():
            return one
    name = identifiers[-1].name
    raise WhytreeError(
        f"There is nothing to learn from but {quoted(name)}, which names people. To use it all the "
        "same, give ",
        Option("features", [name]),
        ".",
    )


def _left_out(table: Table, roles: Roles, set_aside: set[str]) -> list[str]:
    """The columns that the user left out, and whose rows may belong together all the same."""
    used = set_aside.union(roles.columns)
    return [name for name in table.names if name not in used and identifier_heading(name)]


def _group_among(
    set_aside: list[Identifier], left_out: Sequence[str], pieces: Pieces, table: Table
) -> tuple[str | None, list[str]]:
    unread, notes = [name for name in left_out if name not in table.frame.schema], list[str]()
    if unread and not pieces.is_stream:
        table = pieces.with_verbatim(unread)
    elif people := [name for name in unread if identifier_heading(name) is not HeadingKind.THING]:
        advice = f"If rows with the same {quoted(people[0])} belong together, say so with "
        notes.append(Message(advice, Option("group", people[0]), "."))
    others = (as_identifier(table.frame[name]) for name in left_out if name in table.frame.schema)
    return grouping([*set_aside, *filter(None, others)], table.frame), notes


def _given_roles(table: Table, where: str, options: FitOptions) -> Roles:
    def found(option: str, name: str | None) -> Any:
        name = None if name is None else resolve_name(name, table.names, where)
        if name is not None and name not in table.frame.schema:
            both = Option(option), " and ", Option("drop")
            raise WhytreeError(f"{quoted(name)} is in both ", *both, ". Choose one.")
        return name

    weight, counts, group, time, exposure = (
        found(one, getattr(options, one))
        for one in ("weight", "count", "group", "time", "exposure")
    )
    dropped = {resolve_name(name, table.names, where) for name in options.drop}
    names = [
        name for name in table.frame.columns if name not in {weight, counts, exposure, *dropped}
    ]
    if not (outcomes := [name for name in names if name not in (group, time)]):
        raise WhytreeError("No column is left to predict. Drop fewer.")
    declared = {role: name for name, role in reversed([*table.roles.items()]) if name in outcomes}
    target = found("target", options.target) or declared.get("class") or outcomes[-1]
    weight = weight or (None if counts or exposure else declared.get("weight"))
    chosen = {found("features", name) for name in options.features}
    taken = [*filter(None, (target, weight, counts, exposure)), *(chosen | {group, time} - {None})]
    if repeated := [name for name in taken if taken.count(name) > 1]:
        raise WhytreeError(
            f"{quoted(repeated[0])} can be only one of the target, the weights, the counts, "
            "the exposure and another column. Without ",
            Option("target"),
            ", the last column is the target.",
        )
    wanted = chosen or set(names) - {target, group, *table.roles}
    if not (features := [name for name in names if name in wanted]):
        raise WhytreeError(
            f"There is no column besides the target {quoted(target)} to learn from. If the file "
            "has more, name its separator with ",
            Option("delimiter"),
            ".",
        )
    return Roles(features, target, weight, counts, group, time, exposure)


def _is_classification(y: pl.Series, n_rows: int, options: FitOptions) -> tuple[bool, list[str]]:
    """Whether the target is classes, and a note if that was a guess worth checking."""
    name, task, as_text = quoted(y.name), options.task, Option("types", {y.name: "text"})
    if y.dtype.is_temporal():
        fault = f"The target {name} holds dates. Name another with "
        raise WhytreeError(fault, Option("target"), ", or take them as classes with ", as_text, ".")
    if not y.dtype.is_numeric():
        if task == "regression":
            raise WhytreeError(f"A regression needs numbers, and {name} holds {quoted(y[0])}.")
    elif not is_whole(y):
        if task == "classification":
            fault = f"The target {name} has values that are not whole numbers."
            raise WhytreeError(fault, " To take them as classes, use ", as_text, ".")
        return False, []
    elif not (implied := task or options.implied_task):
        n_values = y.n_unique()
        is_few = n_values <= max(2, min(FEW_VALUES, n_rows // 2))
        guess = f"Took the {n_values} values of {name} as classes. To predict it as a number, use "
        note = Message(guess, Option("task", "regression"), ".")
        if is_few and are_like_counts(*np.unique(y.to_numpy(), return_counts=True)):
            poisson, exposure = Option("criterion", "poisson"), Option("exposure")
            note = Message(
                note, " If it counts events, use ", poisson, ", or for a rate ", exposure, "."
            )
        return is_few, [note] * (is_few and n_values > 2)
    elif implied == "regression" or (task is None and y.n_unique() > max(_PRICES, len(y) / 5)):
        return False, []
    if task is None:
        _refuse_many_classes(y)
    return True, []


def _refuse_many_classes(y: pl.Series) -> None:
    n_values = y.n_unique()
    if n_values == len(y) >= SOME_ROWS and not y.dtype.is_numeric():
        fault = "differs in every row, as an identifier does"
    elif n_values > max(MANY_CLASSES, 0 if y.dtype.is_numeric() else len(y) / 5):
        fault = f"has {n_values:,} different values in {len(y):,} rows, which is many for classes"
    else:
        return
    raise WhytreeError(
        f"The target {quoted(y.name)} {fault}. Name another with ",
        Option("target"),
        ", or insist with ",
        Option("task", "classification"),
        ".",
    )
