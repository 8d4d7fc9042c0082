"""How SQL reads one column, tests a `Condition` on it, and refuses what it would misread."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, reduce

from whytree.data.series import HOURS
from whytree.errors import WhytreeError
from whytree.export.program import bare_markers, calendar_bound
from whytree.export.sql.dialects import Dialect
from whytree.text.messages import Option
from whytree.tree import Column, Condition
from whytree.tree.column import EPOCH
from whytree.tree.spelling import MISSING_CODE
from whytree.tree.time_zone import zone_mismatch

_SNIFFED_AS_BOOLEAN = ({"yes", "true", "t"}, {"no", "false", "f"})
_MOST_TERMS = 24
_MOST_USUAL = 24
"""Every test of a column repeats its usual texts."""
_LONGEST_LIST = 16_384
"""Snowflake refuses a longer one."""


def chained(terms: Sequence[str], operator: str) -> str:
    """Terms with an operator between, in brackets of brackets so that no chain gets long."""
    while len(terms) > _MOST_TERMS:
        starts = range(0, len(terms), _MOST_TERMS)
        terms = [f"({operator.join(terms[start : start + _MOST_TERMS])})" for start in starts]
    return operator.join(terms)


def _among(value: str, literals: Sequence[str], negated: bool = False) -> str:
    if len(literals) == 1:
        return f"{value} {'<>' if negated else '='} {literals[0]}"
    lists = (literals[at : at + _LONGEST_LIST] for at in range(0, len(literals), _LONGEST_LIST))
    tests = [f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(one)})" for one in lists]
    return " AND ".join(tests) if negated else _any(tests)


def _any(tests: Sequence[str]) -> str:
    return f"({' OR '.join(tests)})" if tests[1:] else tests[0]


class ColumnSql:
    """The tests of one column. Each can stand between ANDs without more brackets."""

    def __init__(
        self,
        column: Column,
        dialect: Dialect,
        typed: bool,
        zone: tzinfo | None = None,
        listed: Sequence[int] = (),
    ) -> None:
        """`listed` are the categories that the tree's splits list."""
        self.column, self.dialect, self.typed = column, dialect, typed
        self.zone = zone if column.kind == "datetime" else None
        """That of the date-times which have none. With it, the column may hold either kind."""
        self.name = dialect.identifier(column.name)
        self.holds = column.category_type if column.is_categorical else None
        self._kind = "number" if self.holds else "utc" if column.utc else column.kind
        self._usual = listed if self.holds is str and len(listed) <= _MOST_USUAL else ()

    def test(self, condition: Condition) -> str:
        if not condition.present:
            return self.is_missing if condition.missing else "1 = 0"
        if self.zone:
            test = self._in_range_of_either_kind(condition, self.zone)
        else:
            test = self._in_set(condition) if self.holds else self._in_range(condition)
        return f"({test} OR {self.is_missing})" if condition.missing else test

    @cached_property
    def is_missing(self) -> str:
        if self.holds in (str, bool):
            return f"({self.name} IS NULL OR {self._means([MISSING_CODE])})"
        if self.zone:
            return f"({self.name} IS NULL OR {self._is_marker()})"
        return f"{self._known} IS NULL"

    def guards(self) -> Iterator[str]:
        """Branches of a CASE that fail the query on a value which `predict` would refuse."""
        if not self.typed and self.holds not in (str, bool):
            yield self._notation_guard()
        if self.column.kind == "datetime" and not self.zone:
            test = f"NOT {self._has_zone}" if self.column.utc else self._has_zone
            if self.dialect.name == "spark" and not self.column.utc:
                # Its usual type holds both kinds, and hands out the session's clock for both.
                test += self._fill(" AND {is_text}")
            yield self._refusal(test, f"{zone_mismatch(self.column)} to the export.")

    def _notation_guard(self) -> str:
        is_number = self._kind == "number"
        faults = [self._fill(self.dialect.no_number if is_number else self.dialect.no_date)]
        if self.dialect.lenient:
            # A date-time with an unwanted zone has a refusal of its own.
            parsers = [self, self._other_kind] if self._kind == "datetime" else [self]
            faults.append(" AND ".join(f"{one._parsed} IS NULL" for one in parsers))
        faults += [self._fill("{is_text} AND {text} LIKE '%.%'")] * self.column.point_groups
        # MySQL would read the TIME 8:30 as 83000.
        faults += [self._fill("{text} LIKE '%:%'")] * (self.column.unit == HOURS)
        fault = " OR ".join(filter(None, faults))
        expected = "a plain number" if is_number else "an ISO date"
        expected += " of hours" * (self.column.unit == HOURS)
        return self._refusal(f"({fault})" if " OR " in fault else fault, f"is not {expected}.")

    def _refusal(self, test: str, fault: str) -> str:
        test += f" AND {self._is_marker(negated=True)}"
        message = self.dialect.literal(f"A value of {self.column.name} {fault}")
        return "WHEN " + self._fill(self.dialect.refusal, test=test, message=message)

    def _fill(self, template: str, **others: str) -> str:
        return self.dialect.fill(template, self.name, **others)

    # Numbers and dates.

    def _in_range(self, condition: Condition) -> str:
        # NaN is above every number in some engines, so only an upper bound shuts it out.
        value = self._known if condition.upper is None else self._value
        tests = [self._compared(value, sign, cut) for sign, cut in condition.bounds]
        return " AND ".join(tests) or f"{value} IS NOT NULL"

    @cached_property
    def _has_zone(self) -> str:
        return f"({self._fill(self.dialect.has_zone)})"

    @cached_property
    def _other_kind(self) -> "ColumnSql":
        """Reads the date-times as having a zone if training's had none, and the reverse."""
        column = replace(self.column, utc=not self.column.utc)
        return ColumnSql(column, self.dialect, self.typed)

    def _in_range_of_either_kind(self, condition: Condition, zone: tzinfo) -> str:
        """Engines know zones poorly or not at all, so it is the cuts that are converted."""
        lower, upper = (
            None if cut is None else _converted(self.column, cut, zone)
            for cut in (condition.lower, condition.upper)
        )
        other = self._other_kind._in_range(condition._replace(lower=lower, upper=upper))
        own = self._in_range(condition)
        zoned, local = (own, other) if self.column.utc else (other, own)
        return f"({self._has_zone} AND {zoned} OR NOT {self._has_zone} AND {local})"

    def _compared(self, value: str, sign: str, cut: float) -> str:
        if self._kind == "number":
            # Some engines compare a large whole number exactly, where the model rounds it first.
            if self.typed and abs(cut) >= 2**53:
                value = self.dialect.casts["number"].format(value)
            return self.dialect.compared(value, sign, cut)
        bound = calendar_bound(self.column, cut)
        if bound.is_clipped and self.dialect.far_dates:
            epoch = self._moment(EPOCH.date() if self._kind == "date" else EPOCH)
            span = bound.ticks if self._kind == "date" else f"INTERVAL '{bound.ticks} microseconds'"
            return f"{value} {sign} {epoch} + {span}"
        return f"{value} {bound.sign(sign)} {self._moment(bound.moment)}"

    def _moment(self, moment: object) -> str:
        text = moment.isoformat(" ", "microseconds") if isinstance(moment, datetime) else moment
        if self.dialect.name in ("sqlite", "mysql"):
            return f"'{text}'"
        return self.dialect.casts[self._kind].format(f"'{text}{'+00:00' * self.column.utc}'")

    @cached_property
    def _value(self) -> str:
        """The column as a number or a date, with blanks and markers as NULL."""
        value = self._parsed
        if self.typed:
            value = (
                self.name if self._kind == "number" else self._fill(self.dialect.casts[self._kind])
            )
        elif not (
            self.dialect.lenient and all(map(self._is_unparsed, self.column.missing_markers))
        ):
            value = f"CASE WHEN {self._is_marker()} THEN NULL ELSE {value} END"
        numbers = [self.dialect.literal(number) for number in self.column.marked_numbers]
        if len(numbers) > 2:
            # To SQL Server each NULLIF is one more nested CASE.
            return f"CASE WHEN {_among(value, numbers, negated=True)} THEN {value} END"
        return reduce("NULLIF({}, {})".format, numbers, value)

    @cached_property
    def _parsed(self) -> str:
        dialect = self.dialect
        parsed = self._fill(dialect.parsers.get(self._kind, dialect.casts[self._kind]))
        if self.holds and any(abs(float(code)) >= 2**53 for code in self.column.categories):
            whole = "BIGNUMERIC" if dialect.name == "bigquery" else "DECIMAL(38, 0)"
            return f"CASE WHEN {parsed} IS NOT NULL THEN CAST({self.name} AS {whole}) END"
        return parsed

    def _is_unparsed(self, marker: str) -> bool:
        """Whether a marker is NULL with no more ado, unlike 9999-12-31 in a date column."""
        is_numeral = any(map(str.isdigit, marker)) and not self.column.marked_numbers
        return not is_numeral and "inf" not in marker.lower()

    def _is_marker(self, negated: bool = False) -> str:
        markers = [self.dialect.literal(one) for one in ("", *bare_markers(self.column, " "))]
        return _among(self._fill("{text}"), markers, negated)

    @cached_property
    def _known(self) -> str:
        """The value, and NULL for every kind of missing one."""
        if self._kind != "number":
            return self._value
        return self.dialect.without_nan.format(self._value)

    # Categories.

    def _in_set(self, condition: Condition) -> str:
        codes, negated = condition.listing
        if self.holds is not float:
            return self._means(
                codes + [MISSING_CODE] * (negated and not condition.missing), negated
            )
        literals = [self.dialect.literal(self.column.categories[code]) for code in codes]
        test = _among(self._value, literals, negated)
        return f"{test} AND {self._known} IS NOT NULL" if negated else test

    def _means(self, codes: list[int], negated: bool = False) -> str:
        """Whether the text has one of these codes. Usual texts are spared trimming and lowering."""
        test = self._matches(codes, negated)
        usual: tuple[list[str], list[str]] = [], []
        for code in self._usual:
            usual[(code in codes) != negated].append(str(self.column.categories[code]))
        failing, passing = usual
        text = self.dialect.text.format(self.name)
        if failing:
            test = f"{self._is_written(text, failing, negated=True)} AND {test}"
        return f"({self._is_written(text, passing)} OR {test})" if passing else test

    def _matches(self, codes: list[int], negated: bool) -> str:
        """The same by the whole rule of `TextCodes`."""
        dialect = self.dialect
        written, unpadded, folded = (
            [key for code in codes for key in table.get(code, ())] for table in self._keys
        )
        tests = [self._is_written(self._text, written, negated)] if written else []
        for text, keys in (
            (dialect.unpadded.format(self._text), unpadded),
            (dialect.folded(self._text, set("".join(folded))), folded),
        ):
            tests += [_among(text, list(map(dialect.literal, keys)), negated)] if keys else []
        if negated:
            return " AND ".join(tests) or f"{self.name} IS NOT NULL"
        return _any(tests or ["1 = 0"])

    def _is_written(self, text: str, texts: list[str], negated: bool = False) -> str:
        literal, end = self.dialect.literal, self.dialect.text_end
        text += f" + {literal(end)}" if end else ""
        return _among(text, [literal(one + end) for one in texts], negated)

    @cached_property
    def _keys(self) -> list[dict[int, list[str]]]:
        tables = [defaultdict[int, list[str]](list) for _ in self.column.text_codes]
        for keys, codes in zip(tables, self.column.text_codes, strict=True):
            for key, code in codes.items():
                keys[code].append(key)
        return list(tables)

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


def _converted(column: Column, cut: float, zone: tzinfo) -> float:
    """A cut in UTC on the zone's clock, or the reverse."""
    clock = EPOCH + timedelta(microseconds=min(max(cut, -6e16), 2.5e17))  # Within the calendar.
    if column.utc:
        clock = clock.replace(tzinfo=UTC).astimezone(zone)
    offset, other = (clock.replace(tzinfo=zone, fold=fold).utcoffset() for fold in (0, 1))
    if offset is None or offset != other:
        raise WhytreeError(
            f"The tree splits {column.name!r} at {column.text(cut)}, while the clocks of {zone} "
            "change. Convert the column in the database, and leave out ",
            Option("time_zone"),
            ".",
        )
    return cut + offset / timedelta(microseconds=1) * (1 if column.utc else -1)


def has_notation(column: Column) -> bool:
    """Whether the training file wrote this column in a way that a plain cast does not read."""
    return bool(column.unit or column.grouped or column.date_format or column.decimal_mark == ",")
