"""ISO 8601 text as the number that a model holds for it.

PMML's own types have no zones, and engines differ in which text they take for one. So this needs
only regular expressions and arithmetic.
"""

from collections.abc import Callable

from whytree.export.pmml.elements import Element, apply, field
from whytree.tree import Column

_FOURFOLD = "(?:(?:0|2|4|6|8)(?:0|4|8)|(?:1|3|5|7|9)(?:2|6))"
_LEAP_YEAR = rf"\d\d(?!00){_FOURFOLD}|{_FOURFOLD}00"
_NO_SUCH_DAY = rf"0000|.{{5}}(?:00|..-00|02-3|(?:04|06|09|11)-31)|(?!{_LEAP_YEAR}).{{5}}02-29"
_DAY = rf"(?!{_NO_SUCH_DAY})\d{{4}}-(?:0\d|10|11|12)-(?:0\d|1\d|2\d|30|31)"
_DAY_PARTS = "(?s)^(....)-(..)-(..).*"
_HOUR, _SIXTY = r"(0\d|1\d|20|21|22|23)", r"((?:0|1|2|3|4|5)\d)"
_CLOCK = rf"(?:T| ){_HOUR}(?::{_SIXTY}(?::{_SIXTY}(?:(?:\.|,)(\d{{1,6}})\d*)?)?)?"
_ZONE = rf"(?:Z|(-|\+){_HOUR}(?::?{_SIXTY})?)"
_NOTATIONS = {
    "date": (f"^{_DAY}(?:{_CLOCK}{_ZONE}?)?$", "an ISO date"),
    "datetime": (f"^{_DAY}(?:{_CLOCK})?$", "an ISO time with no zone, as in training"),
    "zoned": (f"^{_DAY}{_CLOCK}{_ZONE}$", "an ISO time with a zone, as in training"),
}
"""Their groups are the hour, minute, second and its fraction, and the zone's sign and two parts."""

AddField = Callable[[str, str, Element, str], str]
"""As `ColumnPmml._add`."""


def ticks_of(column: Column, text: str, add: AddField) -> str:
    """From the field `text`, the field of days or microseconds since 1970."""
    pattern, expected = _NOTATIONS["zoned" if column.utc else column.kind]
    # No function raises an error, but an engine quotes a text that it cannot make a number of.
    refusal = f"A value of {column.name} is not {expected}."
    is_valid = apply("matches", field(text), pattern)
    # Not `substring`, which fails on a missing value where an engine runs both sides of `if`.
    digits, month, day = (apply("replace", field(text), _DAY_PARTS, f"${at}") for at in (1, 2, 3))
    year = add("year", "double", apply("if", is_valid, digits, refusal), text)

    def number(what: str, expression: Element) -> Element:
        return field(add(what, "double", expression, year))

    def scaled(what: str, template: str, scale: float) -> Element:
        return apply("*", number(what, apply("replace", field(text), pattern, template)), scale)

    days = _days(field(year), number("month", month), number("day", day), number)
    if column.kind == "date":
        return add("days since 1970", "double", days, year)
    seconds = [apply("*", days, 86_400.0), scaled("hour", "0$1", 3_600.0)]
    seconds += [scaled("minute", "0$2", 60.0), scaled("second", "0$3", 1.0)]
    if column.utc:
        seconds += [
            scaled("zone hours", "$5$6.0", -3_600.0),
            scaled("zone minutes", "$5$7.0", -60.0),
        ]
    fraction = apply("round", scaled("fraction", "0.$4e0", 1e6))
    ticks = apply("+", apply("*", apply("sum", *seconds), 1e6), fraction)
    return add("microseconds since 1970", "double", ticks, year)


def _days(
    year: Element, month: Element, day: Element, number: Callable[[str, Element], Element]
) -> Element:
    """Counted in years that start in March, which puts a leap day last."""
    is_early = apply("lessThan", month, 3.0)
    years = number("years from March", apply("-", year, apply("if", is_early, 1.0, 0.0)))
    months = apply("+", month, apply("if", is_early, 9.0, -3.0))
    before_month = apply("floor", apply("/", apply("+", apply("*", months, 153.0), 2.0), 5.0))
    leap_days = (
        apply("*", apply("floor", apply("/", years, every)), sign)
        for every, sign in ((4.0, 1.0), (100.0, -1.0), (400.0, 1.0))
    )
    return apply("sum", apply("*", years, 365.0), *leap_days, before_month, day, -719_469.0)
