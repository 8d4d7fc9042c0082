"""A plan: the top of a tree as its user dictates it, in nested mappings of names and values.

docs/plans.md describes the keys. A *step* is one node of a plan.
"""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from whytree.errors import WhytreeError
from whytree.text.wording import listed, printable, quoted
from whytree.tree.column import Column, meaning_of
from whytree.tree.model import Model
from whytree.tree.split import Split
from whytree.tree.structure import SPREAD, STOP, Tree

Plan: TypeAlias = dict[str, Any]

DEEPEST = 100
"""Python recurses to copy, pickle or parse nested mappings."""
MOST_NODES, LONGEST_NAME = 50_000, 200
STOPS = "stop"
"""In place of a branch: the row takes the node's own answer."""
_OF_A_SPLIT = ("at", "groups", "missing", "other", "branches", "then")
_KEYS = ("split", *_OF_A_SPLIT, "leaf", "name", "shrinkage")


def fault(where: str, what: str) -> WhytreeError:
    return WhytreeError(f"At {where}: {what}")


def require_few_nodes(n_nodes: int) -> None:
    if n_nodes > MOST_NODES:
        raise WhytreeError(f"A plan can have at most {MOST_NODES:,} nodes.")


def checked_plan(given: Any, root: str = "plan") -> Plan:
    """A copy in plain Python, whose shape is right. Only a table can check its names."""
    plan: Plan = {}
    waiting: list[tuple[str, int, Any, Plan]] = [(root, 0, given, plan)]
    for place, depth, node, copy in waiting:
        if depth > DEEPEST:
            raise WhytreeError(f"A plan can be at most {DEEPEST} splits deep.")
        copy |= _checked_node({} if node is None else node, place)
        if depth and "shrinkage" in copy:
            raise fault(place, "shrinkage is the whole tree's, so it belongs at the top.")
        require_few_nodes(len(waiting) + len(copy.get("branches", ())))
        if "branches" in copy:
            branches, copy["branches"] = copy["branches"], [{} for _ in copy["branches"]]
            pairs = enumerate(zip(branches, copy["branches"], strict=True))
            waiting += [(f"{place}.branches[{at}]", depth + 1, *pair) for at, pair in pairs]
        if "then" in copy:
            then, copy["then"] = copy["then"], {}
            waiting.append((f"{place}.then", depth + 1, then, copy["then"]))
    return plan


def _checked_node(given: Any, where: str) -> Plan:
    if not isinstance(given, Mapping):
        raise fault(where, f'expected a mapping such as {{"split": "Age"}}, not {_shown(given)}.')
    if unknown := [key for key in given if key not in _KEYS]:
        raise fault(
            where, f"there is no key {quoted(unknown[0])}. The keys are {listed(_KEYS, 10)}."
        )
    node = {key: value for key, value in given.items() if value is not None}
    if node.get("leaf") is False:
        del node["leaf"]
    if "leaf" in node and (others := sorted(node.keys() - {"leaf", "shrinkage"})):
        raise fault(where, f"a leaf cannot also have {listed(others)}.")
    if "split" not in node and (stray := [key for key in _OF_A_SPLIT if key in node]):
        raise fault(where, f"{stray[0]} needs split, the name of a column.")
    if "at" in node and "groups" in node:
        raise fault(where, "give either at or groups.")
    return {key: _checked_value(key, value, where) for key, value in node.items()}


def _checked_value(key: str, value: Any, where: str) -> Any:
    if key == "then":
        return value
    if key == "branches":
        if not isinstance(value, list | tuple):
            raise fault(where, "branches must be a list, with an entry for each branch in order.")
        return value
    if key == "at":
        return [_scalar(one, where) for one in _items(value)]
    if key == "groups":
        return [[_scalar(one, where) for one in _items(group)] for group in _items(value)]
    value = _scalar(value, where)
    if key in ("missing", "other") and value != STOPS:
        if type(branch := meaning_of(value)) is not int or branch < 0:
            raise fault(where, f"{key} must be a branch's number, from 0, not {quoted(value)}.")
        return branch
    if key == "shrinkage":
        if type(strength := meaning_of(value)) not in (int, float) or not 0 <= strength <= 1e9:
            raise fault(where, f"shrinkage must be a number from 0 to 1e9, not {quoted(value)}.")
        return float(strength)
    if key == "name" or (key == "leaf" and value is not True):
        return checked_name(str(value), where)
    return value


