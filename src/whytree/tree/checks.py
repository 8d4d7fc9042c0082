"""Checks of the arguments that several views share."""

from numbers import Integral

from whytree.errors import WhytreeError


def require_whole(name: str, value: object, least: int, *, or_none: bool = False) -> None:
    if not ((value is None and or_none) or (isinstance(value, Integral) and int(value) >= least)):
        raise WhytreeError(f"{name} must be a whole number from {least}, not {value!r}.")
