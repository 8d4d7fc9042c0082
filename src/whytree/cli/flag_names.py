"""Messages name options as Python does. The command shows the flag that answers to each."""

import shlex
from collections.abc import Mapping
from typing import Any

from whytree.text.messages import Message, Option

_FLAGS = {
    "class_names": "rename-class",
    "costs": "cost",
    "max_leaf_nodes": "max-leaves",
    "monotonic_cst": "monotonic",
    "n_jobs": "jobs",
    "prune": "no-prune",
    "random_state": "seed",
    "sample_weight": "weight",
    "subtree_raising": "no-raising",
    "target_class": "class",
    "types": "type",
}
"""Those that are not the Python name with hyphens."""


def worded(text: str) -> str:
    """A note or an error's message, with flags for its options."""
    return Message(text).worded(flag_text)


def flag_text(option: Option) -> str:
    flag = "--" + _FLAGS.get(option.name, option.name.replace("_", "-"))
    if option.value is None or isinstance(option.value, bool):
        return flag
    if option.name == "missing" and isinstance(option.value, list):  # A marker may hold a comma.
        return " ".join(f"{flag} {shlex.quote(marker)}" for marker in option.value)
    if isinstance(option.value, Mapping):
        pairs = (f"{key}={_argument(value)}" for key, value in option.value.items())
        return " ".join(f"{flag} {shlex.quote(pair)}" for pair in pairs)
    return f"{flag} {shlex.quote(_argument(option.value))}"


def _argument(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(str(item).replace(",", r"\,") for item in value)
    return str(value)
