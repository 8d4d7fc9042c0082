"""What each engine needs, beyond what SQLGlot knows, to compare values exactly as `predict` does.

In the templates, `{0}` is a column or a literal.
"""

import math
import re
import sys
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import sqlglot
from sqlglot import exp
from sqlglot.generator import Generator

from whytree.errors import WhytreeError
from whytree.tree import Label

# Whether a backslash escapes depends on a server's settings, and Spark expands ${...} in strings.
_SPELT_OUT = re.compile(r"([\x00-\x1f\x7f-\x9f\\]|\$(?=\{))")


@dataclass(frozen=True)
class Dialect:
    name: str
    """SQLGlot's name for it."""
    text: str
    """A column as text that equals only the same characters, whatever its collation."""
    datetime: str = "CAST({0} AS TIMESTAMP)"
    utc_datetime: str = "CAST({0} AS TIMESTAMPTZ)"
    date: str = "CAST({0} AS DATE)"
    double: str = ""
    """Makes a literal a double, where writing it with an exponent does not."""
    without_nan: str = "{0}"
    """A number with NaN as NULL, in engines that store NaN."""
    lenient_cast: str = ""
    """The function that casts a column of any type, giving NULL for text that does not fit."""
    text_type: str = "TEXT"
    character: str = "CHR({code})"
    string: str = "{0}"
    text_end: str = ""
    """What `text` appends, in an engine that would otherwise ignore trailing spaces."""
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    greatest: str = "GREATEST({0})"
    once: str | None = "SELECT {0}"
    """A derived table that works out values of the outer row once; None if there is none."""

    @cached_property
    def _writer(self) -> Generator:
        return sqlglot.Dialect.get_or_raise(self.name).generator()

    @cached_property
    def double_type(self) -> str:
        return self._writer.sql(exp.DataType.build("double"))

    def identifier(self, name: str) -> str:
        if "\0" in name or (self.name == "spark" and "${" in name):
            raise WhytreeError(
                f"{self.name} has no way to write the name {name!r}. Give it another name."
            )
        # SQLite takes a "column" that the table lacks for a string; a `column` is an error.
        writer = DIALECTS["mysql"]._writer if self.name == "sqlite" else self._writer
        return writer.sql(exp.to_identifier(name, quoted=True))

    def trimmed(self, value: str) -> str:
        """A value of any type as text, without the spaces around it."""
        return f"TRIM(CAST({value} AS {self.text_type}))"

    def literal(self, value: Label) -> str:
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, bool):
            return self.booleans[value]
        return str(value) if isinstance(value, int) else self._exact_double(value)

    def _string(self, text: str) -> str:
        if "\0" in text and self.name == "postgres":
            raise WhytreeError(f"PostgreSQL text cannot hold the NUL character in {text!r}.")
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


# SQLite's date functions round to the millisecond, so the fraction of a second is read apart.
_SQLITE_DATETIME = (
    "DATETIME(SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))"
    " || SUBSTR(PRINTF('%.6f', '0' || SUBSTR({0}, 20)), 2)"
)
_NULL_IF_NAN = "NULLIF({0}, CAST('NaN' AS DOUBLE))"

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            "duckdb",
            text="CAST({0} AS TEXT) COLLATE C",
            without_nan=_NULL_IF_NAN,
            lenient_cast="TRY_CAST",
        ),
        Dialect(
            "sqlite",
            text="CAST({0} AS TEXT) COLLATE BINARY",
            datetime=_SQLITE_DATETIME,
            utc_datetime=_SQLITE_DATETIME,
            date="DATE({0})",
            double="{0}",
            character="CHAR({code})",
            greatest="MAX({0})",
        ),
        Dialect(
            "postgres",
            text='CAST({0} AS TEXT) COLLATE "C"',
            double="{0}::float8",
            without_nan="NULLIF({0}, 'NaN'::float8)",
            once="SELECT {0} OFFSET 0",
        ),
        Dialect(
            "mysql",
            text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin",
            datetime="CAST({0} AS DATETIME(6))",
            utc_datetime="CAST({0} AS DATETIME(6))",
            text_type="CHAR",
            character="_utf8mb4 X'{utf8}'",
        ),
        Dialect(
            "tsql",
            text="CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2 + N'|'",
            datetime="CAST({0} AS DATETIME2)",
            utc_datetime="CAST({0} AS DATETIMEOFFSET)",
            text_type="NVARCHAR(MAX)",
            character="NCHAR({code})",
            string="N{0}",
            text_end="|",
            booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        ),
        Dialect(
            "bigquery",
            text="COLLATE(CAST({0} AS STRING), '')",
            datetime="CAST({0} AS DATETIME)",
            utc_datetime="CAST({0} AS TIMESTAMP)",
            double="{0}",
            without_nan="IF(IS_NAN({0}), NULL, {0})",
            lenient_cast="SAFE_CAST",
            text_type="STRING",
        ),
        Dialect(
            "snowflake",
            text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
            datetime="CAST({0} AS TIMESTAMP_NTZ)",
            utc_datetime="CAST({0} AS TIMESTAMP_TZ)",
            double="'{0}'::DOUBLE",
            without_nan=_NULL_IF_NAN,
            once=None,
        ),
        Dialect(
            "spark",
            text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
            datetime="CAST({0} AS TIMESTAMP_NTZ)",
            utc_datetime="CAST({0} AS TIMESTAMP)",
            without_nan=_NULL_IF_NAN,
            lenient_cast="TRY_CAST",
            text_type="STRING",
        ),
    )
}
_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "sparksql": "spark"}


def dialect_named(name: str) -> Dialect:
    key = re.sub(r"[\W_]", "", str(name).lower())
    if (dialect := DIALECTS.get(_OTHER_NAMES.get(key, key))) is None:
        raise WhytreeError(f"There is no dialect {name!r}. Choose from {', '.join(DIALECTS)}.")
    return dialect
