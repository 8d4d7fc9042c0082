"""A model as a Python module that needs nothing but the standard library."""

import inspect
import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from whytree.data.series import HOURS
from whytree.export import python_helpers as helpers
from whytree.export.decision_list import decision_list, ways_out
from whytree.export.program import (
    bare_markers,
    calendar_bound,
    exported,
    fresh_name,
    node_answers,
    returned_labels,
)
from whytree.text.wording import counted
from whytree.tree import Column, Condition, Label, Model
from whytree.tree.column import meaning_of
from whytree.tree.spelling import MISSING_CODE, PADDING, folded, unpadded
from whytree.tree.time_zone import zone_mismatch, zone_named

_RESERVED = {*keyword.kwlist, "row", "reach", "ends", "isnan", "inf", "date", "datetime"}
_RESERVED |= {"meaning_of"}
_MAX_INDENTS = 12
"""Python allows 100, which nobody could read."""
_IMPORTS = {
    "contextlib": {"suppress": "suppress("},
    "datetime": {"UTC": "UTC", "date": " date(", "datetime": " datetime"}
    | {"time": " time)", "timedelta": "timedelta(", "timezone": "timezone("},
    "math": {"inf": "-inf", "isnan": "isnan(", "nan": "return nan"},
    "numbers": {"Number": " Number)"},
    "typing": {"Any": ": Any"},
    "zoneinfo": {"ZoneInfo": "ZoneInfo("},
}
"""By module, each name that may be needed and the text that shows it is."""

_PREDICT = '''\
def predict(row):
    """The {what} for one row: a mapping from column name to value."""
    return _follow(row)[0]'''
_PREDICT_SPREAD = '''\
def predict(row):
    """The class for one row: a mapping from column name to value."""
    shares = _shares(row)
    merits = {merits}
    enough = max(merits) - {tolerance!r}  # A tie goes to the first class.
    return next(label for label, merit in zip(CLASSES, merits) if merit >= enough)'''
_CHEAPNESS = "[-sum(share * cost for share, cost in zip(shares, costs)) for costs in COSTS]"
_PREDICT_PROBA = '''\
def predict_proba(row):
    """The probability of each class."""
    return dict(zip(CLASSES, {shares}))'''
_APPLY = '''\
def apply(row):
    """The id of the node at which the row ends."""
    return _follow(row)[1]'''
_MIX = '''\
def _mix(ends):
    """The class shares of the nodes where a row ends, weighted by how much of it gets to each."""
    return [sum(parts) for parts in zip(*([part * p for p in ps] for part, ps in ends if part))]'''


