"""Whatever a file holds, reading it gives a table or a `WhytreeError`."""

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from whytree import WhytreeError
from whytree.data.reading import ReadOptions, read
from whytree.data.writing import write_table
from whytree.tree.column import Column
from whytree.tree.schema import Schema

# fmt: off
CELLS = st.sampled_from([
    "", " ", "1", "25", "007", "1.5", "1.234", "1,234", "1,5", "$5", "5%", "(3)", "1e999", "inf",
    "NA", "?", "-", ".", "NaN", "a", "A", "Yes", "yes", "Total", "é", "١", '"', '"a,b"', "5 kg",
    "01/02/2024", "13/02/2024", "2024-01-31", "0000-00-00", "2024-01-31T10:00:00Z", "8:30", "*",
    "^a$", "99999999999999999999", "\0", "\r",
])
TYPES = st.sampled_from([
    "number", "decimal-comma", "text", "verbatim", "date", "datetime", "year-first", "%d/%m/%Y",
    "ordered:a,Yes",
])
# fmt: on
ROWS = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), max_size=7)
)
KINDS = {pl.String: "category", pl.Date: "date", pl.Datetime: "datetime"}


def test_a_file_that_reads_reads_the_same_for_its_model(tmp_path):
    outcomes = []

    @settings(max_examples=300)
    @given(ROWS, st.sampled_from(",;\t"), st.none() | TYPES, st.booleans())
    def check(rows, sign, spec, has_header):
        was_read = is_read(tmp_path, rows, sign, spec, has_header)
        if has_header and rows and spec in (None, "text", "verbatim"):
            outcomes.append(was_read)

    check()
    # A reader that refused everything would never be wrong. Stray signs spoil about half of these.
    assert len(outcomes) > 30 and sum(outcomes) > 0.4 * len(outcomes)


def is_read(tmp_path, rows, sign, spec, has_header):
    rows = [list("xyz")[: len(rows[0])], *rows] if rows and has_header else rows
    path = tmp_path / "table.csv"
    path.write_bytes("\n".join(map(sign.join, rows)).encode())
    options = ReadOptions(types={"x": spec} if spec else {})
    try:
        table = read(path, options)
    except WhytreeError as refusal:
        assert path.name in str(refusal)
        return False
    columns = tuple(
        Column(c.name, "category", tuple(c.drop_nulls().unique()))
        if c.dtype in (pl.String, pl.Enum)
        else Column(c.name, KINDS.get(c.dtype.base_type(), "number"))
        for c in table.frame
    )
    # Units that the user chose to ignore must be ignored each time.
    repeated = options if spec in ("number", "decimal-comma") else None
    again = read(path, repeated, schema=table.remember(Schema(columns)), keep_cells=True)
    is_shared = again.rows.is_in(table.rows.implode())  # Empty rows are kept for a model.
    assert again.frame.filter(is_shared).rows() == table.frame.rows()
    write_table(again.grid.written_cells(), tmp_path / "out.csv")
    return True
