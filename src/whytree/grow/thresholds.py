"""Where in the gap between two neighbouring values a threshold goes."""

from decimal import Context, Decimal

import numpy as np

from whytree.tree import Array, Column

_POWERS = np.array([float(10**exponent) for exponent in range(23)])
"""Those that a float holds exactly, so that scaling by one rounds as reading a decimal does."""
_MICROSECONDS = (86_400e6, 3_600e6, 900e6, 60e6, 1e6, 1e3, 1.0)
_EXACT = Context(prec=700)
_LARGEST = np.finfo(float).max


def shortest_cuts(columns: tuple[Column, ...], feature: Array, lower: Array, upper: Array) -> Array:
    """The value that is shortest to write in the middle tenth of each gap.

    Always `lower <= cut < upper`. A date's cut is a whole day, and a date-time's the roundest time.
    """
    with np.errstate(all="ignore"):
        # Beside an infinity any finite cut would do, so keep it near the finite neighbour.
        low = np.where(
            lower > -np.inf,
            lower,
            np.where(upper < np.inf, upper - 2 * np.maximum(abs(upper), 1), -1),
        )
        high = np.where(upper < np.inf, upper, low + 2 * np.maximum(abs(low), 1))
        low, high = low.clip(-_LARGEST, _LARGEST), high.clip(-_LARGEST, _LARGEST)
        middle, reach = low / 2 + high / 2, high / 20 - low / 20
        cuts = _shortest_decimals(middle, reach)
    for position in np.bincount(feature).nonzero()[0].tolist():
        if columns[position].kind in ("date", "datetime"):
            own = feature == position
            units = _MICROSECONDS if columns[position].kind == "datetime" else (1.0,)
            cuts[own] = _roundest(middle[own], reach[own], units)
    return np.where((lower <= cuts) & (cuts < upper), cuts, lower) + 0.0


def _shortest_decimals(middle: Array, reach: Array) -> Array:
    # The interval holds a multiple of the power of ten below its width, and at most one of the
    # power above. Any shorter decimal is also a multiple of that one.
    exponent = np.floor(np.log10(np.maximum(2 * reach, 5e-324))).astype(int)
    coarse = _nearest_multiples(middle, exponent + 1)
    return np.where(abs(coarse - middle) <= reach, coarse, _nearest_multiples(middle, exponent))


def _nearest_multiples(values: Array, exponent: Array) -> Array:
    power = _POWERS[np.minimum(np.abs(exponent), len(_POWERS) - 1)]
    nearest = np.where(
        exponent < 0, np.rint(values * power) / power, np.rint(values / power) * power
    )
    for at in np.flatnonzero(abs(exponent) >= len(_POWERS)).tolist():
        nearest[at] = _EXACT.quantize(Decimal(values[at]), Decimal(f"1e{exponent[at]}"))
    return nearest


def _roundest(middle: Array, reach: Array, units: tuple[float, ...]) -> Array:
    cuts = np.floor(middle)
    for unit in reversed(units):
        nearest = np.rint(middle / unit) * unit
        cuts = np.where(abs(nearest - middle) <= reach, nearest, cuts)
    return cuts
