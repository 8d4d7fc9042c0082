"""Route rows through a fitted model. `X` is any table, or `Cells` that are already encoded."""

from whytree.predict.answers import (
    answers_of,
    apply,
    locate,
    predict,
    predict_proba,
    probabilities_of,
)
from whytree.predict.routing import Located, Parts, route

__all__ = [
    "Located",
    "Parts",
    "answers_of",
    "apply",
    "locate",
    "predict",
    "predict_proba",
    "probabilities_of",
    "route",
]
