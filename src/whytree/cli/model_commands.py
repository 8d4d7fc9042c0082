"""The subcommands that take a saved model. Each imports what it needs only when it runs."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import whytree
from whytree.cli.flags import (
    Cluster,
    Data,
    Json,
    ModelFile,
    MoreData,
    NamingFlags,
    OutcomeFlags,
    Output,
    ReadingFlags,
    TargetClass,
    Workbook,
    option,
    refuse_unless,
    split_lists,
)
from whytree.cli.terminal import emit, emit_bytes, emit_json, note, say
from whytree.errors import WhytreeError
from whytree.workflow.outputs import check_outputs, require_files, require_workbook

if TYPE_CHECKING:
    from whytree.tree import Model


def _loaded(
    path: str,
    target_class: str | None,
    output: str | None,
    *tables: str | None,
    cluster: str | None = None,
) -> "Model":
    """The model, once it is sure that the output would overwrite neither it nor the tables."""
    inputs = [path]
    for table in filter(None, tables):
        from whytree.workflow.tables import files_of

        inputs += files_of(table, cluster)
    check_outputs([output], inputs)

    from whytree.store.files import read_model
    from whytree.tree.naming import showing

    try:
        return showing(read_model(Path(path).expanduser()), target_class)
    except OSError as error:
        raise WhytreeError(
            f"Cannot read the model {path}: {error.strerror}. `whytree fit --save` writes one."
        ) from None


def predict(
    model_file: ModelFile,
    data: Data,
    reading: ReadingFlags,
    output: Output = None,
    proba: Annotated[bool, option("--proba", "Add each class's probability.")] = False,
    reason: Annotated[bool, option("--reason", "Add each row's rule.")] = False,
    leaf: Annotated[bool, option("--leaf", "Add the number of its leaf.")] = False,
    contributions: Annotated[
        bool, option("--contributions", "Add each column's SHAP value: its part in the prediction.")
    ] = False,
    target_class: TargetClass = None,
    unseen: Annotated[
        str | None, option("LABEL", "Answer this for a row that meets an unseen category.")
    ] = None,
    cluster: Cluster = None,
) -> None:
    """Add a column of predictions to a table.

    Every row comes back in order. The output's ending chooses CSV, TSV, Parquet or Excel.
    """
    from whytree.workflow.prediction import Additions, predict_table

    refuse_unless(contributions, "with --contributions", class_=target_class)
    model = _loaded(model_file, target_class, output, data, cluster=cluster)
    additions = Additions(proba, leaf, reason, unseen, contributions)
    refuse_unless(model.is_classifier, "to a model of classes", proba=proba)
    note(*predict_table(model, data, reading.parsed(), additions, output, cluster))
    if output not in (None, "-"):
        note(f"Wrote the predictions to {output}.")


def evaluate(
    model_file: ModelFile,
    data: Data,
    outcomes: OutcomeFlags,
    reading: ReadingFlags,
    target_class: TargetClass = None,
    workbook: Workbook = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Score a saved model on rows whose outcome is known, and check each segment."""
    from whytree.metrics.cost_text import cost_sentence
    from whytree.workflow.scoring import table_stability

    require_workbook(workbook)
    model = _loaded(model_file, target_class, workbook, data, cluster=cluster)
    stability, notes = table_stability(model, data, reading.parsed(), outcomes.parsed(), cluster)
    note(*notes)
    if workbook is not None:
        _write_workbook(model, workbook, stability, notes=notes)
    if as_json:
        emit_json(stability.validated().to_dict())
    else:
        say("\n\n".join(filter(None, [cost_sentence(model), str(stability.validated())])))


def _write_workbook(model: "Model", path: str, *given: Any, **options: Any) -> None:
    from whytree.export.workbook import write_workbook

    write_workbook(model, path, *given, **options)
    note(f"Wrote the workbook to {path}.")


