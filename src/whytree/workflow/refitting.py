"""`whytree.refit`: the same rules with the figures of new rows, and what moved."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from whytree.algorithms.refresh import refreshed
from whytree.data.partitions import begin_sum, is_dask, on_each, partitions_of, started, task
from whytree.data.reading import ReadOptions
from whytree.data.training import Training
from whytree.errors import WhytreeError
from whytree.grow.refit import routed
from whytree.metrics.evaluation import (
    SampleSums,
    located_truth,
    require_outcomes,
    stability_of,
    unweighted,
)
from whytree.metrics.scores import Truth
from whytree.metrics.stability import Stability
from whytree.predict import Located
from whytree.text.messages import Option
from whytree.text.wording import count_text, counted, listed, quoted
from whytree.tree import Counts, Model, as_model
from whytree.workflow.prediction import Outcomes
from whytree.workflow.scoring import OutcomeReader
from whytree.workflow.tables import Log, opened

T = TypeVar("T")
_WEIGHING = ("weight", "count")


def refit(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
    """A new estimator with the same rules, node numbers and names, and these rows' figures.

    A leaf that no row reaches falls back on its parent. `notes_` says so, and what moved.
    """
    from whytree.estimators.loading import estimator_of

    model = as_model(model)
    require_outcomes(y)
    if is_dask(X):
        kept = started(on_each(partitions_of(X, y, sample_weight), partial(_given, model)))
        rows = _Rows(lambda work: begin_sum([task(work, one) for one in kept])())
    else:
        piece = _given(model, X, y, sample_weight)
        rows = _Rows(lambda work: work(piece))
    is_weighed = sample_weight is not None
    weighing = {key: model.params[key] for key in _WEIGHING if key in model.params and is_weighed}
    fresh = _refresh(model, rows, weighing, scored=False).model
    lacking = () if is_weighed else unweighted(model, Option("sample_weight"))
    for note in (*fresh.notes[1:], *lacking):
        logging.getLogger("whytree").warning(note)
    return estimator_of(fresh)


@dataclass(frozen=True)
class Refresh:
    model: Model
    stability: Stability
    """Of the former model, on the new rows."""
    remarks: tuple[str, ...]
    """The model's notes, less those that `stability` also gives."""

    def __str__(self) -> str:
        return "\n".join([self.stability.text(), "", *self.remarks])

    def to_dict(self) -> dict[str, Any]:
        """The former model's scores on the new rows, with the new answers among its segments."""
        return self.stability.validated().to_dict() | {"notes": list(self.model.notes)}


def refit_table(
    model: Model, data: str, options: ReadOptions, outcomes: Outcomes, cluster: str | None
) -> tuple[Refresh, list[str]]:
    """With notes on the reading. Unless others are named, the fit's weights and counts are used."""
    outcomes = outcomes.as_fitted(model)
    with opened(data, options, cluster) as pieces:
        kept = pieces.kept(partial(_read, OutcomeReader(model, options, outcomes, pieces.n_jobs)))
        log = kept.summed(_log_of)
        named = zip(_WEIGHING, (outcomes.weight, outcomes.counts), strict=True)
        weighing = {key: name for key, name in named if name and name not in log.lacking}
        return _refresh(model, _Rows(kept.summed), weighing), pieces.notes(log)


@dataclass(frozen=True)
class _Piece:
    rows: Training
    log: Log


@dataclass(frozen=True)
class _Rows:
    """Pieces that are encoded once, in memory or on a cluster, and summed several times."""

    summed_pieces: Callable[[Callable[[_Piece], Any]], Any]
    scale: float = 1.0
    """Of the weights."""

    def summed(self, measure: Callable[[Training], T]) -> T:
        return self.summed_pieces(partial(_measured, measure, self.scale))


def _measured(measure: Callable[[Training], T], scale: float, piece: _Piece) -> T:
    rows = piece.rows
    return measure(
        rows if rows.weights is None or scale == 1 else replace(rows, weights=rows.weights * scale)
    )


def _log_of(piece: _Piece) -> Log:
    return piece.log


def _given(model: Model, X: Any, y: Any, sample_weight: Any) -> _Piece:
    return _Piece(_training(model, *located_truth(model, X, y, sample_weight)), Log())


def _read(reader: OutcomeReader, piece: Any) -> _Piece:
    located, truth, log = reader.read(piece)
    return _Piece(_training(reader.model, located, truth), log)


def _training(model: Model, located: Located, truth: Truth) -> Training:
    name = quoted(model.target.name)
    if truth.new_labels:
        raise WhytreeError(
            f"The target {name} holds {listed(map(quoted, truth.new_labels), 3)}, and the model's "
            f"classes are {listed(map(quoted, model.target.classes))}. Correct or drop those rows, "
            "or fit a new tree."
        )
    if isinstance(model.target, Counts) and np.any(truth.target < 0):
        raise WhytreeError(f"This is a Poisson tree, and the target {name} has a negative value.")
    rows = Training(
        model.schema, located.cells, truth.target, truth.weights, truth.counts, truth.groups
    )
    if rows.weights is None or rows.weights.all():
        return routed(rows, located)
    return rows.take(rows.weights.nonzero()[0])


def _refresh(model: Model, rows: _Rows, weighing: dict[str, Any], scored: bool = True) -> Refresh:
    """`weighing` is what the new model records of its rows' weights and counts."""
    sample = rows.summed(partial(SampleSums.of_training, model, scored=scored))
    stability = stability_of(model, sample)
    if "weight" in weighing:
        rows = replace(rows, scale=sample.nodes.all_effective_rows / sample.nodes.weight.sum())
    params = {key: value for key, value in model.params.items() if key not in _WEIGHING}
    fresh = refreshed(replace(model, params=params | weighing), rows)
    stability = replace(stability, samples=("old", "new"), successor=fresh)
    remarks = (*fresh.notes, *_stopped(stability), *_changed_answers(model, fresh))
    return Refresh(replace(fresh, notes=(*remarks, *stability.moves())), stability, remarks)


def _stopped(stability: Stability) -> list[str]:
    n_rows = stability.new.rows[~stability.model.tree.is_leaf].sum()
    words = "Rows that stop at a split, with a missing or unseen value, are left out"
    return [f"{words}: {count_text(n_rows)}."] * bool(n_rows)


def _changed_answers(old: Model, new: Model) -> list[str]:
    if not old.is_classifier:
        return []
    changed = np.flatnonzero(old.tree.is_leaf & (old.decisions != new.decisions)).tolist()
    if not changed:
        return ["Every leaf gives the same answer as before."]
    places = listed(f"{old.node_title(node)} to {quoted(new.answers[node])}" for node in changed)
    return [f"The answer has changed in {counted(len(changed), 'leaf', 'leaves')}: {places}."]
