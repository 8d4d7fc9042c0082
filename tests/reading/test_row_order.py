"""What a column is read as does not depend on where in the file its odd cells lie."""

from datetime import datetime, timedelta

import pytest

from whytree import WhytreeError, read_table

TENTHS = [f"{n // 9}.{n % 9 + 1}" for n in range(9, 300) if n != 11] + ["1.3"]
WHOLE = [str(n) for n in range(100, 400)]
DOUBTFUL = [f"01/{n % 12 + 1:02}/2024" for n in range(300)]


def outcomes(saved, usual, odd, copies):
    """The sorted rows, or the refusal, with the odd rows first, in the middle and last."""
    usual = usual * copies
    for at in (0, len(usual) // 2 + 1, len(usual)):
        rows = [*usual[:at], *odd, *usual[at:]]
        try:
            frame = read_table(saved("".join(f"{row};a\n" for row in ["x", *rows])), header=1)
            yield frame.dtypes, frame.sort(frame.columns).rows()
        except WhytreeError:
            yield "refused"


@pytest.mark.parametrize("copies", [1, 170])
@pytest.mark.parametrize(
    ("usual", "odd", "expected"),
    [
        (TENTHS, ["1.10"], "refused"),
        (TENTHS, ["1.10", "1.05"], "Float64"),
        ([f"{n},5" for n in range(300)], ["1.234"], "Float64"),
        (WHOLE, ["007"], "String"),
        (WHOLE, ["+007"], "String"),
        (WHOLE, ["1.5"], "Float64"),
        (WHOLE, ["9" * 20], "String"),
        (["unknown", "refused"] * 150, [f"{n}.5" for n in range(12)], "refused"),
        (["", "NA"] * 150, ["2024-01-31"], "Date"),
        (["1st Jan 24", "2nd Feb 24"] * 150, ["Jan 3, 2024"], "Date"),
        (DOUBTFUL, ["13/01/2024"], "Date"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_one_column(saved, usual, odd, expected, copies):
    first, *others = outcomes(saved, usual, odd, copies)
    assert others == [first, first]
    assert (first if first == "refused" else str(first[0][0])) == expected


@pytest.mark.parametrize("at", [0, 1, 2999])
def test_any_row_of_another_column_settles_a_doubt(saved, at):
    rows = ["01/02/2024,03/04/2024\n"] * 3000
    rows[at] = "01/02/2024,13/04/2024\n"
    assert read_table(saved("".join(["start,end\n", *rows])))["start"][0].month == 2


@pytest.mark.parametrize("at", [0, 30_000])
def test_a_padded_quote_anywhere(saved, at):
    rows = ["1, Rome\n"] * 30_000
    rows.insert(at, '2, "Paris"\n')
    assert read_table(saved("".join(["n,city\n", *rows])))["city"][at] == "Paris"


def test_many_times_in_one_order_and_one_in_the_other(saved):
    moments = [datetime(2024, 1, 1) + timedelta(hours=n) for n in range(30_000)]
    text = "at,y\n" + "".join(f"{one:%d/%m/%Y %H:%M},a\n" for one in moments)
    assert read_table(saved(text))["at"].to_list() == moments
    with pytest.raises(WhytreeError, match=r"row 30002.*not a day-first date"):
        read_table(saved(text + "01/31/2024 00:00,a\n"))


def test_a_late_key_or_type_in_json(saved):
    frame = read_table(saved('{"a": 1, "b": 1}\n' * 9000 + '{"a": 1.5, "c": true}', "t.jsonl"))
    assert frame[[0, -1]].rows() == [(1, 1, None), (1.5, None, True)]
