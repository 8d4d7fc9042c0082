"""A model as one SQL expression, or as a query that adds it to a table."""

import csv
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from whytree.errors import WhytreeError
from whytree.export.decision_list import decision_list
from whytree.export.naming import exported, fresh_name, node_answers, returned_labels
from whytree.export.sql.conditions import ColumnSql, has_notation
from whytree.export.sql.dialects import Dialect, dialect_named
from whytree.export.sql.guards import guarded
from whytree.export.sql.spread import WeightedSums
from whytree.tree import Label, Model
from whytree.tree.naming import class_texts

_MAX_CASES = 7
"""SQL Server nests ten CASEs. Reading a raw value takes up to two, and spreading gaps one."""


def export_sql(
    model: Any,
    dialect: str = "duckdb",
    table: str | None = None,
    *,
    proba: bool = False,
    leaf: bool = False,
    name: str = "prediction",
    typed: bool = False,
    feature_names: Iterable[Any] | None = None,
    class_names: Any = None,
) -> str:
    """SQL that gives the model's answer for every row.

    With `table` (dots part a schema from its table) it is a SELECT of all its columns and the
    prediction, as `name`; `proba` adds each class's probability and `leaf` the id that `apply`
    gives. Without, it is the prediction's bare expression.

    `typed` promises that number and date columns hold no text, which makes the SQL shorter.
    """
    model, spoken = exported(model, feature_names), dialect_named(dialect)
    if proba and not model.is_classifier:
        raise WhytreeError("This model predicts a number, so it has no probabilities.")
    if table is None and (proba or leaf):
        raise WhytreeError("Probabilities and the leaf are extra columns, so they need a table.")
    writer = _Writer(model, spoken, typed)
    prediction = writer.prediction(returned_labels(model, class_names))
    if not typed:
        used = [model.schema.columns[feature] for feature in model.tree.used_features.tolist()]
        prediction = guarded(prediction, used, spoken)
    if table is None:
        return _reminder(model) + prediction
    added = [(name, prediction)]
    if proba:
        texts = enumerate(class_texts(model, class_names))
        added += [(f"probability_{text}", writer.probability(at)) for at, text in texts]
    if leaf:
        added.append(("leaf", writer.lookup(range(model.tree.node_count))))
    taken = {known.lower() for known in (*model.schema.names, model.schema.target.name)}
    items = [f"{sql} AS {spoken.identifier(fresh_name(wanted, taken))}" for wanted, sql in added]
    # Not indented afterwards: a quoted name may hold a line break.
    selected = ",\n".join(["SELECT *", *items])
    return f"{_reminder(model)}{selected}\nFROM {_table_name(table, spoken)}"


class _Writer:
    """Writes any per-node value as the same CASE expression."""

    def __init__(self, model: Model, dialect: Dialect, typed: bool) -> None:
        self.model, self.dialect = model, dialect
        columns = {
            feature: ColumnSql(model.schema.columns[feature], dialect, typed)
            for feature in model.tree.used_features.tolist()
        }
        self._sums = WeightedSums(model, columns, dialect) if model.tree.spreads else None
        self._lines: list[tuple[str, int | None, str]] = []
        for depth, tests, node in decision_list(model, _MAX_CASES):
            indent = "  " * depth
            test = " AND ".join(columns[test.feature].test(test) for test in tests)
            if tests:
                self._lines.append((f"{indent}  WHEN {test} THEN ", node, "\n"))
            else:
                self._lines.append((f"{indent}  ELSE ", node, f"\n{indent}END\n"))

    def lookup(self, values: Sequence[Label]) -> str:
        """The value of the node at which a row ends."""
        literal = cache(self.dialect.literal)
        if self.model.tree.node_count == 1:
            return literal(values[0])
        lines = (
            f"{before}{'CASE' if node is None else literal(values[node])}{after}"
            for before, node, after in self._lines
        )
        return "CASE\n" + "".join(lines).removesuffix("\n")

    def prediction(self, labels: list[Label]) -> str:
        whole = self.lookup(node_answers(self.model, labels))
        if self._sums is None:
            return whole
        spread = self._sums.decision([self.dialect.literal(label) for label in labels])
        return _either(self._sums.applies, spread, whole)

    def probability(self, position: int) -> str:
        whole = self.lookup(self.model.probabilities[:, position].tolist())
        if self._sums is None:
            return whole
        return _either(self._sums.applies, self._sums.probability(position), whole)


def _either(has_gap: str, spread: str, whole: str) -> str:
    return (
        f"CASE WHEN {has_gap} THEN\n/* A gap goes down every branch, by weight. */\n{spread}\n"
        f"ELSE {whole} END"
    )


def _table_name(table: str, dialect: Dialect) -> str:
    """Each part quoted. A part that holds a dot comes in double quotes."""
    try:
        parts = next(csv.reader([str(table)], delimiter=".", strict=True))
    except csv.Error:
        parts = [str(table)]
    if not parts or not all(parts):
        raise WhytreeError(f"{table!r} is not a table's name. Give one such as sales.customers.")
    return ".".join(map(dialect.identifier, parts))


def _reminder(model: Model) -> str:
    """A comment on the columns whose text in the training file SQL would misread."""
    used = (model.schema.columns[feature] for feature in model.tree.used_features.tolist())
    names = [
        "".join(char if char.isalnum() or char in "_-" else " " for char in column.name)
        for column in used
        if has_notation(column)
    ]
    if not names:
        return ""
    return f"/* Load as numbers or dates, not as the training file's text: {', '.join(names)} */\n"
