"""Apply a model to a table: its answers, and a reason for each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from threading import Thread
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from whytree.cluster import require_extra
from whytree.data.partitions import is_dask
from whytree.data.reading import ReadOptions, Table, read, require_same_scale
from whytree.data.reading.columns import labelled_cells
from whytree.data.writing import (
    Lines,
    can_copy,
    check_parts_path,
    check_table_path,
    write_parts,
    write_table,
)
from whytree.errors import WhytreeError
from whytree.export.program import fresh_name
from whytree.predict import Located, answers_of, locate, probabilities_of
from whytree.reasoning.contributions import contribution_columns
from whytree.reasoning.row_rules import row_reasons, row_rules
from whytree.text.messages import Option
from whytree.text.wording import quoted
from whytree.tree import Array, Column, Model, unwrap
from whytree.tree.naming import class_texts
from whytree.workflow.tables import FEW_NEW, Log, Roles, TableRows, opened, with_roles


def reasons(model: Any, X: Any) -> Array:
    """For each row of `X`, the rule that it meets, worded so that it is true of that row."""
    fitted = unwrap(model)
    model, X = fitted.model, fitted.rows(X)
    if not is_dask(X):
        return _reasons(model, X)
    require_extra()
    from whytree.cluster.predicting import lazy_answers

    return lazy_answers(_reasons, model, X, "reason")


def _reasons(model: Model, X: Any) -> Array:
    return row_reasons(model, locate(model, X))


class Outcomes(NamedTuple):
    """Where a table holds the right answers for a model, and what its rows weigh."""

    target: str | None = None
    """If named otherwise than in training."""
    weight: str | None = None
    counts: str | None = None
    are_optional: bool = False
    """The table may lack those weights and counts."""
    exposure: str | None = None
    """If named otherwise than in training."""

    def exposure_for(self, model: Model) -> str | None:
        if model.target.exposure is None and self.exposure is not None:
            raise WhytreeError(
                "This model was not fitted with ", Option("exposure"), ". Leave it out."
            )
        if model.target.exposure is not None and (self.weight or self.counts):
            given = Option("weight" if self.weight else "count")
            raise WhytreeError("This model's rows weigh as their exposure. Leave out ", given, ".")
        return self.exposure or model.target.exposure

    def as_fitted(self, model: Model) -> "Outcomes":
        """Unless it names others, with the weights and counts of the model's fit."""
        fitted = (model.params.get(key) for key in ("weight", "count"))
        weight, counts = (name if isinstance(name, str) else None for name in fitted)
        if not (self.weight or self.counts):
            return self._replace(weight=weight, counts=counts, are_optional=True)
        # The fit may have found that its weights were counts.
        is_count = self.weight == counts and not self.counts
        return self._replace(weight=None, counts=counts) if is_count else self


def read_for(
    model: Model,
    piece: Any,
    options: ReadOptions,
    outcomes: Outcomes = Outcomes(),  # noqa: B008
    *,
    target: Literal["needed", "optional", "unused"] = "unused",
    every_column: bool = False,
    keep_cells: bool = False,
    also: Sequence[str] = (),
) -> tuple[Model, Table, TableRows]:
    """Read the columns that the tree uses. The model comes back ready to match them by name.

    `X` has `also` those columns, as far as the table does.
    """
    schema = model.schema
    if outcomes.target is not None:
        if outcomes.target in schema.names:
            raise WhytreeError(Option("target", outcomes.target), " is an input of this model.")
        schema = schema.with_target_column(replace(schema.target.column, name=outcomes.target))
    used, name = [schema.names[at] for at in model.tree.used_features], schema.target.name
    needed = [name] * (target == "needed" or outcomes.target is not None)
    optional = [name] * (target == "optional") + schema.names * every_column + [*also]
    weighing = [one for one in (outcomes.weight, outcomes.counts) if one]
    (optional if outcomes.are_optional else needed).extend(weighing)
    exposure = None if target == "unused" else outcomes.exposure_for(model)
    needed += [exposure] if exposure else []
    # Only which cells are equal matters in a column of groups, so no cell of it is a slip.
    keys = [Column(one, "category") for one in also if one not in schema.names]
    table = read(
        piece,
        options,
        columns=[*used, *needed],
        optional=optional,
        schema=replace(schema, columns=(*schema.columns, *keys)),
        keep_cells=keep_cells,
    )
    require_same_scale(replace(model, schema=schema), table.frame, table.formats, options.types)
    present = set(table.frame.columns)
    features = [column for column in dict.fromkeys([*schema.names, *also]) if column in present]
    has_target = target != "unused" and name in present
    weight, counts = (one if one in present else None for one in (outcomes.weight, outcomes.counts))
    roles = Roles(features, name if has_target else None, weight, counts, exposure=exposure)
    rows = with_roles(table, roles)
    log = rows.log.silent_on(one for one in also if one not in used)
    rows = replace(rows, log=replace(log, lacking=frozenset(weighing) - present))
    return replace(model, schema=replace(model.schema, named=True)), table, rows


