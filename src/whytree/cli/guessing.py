"""What a table suggests without being told: the task, and which columns only identify a row."""

import re

import polars as pl

from whytree.cli.options import Growing
from whytree.data.reading.options import quoted, type_option
from whytree.errors import WhytreeError

FEW_VALUES = 12
"""A target of whole numbers with up to this many values, each met twice on average, is classes."""
SOME_ROWS = 20
"""From this many rows, text that never repeats is an identifier whatever its name."""
MANY_CLASSES = 1000
"""More classes are likely a slip: numbers, or text with under five rows to each value."""

_THINGS = (
    "account|applicant|case|client|customer|employee|invoice|item|loan|member|order|passenger|"
    "patient|person|policy|product|record|roll|row|s|sample|serial|sl|sr|student|subject|"
    "transaction|user"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|({_THINGS}) ?(id|key|no|nr|num|number)"
    r"|index|idx|row|row ?names?|no|nr|unnamed 0"
)


def is_identifier(values: pl.Series, unnamed: bool = False) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", values.name).strip().lower()
    is_named_so = unnamed or bool(_IDENTIFIER.fullmatch(words))
    if values.dtype in (pl.String, pl.Categorical):
        could_be = is_named_so or values.count() >= SOME_ROWS
    else:
        could_be = is_named_so and _is_whole(values)
    if not could_be or values.count() < max(3, len(values) / 2):
        return False
    known = values.drop_nulls()
    return all(part.n_unique() == len(part) for part in (known.head(1000), known))


def _is_whole(values: pl.Series) -> bool:
    if values.dtype.is_float():
        return bool(((values == values.floor()) & (values.abs() < 2.0**53)).all())
    return values.dtype.is_integer()


def as_target(
    y: pl.Series, task: str | None, growing: Growing
) -> tuple[pl.Series, bool, list[str]]:
    """The target, whether it is classes, and a note if that was a guess worth checking."""
    name, notes = quoted(y.name), list[str]()
    if y.dtype.is_temporal():
        raise WhytreeError(
            f"The target {name} holds dates. Name another with --target, or take them as classes "
            f"with {type_option(y.name, 'text')}."
        )
    if not y.dtype.is_numeric():
        if task == "regression":
            raise WhytreeError(f"A regression needs numbers, and {name} holds {quoted(y[0])}.")
        if task is None:
            _refuse_many_classes(y)
        return y, True, notes
    is_whole = _is_whole(y)
    if task is None and not is_whole:
        task = "regression"
    if task is None and (task := _implied_task(growing)) == "classification":
        _refuse_many_classes(y)
    if task is None:
        n_values = y.n_unique()
        is_few = n_values <= max(2, min(FEW_VALUES, len(y) // 2))
        task = "classification" if is_few else "regression"
        if is_few and n_values > 2:
            notes = [f"Took the {n_values} values of {name} as classes; see --task regression."]
    if task == "regression":
        return y, False, notes
    if not is_whole:
        raise WhytreeError(
            f"The target {name} has values that are not whole numbers. To take them as classes, "
            f"use {type_option(y.name, 'text')}."
        )
    return y.cast(pl.Int64) if y.dtype.is_float() else y, True, notes


def _refuse_many_classes(y: pl.Series) -> None:
    n_values = y.n_unique()
    if n_values == len(y) >= SOME_ROWS and not y.dtype.is_numeric():
        fault = "differs in every row, as an identifier does"
    elif n_values > max(MANY_CLASSES, 0 if y.dtype.is_numeric() else len(y) / 5):
        fault = f"has {n_values:,} different values in {len(y):,} rows, which is many for classes"
    else:
        return
    raise WhytreeError(
        f"The target {quoted(y.name)} {fault}. Name another with --target, or insist with "
        "--task classification."
    )


def _implied_task(growing: Growing) -> str | None:
    if growing.criterion in ("squared_error", "poisson"):
        return "regression"
    only_classes = growing.criterion or growing.costs or growing.algorithm in ("id3", "c45")
    return "classification" if only_classes else None
