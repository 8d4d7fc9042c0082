"""How a tree's segments hold up on new rows: both samples side by side, the PSI, and flags."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from whytree.algorithms.dispersion import is_grouped
from whytree.metrics.groups import without_groups
from whytree.metrics.kinds import sums_type
from whytree.metrics.node_sums import NodeSums
from whytree.metrics.scores import Scores
from whytree.metrics.segment_table import NEW, SegmentTable, ranked_nodes, segment_columns
from whytree.metrics.segment_text import SegmentText, too_narrow
from whytree.text.tables import aligned
from whytree.text.wording import counted, listed
from whytree.tree import Array, Model
from whytree.tree.category_lists import FEW_CATEGORIES, LongLists
from whytree.tree.figures import Figures, figures_of

LEVEL = 0.05
FEW_ROWS = 5
"""Fewer are not tested."""
SOME_SHIFT, LARGE_SHIFT = 0.1, 0.25
"""The conventional limits of the PSI."""
MOST_SEGMENTS, _MOST_LISTED = 40, 8
_DRAINED, _SURELY_SOME = 0.2, 20
"""A segment has nearly emptied with this share of the rows expected, if those were this many."""
METHODS = (
    "A rate has Wilson's 95% interval, and a mean Student's t interval. Weighted rows count as "
    "Kish's effective number.",
    "Gini is 2 × AUC − 1. KS is the Kolmogorov–Smirnov distance between the classes' predicted "
    "chances. Skill is the share of a constant answer's squared error that the tree removes.",
    "PSI is the sum over segments of (new share − old share) × ln(new share ÷ old share). A "
    f"segment that one sample lacks is given half a row. Under {SOME_SHIFT} is stable, and "
    f"from {LARGE_SHIFT} a large shift.",
    f"A segment has moved if the samples differ at {LEVEL:.0%} ÷ the segments tested. Neighbours "
    f"are compared at {LEVEL:.0%}, on the new rows. Rates take the G-test with Yates's correction, "
    f"and means Student's t test. A segment of under {FEW_ROWS} new rows is not tested.",
)
"""For a reader who has no manual. The first is all that one sample needs."""
_OF_GROUPS = " The rows come in groups, so each segment's variance is the cluster-robust one."


def methods_of(model: Model, has_two_samples: bool) -> list[str]:
    first = (sums_type(model).method or METHODS[0]) + _OF_GROUPS * is_grouped(model)
    return [first, *METHODS[1:] * has_two_samples]


class Flag(NamedTuple):
    kind: str
    """`moved`, `swapped`, `alike`, `emptied` or `few`."""
    nodes: tuple[int, ...]
    """One segment, or two neighbours with the higher first."""
    label: str
    """What stands beside the first of them."""
    p_value: float | None = None


@dataclass(frozen=True, eq=False)
class Stability:
    model: Model
    old: NodeSums
    new: NodeSums
    scores: Scores | None
    """On the new rows, if their outcomes are known."""
    training: Scores | None = None
    """On the old rows, if they were at hand."""
    samples: tuple[str, str] = ("training", "new")
    """What to call the rows of each."""
    class_names: Any = None
    successor: Model | None = None
    """The model once refitted on the new rows."""

    def validated(self) -> Scores:
        """The new rows' scores, with all of this in them."""
        assert self.scores is not None
        return replace(self.scores, stability=self)

    @property
    def focus(self) -> int:
        """The class whose rate is compared."""
        return self.model.class_of_interest

    @cached_property
    def figures(self) -> Figures:
        return figures_of(self.model, self.class_names)

    @cached_property
    def nodes(self) -> Array:
        return ranked_nodes(self.model, self.new)

    @cached_property
    def old_scores(self) -> Scores:
        assert self.scores is not None
        return self.training or self.scores.of_leaves(self.model)

    @cached_property
    def psi_terms(self) -> Array:
        """By node. Where one sample has no row it is given half a row, to keep the log finite."""
        old, new = (
            np.where(one.weight > 0, one.share, 0.5 / one.rows.sum())
            for one in (self.old, self.new)
        )
        return (new - old) * np.log(new / old) * (self.old.weight + self.new.weight > 0)

    @property
    def psi(self) -> float:
        """The population stability index of the segments' shares."""
        return float(self.psi_terms.sum())

    @cached_property
    def _tested(self) -> Array:
        is_tested = (self.new.rows >= FEW_ROWS) & (self.old.rows > 0)
        is_tested &= ~np.isnan(self.old.mean + self.new.mean)
        return self.nodes[is_tested[self.nodes]]

    @cached_property
    def flags(self) -> list[Flag]:
        return [*self._moves(self._tested), *self._neighbours(self._tested), *self._sizes()]

    def _moves(self, nodes: Array) -> Iterator[Flag]:
        p_values = self.old.p_values(nodes, self.new, nodes)
        for node, p_value in zip(nodes.tolist(), p_values.tolist(), strict=True):
            # Bonferroni's: a stable tree gets any such flag one time in twenty, whatever its size.
            if p_value * len(nodes) < LEVEL:
                way = "up" if self.new.mean[node] > self.old.mean[node] else "down"
                yield Flag("moved", (node,), f"moved {way}", p_value)

    def _neighbours(self, nodes: Array) -> Iterator[Flag]:
        p_values = self.new.paired_p_values(nodes[:-1], nodes[1:]).tolist()
        rank, old, new = self.model.values[:, self.focus], self.old.mean, self.new.mean
        for high, low, p_value in zip(nodes.tolist(), nodes[1:].tolist(), p_values, strict=False):
            # Shrinkage may rank a pair against its training rows, and that is no swap in itself.
            is_news = old[high] > old[low] or p_value < LEVEL
            if rank[high] > rank[low] and new[high] < new[low] and is_news:
                label = f"swapped rank with {self.model.node_title(low)}"
                label += ", within chance" * (p_value >= LEVEL)
                yield Flag("swapped", (high, low), label, p_value)
            elif p_value >= LEVEL:
                yield Flag(
                    "alike", (high, low), f"no different from {self.model.node_title(low)}", p_value
                )

    def _sizes(self) -> Iterator[Flag]:
        expected, found = (one.share * self.new.rows.sum() for one in (self.old, self.new))
        for node in self.nodes.tolist():
            if expected[node] and not found[node]:
                yield Flag("emptied", (node,), "emptied")
            elif expected[node] >= _SURELY_SOME and found[node] < _DRAINED * expected[node]:
                yield Flag("emptied", (node,), "nearly emptied")
            elif 0 < self.new.rows[node] < FEW_ROWS and self.new.has_outcomes:
                yield Flag("few", (node,), "too few rows to test")

    def table(self, **wording: Any) -> SegmentTable:
        """That of `segments`."""
        labels = defaultdict(list)
        for flag in self.flags:
            labels[flag.nodes[0]].append(flag.label)
        lists = LongLists()
        columns = segment_columns(self.model, self.old, self.new, long_lists=lists, **wording)
        if (fresh := self.successor) is not None:
            columns[f"{NEW}prediction"] = fresh.answers[self.nodes].tolist()
            if fresh.tree.value is not None or not fresh.tree.weight.all():
                columns[f"{NEW}estimate"] = fresh.values[self.nodes, self.focus]
        columns["psi"] = self.psi_terms[self.nodes]
        columns["flags"] = ["; ".join(labels[node]) for node in self.nodes.tolist()]
        return SegmentTable.of(self.model, columns, lists)

    def score_table(self) -> list[list[str]]:
        """The scores of both samples as rows of text, the first a header."""
        assert self.scores is not None
        old, new = self.old_scores, self.scores
        rows = [["Scores", *(f"{one} rows" for one in self.samples)]]
        rows[0].append(f"95% interval ({self.samples[1]})")
        rows.append(["  rows", f"{old.n_rows:,}", f"{new.n_rows:,}", ""])
        return rows + [
            [f"  {line.label}", old.text(line), new.text(line), new.interval_text(line)]
            for line in new.validation_lines()
        ]

    def findings(self) -> list[str]:
        """The PSI and the flags, in sentences."""
        statistic, rows = self.model.target.statistic, f"{self.samples[1]} rows"
        sentences = [self.shift(), *self.moves()]
        for kind, opening in {
            "emptied": "Emptied, or nearly",
            "swapped": "Neighbours that have swapped rank",
            "alike": f"Neighbours whose {statistic}s do not differ beyond chance on the {rows}",
            "few": f"Not tested, with under {FEW_ROWS} {rows}",
        }.items():
            if flags := [flag for flag in self.flags if flag.kind == kind]:
                sentences.append(f"{opening}: {self._places(flags)}.")
        return sentences

    def moves(self) -> list[str]:
        """A sentence for each of the segments that have most surely moved."""
        if not (self.new.has_outcomes and np.any(self.new.rows >= FEW_ROWS)):
            return []
        text = SegmentText(self.figures)
        moved = sorted((one.p_value, one.nodes[0]) for one in self._moves(self._tested))
        sentences = [
            f"In {self.model.node_title(node)} the {text.statistic} moved from "
            f"{text.value(self.old.mean[node])} to {text.value(self.new.mean[node])}, which is "
            "more than chance allows."
            for _, node in moved[:_MOST_LISTED]
        ]
        if rest := len(moved[_MOST_LISTED:]):
            sentences.append(f"It also moved in {counted(rest, 'more segment')}.")
        return sentences or [f"No segment's {text.statistic} has moved more than chance allows."]

    def _places(self, flags: list[Flag]) -> str:
        if len(flags[0].nodes) == 1:
            return listed(self.model.node_title(flag.nodes[0]) for flag in flags)
        pairs = [((flag.p_value or 0) >= LEVEL, *flag.nodes) for flag in flags]
        pairs.sort(key=lambda pair: pair[0])
        places = [
            f"nodes {high} and {low}" + " (beyond chance)" * (not by_chance)
            for by_chance, high, low in pairs[:_MOST_LISTED]
        ]
        rest = len(pairs[_MOST_LISTED:])
        return "; ".join(places) + f"; and {counted(rest, 'more pair')}" * bool(rest)

    def shift(self) -> str:
        """The PSI, in a sentence."""
        opening, psi = "The segments' shares of the rows", f"PSI {self.psi:.3f}"
        if self.psi < SOME_SHIFT:
            return f"{opening} are stable: {psi}, under {SOME_SHIFT}."
        from scipy.special import chdtri

        how, limit = ("a lot", LARGE_SHIFT) if self.psi >= LARGE_SHIFT else ("a little", SOME_SHIFT)
        # Between two samples of one population it is a chi-square, times the sum of 1 ÷ their rows.
        scale = 1 / self.old.all_effective_rows + 1 / self.new.all_effective_rows
        scale *= self.new.dispersion_of_shares
        by_chance = bool(self.psi < scale * chdtri(len(self.nodes) - 1, LEVEL))
        doubt = " With so few rows, that may be chance." * by_chance
        return f"{opening} have shifted {how}: {psi}, over {limit}.{doubt}"

    @property
    def cautions(self) -> list[str]:
        """Which figures not to take at face value."""
        tree, (old, new) = self.model.tree, self.samples
        found = [too_narrow(self.figures, old), *(self.scores.cautions(new) if self.scores else ())]
        if self.scores and self.training is None and tree.spreads and tree.missing_learned.any():
            found.append(
                f"The {old} scores come from the leaves, where a row with a missing value counts "
                "in parts, so they differ a little from the fit's."
            )
        if self.scores and is_grouped(self.model) and self.new.residuals is None:
            found.append(without_groups(self.model, new))
        if self.new.matches(self.old):
            found.append(
                f"The {new} rows fill every segment just as the {old} rows did. If they are the "
                "same rows, this is no test of the tree."
            )
        return [*filter(None, found)]

    def text(self, *, whole: bool = False, gains: bool = False, **wording: Any) -> str:
        """The segments and the findings. Unless `whole`, a long table is cut short."""
        wording = wording or {"max_categories": None if whole else FEW_CATEGORIES}
        table = self.table(most=None if whole else MOST_SEGMENTS, **wording)
        shown = table if whole else table.head(MOST_SEGMENTS)
        text = SegmentText(self.figures, shown)
        lines = text.paired_lines(self.samples, gains=gains)
        if len(shown) < len(table):
            lines.append(f"… and {len(table) - len(shown):,} more, which `segments` lists.")
        lines += table.long_lists.footnotes_to("\n".join(lines))
        remarks = [*text.legend() * gains, *self.cautions]
        return "\n".join([*lines, *remarks, "", *self.findings()])

    def scored_text(self, **options: Any) -> str:
        """That `text`, below any scores."""
        scores = [] if self.scores is None else [*aligned(self.score_table()), ""]
        return "\n".join([*scores, self.text(**options)])

    def to_dict(self) -> dict[str, Any]:
        assert self.scores is not None
        names = [line.name for line in self.scores.validation_lines()]
        training = {name: getattr(self.old_scores, name) for name in names}
        return {
            "psi": self.psi,
            "training": {"rows": self.old_scores.n_rows} | training,
            "rate_of": self.model.target.classes[self.focus] if self.figures.names else None,
            "segments": self.table().to_dicts(),
            "flags": [flag._asdict() for flag in self.flags],
            "findings": self.findings(),
            "cautions": self.cautions,
        }

    def for_sharing(self, fewest: int) -> "Stability":
        """Without what would tell of under `fewest` rows, and is not in the tree itself."""
        new = self.new.withheld(fewest).without_quartiles_of_few(fewest)
        return replace(self, old=self.old.without_quartiles_of_few(fewest), new=new)
