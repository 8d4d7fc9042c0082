"""Read dates, date-times and times in their usual spellings.

Texts that differ only in their digits have one *shape*, such as `00/00/0000 0:00`. Each shape
gives a strftime format, by which Polars parses them.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise

import polars as pl

from whytree.data.headings import heading_says
from whytree.data.reading.options import type_option
from whytree.data.reading.text_column import FEW, TextColumn, TypedColumn
from whytree.data.series import HOURS, hours
from whytree.errors import WhytreeError
from whytree.text.messages import Message, Option, advice
from whytree.text.wording import quoted
from whytree.tree import Column
from whytree.tree.time_zone import zone_named

ORDERS = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_RESPELLINGS = {
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +|(\d)(?:st|nd|rd|th)\b|(sep)t\b": "$1$2",
    r"([ap])\.m\.?": "${1}m",
    r"( \d\d?) ?([ap]m)": "$1:00$2",
    r"(:\d\d),(\d)": "$1.$2",
}
_SHAPE = re.compile(
    rf"(?P<a>0+|{_MONTH})(?P<sign>[-/.年 ]) *(?P<b>00?|{_MONTH})(?:\.?, *|[-/.月 ] *)"
    r"(?P<c>0{1,4})日?(?:(?:t|,? +|,? at )(?P<H>00?):(?P<M>00)(?::(?P<S>00)(?P<f>\.0+)?)?"
    r" ?(?P<p>[ap]m)? ?(?P<utc>z|utc|gmt)?(?P<z>[-+]00(?::?00)?)?)?",
    re.I,
)
_CODES = {"H": "%H", "M": "%M", "S": "%S", "f": "%.f", "p": "%p", "z": "%#z"}
_ZONE = r"(?i)(:\d\d(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?) ?(?:z|(?:utc|gmt)?[-+][\d:]{2,5}|utc|gmt)$"
_ZONE_CODE = re.compile(" ?%[:#]?z$")
_IF_EXPECTED = {"00000000": "%Y%m%d", "0000-00": "%Y-%m"}
_LIKE_DATE = r"\d[-/.年 ].*[-/.,月 ].*\d\d|\d{4}\D\d+\D\d|[A-Za-z]\W+\d.*\d\d"
_LIKE_DATE += r"|\d[A-Za-z]{2} [A-Za-z]{3,9}\W+\d\d"  # 1st Jan 24
_LIKE_TIME = r"^\d+:\d\d[\d:.,]* ?(?:[apAP]\.?[mM]\.?)?$"
_PROBES = 1000
_SPREADSHEET_DAYS_TO_1970 = 25569
_CLOCK = (
    r"^(?<a>[0-9]{1,3})(?::(?<b>[0-5][0-9](?:[.,][0-9]+)?)(?::(?<c>[0-5][0-9](?:[.,][0-9]+)?))?)?"
    r" ?(?:(?<half>[ap])\.?m\.?)?$"
)
_DATE_WORDS = (
    r"\w*date|datum|fecha|dob|born|birthday|day|dt|timestamp|when|at|on|since|until|month|"
    "created|joined|hired|signup|login|expiry"
)


def _shape(text: str) -> str:
    return re.sub("[0-9]", "0", text)


def is_date(text: str) -> bool:
    return bool(_strftime(_shape(text), "dmy"))


@lru_cache(10_000)
def _strftime(shape: str, order: str) -> str:
    """The format of a shape, taking one that could be read either way in this order."""
    if not (found := _SHAPE.fullmatch(shape)):
        return ""
    a, b, c = found["a"], found["b"], found["c"]
    # 1.2.10 is a version, and 1 2 2024 a list.
    is_dated = found["sign"] == "/" or (found["sign"] != " " and len(a + b + c) >= 6)
    if a.isalpha():
        order = "mdy"
    elif len(a) == 4 or order == "ymd":
        order = "ymd"
    elif b.isalpha():
        order = "dmy"
    codes = _CODES | {"H": "%I" if found["p"] else "%H"}
    for group, part in zip("abc", order, strict=True):
        sizes = {"y": {2: "%y", 4: "%Y"}, "m": {1: "%m", 2: "%m"}, "d": {1: "%d", 2: "%d"}}[part]
        is_name = found[group].isalpha()
        codes[group] = "%B" * (part == "m") if is_name else sizes.get(len(found[group]), "")
    if not all(codes.values()) or not (is_dated or a.isalpha() or b.isalpha()):
        return ""
    for group in sorted(filter(found.group, codes), key=found.start, reverse=True):
        shape = shape[: found.start(group)] + codes[group] + shape[found.end(group) :]
    return shape


def _by_shape(text: pl.Series, also: Collection[str]) -> dict[str, pl.DataFrame]:
    """The position and text of those that could be dates, or that have `also` as their shape."""
    frame = text.alias("text").to_frame().with_row_index().drop_nulls()
    if is_date(first := str(frame["text"].first())):
        pattern = pl.escape_regex(_shape(first)).replace("0", "[0-9]")
        if frame["text"].str.contains(f"^{pattern}$").all():
            return {_shape(first): frame}
    tidy = pl.col("text").str.normalize("NFKC").str.to_lowercase()
    for pattern, spelling in _RESPELLINGS.items():
        tidy = tidy.str.replace_all(pattern, spelling)
    shape = pl.col("text").str.replace_many(list("123456789"), ["0"])
    frame = frame.lazy().with_columns(tidy).with_columns(shape=shape).collect()
    shapes = [one for one in frame["shape"].unique() if one in also or _SHAPE.fullmatch(one)]
    groups = frame.filter(pl.col("shape").is_in(shapes)).partition_by("shape", as_dict=True)
    return {str(key[0]): group for key, group in groups.items()}


def _parsed(text: pl.Series, form: str) -> pl.Series:
    values = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    may_end_day = values.has_nulls() and "%H:%M" in form and "z" not in form
    if may_end_day and text.str.contains("24:00", literal=True).any():
        midnight = form.replace("%H:%M", "24:00").replace(":%S", ":00").replace("%.f", "")
        values = values.fill_null(_parsed(text, midnight) + timedelta(days=1))
    return values


def _readings(text: pl.Series, orders: Collection[str], expected: bool) -> pl.DataFrame:
    """Each text's moment under each order, and whether it has a `zone` and a `short` year."""
    schema = dict.fromkeys(orders, pl.Datetime("us")) | {"zone": pl.Boolean, "short": pl.Boolean}
    columns = list(pl.DataFrame(schema=schema).clear(len(text)))
    for shape, group in _by_shape(text, _IF_EXPECTED if expected else ()).items():
        forms = [_strftime(shape, order) or _IF_EXPECTED.get(shape, "") for order in orders]
        read = {form: _parsed(group["text"], form) for form in set(forms) if form}
        values = [read[form].dt.replace_time_zone(None) if form else None for form in forms]
        flags = bool(re.search("%#z|(?i:z|utc|gmt)$", forms[0])), "%y" in forms[0]
        for column, value in zip(columns, [*values, *flags], strict=True):
            if value is not None and value is not False:
                column.scatter(group["index"], value)
    return pl.DataFrame(columns)


