"""The largest inputs that whytree accepts. Past them it refuses before doing any work."""

from whytree.errors import WhytreeError

MAX_ROWS = 2_000_000_000
"""Row numbers are held in 31 bits."""
MAX_COLUMNS = 200_000
MAX_CLASSES = 10_000
MAX_CATEGORIES = 16_000_000
"""Per column. Codes are held in a float32, which is exact up to 2**24."""
MAX_DENSE_CELLS = 500_000_000
"""Of a sparse matrix, which is made dense."""
MAX_SPREAD_CELLS = 500_000_000
"""Of one level of a C4.5 tree, once its rows with gaps have multiplied its rows by 4 or more."""


def require_at_most(count: int, limit: int, what: str, fix: str) -> None:
    if count > limit:
        raise WhytreeError(f"There are {count:,} {what}, and the limit is {limit:,}. {fix}")
