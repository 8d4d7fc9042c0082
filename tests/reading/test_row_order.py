"""What a column is read as does not depend on where in the file its odd cells lie."""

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
        (WHOLE, ["007"], "String"),
        (WHOLE, ["+007"], "String"),
        (WHOLE, ["1.5"], "Float64"),
        (WHOLE, ["9" * 20], "String"),
        (["unknown", "refused"] * 150, [f"{n}.5" for n in range(12)], "refused"),
        (["", "NA"] * 150, ["2024-01-31"], "Date"),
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
