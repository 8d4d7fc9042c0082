"""Colours, and what a picture calls each class."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from whytree.draw.lettering import shortened
from whytree.text.wording import printable
from whytree.tree import TIE, Array, Model
from whytree.tree.figures import Figures, figures_of
from whytree.tree.naming import class_texts

INK = "#14181f"
SOFT_INK = "#3a424e"
EDGE = "#b9c0ca"
TRACK = "#e6e9ed"
PAPER = "#ffffff"
OTHER = "#8d939c"
HUES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#e3d430", "#5b3f9e")
"""Okabe and Ito's colours for colour-blind readers, with a darker yellow and violet for black."""
_PALEST, _DEEPEST = 0.07, 0.62
"""How much of a hue a fill holds. Dark text stays readable on the deepest."""
_DEPTHS = {HUES[0]: 0.7, HUES[1]: 1.6}
"""Orange is the lighter hue, and yet the highest rates should catch the eye first."""


@cache
def _tint(colour: str, percent: int) -> str:
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 + (value - 255) * percent / 100) for value in channels).hex()


def fill_of(colour: str, strength: float) -> str:
    """A tint of `colour` to put text on, for a strength from 0 to 1."""
    return _tint(colour, round(100 * (_PALEST + (_DEEPEST - _PALEST) * strength)))


def class_labels(model: Model, class_names: Any = None) -> list[str]:
    """Each class on one printable line. Bare numbers get the target's name: `Survived = 1`."""
    texts, own = class_texts(model, class_names), class_texts(model)
    target = model.schema.target.name
    if texts == own and texts and not isinstance(model.classes.tolist()[0], str):
        prefix = "class " if target == "target" else f"{target} = "
        texts = [prefix + text for text in texts]
    return list(map(printable, texts))


class Palette(ABC):
    """One model's colours, the same in every picture of it. `palette_of` picks the kind."""

    def __init__(self, model: Model, class_names: Any = None) -> None:
        self.model = model
        self.whole_names = class_labels(model, class_names)
        self.names = [shortened(name, 200) for name in self.whole_names]

    @cached_property
    def named_model(self) -> Model:
        """The model with `names` for its labels, so that other wording agrees with the picture."""
        classes = np.array(self.names, object) if self.names else None
        return replace(self.model, schema=self.model.schema.with_classes(classes))

    @cached_property
    def hues(self) -> list[str]:
        """Each class's colour."""
        return []

    def fill(self, node: int) -> str:
        return fill_of(self.hue(node), self.strength(node))

    @abstractmethod
    def figures(self, precision: int | None = None) -> Figures:
        """A picture's figures. `precision` is for means: its rates are always short."""

    @abstractmethod
    def hue(self, node: int) -> str: ...

    @abstractmethod
    def strength(self, node: int) -> float:
        """How deep a node's fill is, from 0 to 1."""

    @abstractmethod
    def bar(self, node: int) -> list[tuple[str, float, float]]:
        """The colour, start and length of each stretch of a leaf's bar, whose whole length is 1."""

    @abstractmethod
    def key(self, figures: Figures) -> list[tuple[list[str], str]]:
        """For a legend: swatches, and what they mean. A heading has no swatch."""

    def shading_key(self) -> list[tuple[list[str], str]]:
        """The same for the depth of the fills, if `key` does not cover it."""
        return []

    @abstractmethod
    def answer(self, value: Array) -> str:
        """What a picture calls the prediction of a row with this value."""


def _ramp(colour: str, depth: float = 1) -> list[str]:
    return [fill_of(colour, depth * (0.05 + step * 0.475)) for step in range(3)]


class ClassPalette(Palette):
    """The decision's hue, deeper the purer the node."""

    @cached_property
    def coloured(self) -> list[int]:
        """The classes that have a hue of their own, in the order of `HUES`."""
        model, n_classes = self.model, len(self.names)
        if n_classes == 2:
            return [1 - model.class_of_interest, model.class_of_interest]
        leaves = model.tree.is_leaf
        decided = np.bincount(model.decisions[leaves], model.tree.weight[leaves], n_classes)
        return sorted(np.lexsort((-model.observed[0], -decided))[: len(HUES)].tolist())

    @cached_property
    def hues(self) -> list[str]:
        # Past eight, hues cannot be told apart, so the rest are grey.
        own = dict(zip(self.coloured, HUES, strict=False))
        return [own.get(position, OTHER) for position in range(len(self.names))]

    def named_hues(self) -> list[tuple[str, str]]:
        entries = [(self.hues[at], self.names[at]) for at in sorted(self.coloured)]
        if (others := len(self.names) - len(entries)) == 1:
            return list(zip(self.hues, self.names, strict=True))
        return entries + [(OTHER, f"{others:,} other classes")] * bool(others)

    def figures(self, precision: int | None = None) -> Figures:
        return figures_of(self.model, self.names)

    def hue(self, node: int) -> str:
        return self.hues[self.model.decisions[node]]

    def strength(self, node: int) -> float:
        # Cubed, since the shares worth telling apart lie between a half and all.
        return float(self.model.observed[node, self.model.decisions[node]]) ** 3

    def bar(self, node: int) -> list[tuple[str, float, float]]:
        shares, start, stretches = self.model.observed[node].tolist(), 0.0, []
        for at in self.coloured:
            stretches.append((self.hues[at], start, shares[at]))
            start += shares[at]
        return [one for one in (*stretches, (OTHER, start, 1 - start)) if one[2] > 1e-9]

    def key(self, figures: Figures) -> list[tuple[list[str], str]]:
        target = figures.target[:40]
        entries = [([hue], name) for hue, name in self.named_hues()]
        is_said = target == "target" or self.names[0].startswith(target)
        return entries if is_said else [([], target), *entries]

    def shading_key(self) -> list[tuple[list[str], str]]:
        return [(_ramp("#5d6673"), "deeper is purer")]

    def answer(self, value: Array) -> str:
        return self.names[self.model.decide(value[None])[0]]


