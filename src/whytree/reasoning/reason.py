"""Why one row got its prediction."""

import math
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import numpy as np

from whytree.data.frames import Frame, one_row
from whytree.data.series import Moments, coded
from whytree.predict import Located, answers_of, locate, probabilities_of
from whytree.text.tables import NOT_MATHS, aligned, html_table
from whytree.text.wording import percent_text, printable
from whytree.tree import Condition, Label, Model, path_conditions, unwrap
from whytree.tree.category_lists import LongLists
from whytree.tree.condition import admitting_missing, admitting_unseen, stop_clause
from whytree.tree.figures import Figures, figures_of
from whytree.tree.naming import showing
from whytree.tree.spelling import UNSEEN_CODE

MOST_PATHS_SHOWN, MOST_CATEGORIES = 30, 8


@dataclass(frozen=True)
class PathStep:
    """Everything that a path asks of one column."""

    column: str
    value: str | None
    """The row's own value, as text. None if it is missing."""
    condition: str
    remark: str = ""
    """What became of a missing value or an unseen category."""


@dataclass(frozen=True)
class DecisionPath:
    node: int
    weight: float
    """The share of the row that ends here: 1 unless a missing value spread it."""
    steps: list[PathStep]
    rows: int
    """Training rows at the node."""
    summary: str
    """The node's size and its rate or mean, in words."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """Prints as a few lines of text."""

    prediction: Label
    probabilities: dict[Label, float] | None
    paths: list[DecisionPath]
    """Heaviest first. Several only where a missing value spread the row over branches."""
    headline: str = field(default="", compare=False)
    footnotes: list[str] = field(default_factory=list, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "footnotes"}

    def __repr__(self) -> str:
        lines = [self.headline]
        for path in self.paths[:MOST_PATHS_SHOWN]:
            if len(self.paths) > 1:
                lines += ["", _path_heading(path)]
            rows = [[f"  {one.condition}", f"this row: {_own_value(one)}"] for one in path.steps]
            lines += aligned(rows, left=(0, 1))
            lines.append(f"  → {path.summary}")
        return "\n".join(lines + self._last_lines())

    def _repr_html_(self) -> str:
        """Tables, since a notebook may wrap preformatted text or set it in any font."""
        parts = [f"<p><strong>{escape(self.headline)}</strong></p>"]
        for path in self.paths[:MOST_PATHS_SHOWN]:
            if len(self.paths) > 1:
                parts.append(_paragraph(_path_heading(path)))
            if path.steps:
                rows = [[step.condition, _own_value(step)] for step in path.steps]
                parts.append(html_table([["Condition", "This row"], *rows], left=(0, 1)))
            parts.append(_paragraph(f"→ {path.summary}"))
        parts += map(_paragraph, self._last_lines())
        return f'<div class="{NOT_MATHS}">{"".join(parts)}</div>'

    def _last_lines(self) -> list[str]:
        if not (rest := self.paths[MOST_PATHS_SHOWN:]):
            return self.footnotes
        weight = percent_text(sum(path.weight for path in rest))
        return [f"{len(rest):,} lighter paths hold the other {weight}.", *self.footnotes]


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _path_heading(path: DecisionPath) -> str:
    return f"With weight {percent_text(path.weight)}:"


def _own_value(step: PathStep) -> str:
    value = "missing" if step.value is None else printable(step.value)
    return value + f" ({step.remark})" * bool(step.remark)


def explain(model: Any, row: Any, *, target_class: Any = None) -> Explanation:
    """Why a row gets its prediction: each condition on its path, beside the row's own value.

    `row` is a mapping from column to value, a pandas Series, a list of values or a one-row table.
    `target_class` is the class whose rate to show.
    """
    fitted = unwrap(model)
    model, frame = showing(fitted.model, target_class), one_row(fitted.row(row))
    located = locate(model, frame)
    values = {int(at): _value_text(model, frame, located, at) for at in model.tree.used_features}
    parts, figures, long_lists = located.parts(), figures_of(model), LongLists()
    paths = [
        _path(figures, located, values, int(parts.node[at]), float(parts.share[at]), long_lists)
        for at in np.argsort(-parts.share, kind="stable")
    ]
    value = probabilities_of(model, located)[0]
    return Explanation(
        answers_of(model, located).tolist()[0],
        figures.probabilities(value),
        paths,
        f"Predicts {figures.target} = {figures.prediction(value)}",
        long_lists.footnotes + figures.footnotes,
    )


def _value_text(model: Model, frame: Frame, located: Located, feature: int) -> str | None:
    column, held = model.schema.columns[feature], float(located.cells.column(feature)[0])
    if math.isnan(held):
        return None
    if not (column.is_categorical and held == UNSEEN_CODE):
        return column.text(held)
    by_name = model.schema.named and frame.names is not None
    series = frame.series((frame.names or []).index(column.name) if by_name else feature)
    if isinstance(series, Moments):
        return str(series.values[0])
    given = coded(series)
    return str(given.distinct[given.codes[0]])


def _path(
    figures: Figures,
    located: Located,
    values: dict[int, str | None],
    node: int,
    weight: float,
    long_lists: LongLists,
) -> DecisionPath:
    model, tree = figures.model, figures.model.tree
    steps = [
        _step(condition, float(located.cells.column(condition.feature)[0]), values, long_lists)
        for condition in path_conditions(model, node)
    ]
    if not tree.is_leaf[node]:
        feature = int(tree.feature[node])
        name, remark = model.schema.names[feature], "no branch takes it, so the row stops here"
        steps.append(PathStep(name, values[feature], stop_clause(model, node), remark))
    size = f"{figures.counted_rows(node, 'training row')} ({figures.share(node)} of all)"
    place = f"{'leaf' if tree.is_leaf[node] else 'node'} {node}"
    if node in model.node_names:
        place += f" ({printable(model.node_names[node])})"
    summary = f"{place}: {size}, {figures.outcome(node)}"
    return DecisionPath(node, weight, steps, int(tree.n_rows[node]), summary)


def _step(
    condition: Condition, held: float, values: dict[int, str | None], long_lists: LongLists
) -> PathStep:
    remark, column = "", condition.column
    is_unlisted = column.is_categorical and not math.isnan(held) and held not in condition.codes
    exact = is_unlisted or (column.whole and bool(np.floor(held) < held))
    if math.isnan(held):
        remark = "none was missing here in training, so it takes the default branch"
        if not condition.missing:
            remark = "a missing value goes down every branch"
        elif condition.missing_learned:
            remark = "missing values went this way in training"
        condition = admitting_missing(condition)
    elif is_unlisted:
        where = "in training" if held == UNSEEN_CODE else "at this split"
        remark = f"never seen {where}, so it takes the default branch"
        if condition.unseen_learned and held != UNSEEN_CODE:
            remark = "rare categories go this way"
    if exact:
        condition = admitting_unseen(condition)
    words = condition.describe(exact=exact, max_categories=MOST_CATEGORIES, long_lists=long_lists)
    return PathStep(column.name, values[condition.feature], words, remark)