def routing_log(model: Model, rows: TableRows, located: Located) -> Log:
    """The rows' log, with what the model had to take on trust."""
    n_unseen, new = int(located.met_unseen.sum()), []
    for at in model.tree.used_features.tolist() if n_unseen else ():
        column = model.schema.columns[at]
        if column.is_categorical and (is_new := located.cells.column(at) < 0).any():
            own = rows.X[column.name].filter(is_new).unique(maintain_order=True)
            new += [(column.name, str(one)) for one in own.head(FEW_NEW + 1)]
    return replace(
        rows.log,
        events=rows.log.events + Counter({("", " met an unseen category at a split."): n_unseen}),
        new_categories=tuple(new),
        empty=frozenset(column.name for column in rows.X if not column.count()),
    )


class Additions(NamedTuple):
    """What is added to a table beside its predictions."""

    proba: bool = False
    leaf: bool = False
    reason: bool = False
    unseen: str | None = None
    """The answer for a row that meets an unseen category."""
    contributions: bool = False


class _Output(NamedTuple):
    """As `write_table` takes them."""

    frame: pl.DataFrame
    delimiter: str
    untyped: list[str]
    lines: Lines | None


class _Predicted(NamedTuple):
    output: _Output
    log: Log


def predict_table(
    model: Model,
    data: str,
    options: ReadOptions,
    additions: Additions,
    output: str | None,
    cluster: str | None,
) -> list[str]:
    """Write every row with its prediction, to a file or standard output. Returns notes."""
    (check_table_path if cluster is None else check_parts_path)(output)
    with opened(data, options, cluster) as pieces:
        is_whole = cluster is None
        if is_whole:
            Thread(target=_import_numba).start()
        work = partial(_predicted, model, options, additions, pieces.n_jobs, output, is_whole)
        results = pieces.in_order(work)
        first, log = next(results)

        def later_frames() -> Iterator[pl.DataFrame]:
            nonlocal log
            for name, (later, its_log) in zip(pieces.names[1:], results, strict=True):
                if odd := set(first.frame.columns) ^ set(later.frame.columns):
                    raise WhytreeError(
                        f"Column {quoted(min(odd))} is in only one of {pieces.names[0]} and "
                        f"{name}, so they do not make one table. Predict them apart."
                    )
                log += its_log
                yield later.frame.select(first.frame.columns)

        if is_whole:
            written = write_table(path=output, **first._asdict())
        else:
            frames = chain([first.frame], later_frames())
            written = write_parts(frames, output, first.delimiter, first.untyped)
    return [*pieces.notes(log), *written]


def _import_numba() -> None:
    """It takes about as long as a large file does to reach memory, and can go on meanwhile."""
    from whytree.kernels import jit  # noqa: F401


def _predicted(
    model: Model,
    options: ReadOptions,
    additions: Additions,
    n_jobs: int | None,
    output: str | None,
    is_whole: bool,
    piece: Any,
) -> _Predicted:
    model, table, rows = read_for(model, piece, options, keep_cells=True)
    # Joined on every core here, the chunks would be joined on one as they are encoded.
    located = locate(model, rows.X.rechunk(), n_jobs)
    added, taken = _added(model, located, additions), {name.lower() for name in table.names}
    if additions.contributions:
        added += contribution_columns(model, located, n_jobs)
    names = [fresh_name(column.name, taken) for column in added]
    renamings = tuple(
        f"The name {quoted(column.name)} is taken, so the new column is {quoted(name)}."
        for column, name in zip(added, names, strict=True)
        if name != column.name
    )
    log = routing_log(model, rows, located)
    given = _returned(table, output, is_whole)
    frame = given.frame.hstack(list(map(pl.Series.alias, added, names)))
    return _Predicted(given._replace(frame=frame), replace(log, remarks=log.remarks + renamings))


def _returned(table: Table, output: str | None, is_whole: bool) -> _Output:
    """The table as it goes back to its user."""
    # A file named .csv keeps semicolons, which its spreadsheet expects, but no other separator.
    is_csv = check_table_path(output) == ".csv" and table.delimiter != ";"
    delimiter, grid = "," if is_csv else table.delimiter, table.grid
    assert grid
    lines = grid.written_lines() if is_whole else None
    if lines is not None and can_copy(grid.cells, output, table.delimiter, delimiter):
        return _Output(grid.cells, delimiter, [], Lines(lines, grid.cells.width))
    return _Output(labelled_cells(grid), delimiter, table.names if table.delimiter else [], None)


def _added(model: Model, located: Located, additions: Additions) -> list[pl.Series]:
    answers = _answers(model, located)
    if additions.unseen is not None:
        answers = answers.cast(pl.String).set(pl.Series(located.met_unseen), additions.unseen)
    columns = [answers.alias("prediction")]
    if additions.proba:
        shares = zip(class_texts(model), probabilities_of(model, located).T, strict=True)
        columns += [pl.Series(f"probability_{text}", share) for text, share in shares]
    if additions.leaf:
        columns.append(pl.Series("leaf", located.node))
    if model.node_names:
        columns.append(pl.Series("segment", model.segment_names.tolist()).gather(located.node))
    if additions.reason:
        columns.append(row_rules(model, located))
    return columns


def _answers(model: Model, located: Located) -> pl.Series:
    if (labels := model.schema.classes) is None:
        return pl.Series(answers_of(model, located))
    # Positions, since a million labels as Python objects would take longer than predicting them.
    numbered = replace(model, schema=model.schema.with_classes(np.arange(len(labels))))
    return pl.Series(labels.tolist()).gather(answers_of(numbered, located))
