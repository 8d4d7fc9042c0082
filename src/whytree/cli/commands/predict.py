"""`whytree predict`."""

from typing import Annotated

import typer

from whytree.cli.options import Data, ModelFile, Output, Reading, refuse_unless
from whytree.cli.outputs import check_outputs
from whytree.cli.terminal import note


def predict(
    model_file: ModelFile,
    data: Data,
    reading: Reading,
    output: Output = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    reason: Annotated[bool, typer.Option("--reason", help="Add each row's rule.")] = False,
    leaf: Annotated[bool, typer.Option("--leaf", help="Add the number of its leaf.")] = False,
    unseen: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Answer this for a row that meets an unseen category."),
    ] = None,
) -> None:
    """Add a column of predictions to a table.

    Every row comes back in order. The output's ending chooses CSV, TSV, Parquet or Excel.
    """
    check_outputs([output], [model_file, data])

    from whytree.cli.predicting import appended, prediction_columns
    from whytree.cli.progress import Working
    from whytree.cli.tables import load_model, read_for, routing_notes
    from whytree.data.writing import check_table_path, write_table
    from whytree.predict import locate

    suffix, model = check_table_path(output), load_model(model_file)
    refuse_unless(model.is_classifier, "to a model of classes", proba=proba)
    model, table, rows = read_for(model, data, reading, keep_cells=True)
    assert table.cells is not None
    with Working():
        located = locate(model, rows.X)
        added = prediction_columns(model, located, unseen, proba=proba, leaf=leaf, reason=reason)
    frame, renamings = appended(table.cells, added)
    # A file named .csv keeps semicolons, which its spreadsheet expects, but no other separator.
    delimiter = "," if suffix == ".csv" and table.delimiter != ";" else table.delimiter
    untyped = table.names if table.delimiter else ()
    written = write_table(frame, output, delimiter=delimiter, untyped=untyped)
    note(*rows.notes, *routing_notes(rows.X, located), *renamings, *written)
    if output not in (None, "-"):
        note(f"Wrote the predictions to {output}.")
