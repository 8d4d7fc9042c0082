"""What Auto's user should know of a fit."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whytree.algorithms.auto.outliers import outlier_notes
from whytree.algorithms.auto.sample import MOST_COLUMNS, Sample, too_sparse
from whytree.algorithms.auto.working_target import has_working_target
from whytree.data.training import Training
from whytree.grow.source import Source
from whytree.text.messages import Message, Option
from whytree.text.wording import listed, printable
from whytree.tree import Model, PruningTable

CLEAR_GAIN = 0.03
"""The skill that a larger tree must add to be worth a mention."""


def noted(model: Model, source: Source, sample: Sample | None) -> Model:
    """`sample` is what splits were sought in, if any were."""
    return replace(model, notes=(*model.notes, *_notes(model, source, sample)))


def _notes(model: Model, source: Source, sample: Sample | None) -> Iterator[str]:
    sparse = too_sparse(source.schema, source.table_rows)
    if sparse:
        names = printable(listed([source.schema.names[at] for at in sparse], 5))
        yield f"Not used, for having too many categories for so few rows: {names}."
    if len(source.schema.columns) - len(sparse) > MOST_COLUMNS:
        yield f"Only the {MOST_COLUMNS} columns that predict best on their own were tried."
    if not isinstance(source, Training):
        n_sampled = sample.rows.n_rows if sample and sample.thinning > 1 else 0
        rows = f", and splits were sought in {n_sampled:,} rows" * bool(n_sampled)
        yield f"On a cluster, cuts fall between bins, so they may be less round{rows}."
    elif source.taken_from is None and _predicts_means(model):
        yield from outlier_notes(model, source)
    if model.pruning is not None:
        yield from _larger_tree(model.pruning)
    elif model.tree.node_count > 1 and not model.params.get("plan"):
        yield "The rows or groups are too few to hold some out, so the tree's size was not checked."


def _predicts_means(model: Model) -> bool:
    return model.target.kind == "means" and not has_working_target(model.params["criterion"])


def _larger_tree(table: PruningTable) -> Iterator[str]:
    loss, size = np.array(table.unseen_loss), table.leaves[table.chosen]
    larger = np.array(table.leaves) > size
    if size == 1 or not larger.any():
        return
    gains = np.where(larger, loss[table.chosen] - loss, 0)
    if gains.max() > max(CLEAR_GAIN * loss[0], 2 * table.standard_error[table.chosen]):
        enough = int(np.argmax(gains >= 0.9 * gains.max()))
        yield Message(
            f"A larger tree would add about {gains[enough] / loss[0]:.2f} to the skill: ",
            Option("max_leaf_nodes", 10 * math.ceil(table.leaves[enough] / 10)),
        )
