"""Give a model a table's rows and outcomes: to score it, or to show it on them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import polars as pl

from whytree.data.reading import ReadOptions
from whytree.errors import WhytreeError
from whytree.metrics.evaluation import SampleSums, located_truth, stability_of, unweighted
from whytree.metrics.groups import grouping_columns
from whytree.metrics.scores import Truth
from whytree.metrics.stability import Stability
from whytree.predict import Located
from whytree.text.wording import counted, quoted
from whytree.tree import Model
from whytree.workflow.prediction import Outcomes, read_for, routing_log
from whytree.workflow.tables import Log, TableRows, opened


def rows_for(
    model: Model, path: str, options: ReadOptions, *outcomes: Outcomes, **how: Any
) -> tuple[Model, TableRows, list[str]]:
    """`read_for` a file in memory, with its notes."""
    model, rows = _read(model, path, options, *outcomes, **how)
    if rows.y is not None and rows.y.is_empty():
        raise WhytreeError(f"No row has both a weight and a value of {quoted(rows.y.name)}.")
    return model, rows, [rows.log.summary, *rows.log.sentences()]


def _read(model: Model, *given: Any, **how: Any) -> tuple[Model, TableRows]:
    """`read_for`, with a note if the model's rows were weighed and these are not."""
    model, _, rows = read_for(model, *given, **how)
    if rows.y is None or rows.weights is not None or rows.log.lacking:
        return model, rows
    remarks = (*unweighted(model), *rows.log.remarks)
    return model, replace(rows, log=replace(rows.log, remarks=remarks))


def chosen_row(rows: TableRows, number: int) -> pl.DataFrame:
    if not 1 <= number <= len(rows.X):
        raise WhytreeError(
            f"There is no row {number}: the table has {counted(len(rows.X), 'row')}, "
            "counted from 1 below the header."
        )
    return rows.X[number - 1]


@dataclass(frozen=True)
class OutcomeReader:
    """Reads any piece of a table for one model."""

    model: Model
    options: ReadOptions
    outcomes: Outcomes
    n_jobs: int | None
    target: Literal["needed", "optional"] = "needed"

    def read(self, piece: Any) -> tuple[Located, Truth, Log]:
        """Where its rows end, their outcomes, and what the user should know of them."""
        how = {"target": self.target, "also": grouping_columns(self.model)}
        model, rows = _read(self.model, piece, self.options, self.outcomes, **how)
        given = rows.X, rows.y, rows.weights, rows.counts
        located, truth = located_truth(model, *given, self.n_jobs)
        return located, truth, routing_log(model, rows, located)


@dataclass(frozen=True)
class _Measured:
    sample: SampleSums
    log: Log

    @classmethod
    def of(cls, reader: OutcomeReader, piece: Any) -> "_Measured":
        located, truth, log = reader.read(piece)
        return cls(SampleSums.of(reader.model, located, truth), log)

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
        reader = OutcomeReader(model, options, outcomes, pieces.n_jobs, target)
        measured = pieces.summed(partial(_Measured.of, reader))
    return stability_of(model, measured.sample, training), pieces.notes(measured.log)
