"""What each engine needs, beyond what SQLGlot knows, to compare values exactly as `predict` does.

In the templates, `{0}` is a column or a literal, and `{text}` that as text with no spaces around.
"""

import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import sqlglot
from sqlglot import exp
from sqlglot.generator import Generator

from whytree.errors import WhytreeError
from whytree.tree import Label
from whytree.tree.spelling import PADDING, other_cases

# Whether a backslash escapes depends on a server's settings, and Spark expands ${...} in strings.
_SPELT_OUT = re.compile(r"([\x00-\x1f\x7f-\x9f\\]|\$(?=\{))")
_PLAIN = re.compile(r"[\w ./#()<>?-]*")
_ENDS_IN_ZONE = "{text} LIKE '%:%+%' OR {text} LIKE '%:%-%' OR {text} LIKE '%Z'"
_MOST_REPLACED = 3


class QueryTooLongError(WhytreeError):
    pass


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    """SQLGlot's name for it."""

    text: str
    """A column as text that equals only the same characters, whatever its collation."""
    trimmed: str = "TRIM(CAST({0} AS TEXT))"
    """What `{text}` stands for."""
    text_end: str = ""
    """What to append to text, in an engine that would otherwise ignore trailing spaces."""
    is_text: str
    unpadded: str
    """Text without `PADDING` at its ends."""
    lowers: str = "[A-Z]"
    """A pattern for the letters that its LOWER is known to turn as `folded` does."""
    translate: str = "TRANSLATE({0}, {letters}, {into})"

    casts: Mapping[str, str]
    """From a column of the right type, or a literal: to `number`, `date`, `datetime` and `utc`."""
    parsers: Mapping[str, str] = field(default_factory=dict)
    """The same from a column that may hold text, where the cast would not do."""
    lenient: bool = False
    """The parsers give NULL for text that they cannot read, and never an error or a warning."""
    no_number: str = ""
    """True of text that is no number, though it might be parsed as one."""
    no_date: str
    """The same for dates."""
    has_zone: str = _ENDS_IN_ZONE
    """True of a date-time that has a time zone, as its type or in its text."""
    without_nan: str = "{0}"
    """A number with NaN as NULL, in engines that store NaN."""
    far_dates: bool = False
    """It holds dates before the year 1 and after 9999."""
    refusal: str = (
        # With the value in it, or a planner would try the cast beforehand, whatever the rows hold.
        "CAST(CASE WHEN {test} THEN CONCAT({message}, ' It holds ', {text}) END AS INT) "
        "IS NOT NULL THEN NULL"
    )
    """A branch of a CASE that raises an error with the message where the test holds."""

    double: str = ""
    """Makes a literal a double, where writing it with an exponent does not."""
    character: str = "CHR({code})"
    string: str = "{0}"
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    greatest: str = "GREATEST({0})"
    once: str | None = "SELECT {0}"
    """A derived table that works out values of the outer row once; None if there is none."""

    max_length: int = 200_000_000
    """Of a query, in bytes of UTF-8. The default only keeps the export within memory."""
    max_name: int = 255
    """Of a column's name, likewise."""
    not_in_names: str = "\0"
    """A pattern for the characters that a table cannot have in its columns' names."""

    @cached_property
    def _writer(self) -> Generator:
        return sqlglot.Dialect.get_or_raise(self.name).generator()

    def fill(self, template: str, value: str, **others: str) -> str:
        text, is_text = self.trimmed.format(value), self.is_text.format(value)
        return template.format(value, text=text, is_text=is_text, **others)

    def folded(self, text: str, wanted: set[str]) -> str:
        """The text as `folded` has it, wherever that comes to just these characters."""
        text = self.unpadded.format(text)
        text = f"REPLACE({text}, '  ', ' ')" if " " in wanted else text
        pairs = [(other, letter) for letter in sorted(wanted) for other in other_cases(letter)]
        pairs = [pair for pair in pairs if not re.match(self.lowers, pair[0])]
        if len(pairs) > _MOST_REPLACED and self.translate:
            letters, into = (self.literal("".join(side)) for side in zip(*pairs, strict=True))
            return f"LOWER({self.translate.format(text, letters=letters, into=into)})"
        for other, letter in pairs:
            text = f"REPLACE({text}, {self.literal(other)}, {self.literal(letter)})"
        return f"LOWER({text})"

    def require_room(self, length: int) -> None:
        if length > self.max_length:
            raise QueryTooLongError(
                f"This query would be longer than {self.max_length:,} bytes, the limit for "
                f"{self.name}. Fit a smaller tree, or export it as Python."
            )

    def identifier(self, name: str) -> str:
        if "\0" in name or (self.name == "spark" and "${" in name):
            raise WhytreeError(
                f"{self.name} has no way to write the name {name!r}. Give it another name."
            )
        if self.name == "bigquery":
            # Names take the escapes of strings, which SQLGlot leaves out.
            return "`" + re.sub(r"[\\`\0-\x1f]", lambda odd: f"\\x{ord(odd[0]):02x}", name) + "`"
        # SQLite takes a "column" that the table lacks for a string; a `column` is an error.
        writer = DIALECTS["mysql"]._writer if self.name == "sqlite" else self._writer
        return writer.sql(exp.to_identifier(name, quoted=True))

    def column_name(self, wanted: str) -> str:
        """The nearest name that a table can have, with room left for a suffix."""
        allowed = re.sub(self.not_in_names, "_", wanted)
        return allowed.encode()[: self.max_name - 6].decode(errors="ignore").rstrip(" ")

    def literal(self, value: Label) -> str:
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, bool):
            return self.booleans[value]
        return str(value) if isinstance(value, int) else self._exact_double(value)

    def _string(self, text: str) -> str:
        if "\0" in text and self.name == "postgres":
            raise WhytreeError(f"PostgreSQL text cannot hold the NUL character in {text!r}.")
        if _PLAIN.fullmatch(text):
            return self.string.format(f"'{text}'")
        pieces = [
            self.character.format(code=ord(piece), utf8=piece.encode().hex())
            if position % 2
            else self.string.format(self._writer.sql(exp.Literal.string(piece)))
            for position, piece in enumerate(_SPELT_OUT.split(text))
            if piece or not text
        ]
        if len(pieces) == 1:
            return pieces[0]
        return self._writer.generate(exp.Concat(expressions=[exp.var(one) for one in pieces]))

    def near_double(self, value: float) -> str:
        """A double that is exact in every engine but SQLite, where its last bit may be off."""
        text = repr(value)
        if self.double:
            return self.double.format(text)
        return text if "e" in text else f"{text}e0"

    def _exact_double(self, value: float) -> str:
        if self.name == "sqlite" and not _parses_safely(value):
            return f"({_binary_fraction(value)} /* {value!r} */)"
        return self.near_double(value)

    def compared(self, value: str, sign: str, cut: float) -> str:
        """`value <= cut` or `value > cut`, even where the engine has no infinity."""
        if math.isinf(cut):
            sign, cut = sign.replace("=", "") if "=" in sign else ">=", -sys.float_info.max
        return f"{value} {sign} {self.literal(cut)}"


