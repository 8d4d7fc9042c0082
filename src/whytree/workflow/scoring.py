"""Give a model a table's rows and outcomes: to score it, or to show it on them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import polars as pl

from whytree.data.reading import ReadOptions
from whytree.errors import WhytreeError
from whytree.metrics.evaluation import SampleSums, stability_of, truth_of, unweighted
from whytree.metrics.groups import grouping_columns, groups_in
from whytree.metrics.scores import Truth
from whytree.metrics.stability import Stability
from whytree.predict import Located, locate
from whytree.text.wording import counted, quoted
from whytree.tree import Model
from whytree.workflow.prediction import Outcomes, read_for, routing_log
from whytree.workflow.tables import Log, TableRows, opened


def rows_for(
    model: Model, path: str, options: ReadOptions, *outcomes: Outcomes, **how: Any
) -> tuple[Model, TableRows, list[str]]:
    """`read_for` a file in memory, with its notes."""
    model, _, rows = read_for(model, path, options, *outcomes, **how)
    if rows.y is not None and rows.y.is_empty():
        raise WhytreeError(f"No row has both a weight and a value of {quoted(rows.y.name)}.")
    lacking = unweighted(model) if rows.y is not None and rows.weights is None else ()
    return model, rows, [rows.log.summary, *rows.log.sentences(), *lacking]


def chosen_row(rows: TableRows, number: int) -> pl.DataFrame:
    if not 1 <= number <= len(rows.X):
        raise WhytreeError(
            f"There is no row {number}: the table has {counted(len(rows.X), 'row')}, "
            "counted from 1 below the header."
        )
    return rows.X[number - 1]


@dataclass(frozen=True)
class _Measured:
    sample: SampleSums
    log: Log

    def __add__(self, other: "_Measured") -> "_Measured":
        return _Measured(self.sample + other.sample, self.log + other.log)


def table_stability(
    model: Model,
    data: Any,
    options: ReadOptions,
    outcomes: Outcomes,
    cluster: str | None,
    *,
    target: Literal["needed", "optional"] = "needed",
    training: SampleSums | None = None,
) -> tuple[Stability, list[str]]:
    """How the model does on a path or a frame, beside its training rows; and notes."""
    with opened(data, options, cluster, model.target.name) as pieces:
        work = partial(_measured, model, options, outcomes, target, pieces.n_jobs)
        measured = pieces.summed(work)
    is_weighed = (
        outcomes.weight
        or outcomes.counts
        or model.target.exposure
        or measured.sample.scores is None
    )
    notes = [*pieces.notes(measured.log), *(() if is_weighed else unweighted(model))]
    return stability_of(model, measured.sample, training), notes


def _measured(
    model: Model,
    options: ReadOptions,
    outcomes: Outcomes,
    target: Literal["needed", "optional"],
    n_jobs: int | None,
    piece: Any,
) -> _Measured:
    located, truth, log = read_outcomes(model, options, outcomes, target, n_jobs, piece)
    return _Measured(SampleSums.of(model, located, truth), log)


def read_outcomes(
    model: Model,
    options: ReadOptions,
    outcomes: Outcomes,
    target: Literal["needed", "optional"],
    n_jobs: int | None,
    piece: Any,
) -> tuple[Located, Truth, Log]:
    """Where a piece's rows end, their outcomes, and what the user should know of them."""
    also = grouping_columns(model)
    model, _, rows = read_for(model, piece, options, outcomes, target=target, also=also)
    located = locate(model, rows.X, n_jobs)
    truth = truth_of(model, rows.y, rows.weights, len(rows.X), rows.counts)
    truth = replace(truth, groups=groups_in(model, rows.X))
    return located, truth, routing_log(model, rows, located)
