"""The algorithms, each a short recipe for the one engine. Nothing else asks which is running."""

from importlib import import_module
from typing import Any

from whytree.algorithms.base import Algorithm
from whytree.errors import WhytreeError
from whytree.grow.recipe import Progress
from whytree.grow.source import Source
from whytree.tree import Model

ALGORITHMS = {"auto": "Auto", "cart": "Cart", "id3": "ID3", "c45": "C45", "chaid": "Chaid"}


def algorithm_class(name: str) -> type[Algorithm]:
    if name not in ALGORITHMS:
        raise WhytreeError(f"There is no algorithm {name!r}. Choose from {', '.join(ALGORITHMS)}.")
    return getattr(import_module(f"whytree.algorithms.{name}"), ALGORITHMS[name])


def configured(name: str, **options: Any) -> Algorithm:
    """An algorithm with its options, which go by the estimators' parameter names."""
    kind = algorithm_class(name)
    if unknown := sorted(options.keys() - kind.option_names()):
        raise WhytreeError(f"{kind.title} has no option {unknown[0]}. Leave it out.")
    return kind(**options)


def fit(name: str, training: Source, progress: Progress | None = None, **options: Any) -> Model:
    return configured(name, **options).fit(training, progress)