def _possible_readings(
    text: pl.Series, orders: list[str], expected: bool
) -> tuple[list[str], pl.DataFrame]:
    """A long column is parsed in one order only, if a few texts rule the other out."""
    if len(text) > 20 * _PROBES:
        some = _readings(probes := text.gather_every(len(text) // _PROBES), orders, expected)
        likely = [order for order in orders if some[order].count() == probes.count()]
        if len(likely) == 1 < len(orders):
            readings = _readings(text, likely, expected)
            if readings[likely[0]].count() == text.count():
                return likely, readings
    return orders, _readings(text, orders, expected)


def read_dates(column: TextColumn) -> TypedColumn | None:
    """The column as dates, or None if it is not."""
    if column.is_free and not column.is_mostly(_LIKE_DATE):
        return None
    text, asked = column.figures, column.asked
    form = asked.date_format or asked.trained.date_format
    pattern = form.replace(".%f", "%.f")
    if asked.kind == "date" and ("%" not in form or _ZONE_CODE.search(form)):
        # The day is the one written, whatever day it was in UTC.
        text, pattern = text.str.replace(_ZONE, "$1"), _ZONE_CODE.sub("", pattern)
    if "%" in form:
        try:
            values = _parsed(text, pattern)
        except pl.exceptions.PolarsError as error:
            problem = f"cannot be read as {quoted(form)}: {error}"
            raise column.refusal(text.is_not_null(), problem) from error
        if asked.date_format or values.count() == text.count():
            column.accepts(values.is_not_null(), f"a date in the form {quoted(form)}")
            return _dates(column, values, values.is_not_null() & ("%y" in form), form)
    orders = [form] if asked.date_format or form == "ymd" else ["dmy", "mdy"]
    orders, readings = _possible_readings(text, orders, expected=not column.is_free)
    is_read = readings[orders[0]].is_not_null() | readings[orders[-1]].is_not_null()
    if column.is_free and not column.accepts(is_read, "a valid date"):
        return None
    form = orders[0] if len(orders) == 1 else _order(column, readings)
    values = readings[form or "dmy"]
    if values.count() < text.count() and not column.is_free:
        values = values.fill_null(from_serials(text))
    if values.count() < text.count():
        is_wrong = text.is_not_null() & values.is_null()
        raise column.stray(is_wrong, f"a {ORDERS.get(form, 'valid')} date")
    if readings["zone"].any():
        if (is_local := values.is_not_null() & ~readings["zone"].fill_null(False)).any():
            raise column.stray(is_local, "in a time zone, as others are")
        values = values.dt.replace_time_zone("UTC")
    return _dates(column, values, readings["short"].fill_null(False), form)


def _order(column: TextColumn, readings: pl.DataFrame) -> str:
    """Day or month first: from the column, the file or training. Nothing if it is all one."""
    day_first, month_first = readings["dmy"], readings["mdy"]
    if day_first.count() != month_first.count():
        return "dmy" if day_first.count() > month_first.count() else "mdy"
    if not (differs := day_first.ne_missing(month_first)).any():
        return ""
    if len(shown := column.shown() & {"dmy", "mdy"}) == 1:
        return next(iter(shown))
    if column.asked.trained.date_format in ORDERS:
        return column.asked.trained.date_format
    doubt = "could be day-first or month-first, and the file does not settle which"
    raise column.ambiguity(differs, doubt, "day-first", "month-first")


def _dates(column: TextColumn, values: pl.Series, is_short: pl.Series, form: str) -> TypedColumn:
    """Dates where they were asked for, or where every one is a local midnight."""
    years, notes, kind = tuple[int, ...](), list[str](), column.asked.kind
    if is_short.any():
        written = values.dt.year()
        short, full = (set(written.filter(m).drop_nulls().unique()) for m in (is_short, ~is_short))
        first = _first_year(column, short, full)
        shift = (first + (written - first) % 100 - written) * is_short.cast(int)
        for step in set(shift.drop_nulls().unique()) - {0}:
            values = values.dt.offset_by(f"{step}y").zip_with(shift == step, values)
        met = (written + shift).filter(is_short).unique().sort()
        years = met[0], met[-1]
        if not column.asked.by_user and not 2000 <= met[0] <= met[-1] <= date.today().year:
            example = type_option(column.name, f"{ORDERS.get(form, 'date')}:{first}")
            took = f"Took the two-digit years of {quoted(column.name)} as {met[0]} to {met[-1]}; "
            notes.append(Message(took, example, " sets the earliest that they can be."))
    is_local = getattr(values.dtype, "time_zone", None) is None
    is_daily = kind != "datetime" and is_local and (values.dt.truncate("1d") == values).all()
    values = values.dt.date() if kind == "date" or is_daily else values
    return replace(column.typed(values, date_format=form, years=years), notes=notes)


def in_zone(values: pl.Series, name: str, trained: Column) -> pl.Series:
    """Date-times in UTC, or on the clock of this zone for a model whose own had no zone."""
    offset, has_zone = zone_named(name).utcoffset(None), getattr(values.dtype, "time_zone", None)
    if trained.name and not trained.utc:
        if not has_zone:
            return values
        local = values.dt.convert_time_zone(name if offset is None else "UTC")
        return local.dt.replace_time_zone(None) + (offset or timedelta())
    if has_zone:
        return values
    if offset is not None:
        return (values - offset).dt.replace_time_zone("UTC")
    zoned = values.dt.replace_time_zone(name, ambiguous="earliest", non_existent="null")
    if len(skipped := values.filter(zoned.is_null()).drop_nulls()):
        raise WhytreeError(
            f"Column {quoted(values.name)} holds {skipped[0]}, a time that the clocks of {name} "
            "skipped. Correct it, or give another ",
            Option("time_zone"),
            ".",
        )
    return zoned.dt.convert_time_zone("UTC")


def _first_year(column: TextColumn, short: set[int], full: set[int]) -> int:
    """`full` are the years that the column writes with four digits."""
    trained = column.asked.trained
    if column.asked.first_year:
        return column.asked.first_year
    if not trained.name:
        span = range(min(full, default=1), max(full, default=0) + 1)
        is_within = len(span) <= 100 and {y % 100 for y in short} <= {y % 100 for y in span}
        return span[0] if is_within else century_start(column.name, short)
    if not trained.years:
        return 1969  # As strftime has it.
    return max(trained.years[1] - 99, sum(trained.years) // 2 - 49)


def century_start(name: str, years: Collection[int]) -> int:
    """The year from which two-digit years make one unbroken span, in the past if it can be."""
    today = date.today().year
    past = sorted({today - (today - year) % 100 for year in years})
    # The span starts after the longest run of unused years. The run that holds today counts double.
    unused = {year: year - before for before, year in pairwise(past)}
    unused = {past[0]: 2 * (past[0] + 100 - past[-1])} | unused
    first = max(unused, key=unused.__getitem__)
    last = max(first + (year - first) % 100 for year in past)
    ahead = 50 if heading_says(name, r"due|expir\w*|matur\w*|end|until") else 10
    ahead = 0 if heading_says(name, r"birth\w*|born|dob") else ahead
    return first + (today + ahead - last) // 100 * 100


def from_serials(text: pl.Series) -> pl.Series:
    """Moments from the days that a spreadsheet counts, such as 45322."""
    days = text.str.extract(r"^([0-9]{5}(?:\.[0-9]+)?)$").cast(pl.Float64)
    seconds = ((days - _SPREADSHEET_DAYS_TO_1970) * 86400).round().cast(pl.Int64)
    return (seconds * 10**6).cast(pl.Datetime("us"))


def serial_notes(values: pl.Series) -> list[str]:
    """A spreadsheet that loses a date's format leaves the number of days since 1900."""
    is_named = heading_says(values.name, _DATE_WORDS) and values.count()
    if not is_named or not values.is_between(10_000, 70_000).all():
        return []
    text = values.drop_nulls().head(1).cast(pl.String)
    example = f"{text[0]} is {from_serials(text)[0].date()}"
    read = f"Read {quoted(values.name)} as numbers. If they are a spreadsheet's dates, in which "
    kind = "datetime" if (values % 1 > 0).any() else "date"
    return [Message(read, example, advice(", use {}.", type_option(values.name, kind)))]


def read_times(column: TextColumn) -> TypedColumn | None:
    """Times of day or durations as hours, so that 8:30 and 08:30:00 are both 8.5."""
    asked = column.asked
    if not (column.is_free or asked.by_user or asked.trained.unit == HOURS):
        return None
    if not column.is_mostly(_LIKE_TIME, share=0):  # An hour such as 9 am is a time only among them.
        return None
    if column.is_free and column.figures.drop_nulls().n_unique() <= FEW:
        return None
    text = column.figures.str.normalize("NFKC").str.to_lowercase().str.replace(",", ".")
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    a, b, c, half = parts.cast(dict.fromkeys("abc", pl.Float64))
    is_time = (half.is_null() & b.is_not_null()) | (half.is_not_null() & (a <= 12))
    if not column.accepts(is_time, "a time"):
        return None
    form = _clock_format(column, a, c.is_not_null(), half.is_not_null().any())
    a = (a % 12 + 12 * (half == "p").cast(int)).fill_null(a)
    seconds = a * 3600 + b.fill_null(0) * 60 + c.fill_null(0)
    if form == "m:ss":
        seconds = seconds.zip_with(c.is_not_null(), a * 60 + b)
    return column.typed(in_hours((seconds * 1e6).round().cast(int)), unit=HOURS, date_format=form)


def in_hours(values: pl.Series) -> pl.Series:
    """Durations, times of day or whole microseconds as hours."""
    durations = values.cast(pl.Duration("us")).to_numpy()
    return pl.Series(values.name, hours(durations).values, nan_to_null=True)


def _clock_format(column: TextColumn, lead: pl.Series, is_long: pl.Series, has_half: bool) -> str:
    """What `33:20` means, `h:mm` or `m:ss`; or the column's shape, if it has only one."""
    trained = column.asked.trained.date_format
    if form := column.asked.date_format or trained * (trained in ("h:mm", "m:ss")):
        return form
    if has_half or ((lead <= 24).all() and (lead.filter(is_long) >= 7).any()):
        return "h:mm"  # Times of day.
    is_short = lead.is_not_null() & ~is_long
    shapes = {"0:00" * is_short.any(), "0:00:00" * is_long.any(), trained} - {""}
    if len(shapes) < 2:
        return "".join(shapes)
    if trained == "0:00":
        fix = advice(
            "has three parts, and the times in training had two. If those were hours and minutes, "
            "use {}. If they were minutes and seconds, fit again with {}",
            *(type_option(column.name, form) for form in ("h:mm", "m:ss")),
        )
        raise column.refusal(is_long, fix)
    doubt = "could be hours and minutes or minutes and seconds, as other times have three parts"
    raise column.ambiguity(is_short, doubt, "h:mm", "m:ss")