class RatePalette(ClassPalette):
    """Where every node shows one class's rate: warm above the overall rate, and cool below it.

    With a rare class every leaf may decide alike, and only the rates tell them apart.
    """

    @cached_property
    def _rates(self) -> Array:
        return self.model.observed[:, self.model.class_of_interest]

    @cached_property
    def _range(self) -> tuple[float, float]:
        return float(self._rates.min()), float(self._rates.max())

    @cached_property
    def hues(self) -> list[str]:
        return [HUES[at == self.model.class_of_interest] for at in range(len(self.names))]

    def named_hues(self) -> list[tuple[str, str]]:
        shown = self.model.class_of_interest
        rest = self.names[1 - shown] if len(self.names) == 2 else "other classes"
        return [(HUES[1], self.names[shown]), (HUES[0], rest)]

    def _side(self, node: int) -> int:
        difference = float(self._rates[node] - self._rates[0])
        return 0 if abs(difference) <= TIE else 1 if difference > 0 else -1

    def hue(self, node: int) -> str:
        return {-1: HUES[0], 0: OTHER, 1: HUES[1]}[self._side(node)]

    def strength(self, node: int) -> float:
        if not (side := self._side(node)):
            return 0.0
        overall = float(self._rates[0])
        # The square root keeps one small group of an extreme rate from washing out the rest.
        return math.sqrt((self._rates[node] - overall) / (self._range[side > 0] - overall))

    def fill(self, node: int) -> str:
        return fill_of(hue := self.hue(node), self.strength(node) * _DEPTHS.get(hue, 1))

    def bar(self, node: int) -> list[tuple[str, float, float]]:
        rate = float(self._rates[node])
        return [one for one in ((HUES[1], 0.0, rate), (HUES[0], rate, 1 - rate)) if one[2] > 1e-9]

    def shading_key(self) -> list[tuple[list[str], str]]:
        figures = self.figures()
        low, high = map(figures.text, self._range)
        if low == high:
            return []
        return [
            (_ramp(HUES[0], _DEPTHS[HUES[0]])[::-1], f"down to {low}"),
            ([fill_of(OTHER, 0)], f"{figures.caption(0)} overall"),
            (_ramp(HUES[1], _DEPTHS[HUES[1]]), f"up to {high}"),
        ]


class NumberPalette(Palette):
    """One hue, deeper the higher the mean."""

    @cached_property
    def _range(self) -> tuple[float, float]:
        return float(self.model.observed.min()), float(self.model.observed.max())

    def figures(self, precision: int | None = None) -> Figures:
        return figures_of(self.model, decimals=precision)

    def hue(self, node: int) -> str:
        return HUES[0]

    def strength(self, node: int) -> float:
        low, high = self._range
        return (float(self.model.observed[node, 0]) - low) / ((high - low) or 1)

    def bar(self, node: int) -> list[tuple[str, float, float]]:
        low, high = min(0, self._range[0]), max(0, self._range[1])
        span, mean = (high - low) or 1, float(self.model.observed[node, 0])
        return [(TRACK, 0, 1), (HUES[0], (min(0, mean) - low) / span, abs(mean) / span)]

    def key(self, figures: Figures) -> list[tuple[list[str], str]]:
        low, high = map(figures.text, self._range)
        return [([], figures.target[:40]), (_ramp(HUES[0]), f"{figures.heading} {low} to {high}")]

    def answer(self, value: Array) -> str:
        figures = self.figures()
        name = "estimate" if figures.has_estimates else figures.heading
        return f"{name} {figures.prediction(value)}"


_BY_TASK: dict[str, type[Palette]] = {"classification": ClassPalette, "regression": NumberPalette}


def palette_of(model: Model, class_names: Any = None) -> Palette:
    kind = RatePalette if model.rates_one_class else _BY_TASK[model.target.task]
    return kind(model, class_names)
