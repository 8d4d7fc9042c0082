"""Find the column that a user means."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Sequence

from whytree.data.reading.options import listed, quoted
from whytree.errors import WhytreeError


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _unspaced(name: str) -> str:
    return re.sub(r"[\s_-]+", "", _caseless(name))


_LOOSER: tuple[Callable[[str], str], ...] = (_caseless, _unspaced)


def matching_names(wanted: str, names: Sequence[str]) -> list[str]:
    """The closest tier of matches: exact, then in any case, then however the words are joined."""
    if wanted in names:
        return [wanted]
    for key in _LOOSER:
        if found := [name for name in names if key(name) == key(wanted)]:
            return found
    return []


def resolve_name(
    wanted: str, names: Sequence[str], where: str = "The table", noun: str = "column"
) -> str:
    """The one of `names` that `wanted` means: `Survived` for `survived`. Else suggests one."""
    found = matching_names(wanted, names)
    if len(found) == 1:
        return found[0]
    if found:
        choices = listed(map(quoted, found))
        raise WhytreeError(f"{where} has {noun}s {choices}. Spell {quoted(wanted)} as one of them.")
    by_key = {_caseless(name): name for name in names}
    nearest = difflib.get_close_matches(_caseless(wanted), by_key, n=1)
    advice = f"Did you mean {quoted(by_key[nearest[0]])}? " if nearest else ""
    raise WhytreeError(
        f"{where} has no {noun} {quoted(wanted)}. {advice}It has {listed(map(quoted, names), 12)}."
    )
