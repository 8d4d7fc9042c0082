"""Each formula once, in general and with a node's numbers put in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from whytree.kernels.criteria import information
from whytree.reasoning.steps.document import Equation, fraction
from whytree.reasoning.steps.method import Method
from whytree.reasoning.steps.records import Candidate, Group
from whytree.text.wording import p_value_text

MOST_TERMS = 12

_SHARE = fraction("n", "N")
_DEFINITIONS = {
    "entropy": "−Σ p log₂ p",
    "Gini": "1 − Σ p²",
    "variance": fraction("Σ (y − mean)²", "N"),
    "absolute error": fraction("Σ |y − median|", "N"),
    "half deviance": f"{fraction('1', 'N')} × Σ (y ln {fraction('y', 'mean')} − y + mean)",
}


def summed(terms: Sequence[str], sign: str = "+", *, more: bool = False) -> str:
    """Terms with a sign between them, and dots for any that are too many."""
    cut = more or len(terms) > MOST_TERMS
    return f" {sign} ".join([*terms[:6], "⋯"] if cut else terms)


def equation(name: str, *maths: str) -> Equation:
    """Leaves out any step that is empty or only repeats another."""
    return Equation(name, list(dict.fromkeys(filter(None, maths))))


@dataclass(frozen=True)
class Formulas:
    method: Method
    decimals: int

    @property
    def impurity_name(self) -> str:
        return self.method.impurity.capitalize()

    def number(self, value: float) -> str:
        """To the set decimals; with more where it is small, and fewer where it is large."""
        size = abs(value)
        if size and not 1e-5 <= size < 1e15:
            text = f"{value:.{max(2, self.decimals - 1)}e}"
        elif math.isclose(value, round(value), rel_tol=1e-14):
            text = f"{round(value):,}"
        else:
            extra = 2 - math.floor(math.log10(size)) - 4 if size < 1e-3 else -2 * (size >= 1000)
            text = f"{value:,.{max(0, self.decimals + extra)}f}"
        return "−" + text[1:] if text.startswith("-") else text

    def count(self, weight: float) -> str:
        """A count or a value, without the zeros that would only pad it."""
        text = self.number(weight)
        return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text

    def from_log(self, log: float) -> str:
        """A p-value or a multiplier, either of which can be beyond a float's range."""
        if not -9 < log < 25:
            return p_value_text(log, max(3, self.decimals - 1))
        return self.number(float(f"{math.exp(log):.12g}"))

    def score(self, candidate: Candidate) -> str:
        if candidate.grouping is None:
            underflowed = self.method.score == "adjusted p" and not candidate.score
            return "< 1e-300" if underflowed else self.number(candidate.score)
        return self.from_log(min(0.0, candidate.grouping.log_adjusted_p))

    def share(self, part: float, whole: float) -> str:
        return fraction(self.count(part), self.count(whole))

    def definitions(self) -> list[Equation]:
        name, score = self.method.impurity, self.method.score
        adjusted = [equation("Adjusted p", "p × multiplier")] * (score == "adjusted p")
        if self.method.tests and self.method.classes:
            return [
                equation("Expected", fraction("group total × class total", "N")),
                equation("χ²", "Σ " + fraction("(observed − expected)²", "expected")),
                *adjusted,
            ]
        if self.method.tests:
            return [
                equation("Variance", _DEFINITIONS[name]),
                equation("Between", "Σ n × (mean of the group − mean of the node)²"),
                equation("Within", "Σ n × variance of the group"),
                equation("F", fraction("between / (groups − 1)", "within / (N − groups)")),
                *adjusted,
            ]
        lines = [
            equation(self.impurity_name, _DEFINITIONS[name]),
            equation(f"Weighted {name}", f"Σ {_SHARE} × {name} of the group"),
            equation("Gain", f"{name} of the node − weighted {name}"),
        ]
        if score == "gain ratio":
            lines.append(equation("Split information", f"−Σ {_SHARE} log₂ {_SHARE}"))
            lines.append(equation("Gain ratio", fraction("gain", "split information")))
        return lines

    def entropy(self, name: str, parts: Sequence[float], whole: float, result: float) -> Equation:
        parts = [part for part in parts if part > 0]
        shares = [self.share(part, whole) for part in parts[: MOST_TERMS + 1]]
        more = not math.isclose(sum(parts), whole)
        terms = "−" + summed([f"{share} log₂ {share}" for share in shares], "−", more=more)
        bits = [self.number(information(part, whole)) for part in parts[: MOST_TERMS + 1]]
        return equation(name, terms, summed(bits, more=more), self.number(result))

    def impurity(self, name: str, group: Group) -> Equation:
        result = self.number(group.impurity)
        if group.counts is None:
            summed_up = self.share(group.impurity * group.weight, group.weight)
            return equation(name, self._deviations(group), summed_up, result)
        if self.method.impurity == "entropy":
            return self.entropy(name, group.counts, group.weight, group.impurity)
        squares = [f"({self.share(count, group.weight)})²" for count in group.counts if count]
        return equation(name, "1 − " + summed(squares, "−"), result)

    def _deviations(self, group: Group) -> str:
        """A number target's impurity, value by value. Empty where the values are not given."""
        mean, texts = self.count(group.mean or 0.0), list(map(self.count, group.values or []))
        if not (texts and group.impurity):
            return ""
        if self.method.impurity == "variance":
            terms = [f"({y} − {operand(mean)})²" for y in texts]
        elif self.method.impurity == "absolute error":
            terms = [f"|{y} − {operand(mean)}|" for y in texts]
        else:
            logs = [f"{y} ln {fraction(y, mean)} − {y} + " * (y != "0") for y in texts]
            terms = [f"({log}{mean})" for log in logs]
        return f"[{summed(terms)}] / {group.rows}"

    def centre(self, group: Group) -> Equation:
        """A number target's mean or median."""
        name, mean = self.method.statistic.capitalize(), group.mean or 0.0
        if self.method.statistic == "median":
            ascending = "; ".join(map(self.count, sorted(group.values or [])))
            return equation(name, ascending and f"middle of ({ascending})", self.count(mean))
        texts = [operand(self.count(y)) for y in group.values or []]
        added = f"({summed(texts)}) / {group.rows}" * (len(texts) > 1)
        return equation(
            name, added, self.share(mean * group.weight, group.weight), self.count(mean)
        )

    def gain(self, total: Group, candidate: Candidate) -> list[Equation]:
        """From the groups' impurities to the candidate's score."""
        groups, more = candidate.groups, candidate.n_groups > len(candidate.groups)
        known, penalty = candidate.known or total, candidate.penalty
        after, gain = (
            self.number(candidate.weighted_impurity or 0),
            self.number(candidate.gain or 0),
        )
        terms = [
            f"{self.share(group.weight, known.weight)} × {self.number(group.impurity)}"
            for group in groups[: MOST_TERMS + 1]
        ]
        parts = [self.number(one.weight / known.weight * one.impurity) for one in groups]
        weighted = summed(terms, more=more), summed(parts, more=more), after
        lines = [equation(f"Weighted {self.method.impurity}", *weighted)]
        fall, weights = f"{self.number(known.impurity)} − {after}", [one.weight for one in groups]
        if known is not total:
            lines.append(self.impurity(f"{self.impurity_name}({known.label})", known))
            fall = f"{self.share(known.weight, total.weight)} × ({fall})"
            weights.append(total.weight - known.weight)
        if penalty is not None:
            bits = fraction(f"log₂({max(1, penalty.n_cuts):,})", self.count(total.weight))
            lines.append(equation("Penalty", bits, self.number(penalty.bits)))
            fall += f" − {self.number(penalty.bits)}"
        lines.append(equation("Gain", fall, gain))
        if (spread := candidate.split_information) is not None:
            ratio = fraction(gain, self.number(spread)), self.number(candidate.gain_ratio or 0.0)
            lines.append(self.entropy("Split information", weights, total.weight, spread))
            lines.append(equation("Gain ratio", *ratio))
        return lines

    def average(self, gains: list[float], average: float) -> Equation:
        added = f"({summed([self.number(gain) for gain in gains])}) / {len(gains):,}"
        return equation("Average gain", added * (len(gains) > 1), self.number(average))

    def chi_square(self, total: Group, candidate: Candidate) -> list[Equation]:
        test, counts, first = candidate.test, total.counts, candidate.groups[0]
        assert test is not None and test.expected is not None and counts is not None
        cells = [
            (observed, expected)
            for group, row in zip(candidate.groups, test.expected, strict=True)
            for observed, expected in zip(group.counts or [], row, strict=True)
            if expected
        ][: MOST_TERMS + 1]
        terms = [fraction(f"({self.count(o)} − {self.count(e)})²", self.count(e)) for o, e in cells]
        parts = [self.number(round((o - e) ** 2 / e, 12)) for o, e in cells]
        present, statistic = [at for at, n in enumerate(counts) if n], self.number(test.statistic)
        product = f"{self.count(first.weight)} × {self.count(counts[present[0]])}"
        return [
            equation(
                "Expected, first cell",
                fraction(product, self.count(total.weight)),
                self.count(cells[0][1]),
            ),
            equation("χ²", summed(terms), summed(parts), statistic),
            equation("df", f"({candidate.n_groups:,} − 1) × ({len(present)} − 1)", f"{test.df:,}"),
            equation("p", f"P(χ² ≥ {statistic})", self.from_log(test.log_p)),
        ]

    def f_test(self, total: Group, candidate: Candidate) -> list[Equation]:
        test, groups, centre = candidate.test, candidate.groups, total.mean or 0.0
        assert test is not None
        mean, more = operand(self.count(centre)), candidate.n_groups > len(groups)
        apart = [f"{self.count(g.weight)} × ({self.count(g.mean or 0)} − {mean})²" for g in groups]
        inside = [f"{self.count(g.weight)} × {self.number(g.impurity)}" for g in groups]
        within = (candidate.weighted_impurity or 0.0) * total.weight
        sums = self.number(total.impurity * total.weight - within), self.number(within)
        df, statistic = (str(test.df), self.count(test.df_within or 0)), self.number(test.statistic)
        ratio = fraction(f"{sums[0]} / {df[0]}", f"{sums[1]} / {df[1]}")
        return [
            equation("Between", summed(apart, more=more), sums[0]),
            equation("Within", summed(inside, more=more), sums[1]),
            # With no spread inside the groups, or too few rows, the engine stands in a figure.
            equation("F", ratio * (within > 0 and (test.df_within or 0) > 0), statistic),
            equation("df", f"({df[0]}; {df[1]})"),
            equation("p", f"P(F ≥ {statistic})", self.from_log(test.log_p)),
        ]

    def adjusted(self, candidate: Candidate) -> list[Equation]:
        """Bonferroni's adjustment for the groupings that merging could have found."""
        test, grouping = candidate.test, candidate.grouping
        assert test is not None and grouping is not None
        multiplier = self.from_log(grouping.log_multiplier)
        product = f"{self.from_log(test.log_p)} × {multiplier}"
        capped = f"min(1, {product})" if grouping.log_adjusted_p > 0 else product
        c, r = grouping.n_categories, candidate.n_groups
        ways = {
            "nominal": f"S({c}, {r})",
            "ordinal": f"C({c - 1}, {r - 1})",
            "floating": f"C({c - 2}, {r - 2}) + {r} × C({c - 2}, {r - 1})",
        }[grouping.kind]
        if self.method.exhaustive and c > 2:
            pairs = f"{c} × {c - 1}" + f" × {c + 1}" * (grouping.kind == "nominal")
            ways = f"max({ways}, {fraction(pairs, '2')})"
        return [
            equation("Multiplier", ways, multiplier),
            equation("Adjusted p", capped, self.score(candidate)),
        ]


def operand(number: str) -> str:
    return f"({number})" if number.startswith("−") else number
