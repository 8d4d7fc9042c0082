"""How the whole procedure of fitting, choice of size included, does on rows that it never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from whytree.algorithms.base import NotCountsError
from whytree.grow.source import Source
from whytree.metrics.evaluation import ScoreSums
from whytree.metrics.scores import Scores
from whytree.text.tables import aligned
from whytree.text.wording import counted
from whytree.tree import Model

FEW_ROWS = 50


@dataclass(frozen=True, repr=False)
class HonestScores:
    """A model's scores on its training rows, beside those of refits on rows held out from them."""

    training: Scores
    unseen: Scores | None = None
    folds: int = 0
    """1 for a single hold-out."""
    remarks: tuple[str, ...] = ()
    sampling: str = ""
    """How the rows were held out, if not at random."""
    validation: Scores | None = None
    """The model's own, on another table."""

    @property
    def method(self) -> str:
        if self.unseen is None:
            return "not scored"
        how_many = f"{self.unseen.n_rows:,} held out" if self.folds == 1 else f"{self.folds}-fold"
        return ", ".join(filter(None, [how_many, self.sampling]))

    def table(self) -> list[list[str]]:
        """Rows of text, the first a header."""
        if self.unseen is None:
            return self.training.comparison("On training rows only", intervals=False)
        seen = ["(on training rows)", *map(self.training.text, self.unseen.lines())]
        unseen = self.unseen.comparison(f"On unseen rows ({self.method})")
        return [[*row, own] for row, own in zip(unseen, seen, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "unseen": None if self.unseen is None else self.unseen.to_dict(),
            "folds": self.folds,
            "method": self.method,
            "training": self.training.to_dict(),
            "remarks": list(self.remarks),
        } | ({} if self.validation is None else {"validation": self.validation.to_dict()})

    def lines(self, *, whole: bool = False) -> list[str]:
        """For a screen. Unless `whole`, a validation of many segments is cut short."""
        lines = [*aligned(self.table()), *self.remarks]
        if self.validation is None or (stability := self.validation.stability) is None:
            return lines
        return [*lines, "", *self.validation.remarks, stability.scored_text(whole=whole)]

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def honest_scores(
    model: Model,
    training: Source,
    refit: Callable[[Any], Model],
    pairs: Sequence[tuple[Source, Source]],
    n_jobs: int | None = None,
) -> HonestScores:
    """Score `refit`, the procedure that made `model` from `training`, on these `folds`."""

    def scored(fitted: Model, held: Source) -> Scores:
        return held.summed(partial(ScoreSums.of_training, fitted, n_jobs)).finished()

    seen = scored(model, training)
    try:
        parts = [scored(refit(learning), held) for learning, held in pairs]
    except NotCountsError:
        # The other folds alone would flatter the tree, since this one holds every event.
        why = "The events are too few to hold some out and learn from others: no rows are unseen."
        return HonestScores(seen, remarks=(why,))
    unseen = seen.pooled(parts, model) if parts else None
    remarks = seen.warnings(unseen)
    if unseen is not None and unseen.n_rows < FEW_ROWS:
        remarks.append(f"With only {counted(unseen.n_rows, 'row')} to test on, this is rough.")
    if training.n_cases == 1:
        remarks.append("One row is too few to score on unseen rows.")
    return HonestScores(seen, unseen, len(parts), tuple(remarks))
