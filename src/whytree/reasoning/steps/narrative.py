"""The working as a textbook's solution: every sentence, in order."""

from collections.abc import Iterator

from whytree.reasoning.steps.document import (
    Element,
    Equations,
    Heading,
    Outline,
    Paragraph,
    Tabular,
)
from whytree.reasoning.steps.formulas import MOST_TERMS, Formulas, equation
from whytree.reasoning.steps.pruning_text import pruning_at, pruning_rules
from whytree.reasoning.steps.records import Candidate, Group, Grouping, NodeSteps, TreeLine
from whytree.reasoning.steps.shrinkage import shrinkage_rules, shrinkage_working
from whytree.reasoning.steps.tables import Tables, shown_classes
from whytree.text.wording import counted, listed
from whytree.tree import TIE

_WHO_MERGES = {
    "nominal": "Any two of its {} categories may merge.",
    "ordinal": "Its {} categories have an order, so only neighbours may merge.",
    "floating": "Of its {} categories, neighbours may merge, and the missing one may join any.",
}


class Narrative:
    def __init__(self, formulas: Formulas) -> None:
        self.method, self.formulas, self.tables = formulas.method, formulas, Tables(formulas)
        self.best = f"{'lowest' if self.method.alpha_split else 'highest'} {self.method.score}"

    def opening(self, n_rows: int, n_columns: int) -> Iterator[Element]:
        method = self.method
        rule = f"the {self.best} wins."
        if method.searched:
            rule = (
                f"a greedy tree would take the {self.best}. This one was found by a search over "
                "whole trees, so its split may be another."
            )
        way = "one way, drawn at random," if method.drawn else "its best way"
        yield Heading(1, f"{method.algorithm} for {method.target}, step by step")
        yield Paragraph(
            f"The table has {counted(n_rows, 'row')}, and {counted(n_columns, 'column')} to "
            f"predict {method.target} from. At each node, every column offers {way} to "
            f"divide the rows into groups, and {rule}"
        )
        yield Equations(self.formulas.definitions())
        letters = [f"N is the {method.size_name} of rows in the node"]
        if not (method.tests and method.classes):
            symbol = "p a class's share of the rows" if method.classes else "y a row's value"
            letters += [f"n the {method.size_name} in one group", symbol]
        if method.impurity == "half deviance":
            letters.append("the deviance Poisson's")
        yield Paragraph(f"Here {listed(letters)}. Figures are rounded only for display.")
        if method.exposure is not None:
            yield Paragraph(
                f"Each row counts as its {method.exposure}, and its value is its {method.target} "
                f"÷ its {method.exposure}. So a group's mean is its rate: all its events ÷ all its "
                "exposure."
            )
        if method.alpha_split is not None:
            yield Paragraph(self._merging_rules())
        least = self.formulas.count(method.least_branch)
        if method.needs_average_gain:
            yield Paragraph(
                f"A split needs two branches with a count of at least {least}, and only columns "
                "with at least the average gain compete. A number column's gain pays a penalty "
                "for its choice among the thresholds. A row with no value is left out of that "
                "column's groups, and goes down every branch as a fraction of a row."
            )
        elif method.least_branch > 1:
            yield Paragraph(f"Every branch needs a count of at least {least}.")
        yield from pruning_rules(self.formulas)
        yield from shrinkage_rules(self.formulas)
        if method.class_factors is not None:
            factors = zip(method.classes, method.class_factors, strict=True)
            said = [f"{self.formulas.count(factor)} for {name}" for name, factor in factors]
            yield Paragraph(f"Class weights and costs make a row count as {listed(said)}.")

    def _merging_rules(self) -> str:
        until = f"while its p is above {self.method.alpha_merge:g}"
        if self.method.exhaustive:
            until = "until two groups are left, and the most significant stage is kept"
        return (
            "A column's groups start as its categories, or as ranges of a number, and the most "
            f"alike pair is merged {until}. The multiplier counts the ways to make r groups of c "
            "categories: Stirling's number S(c, r), or with an order the binomial C(c − 1, r − 1). "
            f"A split needs an adjusted p of {self.method.alpha_split:g} or less."
        )

    def node(self, steps: NodeSteps) -> Iterator[Element]:
        yield Heading(2, f"Node {steps.node}: {steps.rule}")
        if steps.table:
            yield Tabular(steps.table, left=tuple(range(len(steps.table[0]))))
        yield from self._summary(steps)
        for candidate in sorted(steps.candidates, key=lambda candidate: candidate.position):
            if candidate.groups:
                yield from self._candidate(steps.total, candidate)
        if steps.candidates:
            yield Heading(3, "Decision" if steps.branches else "Ranking")
            yield from self._ranking(steps)
        if steps.branches:
            yield from self._split(steps)
        yield from shrinkage_working(self.formulas, steps.shrinkage)
        yield from pruning_at(self.formulas, steps)
        if not steps.branches:
            yield from self._leaf(steps)

    def ending(self, tree: list[TreeLine]) -> Iterator[Element]:
        yield Heading(2, "The finished tree")
        yield Outline(
            [
                (max(0, line.depth - 1), " → ".join(filter(None, [line.condition, line.outcome])))
                for line in tree
            ]
        )

    def _rows(self, steps: NodeSteps) -> str:
        total, count = steps.total, self.formulas.count
        said = counted(total.rows, "row")
        if steps.row_numbers is not None and (
            steps.row_weights or (steps.node and not steps.table)
        ):
            weights = [f" × {count(w)}" * (w != 1) for w in steps.row_weights or [1] * total.rows]
            rows = [f"#{row}{w}" for row, w in zip(steps.row_numbers, weights, strict=True)]
            said += f" ({', '.join(rows)})"
        if count(total.weight) != f"{total.rows:,}":
            how = "counting as" if self.method.exposure is None else "with an exposure of"
            said += f", {how} {count(total.weight)}"
        return said

    def _summary(self, steps: NodeSteps) -> Iterator[Element]:
        total, formulas, classes = steps.total, self.formulas, self.method.classes
        impurity = formulas.impurity(formulas.impurity_name, total)
        zero = "" if self.method.tests else f", so the {self.method.impurity} is 0"
        if total.counts is None:
            yield Paragraph(f"{self._rows(steps)}.")
            if total.impurity:
                yield Equations([formulas.centre(total), impurity])
            return
        present = [(classes[at], total.counts[at]) for at in shown_classes(total)]
        if len(present) == 1:
            yield Paragraph(f"{self._rows(steps)}: only {_class(present[0][0])}{zero}.")
            return
        parts = [f"{formulas.count(n)} {_class(name, 'of ')}" for name, n in present]
        if n_others := sum(map(bool, total.counts)) - len(present):
            parts.append(f"the rest in {counted(n_others, 'other class', 'other classes')}")
        yield Paragraph(f"{self._rows(steps)}: {listed(parts, len(parts))}.")
        whole = total.weight
        lines = [
            equation(f"P({name})", formulas.share(n, whole), formulas.number(n / whole))
            for name, n in present
        ]
        yield Equations(lines if self.method.tests else [*lines, impurity])

    def _candidate(self, total: Group, candidate: Candidate) -> Iterator[Element]:
        formulas, name, groups = self.formulas, self.formulas.impurity_name, candidate.groups
        yield Heading(3, f"Split on {candidate.column}?")
        yield from self._provisos(total, candidate)
        yield from self._search(total, candidate)
        yield self.tables.groups(
            total, candidate.column, groups, candidate.n_groups, candidate.test
        )
        if candidate.test is not None:
            test = formulas.chi_square if total.counts else formulas.f_test
            adjusted = formulas.adjusted(candidate) if candidate.grouping else []
            yield Equations([*test(total, candidate), *adjusted])
            return
        shown = groups if candidate.n_groups <= MOST_TERMS else []
        lines = [formulas.impurity(f"{name}({group.label})", group) for group in shown]
        yield Equations([*lines, *formulas.gain(total, candidate)])

    def _provisos(self, total: Group, candidate: Candidate) -> Iterator[Element]:
        count, said = self.formulas.count, []
        if (known := candidate.known) is not None:
            said.append(
                f"It has a value in {count(known.weight)} of the {count(total.weight)}, so the "
                "gain is scaled by that share, and the rest are one more part in the split "
                "information."
            )
        if candidate.penalty is not None:
            said.append(
                f"Each side needs a count of at least {count(candidate.penalty.least_side)}."
            )
        if said:
            yield Paragraph(" ".join(said))

    def _search(self, total: Group, candidate: Candidate) -> Iterator[Element]:
        """How the column came by the split that it offers."""
        if candidate.grouping is not None:
            yield from self._merges(total, candidate, candidate.grouping)
        elif not candidate.is_column_best:
            yield Paragraph("This is the tree's own split, and not the one that the column offers.")
        elif candidate.trials:
            allowed = ", where the limits allow one" * (self.method.least_branch > 1)
            yield Paragraph(f"Try a threshold between each two neighbouring values{allowed}:")
            yield self.tables.trials(candidate)
            best = [trial.split for trial in candidate.trials if trial.best]
            own = candidate.split.removesuffix(" or missing")
            if candidate.chosen and own.startswith("≤") and best and own not in best:
                yield Paragraph(f"The tree writes that as {own}, which makes the same groups here.")
        elif candidate.search:
            how = "this one was drawn" if self.method.drawn else "this is the best"
            yield Paragraph(f"Of the {candidate.search}, {how}:")

    def _merges(self, total: Group, candidate: Candidate, grouping: Grouping) -> Iterator[Element]:
        n_categories = grouping.n_categories
        if n_categories == 2:
            return
        yield Paragraph(_WHO_MERGES[grouping.kind].format(f"{n_categories:,}"))
        if grouping.categories and candidate.n_groups < n_categories:
            categories = grouping.categories
            yield self.tables.groups(total, candidate.column, categories, n_categories, None)
        if grouping.merges:
            n_early = grouping.n_merges - len(grouping.merges)
            after = ", after the earlier merges" * (n_early > 0)
            yield Paragraph(f"Test the most alike pair at each stage{after}:")
            yield self.tables.merges(grouping)
        if candidate.n_groups == n_categories:
            yield Paragraph("They all stay apart:")
        else:
            yield Paragraph(f"Merging leaves {candidate.n_groups} groups:")

    def _ranking(self, steps: NodeSteps) -> Iterator[Element]:
        if steps.average_gain is not None and steps.n_candidates > 1:
            yield Equations([self.formulas.average(steps.averaged_gains, steps.average_gain)])
        if len(steps.candidates) > 1:
            yield self.tables.ranking(steps)
        asides = []
        if steps.many_valued:
            asides.append(
                f"The average leaves out {listed(steps.many_valued)}, with too many categories "
                "for the size of the table."
            )
        if (n_more := steps.n_candidates - len({one.position for one in steps.candidates})) > 0:
            asides.append(f"{counted(n_more, 'other column does', 'other columns do')} no better.")
        if steps.constant:
            has = "has" if len(steps.constant) == 1 else "each have"
            asides.append(f"No split on {listed(steps.constant)}, which {has} one value here.")
        if steps.barred:
            split = "split drawn" if self.method.drawn else "split"
            asides.append(f"No {split} on {listed(steps.barred)} is within the limits.")
        if asides:
            yield Paragraph(" ".join(asides))

    def _split(self, steps: NodeSteps) -> Iterator[Element]:
        chosen = next(candidate for candidate in steps.candidates if candidate.chosen)
        score, value = self.method.score, self.formulas.score(chosen)
        tied = [candidate.column for candidate in steps.candidates if candidate.tied]
        if steps.dictated:
            why = f"it was dictated. {self._cost(steps, chosen)}"
        elif steps.reason:
            why = f"its {score} of {value} does not win here, but {steps.reason}"
        elif tied:
            why = f"it ties with {listed(tied)} for the {self.best}, {value}, "
            why += "and a tie goes to the earlier column"
        elif steps.n_candidates == 1:
            why = f"no other column has a split, and its {score} is {value}"
        else:
            why = f"it has the {self.best}, {value}"
            why += (
                ", of the columns with at least the average gain" * self.method.needs_average_gain
            )
        yield Paragraph(f"Split on {chosen.column}: {why}.", strong=True)
        if chosen.gain == 0:
            yield Paragraph("This split gains nothing itself, but the splits below it may.")
        yield self.tables.branches(steps, chosen.n_groups)

    def _cost(self, steps: NodeSteps, chosen: Candidate) -> str:
        """What a dictated split gives up."""
        own = f"Its {self.method.score} is {self.formulas.score(chosen)}"
        best = next((one for one in steps.candidates if one.is_column_best), None)
        if best is None:
            return f"{own}, and no column offers a split within the limits"
        if best is chosen:
            return f"{own}, the best here, so it costs nothing"
        other = f"{self.formulas.score(best)} for the best split, on {best.column}"
        if steps.cost is None:
            return (
                f"{own}{', with no search to adjust for' * (not chosen.grouping)}, against {other}"
            )
        if steps.cost <= 0:
            return f"{own}, against {other}, so it costs nothing"
        return f"{own}, against {other}, so it costs {self.formulas.number(steps.cost)}"

    def _leaf(self, steps: NodeSteps) -> Iterator[Element]:
        answer, counts = steps.prediction, steps.total.counts or []
        is_shrunk = steps.value is not None and steps.node > 0
        if not isinstance(answer, str):
            name = self.method.statistic
            what = (
                f", its shrunk {name}"
                if is_shrunk
                else f", the {name}" * (steps.total.impurity > 0)
            )
            answer = self.formulas.count(answer) + what
        elif steps.expected_costs is not None:
            costs = zip(self.method.classes, steps.expected_costs, strict=True)
            said = [f"{self.formulas.number(cost)} for {name}" for name, cost in costs]
            yield Paragraph(f"Per row, the expected cost of each prediction is {listed(said)}.")
            answer += ", the cheapest"
        elif is_shrunk:
            chance = self.formulas.count(max(steps.value or []))
            answer += f", whose shrunk probability of {chance} is the highest"
        elif sum(count >= max(counts) - TIE * steps.total.weight for count in counts) > 1:
            answer += ", the first in sorted order of the classes that tie"
        elif steps.total.impurity:
            answer += ", the commonest class"
        yield Paragraph(f"A leaf, because {steps.reason}. It predicts {answer}.", strong=True)


def _class(name: str, preposition: str = "") -> str:
    """After a count, a bare `1` would read as another number."""
    return name if name[:1].isalpha() else f"{preposition}class {name}"
