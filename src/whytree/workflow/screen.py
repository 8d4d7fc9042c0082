"""The one screen of a fit, part by part. Its lines may be `Message`s."""

from collections import Counter

import numpy as np

from whytree.algorithms.auto.algorithm import READABLE_LEAVES
from whytree.data.training import Training
from whytree.export.text import export_text
from whytree.grow.source import Source
from whytree.metrics.cost_text import cost_sentence
from whytree.metrics.honest import HonestScores
from whytree.text.messages import Message, Option, joined
from whytree.text.wording import counted, listed, percent_text, printable, rounded_text
from whytree.tree import Array, Model
from whytree.workflow.options import FitOptions
from whytree.workflow.problem import Problem

TREE_LINES = 40
MOST_CATEGORIES = 4
_KINDS = {"number": "number", "category": "text", "ordered": "ordered"}


def heading(problem: Problem, missing: Array, n_incomplete: int) -> list[str]:
    source, schema = problem.source, problem.source.schema
    kinds = Counter(_KINDS.get(column.kind, "date") for column in schema.columns)
    inputs = listed(f"{count:,} {kind}" for kind, count in kinds.most_common())
    about = "the last column; " * problem.target_was_guessed + _ABOUT[schema.target.task](source)
    lines = [
        f"{counted(source.n_cases, 'row')} · predicting {schema.target.name} ({about}) "
        f"from {inputs} column{'s' * (len(schema.columns) > 1)}"
    ]
    if n_incomplete:
        worst = np.argsort(-missing, kind="stable")[: np.count_nonzero(missing)].tolist()
        counts = [f"{schema.names[at]} {missing[at]:,}" for at in worst[:3]]
        where = ", ".join(counts + ["…"] * (len(worst) > 3))
        lines.append(
            f"Missing values in {counted(n_incomplete, 'row')} ({where}); those rows are kept"
        )
    return [*map(printable, lines), *set_aside(problem.identifiers)]


def set_aside(identifiers: list[str]) -> list[str]:
    words = (
        f"Set aside as identifiers: {printable(listed(identifiers, 5))} (to keep one, list it in "
    )
    return [Message(words, Option("features"), ")")] if identifiers else []


def _about_classes(source: Source) -> str:
    assert source.schema.classes is not None
    if source.n_classes > 2:
        return f"{source.n_classes:,} classes"
    shares = source.class_weights / source.total_weight
    rarer = len(shares) - 1 - int(shares[::-1].argmin())
    label = source.schema.classes.tolist()[rarer]
    return f"{percent_text(shares[rarer])} {'' if isinstance(label, str) else 'are '}{label}"


def _about_numbers(source: Source) -> str:
    mean, unit = (
        rounded_text(source.summed(_target_sum) / source.total_weight),
        source.schema.target.exposure,
    )
    return f"mean {mean}" if unit is None else f"{mean} per unit of {unit}"


def _target_sum(rows: Training) -> float:
    return float(np.sum(rows.target * (1 if rows.weights is None else rows.weights)))


_ABOUT = {"classification": _about_classes, "regression": _about_numbers}


def findings(model: Model, notes: list[str], scores: HonestScores, options: FitOptions) -> Message:
    """The tree, its scores, the most important columns, and what was written."""
    lines: list[str] = [*filter(None, [cost_sentence(model)]), ""]
    lines += [*_tree_lines(model, options.full), *notes, ""]
    lines += [*scores.lines(whole=options.full), ""]
    if leading := [one for one in ranked_importances(model).items() if one[1]][:5]:
        shares = ", ".join(f"{name} {percent_text(share)}" for name, share in leading)
        lines.append(printable(f"Most important: {shares}"))
    written = {"Wrote the report": options.report, "Wrote the workbook": options.workbook}
    for done, path in (written | {"Saved the model": options.save}).items():
        lines += [] if path is None else [printable(f"{done} to {path}")]
    return joined("\n", lines)


def price_of_readability(model: Model, scores: HonestScores) -> list[str]:
    """The skill of the ensemble that guided the fit, beside the tree's."""
    table = model.pruning
    if table is None or (ensemble := table.ensemble_skill) is None:
        return []
    if table.loss != model.target.squared_error:
        return []  # It fitted a stand-in for medians or rates, so its skill is on another scale.
    own, where = 1 - table.unseen_loss[table.chosen] / table.unseen_loss[0], "held-out rows"
    if model.costs is not None:
        where += ", weighted by cost"
    elif scores.unseen is not None and "latest" not in scores.sampling:
        # The folds in time that sized the tree are not the hold-out that scores it.
        own = scores.unseen.skill
    return [
        f"An unlimited ensemble has a skill of about {round(ensemble, 2) + 0:.2f} on {where}, "
        f"against this tree's {round(own, 2) + 0:.2f}."
    ]


def _tree_lines(model: Model, whole: bool) -> list[str]:
    """As many levels as fit a screen, and how to see the rest."""
    if whole:
        return [export_text(model).rstrip("\n")]
    tree, levels = model.tree, model.tree.levels
    most = tree.node_count if tree.n_leaves <= READABLE_LEAVES else TREE_LINES + 1
    depth = max(1, sum(level.stop <= most for level in levels) - 1)
    lines = export_text(model, max_depth=depth, max_categories=MOST_CATEGORIES).splitlines()
    shown = levels[min(depth, len(levels) - 1)].stop
    if shown > most:
        lines[most:] = [f"… and more: the first split has {shown - 1:,} branches."]
    if tree.node_count > most:
        showing = f"Showing the top {depth} of {len(levels) - 1:,} levels; "
        lines.append(Message(showing, Option("full", True), " prints all."))
    return lines


def ranked_importances(model: Model) -> dict[str, float]:
    order = np.argsort(-model.importances, kind="stable").tolist()
    return {model.schema.names[at]: float(model.importances[at]) for at in order}
