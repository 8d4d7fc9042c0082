"""A model's answers for a table."""

from typing import Any

import numpy as np

from whytree.data.encoding import encode
from whytree.predict.routing import Located, route
from whytree.tree import Array, Model


def locate(model: Model, X: Any, n_jobs: int | None = None) -> Located:
    """Send a table's rows down the tree. Only the columns that it splits on are read."""
    if hasattr(type(X), "require_scale_of"):  # A frame from `read_table`.
        X.require_scale_of(model)
    return route(model.tree, encode(model.schema, X, model.tree.used_features), n_jobs)


def apply(model: Model, X: Any, n_jobs: int | None = None) -> Array:
    return locate(model, X, n_jobs).node.astype(np.intp)


def predict(model: Model, X: Any, unseen: Any = None, n_jobs: int | None = None) -> Array:
    return answers_of(model, locate(model, X, n_jobs), unseen)


def predict_proba(model: Model, X: Any, n_jobs: int | None = None) -> Array:
    return probabilities_of(model, locate(model, X, n_jobs))


def probabilities_of(model: Model, located: Located) -> Array:
    probabilities = model.probabilities.take(located.node, axis=0)
    if model.tree.spreads:
        for parts in located.spread_parts():
            rows, first = np.unique(parts.row, return_index=True)
            shares = model.probabilities[parts.node] * parts.share[:, None]
            probabilities[rows] = np.add.reduceat(shares, first)
    return probabilities


def answers_of(model: Model, located: Located, unseen: Any = None) -> Array:
    """Each row's label or number; `unseen`, if given, for rows that met an unseen category."""
    answers = model.answers.take(located.node)
    if model.tree.spreads and (spread := located.was_spread).any():
        answers[spread] = model.classes[model.decide(probabilities_of(model, located)[spread])]
    if unseen is None:
        return answers
    same_kind = np.asarray(unseen).dtype.kind == answers.dtype.kind != "U"
    answers = answers.astype(np.result_type(answers, np.asarray(unseen)) if same_kind else object)
    answers[located.met_unseen] = unseen
    return answers
