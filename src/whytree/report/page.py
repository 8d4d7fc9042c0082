"""Put the report together."""

import logging
from base64 import b64encode
from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

import whytree
from whytree.algorithms.options import FLAG, check_option
from whytree.data.limits import require_at_most
from whytree.draw.cards import Captions, Style
from whytree.draw.palette import Palette, palette_of
from whytree.draw.scene import Composer
from whytree.errors import WhytreeError
from whytree.export.sql import QueryTooLongError, export_sql
from whytree.metrics.class_scores import ClassScores
from whytree.metrics.evaluation import SampleSums, located_truth, scores_with_notes, stability_of
from whytree.metrics.honest import HonestScores
from whytree.metrics.segments import matches_training, segments
from whytree.report.gains import gains_view
from whytree.report.paper import paper_view
from whytree.report.privacy import Privacy, disclosure
from whytree.report.scores import score_view
from whytree.report.sections import importance_rows, matrix_view, segment_view
from whytree.report.settings import settings_of
from whytree.report.summary import summary_of
from whytree.report.tree_view import form_fields, tree_view
from whytree.report.validation import validation_view
from whytree.report.working import Working
from whytree.text.wording import printable
from whytree.tree import Model, as_model
from whytree.tree.naming import renamed, showing

MAX_LEAVES = 20_000
_PAGE_BYTES, _LEAST_ARITHMETIC = 995_000, 500_000
"""Arithmetic takes the room that the rest leaves, and in a large tree's page has its own."""
_SQL_ROOM, _SQL_ROOM_PER_LEAF = 100_000, 1000
"""In characters."""
_MOST_SUMMED_LEAVES = 500
"""The query for a tree that spreads rows grows faster than the tree."""
_SCRIPTS = "model layout predict camera tree details links form tables paper start"


class _Sql(NamedTuple):
    text: str
    remark: str


_WITHHELD_SQL = _Sql("", "The query would list values that identify rows. export_sql writes it.")


def export_html(
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    scores: HonestScores | None = None,
    title: str | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    target_class: Any = None,
    dialect: str = "duckdb",
    table: str = "data",
    show_all: bool = False,
) -> str:
    """An interactive report: one HTML page that needs no network and holds no rows.

    Args:
        model: A fitted estimator, or a loaded model.
        X: Rows to score. If they are the training rows, each split also shows its arithmetic.
        y: Their target.
        sample_weight: Their weights.
        scores: The model's `HonestScores`, to lead with.
        title: The page's heading.
        feature_names: One name per column, in place of the model's own.
        class_names: One name per class, or a mapping from label to name.
        target_class: The class whose rate the page shows, and ranks the segments by.
        dialect: The SQL's dialect.
        table: The table that the SQL reads.
        show_all: Withhold nothing: name every value, and give the figures of the smallest groups.
    """
    fitted = as_model(model)
    require_at_most(
        fitted.tree.n_leaves, MAX_LEAVES, "leaves to report on", "Fit a smaller tree, or plot it."
    )
    if (X is None) != (y is None) or (X is None and sample_weight is not None):
        raise WhytreeError(
            "export_html needs both X and y, or neither, and weights only with them."
        )
    check_option("show_all", show_all, (FLAG,))
    # Only the fitted model, and not the one shown, has the rows' own names and categories.
    rows = None if X is None else located_truth(fitted, X, y, sample_weight)
    privacy = Privacy.of(fitted, rows[0].cells if rows else None, show_all)
    model = privacy.anonymised(showing(renamed(fitted, feature_names), target_class))
    palette = palette_of(model, class_names)
    composer = Composer(palette, Captions(palette, Style()), model.tree.node_count)
    focus = model.focus
    sql = _WITHHELD_SQL if privacy.identifiers else _sql(model, dialect, table)
    stability = stability_of(model, SampleSums.of(model, *rows)) if rows else None
    given = scores_with_notes(stability, sample_weight) if stability else None
    leaves = stability.table() if stability else segments(model)
    working, no_working = _working(fitted, palette, privacy, X, y, sample_weight)
    is_training = X is not None and (working is not None or matches_training(leaves))
    if is_training:
        leaves = leaves.drop("^new_.*$")
    scored, matrix = score_view(palette, scores, given, is_training), None
    if scored and isinstance(scored.best, ClassScores):
        matrix = matrix_view(model, scored.best, scored.source, class_names)
    unseen = None if scores is None else scores.unseen
    render = partial(
        _template().render,
        title=printable(title or f"A decision tree for {model.schema.target.name}"),
        summary=summary_of(palette, leaves, focus, scored, privacy),
        scores=scored,
        tree=tree_view(composer, focus, with_impurity=not (working and working.weighting)),
        paper=paper_view(composer),
        fields=form_fields(model, privacy.identifiers),
        segments=segment_view(palette, leaves, focus, privacy.fewest_rows),
        gains=gains_view(palette, leaves, focus, unseen, privacy.fewest_rows),
        validation=validation_view(
            palette, class_names, scores, None if is_training else given, privacy.fewest_rows
        ),
        importances=importance_rows(model),
        matrix=matrix,
        sql=sql,
        settings=settings_of(model),
        privacy=privacy,
        statement=privacy.statement(model.tree),
        working=working,
        no_working=no_working,
    )
    if not show_all and (disclosed := disclosure(fitted)):
        logging.getLogger("whytree").warning(disclosed)
    return _with_arithmetic(render, working)


