"""Make a query fail on text that its engine would silently take for another number or date."""

from typing import NamedTuple

from whytree.export.naming import bare_markers
from whytree.export.sql.dialects import Dialect
from whytree.tree import Column


class _Idioms(NamedTuple):
    """In the templates, `{0}` is a column."""

    is_text: str
    failing: str = "CAST(CASE WHEN {test} THEN {message} END AS INT)"
    """Raises an error that shows the message where the test holds, and is otherwise NULL."""
    no_number: str = ""
    """True of text that is no number, in an engine where a cast can let that pass."""
    forgiving: bool = False
    """Even its plain cast can."""


# Neither has a function that raises, but both refuse a path that does not start with $.
_BAD_PATH = "JSON_EXTRACT('[]', CASE WHEN {test} THEN {message} END)"
_IDIOMS = {
    "duckdb": _Idioms(
        "TYPEOF({0}) = 'VARCHAR'",
        "CASE WHEN {test} THEN ERROR({message}) END",
        "TRY_CAST({0} AS DOUBLE) IS NULL",
    ),
    "sqlite": _Idioms("TYPEOF({0}) = 'text'", _BAD_PATH, "CAST({0} AS REAL) <> {0}", True),
    "postgres": _Idioms(
        "CAST(PG_TYPEOF({0}) AS TEXT) IN ('text', 'character varying', 'character')"
    ),
    "mysql": _Idioms(
        "CHARSET({0}) <> 'binary'",
        _BAD_PATH,
        "NOT REGEXP_LIKE({0}, '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$')",
        True,
    ),
    "tsql": _Idioms("CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS SYSNAME) LIKE '%char'"),
    "bigquery": _Idioms("TYPEOF({0}) = 'STRING'", no_number="SAFE_CAST({0} AS FLOAT64) IS NULL"),
    "snowflake": _Idioms("TYPEOF(TO_VARIANT({0})) = 'VARCHAR'"),
    "spark": _Idioms(
        "TYPEOF({0}) = 'string'",
        "CASE WHEN {test} THEN RAISE_ERROR({message}) END",
        "TRY_CAST({0} AS DOUBLE) IS NULL",
        True,
    ),
}


def guarded(case: str, columns: list[Column], dialect: Dialect) -> str:
    """The CASE expression, with a first branch for each column that could be misread."""
    lines = [f"\n  {line}" for column in columns if (line := _guard(column, dialect))]
    if not lines:
        return case
    return f"CASE{''.join(lines)}{case.removeprefix('CASE')}"


def _guard(column: Column, dialect: Dialect) -> str:
    idioms, name = _IDIOMS[dialect.name], dialect.identifier(column.name)
    text = dialect.trimmed(name)
    if column.is_categorical or not (faults := _faults(column, dialect, name, text)):
        return ""
    markers = ["", *bare_markers(column, " ")]
    tests = [f"({' OR '.join(faults)})" if faults[1:] else faults[0]]
    tests.append(f"{text} NOT IN ({', '.join(map(dialect.literal, markers))})")
    # SQLite has no type for dates, and would take a number for a Julian day.
    if dialect.name != "sqlite" or column.kind == "number":
        tests.insert(0, idioms.is_text.format(name))
    expected = "a plain number" if column.kind == "number" else "an ISO date"
    message = dialect.literal(f"{column.name} holds text that is not {expected}")
    if "CAST(CASE" in idioms.failing:
        # A planner would work out a cast of constants beforehand, and fail whatever the rows hold.
        message = f"CONCAT({message}, ': ', {text})"
    failing = idioms.failing.format(test=" AND ".join(tests), message=message)
    return f"WHEN {failing} IS NOT NULL THEN NULL"


def _faults(column: Column, dialect: Dialect, name: str, text: str) -> list[str]:
    if column.kind != "number":
        impossible = [f"DATE({name}) IS NULL"] * (dialect.name == "sqlite")
        if dialect.lenient_cast and column.missing_markers:
            impossible = [f"{dialect.lenient_cast}({name} AS TIMESTAMP) IS NULL"]
        return [f"{text} NOT LIKE '____-__-__%'", *impossible]
    idioms = _IDIOMS[dialect.name]
    lets_pass = idioms.forgiving or (idioms.no_number and column.missing_markers)
    faults = [idioms.no_number.format(name)] if lets_pass else []
    return faults + [f"{text} LIKE '%.%'"] * column.point_groups
