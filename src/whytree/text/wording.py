"""Values as people read them. Every view formats its numbers and users' text through here."""

import math
from collections.abc import Iterable


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly `value`."""
    return repr(float(value)).removesuffix(".0")


def rounded_text(value: float, digits: int = 4) -> str:
    """A mean or a score to about `digits` significant digits, with all its whole digits kept."""
    if not math.isfinite(value) or not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def count_text(weight: float) -> str:
    """A number of rows, which weights or fractional rows can make other than whole."""
    return f"{round(weight):,}" if math.isclose(weight, round(weight)) else rounded_text(weight, 3)


def percent_text(share: float) -> str:
    """A whole percentage, with a decimal near the ends: only none is 0% and only all is 100%."""
    if 1e-12 < share < 0.0095:
        return f"{share:.1%}" if share >= 0.0005 else "<0.1%"
    if 0.9905 < share < 1 - 1e-12:
        return f"{share:.1%}" if share < 0.9995 else ">99.9%"
    return f"{share:.0%}"


def p_value_text(log_p: float, digits: int = 2) -> str:
    """A p-value from its logarithm, which can be far below the smallest float."""
    if abs(log_p) < 700 or not math.isfinite(log_p):
        return f"{math.exp(log_p):.{digits}g}"
    exponent, fraction = divmod(log_p / math.log(10), 1)
    return f"{min(10 - 10 ** (1 - digits), 10**fraction):.{digits - 1}f}e{exponent:+.0f}"


def p_clause(log_p: float) -> str:
    """The short form for a picture: `p = 0.032`, or `p < 0.001`."""
    return "p < 0.001" if log_p < math.log(0.001) else f"p = {math.exp(log_p):.3f}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """`1 leaf`, `1,200 leaves`."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def listed(items: Iterable[str], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = list(items)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def first_few(texts: list[str], most: int) -> str:
    """`a, b, c`, or `a, b and 7 more`."""
    return ", ".join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)


def capital(text: str) -> str:
    """Unlike `capitalize`, it leaves users' own capitals alone."""
    return text[:1].upper() + text[1:]


def quoted(text: object) -> str:
    """A cell or a name, short and harmless enough for a message."""
    whole = str(text)
    return f'"{printable(whole[:60])}{"…" * (len(whole) > 60)}"'


def printable(text: str) -> str:
    """Users' text on one line, with control characters spelt out so that nothing obeys them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