class _Variable:
    """One column: how the module reads it into a variable, and tests it."""

    def __init__(self, model: Model, feature: int, taken: set[str], has_zone: bool) -> None:
        self.column = column = model.schema.columns[feature]
        self.name = fresh_name(_identifier(column.name), taken)
        self.is_missing, self.constants = f"{self.name} is None", list[str]()
        self.copied: list[Callable[..., Any]] = [helpers._is_missing]
        cell, markers = f"row[{column.name!r}]", list(map(repr, bare_markers(column)))
        if column.is_categorical:
            tables = _spelling_tables(column, set(model.tree.listed_codes(feature)))
            self.constants = [f"_SPELLINGS_{self.name} = {tables!r}"]
            self.copied = [*self.copied, unpadded, folded]
            cell = self._call(helpers._category, cell, f"_SPELLINGS_{self.name}")
            cell = self._call(meaning_of, cell) if column.category_type is float else cell
        elif column.kind == "number":
            self.is_missing = f"isnan({self.name})"
            markers += map(repr, column.marked_numbers)
            cell = self._call(helpers._ungrouped, cell, *markers) if column.point_groups else cell
            cell = self._call(helpers._hours, cell) if column.unit == HOURS else cell
            cell = self._call(helpers._number, cell, *markers)
        elif column.kind == "date":
            cell = self._call(helpers._day, cell, *markers)
        else:
            refusal = f"A value of {column.name} {zone_mismatch(column)} to the export."
            self.constants = [] if has_zone else [f"_REFUSAL_{self.name} = {refusal!r}"]
            settling = "zone=_ZONE" if has_zone else f"refusal=_REFUSAL_{self.name}"
            cell = self._call(helpers._moment, cell, *markers, f"utc={column.utc}", settling)
        self.assignment = f"{self.name} = {cell}"

    def _call(self, helper: Callable[..., Any], *arguments: str) -> str:
        self.copied.append(helper)
        return f"{helper.__name__}({', '.join(arguments)})"

    def test(self, condition: Condition) -> str:
        if not condition.present:
            return self.is_missing if condition.missing else "False"
        test = self._in_set(condition) if self.column.is_categorical else self._in_range(condition)
        return f"{test} or {self.is_missing}" if condition.missing else test

    def _in_set(self, condition: Condition) -> str:
        codes, negated = condition.listing
        values = [repr(self.column.categories[code]) for code in codes]
        values += ["None"] * (negated and not condition.missing)
        if len(values) == 1:
            return f"{self.name} {'!=' if negated else '=='} {values[0]}"
        return f"{self.name} {'not in' if negated else 'in'} {{{', '.join(values)}}}"

    def _in_range(self, condition: Condition) -> str:
        name, bounds = self.name, condition.bounds
        if self.column.kind != "number":
            tests = (f"{name} {self._moment_test(sign, cut)}" for sign, cut in bounds)
            return " and ".join([f"{name} is not None", *tests])
        if bounds[1:]:
            return f"{condition.lower!r} < {name} <= {condition.upper!r}"
        return "{} {} {!r}".format(name, *bounds[0]) if bounds else f"not isnan({name})"

    def _moment_test(self, sign: str, cut: float) -> str:
        bound = calendar_bound(self.column, cut)
        return f"{bound.sign(sign)} {repr(bound.moment).removeprefix('datetime.')}"


def export_python(
    model: Any,
    *,
    feature_names: Iterable[Any] | None = None,
    class_names: Any = None,
    time_zone: str | None = None,
) -> str:
    """The source of a module that defines `predict(row)`, `apply(row)` and `predict_proba(row)`.

    `time_zone` is the zone of date-times that have none, where only one side's do: those of
    training or those of the rows.
    """
    model = exported(model, feature_names)
    taken = set(_RESERVED)
    variables = {
        feature: _Variable(model, feature, taken, time_zone is not None)
        for feature in model.tree.used_features.tolist()
    }
    labels = returned_labels(model, class_names)
    called = {helper for variable in variables.values() for helper in variable.copied}
    functions = [*_public_functions(model, labels), "\n".join(_follow(model, variables, labels))]
    if model.tree.spreads:
        functions += ["\n".join(_shares(model, variables)), _MIX]
    constants = [*_constants(model, labels), *[f"PADDING = {PADDING!r}"] * (unpadded in called)]
    if time_zone is not None:
        zone = re.sub(r"\b(datetime|zoneinfo)\.", "", repr(zone_named(time_zone)))
        constants.append(f"_ZONE = {zone.replace('timezone.utc', 'UTC')}")
    body = "\n\n\n".join([*functions, *sorted(map(_source, called))])
    imports = _imports("\n".join([body, *constants]))
    constants += [line for variable in variables.values() for line in variable.constants]
    size = counted(model.tree.n_leaves, "leaf", "leaves")
    title = f'"""A decision tree of {size}, exported by whytree."""'
    head = "\n\n".join(filter(None, [title, imports, "\n".join(constants)]))
    return f"{head}\n\n\n{body}\n"


@cache
def _source(helper: Callable[..., Any]) -> str:
    return inspect.getsource(helper).rstrip()


def _imports(body: str) -> str:
    lists = {at: [name for name in uses if uses[name] in body] for at, uses in _IMPORTS.items()}
    return "\n".join(f"from {at} import {', '.join(names)}" for at, names in lists.items() if names)


def _constants(model: Model, labels: list[Label]) -> Iterator[str]:
    if labels:
        yield f"CLASSES = {tuple(labels)!r}"
    if model.tree.spreads and model.costs is not None:
        yield f"COSTS = {model.costs.T.tolist()!r}  # By predicted class, then by actual class."


