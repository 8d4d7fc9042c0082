"""The working as a textbook's solution: every sentence and table, in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whytree.reasoning.steps.document import Block, Equations, Heading, Paragraph, Table
from whytree.reasoning.steps.formulas import MOST_TERMS, Formulas, equation
from whytree.reasoning.steps.method import Method
from whytree.reasoning.steps.records import Candidate, Group, NodeSteps
from whytree.tree.wording import counted

MOST_LINES = 20
MOST_CLASS_COLUMNS = 8


def joined(names: Sequence[str], most: int = 8) -> str:
    """`a, b and c`."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


@dataclass(frozen=True)
class Narrative:
    method: Method
    formulas: Formulas

    def opening(self, n_rows: int, n_columns: int) -> Iterator[Block]:
        method = self.method
        yield Heading(1, f"{method.algorithm} for {method.target}, step by step")
        symbol = "p is a class's share of the rows" if method.classes else "y is a row's value"
        letters = f"{symbol}, N is the count in the node and n the count in one group"
        if method.score == "chi-square":
            letters = "N is the count in the node"
        yield Paragraph(
            f"The table has {counted(n_rows, 'row')} and {counted(n_columns, 'column')} to predict "
            f"{method.target} from. At each node, every column offers its best way to divide the "
            f"rows into groups, and the highest {method.score} wins. Below, {letters}."
        )
        yield Equations(self.formulas.definitions())
        if method.class_factors is not None:
            factors = [
                f"{self.formulas.count(factor)} for {name}"
                for name, factor in zip(method.classes, method.class_factors, strict=True)
            ]
            yield Paragraph(f"Class weights and costs make a row count as {joined(factors)}.")

    def node(self, steps: NodeSteps) -> Iterator[Block]:
        yield Heading(2, f"Node {steps.node}: {steps.rule}")
        yield from self._summary(steps)
        for candidate in sorted(steps.candidates, key=lambda candidate: candidate.position):
            if candidate.groups:
                yield from self._candidate(steps, candidate)
        if steps.candidates:
            yield Heading(3, "Decision")
            yield from self._ranking(steps)
        yield from self._split(steps) if steps.branches else self._leaf(steps)

    def _summary(self, steps: NodeSteps) -> Iterator[Block]:
        total, formulas = steps.total, self.formulas
        said = counted(total.rows, "row")
        if steps.row_numbers is not None and steps.node:
            weights = [f" (× {formulas.count(w)})" * (w != 1) for w in steps.row_weights or []]
            numbers = zip(steps.row_numbers, weights or [""] * total.rows, strict=True)
            listed = joined([f"{number}{weight}" for number, weight in numbers], total.rows)
            said = f"Rows {listed} ({said})" if total.rows > 1 else f"Row {listed}"
        if formulas.count(total.weight) != f"{total.rows:,}":
            said += f", with a weighted count of {formulas.count(total.weight)}"
        if total.counts is None:
            yield Paragraph(f"{said}.")
            if total.rows > 1:
                yield Equations(formulas.spread(steps))
            return
        present = [(self.method.classes[at], total.counts[at]) for at in self._classes(total)]
        tally = [f"{formulas.count(count)} {self._class_name(name)}" for name, count in present]
        n_others = sum(map(bool, total.counts)) - len(present)
        tally += [f"the rest in {counted(n_others, 'other class', 'other classes')}"] * bool(
            n_others
        )
        yield Paragraph(f"{said}: {joined(tally, len(tally))}.")
        lines = [
            equation(
                f"P({name})", formulas.share(n, total.weight), formulas.number(n / total.weight)
            )
            for name, n in present
        ]
        if self.method.score != "chi-square":
            lines.append(formulas.impurity(formulas.impurity_name, total))
        if total.impurity or not steps.node:
            yield Equations(lines)

    def _class_name(self, name: str) -> str:
        """After a count, a bare `1` would read as another number."""
        return name if name[:1].isalpha() else f"of class {name}"

    def _classes(self, total: Group) -> list[int]:
        """The classes that a node's tables show: those present, or the commonest of very many."""
        counts = total.counts or []
        present = [at for at, count in enumerate(counts) if count]
        return sorted(sorted(present, key=lambda at: -counts[at])[:MOST_CLASS_COLUMNS])

    def _candidate(self, steps: NodeSteps, candidate: Candidate) -> Iterator[Block]:
        formulas, name = self.formulas, self.formulas.impurity_name
        yield Heading(3, f"Split on {candidate.column}?")
        if candidate.trials:
            yield from self._trials(candidate)
        elif candidate.search:
            yield Paragraph(f"This is the best of {candidate.search}.")
        yield self._groups(steps.total, candidate)
        if candidate.test is not None:
            yield Equations(formulas.chi_square(steps.total, candidate))
            return
        groups = candidate.groups if candidate.n_groups <= MOST_TERMS else []
        lines = [formulas.impurity(f"{name}({group.label})", group) for group in groups]
        yield Equations([*lines, *formulas.gain(steps.total, candidate)])

    def _trials(self, candidate: Candidate) -> Iterator[Block]:
        by = "χ²" if candidate.test else "Gain"
        rows = [
            [trial.split, self.formulas.number(trial.score), "best" * trial.best]
            for trial in candidate.trials
        ]
        yield Paragraph("Try a threshold between each two neighbouring values, and keep the best:")
        yield Table([["Threshold", by, ""], *rows], (0, 2))

    def _groups(self, total: Group, candidate: Candidate) -> Table:
        formulas, classes = self.formulas, self._classes(total)
        expected = candidate.test and candidate.test.expected
        head = [candidate.column, *(self.method.classes[at] for at in classes)]
        if expected:
            head[1:] = [f"{name} (expected)" for name in head[1:]]
        head += ["Total"] if classes else ["Count", "Mean"]
        rows = [head + [formulas.impurity_name] * (not expected)]
        for place, group in enumerate(candidate.groups[:MOST_LINES]):
            cells = [formulas.count((group.counts or [])[at]) for at in classes]
            if expected:
                pairs = zip(cells, classes, strict=True)
                cells = [f"{cell} ({formulas.count(expected[place][at])})" for cell, at in pairs]
            cells.append(formulas.count(group.weight))
            if group.mean is not None:
                cells.append(formulas.number(group.mean))
            rows.append([group.label, *cells, *[formulas.number(group.impurity)] * (not expected)])
        if (n_more := candidate.n_groups - MOST_LINES) > 0:
            rows.append([f"and {n_more:,} more", *[""] * (len(rows[0]) - 1)])
        return Table(rows)

    def _ranking(self, steps: NodeSteps) -> Iterator[Block]:
        rows = [["Column", self.method.score.capitalize(), "Split", ""]]
        for candidate in steps.candidates:
            remark = "chosen" if candidate.chosen else "tie" * candidate.tied
            score = self.formulas.number(candidate.score)
            rows.append([candidate.column, score, candidate.split, remark])
        if len(rows) > 2:
            yield Table(rows, (0, 2, 3))
        asides = []
        if (n_more := steps.n_candidates - len({one.column for one in steps.candidates})) > 0:
            asides.append(f"Not listed: {counted(n_more, 'column')} that rank lower.")
        if steps.constant:
            asides.append(f"Only one value here, so no split: {joined(steps.constant)}.")
        if steps.barred:
            asides.append(f"No split within the limits: {joined(steps.barred)}.")
        if asides:
            yield Paragraph(" ".join(asides))

    def _split(self, steps: NodeSteps) -> Iterator[Block]:
        chosen = next(candidate for candidate in steps.candidates if candidate.chosen)
        score, value = self.method.score, self.formulas.number(chosen.score)
        tied = [candidate.column for candidate in steps.candidates if candidate.tied]
        if steps.reason:
            why = f"its {score}, {value}, does not rank first, but {steps.reason}"
        elif tied:
            why = (
                f"it ties with {joined(tied)} at a {score} of {value}, and the earlier column wins"
            )
        elif len(steps.candidates) == 1:
            why = "it is the only column that can divide these rows"
        else:
            why = f"it has the highest {score}, {value}"
        yield Paragraph(f"Split on {chosen.column}: {why}.", strong=True)
        if not chosen.score:
            yield Paragraph("This split gains nothing itself, but the splits below it may.")
        rows = [
            [branch.condition, f"{branch.rows:,}", f"→ node {branch.node}"]
            for branch in steps.branches[:MOST_LINES]
        ]
        if (n_more := chosen.n_groups - MOST_LINES) > 0:
            rows.append([f"and {n_more:,} more", "", ""])
        yield Table([["Branch", "Rows", ""], *rows], (0, 2))

    def _leaf(self, steps: NodeSteps) -> Iterator[Block]:
        answer, counts = steps.prediction, steps.total.counts or []
        if not isinstance(answer, str):
            answer = self.formulas.count(answer) + ", the mean" * (steps.total.impurity > 0)
        elif steps.expected_costs is not None:
            costs = zip(self.method.classes, steps.expected_costs, strict=True)
            said = [f"{self.formulas.number(cost)} for {name}" for name, cost in costs]
            yield Paragraph(f"The expected cost per row of each prediction is {joined(said)}.")
            answer += ", the cheapest"
        elif sum(count >= max(counts) * (1 - 1e-10) for count in counts) > 1:
            answer += ", the first in sorted order of the classes that tie"
        elif steps.total.impurity:
            answer += ", the commonest class"
        yield Paragraph(
            f"This is a leaf, because {steps.reason}. It predicts {answer}.", strong=True
        )
