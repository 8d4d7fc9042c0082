from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from whytree import DecisionTreeClassifier, export_text
from whytree.grow.thresholds import shortest_cuts
from whytree.tree import Column


def cut(lower, upper):
    return float(
        shortest_cuts((Column("x"),), np.zeros(1, int), np.array([lower]), np.array([upper]))[0]
    )


@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [
        (1.8, 2.0, 1.9),
        (0.001, 0.002, 0.0015),
        (0, 1, 0.5),
        (-3, 3.2, 0),
        (90, 111, 100),
        (1e-40, 3e-40, 2e-40),
        (1e40, 2e40, 1.5e40),
    ],
)
def test_by_hand(lower, upper, expected):
    assert cut(float(lower), float(upper)) == expected


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
@settings(max_examples=300)
def test_a_cut_always_separates(one, other):
    assume(one != other)
    assert min(one, other) <= cut(min(one, other), max(one, other)) < max(one, other)


@given(st.integers(-(10**6), 10**6), st.integers(1, 10**5), st.integers(-40, 30))
@settings(max_examples=300)
def test_no_shorter_decimal_lies_in_the_middle_tenth(start, width, exponent):
    lower, upper = (Decimal(n).scaleb(exponent) for n in (start, start + width))
    middle, reach = (lower + upper) / 2, (upper - lower) / 20
    found = Decimal(repr(cut(float(lower), float(upper)))).normalize()
    assert abs(found - middle) <= reach * Decimal("1.000001")
    coarser = middle.quantize(Decimal(1).scaleb(found.as_tuple().exponent + 1))
    assert not found or abs(coarser - middle) > reach * Decimal("0.999999")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([date(2024, 1, 10), date(2024, 1, 20)], "when ≤ 2024-01-15 "),
        ([datetime(2024, 1, 1, 8, 3), datetime(2024, 1, 1, 12, 1)], "when ≤ 2024-01-01 10:00 "),
    ],
)
def test_dates_split_at_a_round_date(values, words):
    assert words in export_text(DecisionTreeClassifier().fit({"when": values}, [0, 1]))
