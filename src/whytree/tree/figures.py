"""The figures that a view shows for a node: its rows, its rate or mean, and its answer.

A view takes them from `figures_of`, and so need not ask what the target is. Rates and means are the
observed ones, which a reader can check against the counts. Where the tree predicts something else,
that *estimate* stands beside them.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from whytree.text.wording import (
    count_text,
    counted,
    listed,
    p_value_text,
    percent_text,
    printable,
    rounded_text,
)
from whytree.tree.column import Label
from whytree.tree.model import Model
from whytree.tree.naming import class_phrase, class_texts
from whytree.tree.structure import Array

_MOST_RATES = 5


def is_weighted(model: Model) -> bool:
    """Whether weight is something other than a count of rows, whole or fractional."""
    # Below a split that spreads, rows count in part even without weights.
    nodes = slice(1 if model.tree.spreads else None)
    return not np.allclose(model.tree.weight[nodes], model.tree.n_rows[nodes], rtol=1e-9, atol=0)


@dataclass(frozen=True)
class Figures(ABC):
    test_symbol: ClassVar[str]
    """Of the statistic in `Tree.test`."""
    weight_name: ClassVar[str] = "weight"

    model: Model
    class_names: Any = None
    decimals: int | None = None
    """Of rates and means. By default, as many as they need."""

    @cached_property
    def names(self) -> list[str]:
        """Of the classes, if there are any."""
        return [printable(text) for text in class_texts(self.model, self.class_names)]

    @cached_property
    def weighted(self) -> bool:
        return is_weighted(self.model)

    @cached_property
    def target(self) -> str:
        return printable(self.model.target.name)

    @property
    def has_estimates(self) -> bool:
        return self.model.tree.value is not None

    @property
    def estimate_name(self) -> str:
        return "estimate" if self.model.class_factors is None else "weighted"

    @property
    def rising(self) -> int:
        """The sign in `monotonic_cst` under which the figure that is shown rises."""
        return -1 if self.names and self.model.class_of_interest == 0 else 1

    @property
    def footnotes(self) -> list[str]:
        params, lines = self.model.params, []
        if params.get("shrinkage"):
            lines.append(
                f"The tree predicts the estimate: a group's {self.model.target.statistic} drawn "
                "towards its parent's, more so if it is small."
            )
        if self.model.class_factors is not None:
            lines.append(
                "The tree decides by the weighted rate, which counts some classes for more. "
                "Every other figure is as observed."
            )
        directions = params.get("monotonic_cst") or {}
        for sign, word in ((self.rising, "fall"), (-self.rising, "rise")):
            if names := [name for name, own in directions.items() if own == sign]:
                column = printable(listed(names, 5))
                lines.append(f"Estimates are adjusted so that they never {word} with {column}.")
        inherited = f"A group with no rows takes its parent's {self.model.target.statistic}."
        return lines * self.has_estimates + [inherited] * (not self.model.tree.weight.all())

    def rows(self, node: int) -> str:
        tree = self.model.tree
        return count_text((tree.n_rows if self.weighted else tree.weight).item(node))

    def counted_rows(self, node: int, noun: str = "row") -> str:
        return f"{(rows := self.rows(node))} {noun}{'s' * (rows != '1')}"

    def share(self, node: int) -> str:
        weight = self.model.tree.weight
        return percent_text(weight.item(node) / weight.item(0))

    def observed(self, node: int) -> str:
        return self.text(self.model.observed.item(node, self.shown(node)))

    def estimates(self, node: int, template: str = "{name} {}") -> list[str]:
        """What the node predicts in place of `observed`. Empty in a tree that has no estimates."""
        if not self.has_estimates:
            return []
        value = self.model.values.item(node, self.shown(node))
        return [template.format(self.text(value), name=self.estimate_name)]

    def test(self, node: int) -> str:
        """The significance test behind a split. Empty if there was none."""
        if (tests := self.model.tree.test) is None or self.model.tree.is_leaf[node]:
            return ""
        statistic, freedom, log_p = tests[node].tolist()
        found = f"{self.test_symbol} = {rounded_text(statistic)}, df = {count_text(freedom)}"
        return f"{found}, adjusted p = {p_value_text(log_p)}"

    def tallies(self, node: int) -> dict[str, str]:
        """For a table, by heading: what comes between a node's size and `observed`."""
        return {}

    def doubts(self, node: int) -> dict[str, str]:
        """The same for what follows `observed`."""
        return {}

    @property
    def subject(self) -> str:
        """What a number target's figure is: `mean price`."""
        return f"{self.heading} {self.target}"

    @property
    def size_name(self) -> str:
        """What a node's share is of."""
        return "rows"

    def class_counts(self, node: int) -> list[float]:
        return self.model.tree.outcome[node, : len(self.names)].tolist()

    @abstractmethod
    def shown(self, node: int) -> int:
        """Which entry of a node's value stands for it."""

    @abstractmethod
    def text(self, value: float) -> str:
        """One rate or mean."""

    @abstractmethod
    def name_of(self, position: int) -> str:
        """What to call one entry of a value."""

    @property
    def heading(self) -> str:
        """For a column of `observed`."""
        return self.name_of(0)

    @abstractmethod
    def decision(self, node: int) -> str:
        """The class that a node predicts. Empty for a number, which its figures already give."""

    @abstractmethod
    def caption(self, node: int) -> str:
        """`observed`, named: `12% yes` or `mean 3.5`."""

    @abstractmethod
    def leaf_captions(self, node: int) -> list[str]:
        """What a node predicts, and then its other figures."""

    @abstractmethod
    def outcome(self, node: int) -> str:
        """What a node's training rows showed, in a few words."""

    @abstractmethod
    def overview(self) -> str:
        """What the tree predicts and what all its training rows showed, in sentences."""

    @abstractmethod
    def prediction(self, value: Array) -> str:
        """What a row with this value is predicted, and how surely."""

    @abstractmethod
    def probabilities(self, value: Array) -> dict[Label, float] | None: ...


