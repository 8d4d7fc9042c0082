"""A tree as lists of tests, tried in order, that nest only as deep as a language allows.

A split's last branch needs no test and no nesting: its own tests simply continue the list. With the
most tangled branch last, any tree nests at most log2(leaves) deep, and a chain of 6,000 splits is
one flat list. What is still too deep is spelt out with its ancestors' tests joined by "and".

No test is ever negated, so a test that is unknown (SQL's NULL) can count as false.
"""

from collections.abc import Iterator
from typing import NamedTuple

from whytree.tree import SPREAD, STOP, Condition, Model, Tree
from whytree.tree.condition import branch_conditions


class Way(NamedTuple):
    """One way out of a split: into a child, or to a stop with the split's own answer."""

    condition: Condition
    node: int
    ends: bool


class Line(NamedTuple):
    """If every test passes, the row ends at `node`. A list's last line has no tests."""

    depth: int
    tests: tuple[Condition, ...]
    node: int | None
    """None if the answer is in the nested list that follows."""


def ways_out(model: Model, split: int) -> list[Way]:
    """A split's branches, then its stop if it has one. No value takes two, unless it is spread."""
    tree = model.tree
    branches = enumerate(branch_conditions(model, split), tree.first_child.item(split))
    ways = [Way(condition, child, tree.is_leaf.item(child)) for child, condition in branches]
    feature, column = ways[0].condition.feature, ways[0].condition.column
    stops_unseen = column.is_categorical and tree.unseen.item(split) == STOP
    stops_missing = tree.missing.item(split) == STOP
    if stops_unseen or stops_missing:
        listed = frozenset(tree.node_codes(split)[0].tolist()) if stops_unseen else None
        stop = Condition(
            feature, column, present=stops_unseen, excluded=listed, missing=stops_missing
        )
        ways.append(Way(stop, split, True))
    return ways


def routed_ways(model: Model, split: int) -> list[Way]:
    """The ways as `apply` takes them: a row that would spread follows the heaviest branch."""
    ways = ways_out(model, split)
    if model.tree.missing.item(split) == SPREAD:
        at = model.tree.heaviest_branch[split]
        ways[at] = ways[at]._replace(condition=ways[at].condition._replace(missing=True))
    return ways


def decision_list(model: Model, max_lists: int) -> Iterator[Line]:
    """The lines in reading order, with at most `max_lists` lists open at once."""
    needs = _lists_needed(model.tree)

    def need(way: Way) -> int:
        return 0 if way.ends else needs[way.node]

    waiting: list[tuple[int, tuple[Condition, ...], int, bool]]
    waiting = [(0, (), 0, model.tree.node_count == 1)]
    while waiting:
        depth, tests, node, ends = waiting.pop()
        if ends:
            yield Line(depth, tests, node)
            continue
        if tests and depth + needs[node] < max_lists:
            yield Line(depth, tests, None)
            depth, tests = depth + 1, ()
        ways = routed_ways(model, node)
        last = max(reversed(ways), key=_wordiness)
        if any(way is not last and depth + need(way) >= max_lists for way in ways):
            last = max(reversed(ways), key=need)
        waiting.append((depth, tests, last.node, last.ends))
        waiting.extend(
            (depth, (*tests, way.condition), way.node, way.ends)
            for way in reversed(ways)
            if way is not last
        )


def _wordiness(way: Way) -> int:
    """The way that takes missing or unseen values reads best as "otherwise"."""
    return 2 * (way.condition.excluded is not None) + way.condition.missing


def _lists_needed(tree: Tree) -> list[int]:
    """The fewest lists that each node must have open at once: its Strahler number."""
    needs = [0] * tree.node_count
    first, count = tree.first_child.tolist(), tree.n_children.tolist()
    for node in reversed(range(tree.node_count)):
        if count[node]:
            *_, second, most = sorted([0, *needs[first[node] : first[node] + count[node]]])
            needs[node] = max(most, second + 1)
    return needs
