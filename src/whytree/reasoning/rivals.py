"""A node's rival splits, best first, with the rows and rate of each branch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whytree.algorithms.auto.greedy import hosting
from whytree.data.training import Training
from whytree.grow.refit import refit
from whytree.predict import route
from whytree.reasoning.steps.candidates import listed
from whytree.reasoning.steps.groups import stump_tree
from whytree.reasoning.steps.scanning import NodeScan
from whytree.text.tables import aligned, html_table
from whytree.text.wording import counted, printable, rounded_text
from whytree.tree import Array, Model
from whytree.tree.category_lists import FEW_CATEGORIES
from whytree.tree.condition import branch_conditions
from whytree.tree.figures import figures_of
from whytree.tree.plan import STOPS, Plan, spelt_out

_MOST_BRANCHES = 12


@dataclass(frozen=True)
class RivalBranch:
    condition: str
    rows: int
    weight: float
    rate: float
    """Of the class that the list shows, or the mean or median of a number target."""


@dataclass(frozen=True)
class Rival:
    """One column's best split."""

    column: str
    score: float
    """As `steps` ranks it: a gain, a gain ratio, a chi-square or an adjusted p-value."""
    at: list[Any] | None
    groups: list[list[Any]] | None
    missing: int | None
    """The branch of a missing value, if the node has any."""
    branches: list[RivalBranch]


class Rivals(list[Rival]):
    """A list that shows as a table."""

    def __init__(self, rivals: list[Rival], model: Model, score: str) -> None:
        super().__init__(rivals)
        self._figures, self._shown, self._score = figures_of(model), model.class_of_interest, score

    def _rows(self) -> list[list[str]]:
        figures = self._figures
        rows = [["column", self._score, "branch", "rows", figures.name_of(self._shown)]]
        for rival in self:
            lead = [printable(rival.column), rounded_text(rival.score)]
            for one in rival.branches[:_MOST_BRANCHES]:
                rows.append([*lead, one.condition, f"{one.rows:,}", figures.text(one.rate)])
                lead = ["", ""]
            if rest := rival.branches[_MOST_BRANCHES:]:
                more = f"… {counted(len(rest), 'more branch', 'more branches')}"
                rows.append([*lead, more, f"{sum(one.rows for one in rest):,}", ""])
        return rows

    def __repr__(self) -> str:
        if not self:
            return "No column has a split here within the limits."
        return "\n".join(aligned(self._rows(), left=(0, 2)))

    def _repr_html_(self) -> str | None:
        return html_table(self._rows(), left=(0, 2)) if self else None


def rivals_of(
    scan: NodeScan, hosts: dict[int, int], rows: Training, model: Model, most: int | None
) -> Rivals:
    """`rows` are those that were scanned, without costs or class weights in their weights.

    `hosts` are those of `without_rare_categories`, if the scan took its rows from that.
    """
    shown = rows.target == model.class_of_interest if model.is_classifier else rows.target
    terms = shown * (1.0 if rows.weights is None else rows.weights)
    found = [_rival(scan, hosts, feature, rows, terms) for feature in scan.ranking()[:most]]
    return Rivals(found, model, scan.method.score)


def _rival(
    scan: NodeScan, hosts: dict[int, int], feature: int, rows: Training, terms: Array
) -> Rival:
    # Only these sums are wanted, and `refit` would take four times as long.
    stump = _offered(scan, hosts, feature)
    ends, step = route(stump.tree, rows.cells).node.astype(np.intp), spelt_out(stump, 0)
    counts = np.bincount(ends, rows.counts)
    weights = counts if rows.weights is None else np.bincount(ends, rows.weights)
    rates = np.bincount(ends, terms) / weights.clip(1e-300)
    if not scan.rows.is_summable:
        rates = refit(stump.tree, rows, stump.target).outcome[:, 0]
    branches = [
        RivalBranch(
            condition.describe(named=False, max_categories=FEW_CATEGORIES),
            int(counts[child]),
            float(weights[child]),
            float(rates[child]),
        )
        for child, condition in enumerate(branch_conditions(stump, 0), 1)
    ]
    score, missing = listed(scan, feature).score, step["missing"]
    missing = None if missing == STOPS else missing
    return Rival(step["split"], score, step.get("at"), step.get("groups"), missing, branches)


def _offered(scan: NodeScan, hosts: dict[int, int], feature: int) -> Model:
    split = scan.best_stump(feature).split
    return Model(stump_tree(split and hosting(split, hosts), 1), scan.table.schema)


def offered_step(scan: NodeScan, hosts: dict[int, int], feature: int) -> Plan:
    """A column's best split as a plan's node. Empty if it has none."""
    if feature not in scan.offers:
        return {}
    step = spelt_out(_offered(scan, hosts, feature), 0)
    stops = scan.recipe.stops_at_unknown
    return {key: value for key, value in step.items() if stops or key == "split" or value != STOPS}
