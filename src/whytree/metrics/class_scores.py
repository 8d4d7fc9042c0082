"""A classifier's scores: how well it ranks, how good its rates are, and what it gets right."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from whytree.data.limits import MAX_CLASSES, require_at_most
from whytree.data.series import Series
from whytree.data.training import target_labels
from whytree.errors import WhytreeError
from whytree.metrics.ranking import TOP_SHARE, Ranking
from whytree.metrics.scores import (
    Interval,
    ScoreLine,
    Scores,
    Truth,
    normal_interval,
    ratio_error,
    score_text,
    wilson_interval,
)
from whytree.predict import Located, probabilities_of
from whytree.text.tables import TextRows
from whytree.text.wording import (
    count_text,
    first_few,
    listed,
    percent_text,
    printable,
    quoted,
    rounded_text,
)
from whytree.tree import Array, Label, Model
from whytree.tree.naming import class_phrase, label_text

MOST_CLASSES_SHOWN = 20
"""Text leaves out a confusion matrix any wider than this."""
_SELDOM = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class ClassScores(Scores):
    """An undefined score, such as the precision of a class never predicted, is NaN."""

    labels: tuple[Label, ...]
    """The model's classes, then any that only these rows hold."""
    confusion: Array
    """`confusion[actual, predicted]`: the rows' weight, in the order of `labels`."""
    variances: Array
    """The same for `Truth.variances`."""
    brier: Array
    """Two rows, for the tree and the prior: the squared error, then its products with both."""
    rankings: tuple[tuple[Ranking, ...], ...]
    """For each of the model's classes, one for each fold. Two folds' rates are never compared,
    since a fold that holds out more of a class leaves its tree with less of it."""
    costs: Array | None
    usual_answer: int
    """The position of the class that a tree with no split would give."""
    focus: int | None
    """The class that `lift` and `caught` are about, if one stands out."""
    target_name: str

    @staticmethod
    def truth(model: Model, name: str, series: Series) -> Truth:
        labels = target_labels(name, series)
        known = replace(model.target.column, categories=tuple(model.classes.tolist()))
        positions = np.array([known.code_of(label) for label in labels.distinct], float)
        used = np.bincount(labels.codes, minlength=len(positions)) > 0
        if len(markers := np.flatnonzero(used & np.isnan(positions))):
            raise WhytreeError(
                f"The target {name!r} holds {labels.distinct[markers[0]]!r}, which marks a "
                "missing value. Drop those rows or fill them in."
            )
        new = np.flatnonzero(used & (positions < 0))
        require_at_most(len(new), MAX_CLASSES, f"unknown labels in {name!r}", "Is it the target?")
        positions[new] = len(model.classes) + np.arange(len(new))
        return Truth(positions[labels.codes], new_labels=tuple(labels.distinct[at] for at in new))

    @staticmethod
    def amounts(truth: Truth, focus: int) -> Array:
        return truth.target == focus

    @classmethod
    def of(cls, model: Model, located: Located, truth: Truth, prior: Array) -> "ClassScores":
        labels = (*model.classes.tolist(), *truth.new_labels)
        size, (probabilities, group) = len(labels), _probability_groups(model, located)
        cell = group * size + truth.target.astype(np.intp)

        def by_group(weights: Array | None) -> Array:
            sums = np.bincount(cell, weights, len(probabilities) * size)
            return sums.astype(float).reshape(-1, size)

        weight = by_group(truth.weights)
        variance = weight if truth.variances is None else by_group(truth.variances)
        answers = model.decide(probabilities)
        confusion, variances = np.zeros((2, size, size))
        np.add.at(confusion.T, answers, weight)
        np.add.at(variances.T, answers, variance)
        errors = _squared_errors(probabilities, size), _squared_errors(prior[None], size)
        factors = (weight, variance * errors[0], variance * errors[1])
        brier = np.array([[(error * factor).sum() for factor in factors] for error in errors])
        all_weight, all_variance = weight.sum(axis=1), variance.sum(axis=1)
        rankings = tuple(
            (Ranking.of(rates, own, all_weight - own, spread, all_variance - spread),)
            for rates, own, spread in zip(probabilities.T, weight.T, variance.T, strict=False)
        )
        of_model = model.costs, int(model.decisions[0]), model.focus, model.target.name
        return cls(truth.n_cases, labels, confusion, variances, brier, rankings, *of_model)

    @classmethod
    def of_leaves(cls, model: Model) -> "ClassScores":
        counts = model.tree.outcome
        nodes, labels = np.nonzero((counts > 0) & model.tree.is_leaf[:, None])
        return cls._of_stand_ins(model, nodes, Truth(labels, counts[nodes, labels]))

    def __add__(self, other: "ClassScores") -> "ClassScores":
        both = self._beside(other)
        rankings = (map(np.concatenate, zip(*own, strict=True)) for own in both.rankings)
        return replace(both, rankings=tuple((Ranking.of(*sums),) for sums in rankings))

    def widened(self, design_effect: float) -> "ClassScores":
        factors = np.array([1, 1, 1, design_effect, design_effect])[:, None]
        return replace(
            self,
            variances=self.variances * design_effect,
            brier=self.brier * [1, design_effect, design_effect],
            rankings=tuple(tuple(Ranking(*factors * one) for one in own) for own in self.rankings),
        )

    @classmethod
    def pooled(cls, folds: list["ClassScores"], model: Model) -> "ClassScores":
        usual = int(model.decisions[0])
        return replace(reduce(cls._beside, folds), usual_answer=usual, focus=model.focus)

    def _beside(self, other: "ClassScores") -> "ClassScores":
        position = {label: at for at, label in enumerate(dict.fromkeys(self.labels + other.labels))}
        confusion, variances = np.zeros((2, len(position), len(position)))
        for part in (self, other):
            at = [position[label] for label in part.labels]
            confusion[np.ix_(at, at)] += part.confusion
            variances[np.ix_(at, at)] += part.variances
        return replace(
            self,
            stability=None,
            n_rows=self.n_rows + other.n_rows,
            labels=tuple(position),
            confusion=confusion,
            variances=variances,
            brier=self.brier + other.brier,
            rankings=tuple(a + b for a, b in zip(self.rankings, other.rankings, strict=True)),
        )

    def always(self, position: int) -> "ClassScores":
        """The scores of giving every row the prior's rates, and the class at this position."""
        answer = np.arange(len(self.labels)) == position
        tied = (
            tuple(Ranking(*np.sum(fold, axis=1, keepdims=True)) for fold in folds)
            for folds in self.rankings
        )
        return replace(
            self,
            stability=None,
            confusion=np.outer(self.support, answer),
            variances=np.outer(self.variances.sum(axis=1), answer),
            brier=self.brier[np.ix_([1, 1], [0, 2, 2])],
            rankings=tuple(tied),
        )

    @cached_property
    def baseline(self) -> "ClassScores":
        return self.always(self.usual_answer)

    @property
    def weight(self) -> float:
        return float(self.confusion.sum())

    @property
    def support(self) -> Array:
        return self.confusion.sum(axis=1)

    @property
    def squared_errors(self) -> Array:
        return self.brier[:, 0]

    @property
    def skill_error(self) -> float:
        return ratio_error(self.brier[:, 1:], [1, self.skill - 1], self.brier[1, 0])

    @property
    def accuracy(self) -> float:
        return self._accuracy[0]

    @property
    def accuracy_error(self) -> float:
        return self._accuracy[1]

    @property
    def cost(self) -> float:
        """Per row. A mistake costs 1 unless the model has costs."""
        return self._cost[0]

    @property
    def cost_error(self) -> float:
        return self._cost[1]

    @property
    def precision(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self.confusion.diagonal() / self.confusion.sum(axis=0)

    @property
    def recall(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self.confusion.diagonal() / self.support

    @property
    def caught(self) -> float:
        return np.nan if self.focus is None else float(self.recall[self.focus])

    @property
    def auc(self) -> float:
        """The area under the ROC curve: the mean over classes, each against the rest."""
        return self._auc[0]

    @property
    def auc_error(self) -> float:
        """For more than two classes, the mean of theirs, which errs on the high side."""
        return self._auc[1]

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @cached_property
    def ks(self) -> float:
        """The largest distance of a class's cumulative share from the rest's; averaged as AUC."""
        sums = [
            (sum(one.concordance()[0] for one in folds), sum(map(Ranking.separation, folds)))
            for folds in self.rankings
        ]
        distances = [separation / pairs for pairs, separation in sums if pairs]
        return float(np.mean(distances)) if distances else np.nan

    @property
    def lift(self) -> float:
        """The rate of the `focus` class in the best tenth of the rows, over its rate in all."""
        if self.focus is None or not self.support[self.focus]:
            return np.nan
        top = sum(fold.top_hits() for fold in self.rankings[self.focus])
        return float(top / TOP_SHARE / self.support[self.focus])

    @cached_property
    def _auc(self) -> tuple[float, float]:
        sums = np.array([sum(map(Ranking.concordance, folds)) for folds in self.rankings])
        pairs, right, variance = sums[sums[:, 0] > 0].T
        if not len(pairs):
            return np.nan, np.nan
        errors = (np.sqrt(variance.clip(0)) / pairs)[~np.isnan(variance)]
        return float(np.mean(right / pairs)), float(errors.mean()) if len(errors) else np.nan

    @cached_property
    def _accuracy(self) -> tuple[float, float]:
        return self._mean(np.eye(len(self.labels)))

    @cached_property
    def _cost(self) -> tuple[float, float]:
        matrix = 1 - np.eye(len(self.labels))
        if self.costs is not None:
            matrix[: len(self.costs), : len(self.costs)] = self.costs
        return self._mean(matrix)

    def _mean(self, values: Array) -> tuple[float, float]:
        """The rows' mean of a value per cell of the confusion matrix, and its standard error."""
        mean = float((self.confusion * values).sum() / self.weight)
        return mean, float((self.variances * (values - mean) ** 2).sum() ** 0.5 / self.weight)

    @property
    def intervals(self) -> dict[str, Interval]:
        n_effective = self.weight**2 / self.variances.sum()
        found = {
            "auc": normal_interval(self.auc, self.auc_error, 0, 1),
            "gini": normal_interval(self.gini, 2 * self.auc_error, -1, 1),
            "skill": normal_interval(self.skill, self.skill_error, -np.inf, 1),
            "accuracy": wilson_interval(self.accuracy, n_effective),
        }
        if self.costs is not None:
            found["cost"] = normal_interval(self.cost, self.cost_error, 0, np.inf)
        if self.focus is not None and (rate := float(self.support[self.focus]) / self.weight):
            low, high = wilson_interval(self.lift * rate, TOP_SHARE * n_effective)
            found["lift"] = low / rate, min(high / rate, 1 / TOP_SHARE)
            if all(len(fold.probability) < 2 for fold in self.rankings[self.focus]):
                found["lift"] = np.nan, np.nan  # A tree that ranks nothing has a lift of exactly 1.
            n_hits = self.support[self.focus] ** 2 / self.variances[self.focus].sum()
            found["caught"] = wilson_interval(self.caught, n_hits)
        return found

    def _plain(self) -> dict[str, Any]:
        names = ["auc", "auc_error", "gini", "ks", "skill", "skill_error", "lift", "accuracy"]
        names += ["accuracy_error", "labels", "support", "precision", "recall", "confusion"]
        baseline = {"answer": self.labels[self.usual_answer], "accuracy": self.baseline.accuracy}
        if self.costs is not None:
            names = ["cost", "cost_error", *names]
            baseline["cost"] = self.baseline.cost
        return {name: getattr(self, name) for name in names} | {"baseline": baseline}

    @property
    def headline(self) -> str:
        return f"{percent_text(self.accuracy)} right"

    def lines(self) -> list[ScoreLine]:
        figures = [
            ScoreLine("AUC", "auc", "{:.3f}".format),
            ScoreLine("skill", "skill", "{:z.3f}".format),
        ]
        accuracy = ScoreLine("accuracy", "accuracy", percent_text)
        if self.focus is None:
            return [*figures, accuracy]
        name = printable(class_phrase(self.target_name, self.labels[self.focus]))
        figures.append(ScoreLine(f"lift in top {TOP_SHARE:.0%}", "lift", "{:.2f}".format))
        caught = ScoreLine(f"share of {name} found", "caught", percent_text)
        if self.costs is None:
            return [*figures, accuracy, caught]
        cost = ScoreLine("cost per row", "cost", lambda cost: rounded_text(cost, 3))
        return [cost, caught, *figures, accuracy]

    def validation_lines(self) -> list[ScoreLine]:
        lines = self.lines()
        at = [line.name for line in lines].index("auc") + 1
        lines[at:at] = [ScoreLine(one, one.lower(), "{:z.3f}".format) for one in ("Gini", "KS")]
        return lines

    def rivals(self) -> dict[str, "ClassScores"]:
        rivals = {self.usual_answer: self.baseline}
        if self.costs is not None and len(self.labels) == 2:
            rivals[1 - self.usual_answer] = self.always(1 - self.usual_answer)
        return {f'always "{self._name(at)}"': scores for at, scores in rivals.items()}

    def _name(self, position: int) -> str:
        return printable(label_text(self.labels[position]))

    def tables(self) -> list[TextRows]:
        names = [self._name(at) for at in range(len(self.labels))]
        by_class = [["Class", "rows", "precision", "recall"]]
        for at, (support, *rates) in enumerate(
            zip(self.support, self.precision, self.recall, strict=True)
        ):
            name = f"  {names[at]}" + " (not in training)" * (at >= len(self.rankings))
            by_class.append(
                [name, count_text(support), *(score_text(r, percent_text) for r in rates)]
            )
        if len(names) > MOST_CLASSES_SHOWN:
            return [*super().tables(), by_class]
        confusion = [["Actual \\ predicted", *names]] + [
            [f"  {name}", *map(count_text, row)]
            for name, row in zip(names, self.confusion.tolist(), strict=True)
        ]
        return [*super().tables(), by_class, confusion]

    def require_meaning(self) -> None:
        n_classes = len(self.rankings)
        if not self.support[:n_classes].any():
            raise WhytreeError(
                f"The target holds labels such as {self.labels[n_classes]!r}, and none of the "
                f"model's classes ({', '.join(map(repr, self.labels[:n_classes][:10]))}). Give the "
                "labels as they were in training."
            )

    def cautions(self, sample: str) -> list[str]:
        n_classes = len(self.rankings)
        if not (share := self.support[n_classes:].sum() / self.weight):
            return []
        new = self.labels[n_classes:]
        return [
            f"Training never had the class{'es' * (len(new) > 1)} {listed(map(quoted, new), 3)}, "
            f"which {percent_text(share)} of the {sample} rows have. Those rows count as mistakes, "
            "and lower the rate of every other class."
        ]

    def warnings(self, unseen: "ClassScores | None") -> list[str]:
        """The classes that are lost, where no line of the table shows it."""
        if len(self.labels) <= 2:
            return []
        unanswered = (self.support > 0) & (self.confusion.sum(axis=0) == 0)
        lost = {"The tree never answers {}.": unanswered}
        if unseen is not None:
            missed = (unseen.recall < _SELDOM) & ~unanswered
            lost["On unseen rows it is seldom or never right about {}."] = missed
        return [words.format(self._shares(which)) for words, which in lost.items() if which.any()]

    def _shares(self, which: Array) -> str:
        shares = self.support / self.weight
        largest = [at for at in np.argsort(-shares, kind="stable").tolist() if which[at]]
        return first_few([f"{self._name(at)} ({percent_text(shares[at])})" for at in largest], 5)


def _probability_groups(model: Model, located: Located) -> tuple[Array, Array]:
    """The probabilities of each group of rows, and each row's group: a node, or one spread row."""
    reached = np.bincount(located.node, minlength=model.tree.node_count) > 0
    probabilities, group = model.values[reached], (np.cumsum(reached) - 1)[located.node]
    if model.tree.spreads and len(spread := np.flatnonzero(located.was_spread)):
        group[spread] = len(probabilities) + np.arange(len(spread))
        probabilities = np.concatenate([probabilities, probabilities_of(model, located)[spread]])
    return probabilities, group


def _squared_errors(probabilities: Array, n_labels: int) -> Array:
    """Over all classes, for each row of probabilities and each label that may be the true one."""
    given = np.pad(probabilities, ((0, 0), (0, n_labels - probabilities.shape[1])))
    return (given**2).sum(axis=1, keepdims=True) - 2 * given + 1
