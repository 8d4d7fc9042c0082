"""A `Condition` as SQL that is true for exactly the values that pass it."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property

from whytree.export.naming import bare_markers, category_type, raw_codes
from whytree.export.sql.dialects import Dialect
from whytree.tree import Column, Condition

_TRUTH_TEXTS = {False: ["false", "0", "0.0"], True: ["true", "1", "1.0"]}
_SNIFFED_AS_BOOLEAN = ({"yes", "true", "t"}, {"no", "false", "f"})
_MOST_TERMS = 24


def joined(terms: Sequence[str], operator: str) -> str:
    """Terms with an operator between, in brackets of brackets so that no chain gets long."""
    while len(terms) > _MOST_TERMS:
        starts = range(0, len(terms), _MOST_TERMS)
        terms = [f"({operator.join(terms[start : start + _MOST_TERMS])})" for start in starts]
    return operator.join(terms)


def _among(value: str, literals: Sequence[str], negated: bool = False) -> str:
    if len(literals) == 1:
        return f"{value} {'<>' if negated else '='} {literals[0]}"
    return f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"


class ColumnSql:
    """The tests of one column. Each can stand between ANDs without more brackets."""

    def __init__(self, column: Column, dialect: Dialect, typed: bool) -> None:
        self.column, self.dialect, self.typed = column, dialect, typed
        self.name = dialect.identifier(column.name)
        self.holds = category_type(column) if column.is_categorical else None

    def test(self, condition: Condition) -> str:
        if not condition.present:
            return self.is_gap if condition.missing else "1 = 0"
        test = self._in_set(condition) if self.holds else self._in_range(condition)
        return f"({test} OR {self.is_gap})" if condition.missing else test

    @cached_property
    def is_gap(self) -> str:
        if self.holds not in (str, bool):
            return f"{self._known} IS NULL"
        if not self._markers:
            return f"{self.name} IS NULL"
        return f"({self.name} IS NULL OR {_among(self._text, self._markers)})"

    # Numbers and dates.

    def _in_range(self, condition: Condition) -> str:
        # NaN is above every number in some engines, so only an upper bound shuts it out.
        value = self._known if condition.upper is None else self._value
        bounds = ((">", condition.lower), ("<=", condition.upper))
        tests = [self._compared(value, sign, cut) for sign, cut in bounds if cut is not None]
        return " AND ".join(tests) or f"{value} IS NOT NULL"

    def _compared(self, value: str, sign: str, cut: float) -> str:
        if self.column.kind == "number":
            # Some engines compare a large whole number exactly, where the model rounds it first.
            value = self._cast.format(value) if self.typed and abs(cut) >= 2**53 else value
            return self.dialect.compared(value, sign, cut)
        moment = self.column.decode(math.floor(cut))
        text = (
            moment.isoformat(" ", "microseconds") if isinstance(moment, datetime) else str(moment)
        )
        if self.dialect.name == "sqlite":
            return f"{value} {sign} '{text}'"
        zone = "+00:00" * self.column.utc
        return f"{value} {sign} {self._cast.format(repr(text + zone))}"

    @cached_property
    def _cast(self) -> str:
        dialect = self.dialect
        if self.column.kind == "date":
            return dialect.date
        if self.column.kind == "datetime":
            return dialect.utc_datetime if self.column.utc else dialect.datetime
        if self.holds and any(abs(float(code)) >= 2**53 for code in self.column.categories):
            return "CAST({0} AS DECIMAL(38, 0))"
        return f"CAST({{0}} AS {dialect.double_type})"

    @cached_property
    def _value(self) -> str:
        """The column as a number or a date, with its markers as NULL."""
        value = self._parsed()
        for number in self.column.marked_numbers:
            value = f"NULLIF({value}, {self.dialect.literal(number)})"
        return value

    def _parsed(self) -> str:
        column, dialect, name = self.column, self.dialect, self.name
        is_number = column.kind not in ("date", "datetime")
        if self.typed:
            return name if is_number else self._cast.format(name)
        markers = bare_markers(column, " ")
        # A marker such as 9999-12-31 would pass for a date.
        never_parse = is_number or not any(marker[0].isdigit() for marker in markers)
        if dialect.name == "sqlite" and never_parse and not (markers and is_number):
            # Any column may hold text, as all do after .import. Text that is no date reads as NULL.
            return self._cast.format(f"NULLIF({name}, '')" if is_number else name)
        if not column.missing_markers:
            return self._cast.format(name)
        if dialect.lenient_cast and never_parse and not has_notation(column):
            return self._cast.replace("CAST", dialect.lenient_cast).format(name)
        text = dialect.trimmed(name)
        marked = _among(text, [dialect.literal(marker) for marker in ("", *markers)])
        return f"CASE WHEN {marked} THEN NULL ELSE {self._cast.format(name)} END"

    @cached_property
    def _known(self) -> str:
        """The value, and NULL for every kind of gap."""
        if self.column.kind in ("date", "datetime"):
            return self._value
        return self.dialect.without_nan.format(self._value)

    # Categories.

    def _in_set(self, condition: Condition) -> str:
        negated = condition.excluded is not None
        codes = condition.codes if condition.excluded is None else condition.excluded
        literals = [literal for code in sorted(codes) for literal in self._literals[code]]
        if self.holds is float:
            test = _among(self._value, literals, negated)
            return f"{test} AND {self._known} IS NOT NULL" if negated else test
        if self.holds is str:
            return _among(self._text, literals + self._markers * negated, negated)
        test = _among(f"LOWER({self._text})", literals, negated)
        return f"{test} AND NOT {self.is_gap}" if negated and self._markers else test

    @cached_property
    def _text(self) -> str:
        name = self.name
        if self.dialect.name == "duckdb" and self.holds is str and not self.typed:
            # DuckDB reads a file's yes and no as booleans, which have to be turned back.
            words = [str(word) for word in self.column.categories]
            yes, no = ([w for w in words if w.lower() in pair] for pair in _SNIFFED_AS_BOOLEAN)
            if yes and no and len(words) == 2:
                name = (
                    f"CASE TYPEOF({name}) || {name} WHEN 'BOOLEANtrue' THEN '{yes[0]}' "
                    f"WHEN 'BOOLEANfalse' THEN '{no[0]}' ELSE CAST({name} AS TEXT) END"
                )
        return self.dialect.text.format(name)

    def _texts(self, texts: Iterable[str]) -> list[str]:
        return [self.dialect.literal(text + self.dialect.text_end) for text in texts]

    @cached_property
    def _markers(self) -> list[str]:
        return self._texts(raw for raw, code in raw_codes(self.column).items() if math.isnan(code))

    @cached_property
    def _literals(self) -> list[list[str]]:
        """Every way in which the table may write each category."""
        categories = self.column.categories
        if self.holds is float:
            return [[self.dialect.literal(category)] for category in categories]
        if self.holds is bool:
            return [self._texts(_TRUTH_TEXTS[bool(category)]) for category in categories]
        written = [[str(category)] for category in categories]
        for raw, code in raw_codes(self.column).items():
            if code >= 0:
                written[int(code)].append(raw)
        return [self._texts(texts) for texts in written]


def has_notation(column: Column) -> bool:
    """Whether the training file wrote this column in a way that a plain cast does not read."""
    return bool(column.unit or column.grouped or column.date_format or column.decimal_mark == ",")
