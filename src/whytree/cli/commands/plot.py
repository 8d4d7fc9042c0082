"""`whytree plot`."""

from typing import Annotated, Any, Literal

import typer

from whytree.cli.options import (
    ModelFile,
    MoreData,
    Outcomes,
    Reading,
    TargetClass,
    refuse_unless,
    split_lists,
)
from whytree.cli.outputs import check_outputs
from whytree.cli.terminal import note


def plot(
    model_file: ModelFile,
    outcomes: Outcomes,
    reading: Reading,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="A .svg, .png or .pdf file.")
    ],
    data: MoreData = None,
    kind: Annotated[
        Literal["tree", "importances", "boundary", "confusion", "pruning", "gains"],
        typer.Option(
            metavar="KIND", help="tree, importances, boundary, confusion, pruning, gains."
        ),
    ] = "tree",
    max_depth: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="tree: draw only the top levels.")
    ] = None,
    row: Annotated[
        int | None, typer.Option(metavar="N", help="tree: light up the path of this row of DATA.")
    ] = None,
    direction: Annotated[
        Literal["down", "right"] | None, typer.Option(help="tree: which way it grows.")
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", help="tree: add node numbers, impurity and class counts.")
    ] = False,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="boundary: the two columns.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="boundary: test rows, drawn beside DATA.")
    ] = None,
    target_class: TargetClass = None,
) -> None:
    """Draw the tree or another plot to SVG, PNG or PDF."""
    of_tree = {"max_depth": max_depth, "row": row, "direction": direction}
    refuse_unless(kind == "tree", "to --kind tree", **of_tree, details=details)
    refuse_unless(kind == "boundary", "to --kind boundary", columns=columns, test=test)
    refuse_unless(kind == "gains", "to --kind gains", class_=target_class)
    refuse_unless(kind in ("confusion", "gains"), "to confusion and gains", weight=outcomes.weight)
    refuse_unless(data is not None, "with DATA", row=row, **vars(outcomes), **vars(reading))
    check_outputs([output], [model_file, data, test])

    from whytree.cli.models import load_model
    from whytree.cli.tables import chosen_row, read_for
    from whytree.data.reading import resolve_name
    from whytree.draw.saving import TAKES_ROWS, format_of, save_plot

    format_of(output)
    model = saved = load_model(model_file)
    options: dict[str, Any] = of_tree | {"target_class": target_class}
    if details:
        options |= {"impurity": True, "counts": True, "node_ids": True}
    if columns:
        names = model.schema.names
        options["columns"] = [resolve_name(one, names, "The model") for one in split_lists(columns)]
    if data is not None and row is not None:
        model, _, rows = read_for(saved, data, reading)
        options["row"] = chosen_row(rows, row).row(0, named=True)
    elif data is not None and kind in TAKES_ROWS:
        for path, X, y in ((data, "X", "y"), (test, "X_test", "y_test")):
            if path is not None:
                model, _, rows = read_for(
                    saved, path, reading, outcomes, target="needed", every_column=kind == "boundary"
                )
                options |= {X: rows.X, y: rows.y, "sample_weight": rows.weights}
                note(*rows.notes)
    given = {name: value for name, value in options.items() if value is not None}
    save_plot(model, output, kind, **given)
    note(f"Wrote {output}.")