def _parses_safely(value: float) -> bool:
    """Whether every SQLite reads the shortest decimal as this double: it rounds twice."""
    decimal = Decimal(repr(value))
    _, digits, exponent = decimal.as_tuple()
    if len(digits) > 15 or abs(int(exponent)) > 22:
        return False
    step = Fraction(math.ulp(math.nextafter(value, 0)))
    return abs(Fraction(decimal) - Fraction(value)) < step * Fraction(49, 100)


def _binary_fraction(value: float) -> str:
    """A double as arithmetic on 64-bit integers in which no step rounds."""
    fraction, exponent = math.frexp(value)
    whole, exponent = int(fraction * 2**53), exponent - 53
    times, rest = divmod(abs(exponent), 62)
    sign = " * " if exponent > 0 else " / "
    return sign.join([f"CAST({whole} AS REAL)", *[str(2**62)] * times, str(2**rest)])


def _casts(number: str, datetime: str, utc: str, function: str = "CAST") -> dict[str, str]:
    types = {"number": number, "date": "DATE", "datetime": datetime, "utc": utc}
    return {kind: f"{function}({{0}} AS {name})" for kind, name in types.items()}


def _zoned_if(has_type: str) -> str:
    return f"{has_type} OR {{is_text}} AND ({_ENDS_IN_ZONE})"


