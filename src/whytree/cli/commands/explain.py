"""`whytree explain`."""

from typing import Annotated

import typer

from whytree.cli.options import Data, Json, ModelFile, Reading
from whytree.cli.outputs import check_outputs
from whytree.cli.terminal import emit_json, note, say


def explain(
    model_file: ModelFile,
    data: Data,
    reading: Reading,
    row: Annotated[
        int, typer.Option(metavar="N", help="Which row, counted from 1 below the header.")
    ] = 1,
    as_json: Json = False,
) -> None:
    """Say why one row gets its prediction."""
    check_outputs([], [model_file, data])

    from whytree.cli.models import load_model
    from whytree.cli.tables import chosen_row, read_for
    from whytree.reasoning import reason

    model, _, rows = read_for(load_model(model_file), data, reading)
    why = reason.explain(model, chosen_row(rows, row))
    note(*rows.notes)
    if as_json:
        emit_json({"row": row} | why.to_dict())
    else:
        say(f"Row {row:,} · {why}")
