"""Following an error's advice gives the right table at once."""

import pytest

from whytree import WhytreeError, read_table
from whytree.cli.flag_names import worded
from whytree.text.messages import Option

ROWS = [(f"p{n}", n * 3 + 20, "ab"[n % 2]) for n in range(30)]
BODY = "".join(f"{name},{size},{y}\n" for name, size, y in ROWS)
HEAD, TOTAL = "name,size,y\n", f"Total,{sum(row[1] for row in ROWS)},\n"
HALF = BODY.index("p15")


def advice_for(path, **options):
    with pytest.raises(WhytreeError) as refusal:
        read_table(path, **options)
    parts = refusal.value.message.parts
    assert not any("--" in part or "in Python" in part for part in parts if isinstance(part, str))
    return {
        one.name: one.value for one in parts if isinstance(one, Option) and one.value is not None
    }


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "x\n" + BODY[:HALF] + "1,2,3,4\n" + BODY[HALF:] + "z,1\n",
        HEAD + ",kg,\n" + BODY,
        HEAD + "(text),(kg),(a/b)\n" + BODY,
        HEAD + BODY + TOTAL + "Source: the office\n",
        HEAD + ",kg,\n" + BODY[:HALF] + HEAD + BODY[HALF:] + "Total,,\n",
        HEAD + BODY[:HALF] + "North total,615,\n" + BODY[HALF:] + "Subtotal,1290,\n" + TOTAL,
        HEAD + BODY[:HALF] + "q,n.k.,a\n" + BODY[HALF:] + "r,tbc,b\nq,n.k.,a\n",
    ],
    ids=["ragged", "units", "bracketed", "footnote", "several", "subtotals", "strays"],
)
def test_skipping_the_advised_rows_leaves_the_data(saved, text):
    path = saved(text)
    skipped = advice_for(path)["skip_rows"]
    assert read_table(path, skip_rows=skipped).rows() == ROWS
    if len(skipped) > 1:  # Advice keeps the rows that are skipped already.
        assert advice_for(path, skip_rows=skipped[:1])["skip_rows"] == skipped


def test_every_stray_is_among_the_advised_markers(saved):
    path = saved(HEAD + BODY + 'q,-999,a\nr,tbc,b\ns,"not, known",a\n')
    markers = advice_for(path, missing=["-999"])["missing"]
    assert read_table(path, missing=markers)["size"].to_list()[-4:] == [107, None, None, None]
    with pytest.raises(WhytreeError) as refusal:
        read_table(path)
    assert "--missing tbc --missing 'not, known'" in worded(refusal.value.message)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("a,b\n01/02/2024,03/04/2024\n", ("2024-01-02", "2024-03-04")),
        ('a,b\n"1,234","2,345"\n', ("1.234", "2.345")),
    ],
)
def test_one_type_settles_every_column_in_the_same_doubt(saved, text, row):
    types = advice_for(path := saved(text))["types"]
    assert tuple(map(str, read_table(path, types=types).row(0))) == row


def test_a_file_with_a_title_and_no_header(saved):
    path = saved("Our sizes\n\n" + BODY)
    with pytest.raises(WhytreeError, match=r"header=0 and skip_rows=\[1, 2\]"):
        read_table(path)
    assert read_table(path, header=0, skip_rows=[1, 2]).rows() == ROWS


@pytest.mark.parametrize("sign", [",", " "])
def test_row_names_as_r_writes_them(saved, sign):
    path = saved(
        ("size,z,y\n" + BODY.replace(",a", ",0,a").replace(",b", ",0,b")).replace(",", sign)
    )
    frame = read_table(path, names=advice_for(path)["names"])
    assert frame["row", "size", "y"].rows() == ROWS


@pytest.mark.parametrize(
    "text", ["a,b,a,b\n1,2,3,4\n", '{"a": 1, "b": 2, "c": [1], "d": {"e": 1}}\n']
)
def test_every_unusable_column_is_among_those_to_drop(saved, text):
    path = saved(text)
    assert read_table(path, drop=advice_for(path)["drop"]).rows() == [(1, 2)]


@pytest.mark.parametrize(
    "content",
    [
        '{"a": [1, 2], "b": [3, 4]}',
        b"BZh91AY&SY" + bytes(range(256)),
        "a,b\n" + "1\n1,2\n1,2\n" * 200,
        "a,b\n1,2,3\n4\n5,6\n7,8,9,0\n",
    ],
    ids=["columns", "archive", "ragged", "mostly ragged"],
)
def test_no_option_is_advised_where_none_would_help(saved, content):
    assert advice_for(saved(content)) == {}
