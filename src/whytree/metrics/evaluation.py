"""Score a model on rows whose outcome is known."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whytree.algorithms.dispersion import GroupSums, is_grouped
from whytree.data.partitions import begin_sum, is_dask, on_each, partitions_of
from whytree.data.sampling import are_counts
from whytree.data.training import Training, row_weights, target_series
from whytree.errors import WhytreeError
from whytree.grow.refit import located_in
from whytree.metrics.groups import groups_in
from whytree.metrics.kinds import scores_type, sums_type
from whytree.metrics.node_sums import NodeSums
from whytree.metrics.scores import Scores, Truth
from whytree.metrics.stability import Stability
from whytree.predict import Located, locate, route
from whytree.text.messages import Message, Option
from whytree.text.wording import quoted
from whytree.tree import Array, Counts, Model, unwrap
from whytree.tree.figures import is_weighted
from whytree.tree.naming import showing


def evaluate(
    model: Any, X: Any, y: Any, sample_weight: Any = None, *, target_class: Any = None
) -> Any:
    """A model's scores on a table, beside those of a constant answer and of its training rows.

    For a classifier: `auc`, `gini`, `ks`, `skill`, `lift`, `accuracy`, `cost`, `labels`,
    `confusion`, and `precision` and `recall` per class. For a regression: `r2`, `skill`, `rmse` and
    `mae`. Either has `psi`, `intervals`, a `baseline` with the same attributes and `to_dict()`. It
    prints as tables, with each segment's mean, or rate of `target_class`, in both samples.
    """
    fitted = unwrap(model)
    model, X = showing(fitted.model, target_class), fitted.rows(X)
    require_outcomes(y)
    return scores_with_notes(stability_on(model, X, y, sample_weight), sample_weight)


def scores_with_notes(stability: Stability, sample_weight: Any) -> Scores:
    notes = unweighted(stability.model, Option("sample_weight")) if sample_weight is None else ()
    return replace(stability.validated(), remarks=notes)


def require_outcomes(y: Any) -> None:
    if y is None:
        raise WhytreeError("This needs the rows' outcomes, but the target y is None.")


@dataclass(frozen=True)
class ScoreSums:
    """The scores of some rows as if they were independent. The parts of a table add up."""

    scores: Scores
    groups: GroupSums | None
    """A group may have rows in every part, so only the whole tells the design effect."""

    @classmethod
    def of(cls, model: Model, located: Located, truth: Truth) -> "ScoreSums":
        scores = scores_type(model).of(model, located, truth, model.observed[0])
        return cls(scores, None if truth.groups is None else GroupSums.of_target(model, truth))

    @classmethod
    def of_training(cls, model: Model, n_jobs: int | None, rows: Training) -> "ScoreSums":
        return cls.of(model, route(model.tree, rows.cells, n_jobs), Truth.of(rows))

    def __add__(self, other: "ScoreSums") -> "ScoreSums":
        return ScoreSums(self.scores + other.scores, _both(self.groups, other.groups))

    def finished(self, supposed: float = 1.0) -> Scores:
        """`supposed` is the design effect of rows whose groups are not known."""
        effect = supposed if self.groups is None else self.groups.design_effect()
        return self.scores if effect == 1 else self.scores.widened(effect)


def _both(one: Any, other: Any) -> Any:
    return one + other if one and other else None


@dataclass(frozen=True)
class SampleSums:
    """What a model shows on some rows, which may be none. The parts of a table add up."""

    nodes: NodeSums
    scores: ScoreSums | None
    """None where their outcomes are not known."""
    groups: GroupSums | None
    """None where the rows are independent, and no counts."""

    @classmethod
    def of(cls, model: Model, located: Located, truth: Truth, scored: bool = True) -> "SampleSums":
        """Unless `scored`, they serve only to test which segments have moved."""
        amounts = scores_type(model).amounts(truth, model.class_of_interest)
        nodes = sums_type(model).of_rows(located, truth, amounts)
        scores = ScoreSums.of(model, located, truth) if scored and truth.is_known else None
        nodes = nodes if scored else nodes.for_tests()
        nodes = nodes if truth.is_known else nodes.without_outcomes()
        may_vary = truth.groups is not None or isinstance(model.target, Counts)
        return cls(nodes, scores, GroupSums.of(model, located, truth) if may_vary else None)

    @classmethod
    def of_table(cls, model: Model, X: Any, y: Any, sample_weight: Any) -> "SampleSums":
        return cls.of(model, *located_truth(model, X, y, sample_weight))

    @classmethod
    def of_training(cls, model: Model, rows: Training, scored: bool = True) -> "SampleSums":
        truth = Truth(rows.target, rows.weights, rows.counts, rows.groups)
        return cls.of(model, located_in(model.tree, rows), truth, scored)

    def __add__(self, other: "SampleSums") -> "SampleSums":
        scores, groups = _both(self.scores, other.scores), _both(self.groups, other.groups)
        return SampleSums(self.nodes + other.nodes, scores, groups)

    def finished(self, model: Model) -> NodeSums:
        """The nodes' figures, with the dispersion that needs every partition to work out."""
        nodes, groups = self.nodes, self.groups
        if groups is not None:
            nodes = replace(nodes, dispersion=groups.dispersion(model))
        if groups is not None and groups.group is not None:
            residuals, of_shares = groups.residuals(len(nodes.rows)), groups.dispersion_of_shares()
            nodes = replace(nodes, residuals=residuals, dispersion_of_shares=of_shares)
        elif is_grouped(model) and model.tree.dispersion is not None:
            nodes = replace(nodes, dispersion=np.maximum(nodes.dispersion, model.tree.dispersion))
        return nodes.finished() if nodes.has_outcomes else nodes


