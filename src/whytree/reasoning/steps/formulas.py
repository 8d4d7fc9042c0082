"""Each formula once, in general and with a node's numbers put in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from whytree.kernels.scoring import information
from whytree.reasoning.steps.document import Equation, fraction
from whytree.reasoning.steps.method import Method
from whytree.reasoning.steps.records import Candidate, Group, NodeSteps
from whytree.tree.wording import rounded_text

MOST_TERMS = 12

_SHARE = fraction("n", "N")
_DEFINITIONS = {
    "entropy": "−Σ p log₂ p",
    "Gini": "1 − Σ p²",
    "variance": fraction("Σ (y − mean)²", "N"),
    "deviance": f"{fraction('1', 'N')} × Σ (y ln {fraction('y', 'mean')} − y + mean)",
}


def summed(terms: Sequence[str], sign: str = "+", *, more: bool = False) -> str:
    """Terms with a sign between them, and dots for any that are too many."""
    cut = more or len(terms) > MOST_TERMS
    return f" {sign} ".join([*terms[:4], "⋯"] if cut else terms)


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
            digits = math.floor(math.log10(size)) + 1
            decimals = self.decimals - min(0, digits + 1) - max(0, digits - 3)
            text = f"{value:,.{max(0, decimals)}f}"
        return "−" + text[1:] if text.startswith("-") else text

    def count(self, weight: float) -> str:
        """A count or a value, without the zeros that would only pad it."""
        text = self.number(weight)
        return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text

    def p_value(self, log_p: float) -> str:
        if log_p > -700:
            p = math.exp(log_p)
            return self.number(p) if p >= 1e-4 else rounded_text(p, 3)
        exponent, rest = divmod(log_p / math.log(10), 1)
        return f"{min(9.99, 10**rest):.2f}e{exponent:.0f}"

    def share(self, part: float, whole: float) -> str:
        return fraction(self.count(part), self.count(whole))

    def definitions(self) -> list[Equation]:
        name, score = self.method.impurity, self.method.score
        if score == "chi-square":
            return [
                equation("Expected", fraction("group total × class total", "N")),
                equation("χ²", "Σ " + fraction("(observed − expected)²", "expected")),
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
            return equation(name, self.share(group.impurity * group.weight, group.weight), result)
        if self.method.impurity == "entropy":
            return self.entropy(name, group.counts, group.weight, group.impurity)
        squares = [f"({self.share(count, group.weight)})²" for count in group.counts if count]
        return equation(name, "1 − " + summed(squares, "−"), result)

    def spread(self, steps: NodeSteps) -> list[Equation]:
        """A number target's mean and impurity, from the values themselves where they are few."""
        total, values, mean = steps.total, steps.values or [], steps.total.mean or 0.0
        centre, n = self.count(mean), self.count(total.weight)
        factors = [f"{self.count(w)} × " for w in steps.row_weights or []] or [""] * len(values)
        texts = [self.count(value) for value in values]
        if self.method.impurity == "variance":
            terms = [f"({y} − {_operand(centre)})²" for y in texts]
        else:
            logs = [f"{y} ln {fraction(y, centre)} − {y} + " * (y != "0") for y in texts]
            terms = [f"({log}{centre})" for log in logs]
        added = summed([w + _operand(y) for w, y in zip(factors, texts, strict=True)])
        squares = summed([w + term for w, term in zip(factors, terms, strict=True)])
        mean_steps = (
            f"({added}) / {n}" * bool(values),
            self.share(mean * total.weight, total.weight),
        )
        short = self.impurity(self.impurity_name, total)
        return [
            equation("Mean", *mean_steps, centre),
            equation(short.name, f"[{squares}] / {n}" * bool(values), *short.maths),
        ]

    def gain(self, total: Group, candidate: Candidate) -> list[Equation]:
        """From the groups' impurities to the candidate's score."""
        groups, more = candidate.groups, candidate.n_groups > len(candidate.groups)
        after, gain = candidate.weighted_impurity or 0.0, self.number(candidate.gain or 0.0)
        terms = [
            f"{self.share(group.weight, total.weight)} × {self.number(group.impurity)}"
            for group in groups[: MOST_TERMS + 1]
        ]
        fall = f"{self.number(total.impurity)} − {self.number(after)}"
        lines = [
            equation(
                f"Weighted {self.method.impurity}", summed(terms, more=more), self.number(after)
            ),
            equation("Gain", fall, gain),
        ]
        if (bits := candidate.split_information) is not None:
            weights = [group.weight for group in groups]
            ratio = fraction(gain, self.number(bits)), self.number(candidate.gain_ratio or 0.0)
            lines.append(self.entropy("Split information", weights, total.weight, bits))
            lines.append(equation("Gain ratio", *ratio))
        return lines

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
            equation("p", f"P(χ² ≥ {statistic})", self.p_value(test.log_p)),
        ]


def _operand(number: str) -> str:
    return f"({number})" if number.startswith("−") else number
