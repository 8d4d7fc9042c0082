"""How the whole procedure of fitting, choice of size included, does on rows that it never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from whytree.data.folds import apart, fold_masks, hold_out_mask, undivided
from whytree.data.training import Training
from whytree.grow.source import Source
from whytree.scoring.class_scores import ClassScores
from whytree.scoring.evaluation import Evaluation, scores_on
from whytree.tree import Array, Model
from whytree.tree.aligning import aligned
from whytree.tree.naming import label_text
from whytree.tree.wording import counted, first_few, printable

LARGE_ROWS, LARGE_TEST_SIZE = 100_000, 0.2
"""Above this many rows one hold-out is as precise as anyone needs, at a fifth of the work."""
FEW_ROWS = 50


@dataclass(frozen=True, repr=False)
class HonestScores:
    """A model's scores on its training rows, beside those of refits on rows held out from them."""

    training: Evaluation
    unseen: Evaluation | None = None
    folds: int = 0
    """1 for a single hold-out."""
    remarks: tuple[str, ...] = ()
    focus: int | None = None
    """The class of which the table says how much is caught."""

    @property
    def method(self) -> str:
        if self.folds == 1 and self.unseen is not None:
            return f"{self.unseen.n_rows:,} held out"
        return f"{self.folds}-fold" if self.folds else "not scored"

    def table(self) -> list[list[str]]:
        """Rows of text, the first a header. `±` is one standard error."""
        seen = self.training.comparison("On training rows only", self.focus)
        for row in seen:
            row[1] = row[1].partition(" ± ")[0]
        if self.unseen is None:
            return seen
        seen[0][1] = "(on training rows)"
        unseen = self.unseen.comparison(f"On unseen rows ({self.method})", self.focus)
        return [[*row, own[1]] for row, own in zip(unseen, seen, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "unseen": None if self.unseen is None else self.unseen.to_dict(),
            "folds": self.folds,
            "training": self.training.to_dict(),
            "remarks": list(self.remarks),
        }

    def __repr__(self) -> str:
        return "\n".join([*aligned(self.table()), *self.remarks])


class Draw(NamedTuple):
    """A hold-out that rows on a cluster draw for themselves."""

    share: float
    seed: int


HeldOut: TypeAlias = Array | Draw


def held_out_rows(
    training: Source, test_size: float | None = None, seed: int = 0
) -> Sequence[HeldOut]:
    """For each refit, a mask of the rows that it is scored on. Classes are shared out evenly."""
    if not isinstance(training, Training):
        draw = Draw(LARGE_TEST_SIZE if test_size is None else test_size, seed)
        divides = all(part.n_rows for part in training.hold_out(*draw))
        if not divides and test_size is not None:
            raise undivided(test_size, training.n_rows)
        return [draw] * divides
    if test_size is None and training.n_rows > LARGE_ROWS:
        test_size = LARGE_TEST_SIZE
    if test_size is None:
        return fold_masks(training, seed)
    return [hold_out_mask(training, test_size, seed)]


def honest_scores(
    model: Model,
    training: Source,
    refit: Callable[[Any], Model],
    held_out: Sequence[HeldOut],
    n_jobs: int | None = None,
) -> HonestScores:
    """Score `refit`, the procedure that made `model` from `training`, on each of `held_out`."""
    seen = training.summed(partial(scores_on, model, n_jobs=n_jobs))
    if not held_out:
        remarks = ("One row is too few to score on unseen rows.",) * (training.n_rows == 1)
        return HonestScores(seen, remarks=remarks, focus=model.focus)
    parts = []
    for tested in held_out:
        learning, held = _apart(training, tested)
        parts.append(held.summed(partial(scores_on, refit(learning), n_jobs=n_jobs)))
    unseen = reduce(add, parts)
    if isinstance(unseen, ClassScores):
        unseen = replace(unseen, usual_answer=int(model.decisions[0]))
    return HonestScores(seen, unseen, len(held_out), _remarks(model, training, unseen), model.focus)


def _apart(training: Source, tested: HeldOut) -> tuple[Source, Source]:
    if isinstance(training, Training):
        return apart(training, np.asarray(tested))
    return training.hold_out(*tested)


def _class_rows(training: Training) -> Array:
    return np.bincount(training.target.astype(np.intp), None, training.n_classes)


def _is_weighted(training: Training) -> bool:
    return training.weights is not None


def _remarks(model: Model, training: Source, unseen: Evaluation) -> tuple[str, ...]:
    remarks = []
    if unseen.n_rows < FEW_ROWS:
        remarks.append(f"With only {counted(unseen.n_rows, 'row')} to test on, this is rough.")
    if training.n_classes:
        single = model.classes[training.summed(_class_rows) == 1]
        if len(single):
            names = first_few([printable(label_text(label)) for label in single.tolist()], 3)
            remarks.append(f"A class of one row ({names}) is never right when held out.")
    if training.summed(_is_weighted):
        remarks.append("Scores are weighted, and a row is held out with all of its weight.")
    return tuple(remarks)