def stability_on(model: Model, X: Any, y: Any, sample_weight: Any) -> Stability:
    """Of any table, in memory or on Dask. `y` may be None."""
    measure = partial(SampleSums.of_table, model)
    if is_dask(X):
        sample: SampleSums = begin_sum(on_each(partitions_of(X, y, sample_weight), measure))()
    else:
        sample = measure(X, y, sample_weight)
    return stability_of(model, sample)


def stability_of(model: Model, sample: SampleSums, training: SampleSums | None = None) -> Stability:
    """Without `training`, those rows' figures are taken from the model."""
    if not sample.nodes.weight.any():
        needed = f"a value of {quoted(model.target.name)} and " * sample.nodes.has_outcomes
        raise WhytreeError(f"There is nothing to score: no row has {needed}any weight.")
    dispersion = model.tree.dispersion if is_grouped(model) else None
    supposed = 1.0 if dispersion is None else max(1.0, dispersion[0])
    scores, old_scores = (
        one.scores.finished(supposed) if one and one.scores else None for one in (sample, training)
    )
    if scores is not None:
        scores.require_meaning()
    new = sample.finished(model)
    new = new.scaled() if "weight" in model.params else new
    old = sums_type(model).of_model(model) if training is None else training.finished(model)
    return Stability(model, old, new, scores, old_scores)


def unweighted(model: Model, remedy: Option | None = None) -> tuple[Message, ...]:
    """A note for rows without weights, if the model was fitted with them."""
    named = [Option(one, model.params[one]) for one in ("weight", "count") if one in model.params]
    if not (named or is_weighted(model)):
        return ()
    remedy = remedy or (named[0] if named else Option("weight"))
    fault = "The model was fitted on weighted rows, and here each row counts once."
    return (Message(f"{fault} To weigh these too, give ", remedy, "."),)


def _require_rates(model: Model, y: Array, exposure: Array | None) -> None:
    """Whole numbers that give no whole events once multiplied are surely the counts themselves."""

    def are_whole(values: Array) -> bool:
        return np.allclose(values, values.round(), rtol=1e-9, atol=0)

    if exposure is None or (are_whole(y) and not are_whole(y * exposure)):
        events, unit = quoted(model.target.name), quoted(model.target.exposure)
        raise WhytreeError(
            f"This tree predicts {events} per unit of {unit}. Give {events} ÷ {unit} as y, and "
            f"{unit} as sample_weight."
        )


def located_truth(
    model: Model, X: Any, y: Any, weights: Any, counts: Any = None, n_jobs: int | None = None
) -> tuple[Located, Truth]:
    """Where a table's rows end; and their outcomes, weights and groups."""
    located = locate(model, X, n_jobs)
    truth = truth_of(model, y, weights, len(located.node), counts)
    return located, replace(truth, groups=groups_in(model, X))


def truth_of(model: Model, y: Any, sample_weight: Any, n_rows: int, counts: Any = None) -> Truth:
    """Whole weights are counts, if they were in the fit. `y` may be None."""
    if y is None:
        truth = Truth(np.zeros(n_rows), is_known=False)
    else:
        name, series = target_series(y, n_rows)
        kind = scores_type(model)
        truth = kind.truth(model, name, series) if n_rows else Truth(np.zeros(0))
    weights = None if sample_weight is None else row_weights(sample_weight, n_rows)
    if model.target.exposure:
        _require_rates(model, truth.target, weights)
    if weights is None:
        return truth
    were_counts = "count" in model.params and "weight" not in model.params
    if counts is None and were_counts and are_counts(weights):
        counts = weights.astype(np.int64)
    return replace(truth, weights=weights, counts=counts)