def checked_name(name: str, where: str) -> str:
    if len(name) > LONGEST_NAME or not name.strip() or printable(name) != name:
        raise fault(
            where, f"a name is one line of 1 to {LONGEST_NAME} characters, not {quoted(name)}."
        )
    return name


def _shown(value: Any) -> str:
    """Without spelling out a nest of any size."""
    if isinstance(value, list | tuple | Mapping):
        return "a mapping" if isinstance(value, Mapping) else "a list"
    return quoted(value)


def _items(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str | Mapping) else [value]


def _scalar(value: Any, where: str) -> Any:
    if isinstance(value, date | np.datetime64):
        return str(value)
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, str | int | float):
        raise fault(where, f"expected a name, a number or a date, not {_shown(value)}.")
    # A model file is JSON, which has no infinity.
    return value if not isinstance(value, float) or np.isfinite(value) else str(value)


def plan_splits(plan: Plan | None) -> Iterator[Plan]:
    """The nodes of a checked plan that split."""
    waiting = [plan or {}]
    for node in waiting:
        if "split" in node:
            yield node
            waiting += [*node.get("branches", ()), node.get("then", {})]


def step_below(step: Plan, branch: int) -> tuple[Plan, str]:
    """What a split's step says of one branch, and under which key."""
    branches = step.get("branches", ())
    own = branches[branch] if branch < len(branches) else {}
    return (step["then"], "then") if "then" in step and not own else (own, f"branches[{branch}]")


def step_at(plan: Plan, tree: Tree, node: int) -> Plan:
    """What a plan says of a node of the tree that it gave."""
    for parent, child in pairwise(tree.path(node)):
        plan = step_below(plan, child - int(tree.first_child[parent]))[0]
    return plan


def plan_of(model: Model) -> Plan:
    """The plan that spells out every node of a model."""
    tree = model.tree
    if tree.max_depth > DEEPEST:
        raise WhytreeError(
            f"A plan can be at most {DEEPEST} splits deep, and this tree is {tree.max_depth:,}."
        )
    require_few_nodes(tree.node_count)
    nodes: list[Plan] = [{} for _ in range(tree.node_count)]
    if tree.node_count > 1 and (strength := model.params.get("shrinkage")) is not None:
        nodes[0]["shrinkage"] = strength
    for node, entry in enumerate(nodes):
        name = model.node_names.get(node)
        if tree.is_leaf[node]:
            entry["leaf"] = name or True
            continue
        entry |= spelt_out(model, node) | ({"name": name} if name else {})
        entry["branches"] = [nodes[child] for child in tree.children(node)]
    return nodes[0]


def spelt_out(model: Model, node: int) -> Plan:
    """One node's split, without its branches."""
    split = Split.at(model.tree, node)
    column = model.schema.columns[split.feature]

    def branch(route: int) -> int | str:
        # No algorithm that takes a plan spreads rows.
        heaviest = int(model.tree.heaviest_branch[node])
        return {STOP: STOPS, SPREAD: heaviest}.get(route, route)  # type: ignore[return-value]

    entry: Plan = {"split": column.name}
    if column.is_categorical:
        entry["groups"] = [[column.categories[code] for code in group] for group in split.groups]
        entry["other"] = branch(split.unseen)
    else:
        entry["at"] = [_cut_value(column, cut) for cut in split.cuts]
    return entry | {"missing": branch(split.missing)}


def _cut_value(column: Column, cut: float) -> Any:
    if column.kind == "number" and np.isfinite(cut):
        return int(cut) if cut.is_integer() and abs(cut) < 1e15 else cut
    return printable(column.text(cut)).replace(" UTC", "Z")