def _public_functions(model: Model, labels: list[Label]) -> Iterator[str]:
    if model.tree.spreads:
        merits = "shares" if model.costs is None else _CHEAPNESS
        yield _PREDICT_SPREAD.format(merits=merits, tolerance=model.tolerance)
    else:
        yield _PREDICT.format(what="class" if labels else "predicted number")
    if labels:
        shares = "_shares(row)" if model.tree.spreads else "_follow(row)[2]"
        yield _PREDICT_PROBA.format(shares=shares)
    yield _APPLY


def _follow(model: Model, variables: dict[int, _Variable], labels: list[Label]) -> Iterator[str]:
    answers = node_answers(model, labels)
    shares = model.values.tolist() if labels else []
    yield "def _follow(row):"
    returns = ", the node and the share of each class" if shares else " and the node"
    yield f'    """The tree. It returns the answer{returns}."""'
    yield from (f"    {variable.assignment}" for variable in variables.values())
    for depth, tests, node in decision_list(model, _MAX_INDENTS):
        indent = "    " * (depth + 1)
        if tests:
            texts = [variables[test.feature].test(test) for test in tests]
            test = " and ".join(map("({})".format, texts)) if texts[1:] else texts[0]
            yield f"{indent}if {test}:"
            indent += "    "
        if node is not None:
            rest = f", {tuple(shares[node])!r}" if shares else ""
            yield f"{indent}return {answers[node]!r}, {node}{rest}"


def _shares(model: Model, variables: dict[int, _Variable]) -> Iterator[str]:
    """A statement per branch, each working out how much of the row takes it."""
    tree = model.tree
    yield "def _shares(row):"
    yield '    """The share of each class. A missing value goes down every branch, by weight."""'
    yield from (f"    {variable.assignment}" for variable in variables.values())
    yield f"    if not ({' or '.join(variable.is_missing for variable in variables.values())}):"
    yield "        return _follow(row)[2]"
    yield "    reach, ends = {0: 1.0}, []"
    for split in (node for node in tree.preorder() if not tree.is_leaf[node]):
        yield f"    if {split} in reach:"
        for condition, node, ends in ways_out(model, split):
            variable = variables[condition.feature]
            part, test = f"reach[{split}]", variable.test(condition)
            if condition.spread:
                share = float(tree.branch_share[node])
                part += f" * ({share!r} if {variable.is_missing} else 1)"
                test += f" or {variable.is_missing}"
            yield f"        if {test}:"
            if ends:
                shares = tuple(model.values[node].tolist())
                yield f"            ends.append(({part}, {shares!r}))"
            else:
                yield f"            reach[{node}] = {part}"
    yield "    return _mix(ends)"


def _identifier(name: str) -> str:
    """A variable's name. None begins with an underscore, as the module's own names do."""
    normal = unicodedata.normalize("NFKC", name)
    words = "".join(char if f"a{char}".isidentifier() else " " for char in normal)
    joined = "_".join(words.lower().split()).lstrip("_")
    return joined if joined.isidentifier() else f"column_{joined}".rstrip("_")


_meaning = lru_cache(4096)(meaning_of)
"""Every column knows the same markers, and text is slow to fail as a number."""


def _spelling_tables(column: Column, listed: set[int]) -> tuple[dict[Any, Label | None], ...]:
    """What `_category` looks texts up in. A category that no split lists is as good as unseen."""
    known: dict[Any, float] = {**column.text_codes.written}
    # The usual texts are found at once, with no key to work out.
    known |= {text: code for text, code in column.known_texts.items() if code in listed}
    for value in map(_meaning, column.known_texts):
        if not isinstance(value, str) and math.isfinite(value):
            known[value] = MISSING_CODE if math.isnan(code := column.code_of(value)) else code
    meant: dict[float, Label | None] = {code: column.categories[code] for code in listed}
    meant[MISSING_CODE] = None
    return tuple(
        {key: meant[code] for key, code in table.items() if code in meant}
        for table in (known, *column.text_codes[1:])
    )