def refit(
    model_file: ModelFile,
    data: Data,
    outcomes: OutcomeFlags,
    reading: ReadingFlags,
    save: Annotated[str | None, option("NEW", "Save the refitted model.")] = None,
    target_class: TargetClass = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Keep a model's rules, take its figures from new rows, and say what moved."""
    from whytree.workflow.refitting import refit_table

    require_files(save=save)
    model = _loaded(model_file, target_class, save, data, cluster=cluster)
    refresh, notes = refit_table(model, data, reading.parsed(), outcomes.parsed(), cluster)
    note(*notes)
    if save is not None:
        whytree.save(refresh.model, save)
    if as_json:
        emit_json(refresh.to_dict())
    else:
        done = f"Saved the model to {save}" if save else "Nothing was saved: add --save NEW.json"
        say(f"{refresh}\n{done}")


def explain(
    model_file: ModelFile,
    data: Data,
    reading: ReadingFlags,
    row: Annotated[int, option("N", "Which row, counted from 1 below the header.")] = 1,
    target_class: TargetClass = None,
    as_json: Json = False,
) -> None:
    """Say why one row gets its prediction."""
    from whytree.workflow.scoring import chosen_row, rows_for

    model, rows, notes = rows_for(_loaded(model_file, None, None, data), data, reading.parsed())
    why = whytree.explain(model, chosen_row(rows, row), target_class=target_class)
    note(*notes)
    if as_json:
        emit_json({"row": row} | why.to_dict())
    else:
        say(f"Row {row:,} · {why}")


def segments(
    model_file: ModelFile,
    outcomes: OutcomeFlags,
    reading: ReadingFlags,
    data: MoreData = None,
    output: Output = None,
    target_class: TargetClass = None,
    exact: Annotated[
        bool, option("--exact", "Also say where missing values and unseen categories go.")
    ] = False,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """List the leaves as rules, best first, with their rates, intervals and lift.

    With DATA, its figures stand beside those of training, and what has moved is flagged.
    """
    refuse_unless(data is not None, "with DATA", **vars(outcomes), **vars(reading), cluster=cluster)

    from whytree.data.writing import check_table_path, write_table
    from whytree.metrics.segment_text import SegmentText
    from whytree.tree.category_lists import FEW_CATEGORIES
    from whytree.tree.figures import figures_of
    from whytree.workflow.scoring import table_stability

    model = _loaded(model_file, target_class, output, data, cluster=cluster)
    is_workbook = not as_json and check_table_path(output) == ".xlsx"
    stability, notes = None, list[str]()
    if data is not None:
        given = data, reading.parsed(), outcomes.parsed(), cluster
        stability, notes = table_stability(model, *given, target="optional")
        note(*notes)
    table = partial(whytree.segments, model) if stability is None else stability.table
    shown: dict[str, Any] = {"exact": exact, "max_categories": None if exact else FEW_CATEGORIES}
    if as_json:
        emit_json(table(exact=exact).to_dicts(), output)
    elif output is not None and is_workbook:
        _write_workbook(model, output, stability, exact=exact, notes=notes)
    elif output is not None:
        note(*write_table(table(exact=exact), output))
    elif stability is None:
        say(SegmentText(figures_of(model), table(**shown)))
    else:
        say(stability.scored_text(whole=True, gains=True, **shown))


def plot(
    model_file: ModelFile,
    outcomes: OutcomeFlags,
    naming: NamingFlags,
    reading: ReadingFlags,
    output: Annotated[str, option("FILE", "A .svg, .png or .pdf file.", "--output", "-o")],
    data: MoreData = None,
    kind: Annotated[
        Literal["tree", "importances", "boundary", "confusion", "pruning", "gains"],
        option("KIND", "tree, importances, boundary, confusion, pruning, gains."),
    ] = "tree",
    max_depth: Annotated[int | None, option("N", "tree: draw only the top levels.", min=0)] = None,
    row: Annotated[int | None, option("N", "tree: light up the path of this row of DATA.")] = None,
    direction: Annotated[
        Literal["down", "right"] | None,
        option("WAY", "tree: grow down or right. By default, whichever fits a slide."),
    ] = None,
    details: Annotated[
        bool, option("--details", "tree: add node numbers, impurity and class counts.")
    ] = False,
    columns: Annotated[list[str] | None, option("A,B", "boundary: the two columns.")] = None,
    test: Annotated[str | None, option("FILE", "boundary: test rows, drawn beside DATA.")] = None,
    target_class: TargetClass = None,
    title: Annotated[str | None, option("TEXT", "A heading above the picture.")] = None,
) -> None:
    """Draw the tree or another plot to SVG, PNG or PDF."""
    of_tree = {"max_depth": max_depth, "row": row, "direction": direction}
    refuse_unless(kind == "tree", "to --kind tree", **of_tree, details=details)
    refuse_unless(kind == "boundary", "to --kind boundary", columns=columns, test=test)
    refuse_unless(kind in ("tree", "gains"), "to tree and gains", class_=target_class)
    refuse_unless(
        kind in ("tree", "importances", "boundary"), "to plots of columns", rename=naming.rename
    )
    refuse_unless(
        kind not in ("importances", "pruning"),
        "to plots of classes",
        rename_class=naming.rename_class,
    )
    weights = {"weight": outcomes.weight, "count": outcomes.count}
    refuse_unless(kind in ("confusion", "gains"), "to confusion and gains", **weights)
    refuse_unless(data is not None, "with DATA", row=row, **vars(outcomes), **vars(reading))

    from whytree.data.reading import resolve_name
    from whytree.draw.saving import TAKES_ROWS, format_of, save_plot
    from whytree.workflow.scoring import chosen_row, rows_for

    model = saved = _loaded(model_file, None, output, data, test)
    format_of(output)
    options: dict[str, Any] = (
        of_tree | naming.options(model) | {"target_class": target_class, "title": title}
    )
    if details:
        options |= {"impurity": True, "counts": True, "node_ids": True}
    if columns:
        names = model.schema.names
        found = (resolve_name(one, names, "The model") for one in split_lists(columns))
        options["columns"] = list(map(names.index, found))
    if data is not None and row is not None:
        model, rows, _ = rows_for(saved, data, reading.parsed())
        options["row"] = chosen_row(rows, row).row(0, named=True)
    elif data is not None and kind in TAKES_ROWS:
        for path, X, y in ((data, "X", "y"), (test, "X_test", "y_test")):
            if path is not None:
                how = {"target": "needed", "every_column": kind == "boundary"}
                model, rows, notes = rows_for(
                    saved, path, reading.parsed(), outcomes.parsed(), **how
                )
                options |= {X: rows.X, y: rows.y}
                options["sample_weight"] = None if kind == "boundary" else rows.weights
                note(*notes)
    given = {name: value for name, value in options.items() if value is not None}
    save_plot(model, output, kind, **given)
    note(f"Wrote {output}.")


def export(
    model_file: ModelFile,
    naming: NamingFlags,
    to: Annotated[
        Literal["text", "dict", "dot", "sql", "python", "onnx", "pmml", "html", "plan"],
        option("FORM", "text, dict (as JSON), dot, sql, python, onnx, pmml, html or plan."),
    ] = "text",
    output: Output = None,
    max_depth: Annotated[int | None, option("N", "text, dot: only the top levels.", min=0)] = None,
    details: Annotated[
        bool,
        option("--details", "text: number and count every node, and say where missing values go."),
    ] = False,
    target_class: TargetClass = None,
    dialect: Annotated[
        str | None,
        option("NAME", "sql: duckdb, sqlite, postgres, mysql, tsql, bigquery, snowflake or spark."),
    ] = None,
    table: Annotated[
        str | None, option("NAME", "sql: a SELECT over this table, not a bare expression.")
    ] = None,
    proba: Annotated[bool, option("--proba", "sql: add probabilities.")] = False,
    leaf: Annotated[bool, option("--leaf", "sql: add the leaf's number.")] = False,
    name: Annotated[
        str | None, option("COL", "sql: the prediction's column; prediction by default.")
    ] = None,
    typed: Annotated[bool, option("--typed", "sql: number and date columns hold no text.")] = False,
    time_zone: Annotated[
        str | None, option("ZONE", "sql, python: the zone of date-times that have none.")
    ] = None,
    show_all: Annotated[
        bool, option("--show-all", "html: withhold nothing that could identify a row.")
    ] = False,
) -> None:
    """Write the tree as text, SQL, Python or another form that gives the same answers."""
    of_sql = {"dialect": dialect, "table": table, "proba": proba, "leaf": leaf, "typed": typed}
    of_sql["name"] = name
    refuse_unless(to == "sql", "with --to sql", **of_sql)
    refuse_unless(to in ("text", "dot"), "with --to text or dot", max_depth=max_depth)
    refuse_unless(to in ("sql", "python"), "with --to sql or python", time_zone=time_zone)
    of_views = vars(naming) | {"class_": target_class}
    refuse_unless(to in ("text", "dot", "html"), "with --to text, dot or html", **of_views)
    refuse_unless(to == "html", "with --to html", show_all=show_all)
    refuse_unless(to == "text", "with --to text", details=details)
    refuse_unless(table is not None, "with --table", proba=proba, leaf=leaf, name=name)
    if to == "onnx" and output in (None, "-") and sys.stdout.isatty():
        raise WhytreeError("ONNX is binary. Name a file for it, as in -o model.onnx.")

    model = _loaded(model_file, None, output)
    options: dict[str, Any] = of_sql | {"max_depth": max_depth, "time_zone": time_zone}
    options |= {"target_class": target_class, "show_all": show_all}
    options |= dict.fromkeys(["show_nodes", "show_weights", "exact"], details)
    given = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    if to == "plan" and Path(output or "").suffix.lower() == ".json":
        from whytree.tree.plan import plan_of

        emit_json(plan_of(model), output)
        return
    exporter = getattr(whytree, f"export_{'graphviz' if to == 'dot' else to}")
    _write(exporter(model, **given, **naming.options(model)), to, output)


def _write(exported: Any, form: str, output: str | None) -> None:
    if form == "onnx":
        emit_bytes(exported.SerializeToString(), output)
    elif form == "dict":
        try:
            emit_json(exported, output)
        except RecursionError:
            raise WhytreeError(
                "This tree is too deep to write as nested JSON. Use --to text or --to python."
            ) from None
    else:
        emit(exported, output, for_people=form == "text")
