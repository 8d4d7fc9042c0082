"""`whytree export`."""

import sys
from typing import Annotated, Any, Literal

import typer

import whytree
from whytree.cli.options import ModelFile, Output, refuse_unless
from whytree.cli.outputs import check_outputs
from whytree.cli.terminal import emit, emit_bytes, emit_json, say
from whytree.errors import WhytreeError


def export(
    model_file: ModelFile,
    to: Annotated[
        Literal["text", "dict", "dot", "sql", "python", "onnx", "html"],
        typer.Option(metavar="FORM", help="text, dict (as JSON), dot, sql, python, onnx or html."),
    ] = "text",
    output: Output = None,
    max_depth: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="text, dot: only the top levels.")
    ] = None,
    details: Annotated[
        bool,
        typer.Option("--details", help="text: number and count every node; show gaps' routes."),
    ] = False,
    dialect: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="sql: duckdb, sqlite, postgres, mysql, tsql, bigquery, snowflake or spark.",
        ),
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="sql: a SELECT over this table, not a bare expression."),
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="sql: add probabilities.")] = False,
    leaf: Annotated[bool, typer.Option("--leaf", help="sql: add the leaf's number.")] = False,
    name: Annotated[
        str | None,
        typer.Option(metavar="COL", help="sql: the prediction's column; prediction by default."),
    ] = None,
    typed: Annotated[
        bool, typer.Option("--typed", help="sql: number and date columns hold no text.")
    ] = False,
) -> None:
    """Write the tree as text, SQL, Python or another form that gives the same answers."""
    of_sql = {"dialect": dialect, "table": table, "proba": proba, "leaf": leaf, "typed": typed}
    of_sql["name"] = name
    refuse_unless(to == "sql", "with --to sql", **of_sql)
    refuse_unless(to in ("text", "dot"), "with --to text or dot", max_depth=max_depth)
    refuse_unless(to == "text", "with --to text", details=details)
    refuse_unless(table is not None, "with --table", proba=proba, leaf=leaf, name=name)
    if to == "onnx" and output in (None, "-") and sys.stdout.isatty():
        raise WhytreeError("ONNX is binary. Name a file for it, as in -o model.onnx.")
    check_outputs([output], [model_file])

    from whytree.cli.models import load_model

    options: dict[str, Any] = of_sql | {"max_depth": max_depth}
    options |= dict.fromkeys(["show_nodes", "show_weights", "exact"], details)
    given = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    exporter = getattr(whytree, f"export_{'graphviz' if to == 'dot' else to}")
    _write(exporter(load_model(model_file), **given), to, output)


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
    elif form == "text" and output is None:
        say(exported)
    else:
        emit(exported, output)