def _with_arithmetic(render: Callable[..., str], working: Working | None) -> str:
    """The page, with as much of the working as it has room for."""
    bare = render(arithmetic={}, has_rivals=False)
    if working is None:
        return bare
    texts, has_rivals = working.arithmetic(max(_PAGE_BYTES - len(bare.encode()), _LEAST_ARITHMETIC))
    return render(arithmetic=texts, has_rivals=has_rivals)


def _working(
    fitted: Model, palette: Palette, privacy: Privacy, X: Any, y: Any, sample_weight: Any
) -> tuple[Working | None, str]:
    """The nodes' working, and what to say at a node that has none."""
    if X is None:
        return None, ""
    try:
        working = Working.of(fitted, palette, privacy, X, y, sample_weight)
    except WhytreeError:
        # Any rows can be scored. The error's own words might quote one of their values.
        return None, "Runner-up splits and arithmetic need the training table, with every column."
    return working, "The page works out only the largest splits. steps gives any node."


def _sql(model: Model, dialect: str, table: str) -> _Sql:
    n_leaves = model.tree.n_leaves
    if n_leaves <= (_MOST_SUMMED_LEAVES if model.tree.spreads else MAX_LEAVES):
        try:
            text = export_sql(model, dialect, table)
        except QueryTooLongError as error:
            return _Sql("", str(error))
        if len(text) <= max(_SQL_ROOM, _SQL_ROOM_PER_LEAF * n_leaves):
            # A browser would read a bare carriage return, in a quoted name, as a line feed.
            shown = escape(text).replace("\r", Markup("&#13;"))
            return _Sql(shown, f"Adds each row's prediction to a table. The dialect is {dialect}.")
    return _Sql("", "The query is too long for this page. export_sql and whytree export write it.")


def _asset(name: str) -> str:
    return (files("whytree.report") / "assets" / name).read_text("utf-8")


def page_script() -> str:
    """The page's scripts as one, since they share their names."""
    return '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split())


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("whytree.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = page_script()
    constants = {
        "style": Markup("\n".join(_asset(f"{name}.css") for name in ("page", "tree", "paper"))),
        "script": Markup(script),
        # The page's policy lets only this script run.
        "script_digest": b64encode(sha256(script.encode()).digest()).decode(),
        "version": whytree.__version__,
    }
    return environment.get_template("page.html", globals=constants)