class Rates(Figures):
    test_symbol = "χ²"

    def shown(self, node: int) -> int:
        return self.model.rated_class(node) if self._rated is None else self._rated

    @cached_property
    def _rated(self) -> int | None:
        return self.model.class_of_interest if self.model.rates_one_class else None

    def text(self, value: float) -> str:
        return percent_text(value) if self.decimals is None else f"{value:.{self.decimals}%}"

    def name_of(self, position: int) -> str:
        return self._phrases[position]

    @cached_property
    def _phrases(self) -> list[str]:
        given = self.model.target.classes if self.class_names is None else self.names
        return [printable(class_phrase(self.target, label)) for label in given]

    @property
    def heading(self) -> str:
        return (
            self.name_of(self.model.class_of_interest) if self.model.rates_one_class else "correct"
        )

    def decision(self, node: int) -> str:
        return self.names[self.model.decisions.item(node)]

    def caption(self, node: int) -> str:
        return f"{self.observed(node)} {self.name_of(self.shown(node))}"

    def leaf_captions(self, node: int) -> list[str]:
        return [self.decision(node), self.caption(node), *self.estimates(node)]

    def outcome(self, node: int) -> str:
        rates = self.model.observed[node]
        commonest = [at for at in np.argsort(-rates, kind="stable")[:3] if rates[at]]
        if self.model.shown_class is not None:
            commonest = list(dict.fromkeys([self.model.shown_class, *commonest]))
        listed = ", ".join(f"{self.text(rates[at])} {self.name_of(at)}" for at in commonest)
        estimates = [f"{one} {self.name_of(self.shown(node))}" for one in self.estimates(node)]
        return "; ".join([listed, *estimates])

    def overview(self) -> str:
        shares = self.model.observed[0]
        commonest = np.argsort(-shares, kind="stable")[:_MOST_RATES]
        listed = ", ".join(f"{self.text(shares[at])} {self.names[at]}" for at in commonest)
        rest = len(shares) - len(commonest)
        more = f", and {counted(rest, 'rarer class', 'rarer classes')}" * bool(rest)
        return f"The tree predicts {self.target}. The training rows were {listed}{more}."

    def prediction(self, value: Array) -> str:
        chosen = self.model.decide(value[None])[0]
        is_unlikely = bool(value[chosen] < value.max() - 1e-9)
        cheapest = ", but any other answer is expected to cost more" * is_unlikely
        return f"{self.names[chosen]} (probability {self.text(value[chosen])}{cheapest})"

    def probabilities(self, value: Array) -> dict[Label, float]:
        return dict(zip(self.model.classes.tolist(), value.tolist(), strict=True))


