"""`validate` of a fit: try the finished tree on a second table."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from whytree.data.reading import ReadOptions, matching_names
from whytree.errors import WhytreeError
from whytree.grow.source import Source
from whytree.metrics.evaluation import SampleSums
from whytree.metrics.scores import Scores
from whytree.text.messages import Message, Option
from whytree.text.wording import printable
from whytree.tree import Model
from whytree.workflow.options import FitOptions
from whytree.workflow.prediction import Outcomes
from whytree.workflow.scoring import table_stability
from whytree.workflow.tables import files_of, is_path


def validation_files(data: Any, options: FitOptions) -> list[str]:
    """Those that it will read. One that is not there is refused now, and not after the fit."""
    files = files_of(options.validate, options.cluster)
    if files == ["-"] and is_path(data) and os.fspath(data) == "-":
        raise WhytreeError(
            "Standard input can hold only one table. Give ", Option("validate"), " a file."
        )
    for name in files:
        if options.cluster is None and name != "-" and not Path(name).expanduser().exists():
            raise WhytreeError(Option("validate"), f" names {printable(name)}, which is not there.")
    return files


def validation_of(model: Model, source: Source, options: FitOptions) -> Scores | None:
    """The scores on that table, if there is one. Their remarks are the notes on its reading."""
    if options.validate is None:
        return None
    outcomes = Outcomes().as_fitted(model)
    training = source.summed(partial(SampleSums.of_training, model))
    given = options.validate, _reading(model, options.reading), outcomes, options.cluster
    try:
        stability, notes = table_stability(model, *given, training=training)
    except WhytreeError as error:
        fault = _with_caveat(error.message)
        raise WhytreeError("In the table of ", Option("validate"), ": ", fault) from None
    scores = replace(stability, samples=("training", "validation")).validated()
    remarks = (Message("Validation: ", _with_caveat(note)) for note in notes)
    return replace(scores, remarks=tuple(remarks))


def _with_caveat(text: str) -> Message:
    """The reader may advise an option that, in a fit, would change the other table."""
    named = {part.name for part in Message(text).parts if isinstance(part, Option)}
    if not (own := sorted(named & {"sheet", "skip_rows"})):
        return Message(text)
    caveat = " applies only to the training table. To give it for this one, use `evaluate`."
    return Message(text, " In a fit, ", Option(own[0]), caveat)


def _reading(model: Model, options: ReadOptions) -> ReadOptions:
    """Less the places in the training file, and the types of columns that this one may lack."""
    needed = [model.target.name, *(model.schema.names[at] for at in model.tree.used_features)]
    types = {name: kind for name, kind in options.types.items() if matching_names(name, needed)}
    return replace(options, types=types, sheet=None, skip_rows=())
