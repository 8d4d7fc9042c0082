"""The report's scores, each under the name of the rows that it comes from."""

from dataclasses import replace
from typing import Any, NamedTuple

from whytree.draw.palette import Palette
from whytree.scoring.class_scores import ClassScores
from whytree.scoring.evaluation import Evaluation
from whytree.tree.aligning import Rows
from whytree.tree.wording import counted


class ScoreView(NamedTuple):
    tables: list[Rows]
    remarks: list[str]
    best: Evaluation
    """The most honest scores there are."""
    source: str


def score_view(
    palette: Palette, honest: Any, given: Evaluation | None, is_training: bool
) -> ScoreView | None:
    if given is None:
        return None
    model = palette.model
    focus = model.class_of_interest if model.is_classifier and len(model.classes) == 2 else None
    if is_training:
        source = f"On the {counted(given.n_rows, 'training row')}"
        remark = "The tree was fitted to these rows, so expect it to do worse on new ones."
    else:
        source = f"On the {counted(given.n_rows, 'row')} given"
        remark = "These differ from the training table. The scores are fair if the tree saw none."
    return ScoreView([_named(given, palette).comparison(source, focus)], [remark], given, source)


def _named(scores: Evaluation, palette: Palette) -> Evaluation:
    """The same scores, with each class called what the rest of the page calls it."""
    if not isinstance(scores, ClassScores):
        return scores
    return replace(scores, labels=(*palette.names, *scores.labels[len(palette.names) :]))
