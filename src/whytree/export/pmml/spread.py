"""C4.5's spread as derived fields: how much of a row reaches each node, and the class it gets.

PMML has a strategy for this, `weightedConfidence`, but engines such as JPMML refuse it, and it
knows neither costs nor our rule for ties.
"""

import numpy as np

from whytree.export.decision_list import Way, ways_out
from whytree.export.pmml.columns import ColumnPmml
from whytree.export.pmml.elements import DerivedFields, Element, apply, field
from whytree.tree import Model


def spread_probabilities(
    model: Model, columns: dict[int, ColumnPmml], derived: DerivedFields, classes: list[str]
) -> list[str]:
    """The field that holds each class's probability."""
    reach: dict[int, str] = {}
    ends: list[tuple[int, str]] = []
    # Level by level, so that an engine which works fields out on demand finds each parent ready.
    for split in np.flatnonzero(~model.tree.is_leaf).tolist():
        for way in ways_out(model, split):
            part = _part(model, columns[way.condition.feature], way)
            part = apply("*", field(reach[split]), part) if split else part
            stops = way.node == split
            name = derived.add(
                f"part {'stopping at' if stops else 'in'} node {way.node}", "double", part
            )
            if way.ends:
                ends.append((way.node, name))
            else:
                reach[way.node] = name
    probabilities = []
    for text, values in zip(classes, model.values.T.tolist(), strict=True):
        terms = [apply("*", field(name), values[node]) for node, name in ends if values[node]]
        probabilities.append(
            derived.add(f"share of {text}", "double", apply("sum", 0.0, 0.0, *terms))
        )
    return probabilities


def _part(model: Model, column: ColumnPmml, way: Way) -> Element:
    """Of what reaches a split, the part that leaves by one way."""
    condition = way.condition
    if_missing = model.tree.branch_share[way.node] if condition.spread else condition.missing
    tests = [one.expression() for one in column.comparisons(condition)]
    passes = apply("and", *tests) if tests[1:] else next(iter(tests), False)
    return apply(
        "if", column.is_missing.expression(), float(if_missing), apply("if", passes, 1.0, 0.0)
    )


def shortfalls(
    model: Model, probabilities: list[str], derived: DerivedFields, classes: list[str]
) -> list[str]:
    """The field that holds how far each class's merit lies below the best."""
    merits = probabilities
    if model.costs is not None:
        merits = []
        for text, costs in zip(classes, model.costs.T.tolist(), strict=True):
            terms = (
                apply("*", field(p), -float(c)) for p, c in zip(probabilities, costs, strict=True)
            )
            merits.append(derived.add(f"merit of {text}", "double", apply("sum", 0.0, *terms)))
    best = derived.add("best merit", "double", apply("max", *map(field, [merits[0], *merits])))
    return [
        derived.add(f"shortfall of {text}", "double", apply("-", field(best), field(merit)))
        for text, merit in zip(classes, merits, strict=True)
    ]