class Averages(Figures):
    test_symbol = "F"

    def shown(self, node: int) -> int:
        return 0

    def text(self, value: float) -> str:
        if self.decimals is None:
            return rounded_text(value, self._digits)
        return f"{value:,.{self.decimals}f}"

    @cached_property
    def _digits(self) -> int:
        """Enough to tell the means apart where they are close beside their size, as years are."""
        means = self.model.observed
        size, span = float(abs(means).max()), float(means.max() - means.min())
        return max(4, min(15, 3 + int(math.log10(size / span)))) if span else 4

    def name_of(self, position: int) -> str:
        return self.model.target.statistic

    def decision(self, node: int) -> str:
        return ""

    def caption(self, node: int) -> str:
        return f"{self.heading} {self.observed(node)}"

    def leaf_captions(self, node: int) -> list[str]:
        return [*self.estimates(node), self.caption(node)]

    def outcome(self, node: int) -> str:
        return "; ".join([self.caption(node), *self.estimates(node)])

    def overview(self) -> str:
        average = f"whose {self.heading} in training was {self.observed(0)}"
        return f"The tree predicts {self.target}, {average}."

    def prediction(self, value: Array) -> str:
        return self.text(float(value[0]))

    def probabilities(self, value: Array) -> None:
        return None


class EventRates(Averages):
    weight_name = "exposure"

    @cached_property
    def weighted(self) -> bool:
        return True

    @property
    def size_name(self) -> str:
        return self.weight_name

    @cached_property
    def unit(self) -> str:
        return f"per unit of {printable(self.model.target.exposure or '')}"

    @property
    def subject(self) -> str:
        return f"rate of {self.target}"

    @property
    def footnotes(self) -> list[str]:
        return [f"A rate is {self.target} {self.unit}.", *super().footnotes]

    def _events(self, node: int) -> str:
        tree = self.model.tree
        return count_text(round(float(tree.weight[node] * tree.outcome[node, 0]), 6))

    def _interval(self, node: int) -> str:
        tree = self.model.tree
        dispersion = 1 if tree.dispersion is None else tree.dispersion[node]
        ends = poisson_bounds(tree.outcome[node, 0], tree.weight[node] / dispersion)
        return " to ".join(self.text(float(end)) for end in ends) if tree.weight[node] else "n/a"

    def tallies(self, node: int) -> dict[str, str]:
        return {"events": self._events(node)}

    def doubts(self, node: int) -> dict[str, str]:
        return {"95% interval": self._interval(node)}

    def _tally(self, node: int) -> str:
        events = self._events(node)
        return f"{events} event{'s' * (events != '1')}"

    def leaf_captions(self, node: int) -> list[str]:
        return [*super().leaf_captions(node), f"CI {self._interval(node)}", self._tally(node)]

    def outcome(self, node: int) -> str:
        return "; ".join([self._record(node), *self.estimates(node)])

    def _record(self, node: int) -> str:
        exposure = count_text(float(self.model.tree.weight[node]))
        rate = f"{self.caption(node)} (95% interval {self._interval(node)})"
        return f"{self._tally(node)} in an exposure of {exposure}, {rate}"

    def overview(self) -> str:
        return f"The tree predicts {self.target} {self.unit}. Training had {self._record(0)}."

    def prediction(self, value: Array) -> str:
        return f"{super().prediction(value)} {self.unit}"


def poisson_bounds(rate: Any, exposure: Any) -> tuple[Any, Any]:
    """Garwood's exact 95% interval, of numbers or arrays. NaN where there is no exposure."""
    from scipy.special import gammaincinv

    events, exposure = rate * exposure, np.where(exposure > 0, exposure, np.nan)
    low = np.where(events > 0, gammaincinv(events, 0.025), 0.0)
    return low / exposure, gammaincinv(events + 1, 0.975) / exposure


_BY_TASK: dict[str, type[Figures]] = {"classification": Rates, "regression": Averages}


def figures_of(model: Model, class_names: Any = None, decimals: int | None = None) -> Figures:
    kind = EventRates if model.target.exposure else _BY_TASK[model.target.task]
    return kind(model, class_names, decimals)