_NULL_IF_NAN = "NULLIF({0}, CAST('NaN' AS DOUBLE))"
_ESCAPED_PADDING = PADDING.encode("unicode_escape").decode().replace("\\x", "\\u00")
_PADDED_ENDS = f"^[{PADDING}]+|[{PADDING}]+$"
_ALPHABETS = "[A-ZÀ-įĲ-žΆ-ΡΤ-ΫЀ-Я]"
"""Latin, Greek and Cyrillic capitals of old standing, but for the two that depend on context."""
_ISO = (
    "'^[0-9]{{4}}-[0-9][0-9]-[0-9][0-9]([ T]([01][0-9]|2[0-3]):[0-5][0-9]"
    "(:[0-5][0-9]([.][0-9]+)?)?(Z|[-+][0-9][0-9](:?[0-9][0-9])?)?)?$'"
)
_OR_WITH_SECONDS = (
    "COALESCE({0}({1} AS {2}), "
    "{0}(CONCAT(SUBSTR({{text}}, 1, 16), ':00', SUBSTR({{text}}, 17)) AS {2}))"
)

# SQLite has no type for dates. Its functions round to the millisecond, and know only one form of
# offset, so the seconds and the offset are read apart.
_SQLITE_SECONDS = " || PRINTF(':%09.6f', SUBSTR({text}, 18) * (SUBSTR({text}, 17, 1) = ':'))"
_SQLITE_OFFSET = "LTRIM(SUBSTR({text}, 17), ':.0123456789Z')"
_SQLITE_ZONE = (
    f"SUBSTR({_SQLITE_OFFSET} || '+00', 1, 3) || ':' || "
    f"SUBSTR(REPLACE({_SQLITE_OFFSET}, ':', '') || '00000', 4, 2)"
)
_SQLITE_MOMENTS = {
    "date": "DATE(SUBSTR({text}, 1, 10))",
    "datetime": "STRFTIME('%Y-%m-%d %H:%M', SUBSTR({text}, 1, 16))" + _SQLITE_SECONDS,
    "utc": "STRFTIME('%Y-%m-%d %H:%M', SUBSTR({text} || ' 00:00', 1, 16) || "
    f"{_SQLITE_ZONE}){_SQLITE_SECONDS}",
}
# MySQL reads an offset into the session's zone, and `Z` not at all. So it is subtracted, as HHMMSS.
_MYSQL_CLOCK = "CAST(REGEXP_SUBSTR({text}, '^.{{10}}([ T][0-9:.]+)?') AS DATETIME(6))"
_MYSQL_OFFSET = "REPLACE(REGEXP_SUBSTR(REPLACE({text}, 'Z', '+00'), '[-+][0-9:]+$'), ':', '')"
_MYSQL_UTC = f"SUBTIME({_MYSQL_CLOCK}, CAST(RPAD({_MYSQL_OFFSET}, 7, '0') AS SIGNED))"
# SQL Server wants seconds after a T, and a T before a Z.
_TSQL_MOMENT = "REPLACE(REPLACE({text}, 'T', ' '), 'Z', '+00:00')"

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            name="duckdb",
            text="CAST({0} AS TEXT) COLLATE C",
            is_text="TYPEOF({0}) = 'VARCHAR'",
            unpadded=f"TRIM({{0}}, e{repr(PADDING.encode())[1:]})",
            lowers="[^ς]",
            has_zone=_zoned_if("TYPEOF({0}) = 'TIMESTAMP WITH TIME ZONE'"),
            casts=_casts("DOUBLE", "TIMESTAMP", "TIMESTAMPTZ"),
            parsers=_casts("DOUBLE", "TIMESTAMP", "TIMESTAMPTZ", "TRY_CAST"),
            lenient=True,
            no_date=f"{{is_text}} AND NOT REGEXP_MATCHES({{text}}, {_ISO})",
            without_nan=_NULL_IF_NAN,
            far_dates=True,
            refusal="{test} THEN ERROR({message})",
        ),
        Dialect(
            name="sqlite",
            text="CAST({0} AS TEXT) COLLATE BINARY",
            trimmed="TRIM({0})",
            is_text="TYPEOF({0}) = 'text'",
            unpadded=f"TRIM({{0}}, CHAR({', '.join(str(ord(one)) for one in PADDING)}))",
            # It has no TRANSLATE, and too small a stack for an alphabet of nested REPLACEs.
            translate="(WITH RECURSIVE step(word, letters, lowered) AS (SELECT {0}, {letters}, "
            "{into} UNION ALL SELECT REPLACE(word, SUBSTR(letters, 1, 1), SUBSTR(lowered, 1, 1)), "
            "SUBSTR(letters, 2), SUBSTR(lowered, 2) FROM step WHERE letters <> '') "
            "SELECT word FROM step WHERE letters = '')",
            casts={"number": "CAST({0} AS REAL)", **_SQLITE_MOMENTS},
            parsers={"number": "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END"},
            lenient=True,
            # It takes a number for a Julian day, and knows a 30 February and a 24:00.
            no_date="DATE(SUBSTR({text}, 1, 10), '+0 days') IS NOT SUBSTR({text}, 1, 10) "
            "OR TIME(SUBSTR({text}, 1, 16)) IS NULL OR SUBSTR({text}, 12, 2) > '23' "
            "OR LTRIM(SUBSTR({text}, 17), 'Z+-:.0123456789') <> ''",
            # No function raises an error, but a path must start with $.
            refusal="JSON_EXTRACT('[]', CASE WHEN {test} THEN {message} END) IS NOT NULL THEN NULL",
            double="{0}",
            character="CHAR({code})",
            greatest="MAX({0})",
        ),
        Dialect(
            name="postgres",
            text='CAST({0} AS TEXT) COLLATE "C"',
            is_text="CAST(PG_TYPEOF({0}) AS TEXT) IN ('text', 'character varying', 'character')",
            unpadded=f"BTRIM({{0}}, E'{_ESCAPED_PADDING}')",
            has_zone=_zoned_if("PG_TYPEOF({0}) = 'timestamptz'::regtype").replace(
                "{text}", '{text} COLLATE "C"'
            ),
            casts=_casts("DOUBLE PRECISION", "TIMESTAMP", "TIMESTAMPTZ"),
            no_number="""{is_text} AND {text} COLLATE "C" ~* 'x'""",
            no_date=f'{{is_text}} AND {{text}} COLLATE "C" !~ {_ISO}',
            without_nan="NULLIF({0}, 'NaN'::float8)",
            far_dates=True,
            double="{0}::float8",
            once="SELECT {0} OFFSET 0",
            max_name=63,
        ),
        Dialect(
            name="mysql",
            # Without COALESCE, a BIT as text is a control character, and an ENUM as a number is
            # its position.
            text="CONVERT(COALESCE({0}) USING utf8mb4) COLLATE utf8mb4_0900_bin",
            trimmed="TRIM(CONVERT(COALESCE({0}) USING utf8mb4))",
            is_text="COERCIBILITY(COALESCE({0})) <> 5",
            unpadded=f"REGEXP_REPLACE({{0}}, _utf8mb4 X'{_PADDED_ENDS.encode().hex()}', '')",
            lowers=f"{_ALPHABETS}|[İ\u212a]",
            translate="",
            casts=_casts("DOUBLE", "DATETIME(6)", "DATETIME(6)") | {"utc": _MYSQL_UTC},
            parsers={
                "number": "CAST(COALESCE({0}) AS DOUBLE)",
                "date": "CAST(LEFT({text}, 10) AS DATE)",
                "datetime": _MYSQL_CLOCK,
            },
            no_number="{is_text} AND NOT REGEXP_LIKE({text}, "
            "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$')",
            # Whatever the type, since even a DATE can hold 0000-00-00.
            no_date=f"NOT REGEXP_LIKE({{text}}, {_ISO}, 'c') "
            "OR TO_DAYS(LEFT({text}, 10)) IS NULL",
            # No function raises an error, but this one quotes what it cannot read.
            refusal="UUID_TO_BIN(CASE WHEN {test} THEN {message} END) IS NOT NULL THEN NULL",
            character="_utf8mb4 X'{utf8}'",
            max_length=2**26 - 2**10,  # The default max_allowed_packet.
            max_name=64,
            not_in_names="[\0\U00010000-\U0010ffff]",
        ),
        Dialect(
            name="tsql",
            text="CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2",
            trimmed="TRIM(CONVERT(NVARCHAR(MAX), {0}, 121))",
            text_end="|",
            unpadded=f"TRIM(CAST(0x{PADDING.encode('utf-16-le').hex()} AS NVARCHAR) FROM {{0}})",
            # SQL_VARIANT_PROPERTY refuses NVARCHAR(MAX). Only text has the bytes of its own text.
            is_text="CAST({0} AS VARBINARY(MAX)) IN (CAST(CAST({0} AS NVARCHAR(MAX)) AS "
            "VARBINARY(MAX)), CAST(CAST({0} AS VARCHAR(MAX)) AS VARBINARY(MAX)))",
            casts=_casts("FLOAT", "DATETIME2", "DATETIMEOFFSET"),
            parsers={
                "date": f"CAST({_TSQL_MOMENT} AS DATE)",
                "datetime": f"CAST({_TSQL_MOMENT} AS DATETIME2)",
                "utc": f"CAST({_TSQL_MOMENT} AS DATETIMEOFFSET)",
            },
            no_number="{text} LIKE '%[^-+.0-9eE]%' OR {text} NOT LIKE '%[0-9]%'",
            no_date="{text} NOT LIKE '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]%' "
            "OR {text} LIKE '%[^-+:. 0-9TZ]%'",
            character="NCHAR({code})",
            string="N{0}",
            booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
            max_length=2**27,  # 65,536 packets of 4 KB, at two bytes to a character.
            max_name=128,
        ),
        Dialect(
            name="bigquery",
            text="CAST(CAST(CAST({0} AS STRING) AS BYTES) AS STRING)",
            trimmed="TRIM(CAST({0} AS STRING))",
            is_text="TYPEOF({0}) = 'STRING'",
            unpadded=f"TRIM({{0}}, '{_ESCAPED_PADDING}')",
            lowers=f"{_ALPHABETS}|\u212a",
            has_zone=_zoned_if("TYPEOF({0}) = 'TIMESTAMP'"),
            casts=_casts("FLOAT64", "DATETIME", "TIMESTAMP"),
            parsers={
                "number": "SAFE_CAST({0} AS FLOAT64)",
                "date": "SAFE_CAST(SUBSTR({text}, 1, 10) AS DATE)",
                "datetime": _OR_WITH_SECONDS.format("SAFE_CAST", "{text}", "DATETIME"),
                "utc": _OR_WITH_SECONDS.format("SAFE_CAST", "{text}", "TIMESTAMP"),
            },
            lenient=True,
            no_number="{is_text} AND REGEXP_CONTAINS({text}, '[xX]')",
            no_date=f"{{is_text}} AND NOT REGEXP_CONTAINS({{text}}, {_ISO})",
            without_nan="IF(IS_NAN({0}), NULL, {0})",
            refusal="{test} THEN ERROR({message})",
            double="{0}",
            max_length=1_024_000,
            max_name=300,
            not_in_names=r"[^\w &%=+:'<>#|-]+",
        ),
        Dialect(
            name="snowflake",
            text="COLLATE(CAST({0} AS VARCHAR), '')",
            trimmed="TRIM(COLLATE(CAST({0} AS VARCHAR), ''))",
            is_text="TYPEOF(TO_VARIANT({0})) = 'VARCHAR'",
            unpadded=f"TRIM({{0}}, '{_ESCAPED_PADDING}')",
            has_zone=_zoned_if("TYPEOF(TO_VARIANT({0})) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')"),
            casts=_casts("DOUBLE", "TIMESTAMP_NTZ", "TIMESTAMP_TZ"),
            no_number="{is_text} AND {text} ILIKE '%x%'",
            no_date=f"{{is_text}} AND NOT REGEXP_LIKE({{text}}, {_ISO})",
            without_nan=_NULL_IF_NAN,
            far_dates=True,
            double="'{0}'::DOUBLE",
            once=None,
        ),
        Dialect(
            name="spark",
            text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
            trimmed="TRIM(CAST({0} AS STRING))",
            is_text="TYPEOF({0}) LIKE 'string%'",
            unpadded=f"BTRIM({{0}}, X'{PADDING.encode().hex()}')",
            lowers=f"{_ALPHABETS}|\u212a",
            has_zone=_zoned_if("TYPEOF({0}) = 'timestamp'"),
            casts=_casts("DOUBLE", "TIMESTAMP_NTZ", "TIMESTAMP"),
            parsers=_casts("DOUBLE", "TIMESTAMP_NTZ", "TIMESTAMP", "TRY_CAST")
            | {"utc": _OR_WITH_SECONDS.format("TRY_CAST", "{0}", "TIMESTAMP")},
            lenient=True,
            # It reads Java's literals: 5d, 5f and 0x1p3.
            no_number="{is_text} AND {text} RLIKE '[xX]|[0-9.][dDfF]'",
            no_date=f"{{is_text}} AND {{text}} NOT RLIKE {_ISO}",
            without_nan=_NULL_IF_NAN,
            far_dates=True,
            refusal="{test} THEN RAISE_ERROR({message})",
        ),
    )
}
_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "sparksql": "spark"}


def dialect_named(name: str) -> Dialect:
    key = re.sub(r"[\W_]", "", str(name).lower())
    if (dialect := DIALECTS.get(_OTHER_NAMES.get(key, key))) is None:
        raise WhytreeError(f"There is no dialect {name!r}. Choose from {', '.join(DIALECTS)}.")
    return dialect
