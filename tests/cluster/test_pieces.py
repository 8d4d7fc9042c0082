"""A large file, read piece by piece, gives the rows and row numbers that it gives whole."""

import gzip

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from whytree.data.reading import ReadOptions, pieces, read
from whytree.errors import WhytreeError

TABLE = pl.DataFrame(
    {
        "n": range(400),
        "note": [("plain", 'two\nlines, "quoted"', "né")[at % 3] for at in range(400)],
        "x": [at / 4 for at in range(400)],
    }
)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1000)
    monkeypatch.setattr(pieces, "PIECE_CELLS", 250)
    monkeypatch.setattr(pieces, "_LOOK_BYTES", 600)


def in_pieces(path, options=None):
    options = options or ReadOptions()
    return [read(piece, options) for piece in pieces.pieces_of(path, path.name, options)]


WRITERS = {
    "csv": lambda path: TABLE.write_csv(path),
    "titled": lambda path: path.write_text("Sales\n\n" + TABLE.write_csv(separator=";")),
    "windows": lambda path: path.write_bytes(
        TABLE.write_csv(line_terminator="\r\n").strip().encode("utf-8-sig")
    ),
    "headless": lambda path: TABLE.drop("note").write_csv(path, include_header=False),
    "inches": lambda path: path.write_text('n,size\n0,5" pipe\n' + "1,small\n" * 900),
    "lines": lambda path: TABLE.write_ndjson(path),
    "parquet": lambda path: TABLE.write_parquet(path, row_group_size=50),
}


@pytest.mark.parametrize("form", WRITERS)
def test_pieces_add_up_to_the_file(tmp_path, form):
    WRITERS[form](path := tmp_path / "table")
    options = ReadOptions(header=0) if form == "headless" else None
    parts, whole = in_pieces(path, options), read(path, options)
    assert len(parts) > 2
    assert_frame_equal(pl.concat(part.frame for part in parts), whole.frame)
    assert [row for part in parts for row in part.rows] == whole.rows.to_list()


def test_what_cannot_be_divided_stays_whole(tmp_path):
    packed, wide = tmp_path / "packed", tmp_path / "wide"
    packed.write_bytes(gzip.compress(TABLE.write_csv().encode()))
    wide.write_text(TABLE.write_csv(), "utf-16")
    for path in (packed, wide):
        (only,) = in_pieces(path)
        assert_frame_equal(only.frame, TABLE)


def test_a_bad_row_is_numbered_as_in_the_file_and_can_be_skipped(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(TABLE[:350].write_csv() + "1,2\n" + TABLE[350:].write_csv(include_header=False))
    with pytest.raises(WhytreeError, match=r"table\.csv, row 352 has 2 cells"):
        in_pieces(path)
    parts = in_pieces(path, ReadOptions(skip_rows=[352]))
    assert_frame_equal(pl.concat(part.frame for part in parts), TABLE)
