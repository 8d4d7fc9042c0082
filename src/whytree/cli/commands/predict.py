"""`whytree predict`."""

from typing import Annotated

import typer

from whytree.cli.cluster import inputs, pieces_on
from whytree.cli.options import Cluster, Data, ModelFile, Output, Reading, refuse_unless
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
    cluster: Cluster = None,
) -> None:
    """Add a column of predictions to a table.

    Every row comes back in order. The output's ending chooses CSV, TSV, Parquet or Excel.
    """
    files = inputs(data, cluster)
    check_outputs([output], [model_file, *files])

    from whytree.cli.models import load_model
    from whytree.data.writing import check_table_path

    check_table_path(output)
    model = load_model(model_file)
    refuse_unless(model.is_classifier, "to a model of classes", proba=proba)
    asked = {"unseen": unseen, "proba": proba, "leaf": leaf, "reason": reason}
    if cluster is None:
        from whytree.cli.predicting import predict_file

        note(*predict_file(model, data, reading, output, **asked))
    else:
        from whytree.cli.cluster.answers import predict_pieces
        from whytree.data.writing_parts import check_parts_path

        check_parts_path(output)
        with pieces_on(cluster, files, reading) as pieces:
            note(*predict_pieces(model, pieces, reading, output, **asked))
    if output not in (None, "-"):
        note(f"Wrote the predictions to {output}.")
