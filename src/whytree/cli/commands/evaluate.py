"""`whytree evaluate`."""

from whytree.cli.options import Data, Json, ModelFile, Outcomes, Reading
from whytree.cli.outputs import check_outputs
from whytree.cli.terminal import emit_json, note, say


def evaluate(
    model_file: ModelFile, data: Data, outcomes: Outcomes, reading: Reading, as_json: Json = False
) -> None:
    """Score a saved model on rows whose outcome is known."""
    check_outputs([], [model_file, data])

    from whytree.cli.progress import Working
    from whytree.cli.tables import load_model, read_for, routing_notes
    from whytree.predict import locate
    from whytree.scoring import evaluation
    from whytree.scoring.costs import cost_sentence

    model, _, rows = read_for(load_model(model_file), data, reading, outcomes, target="needed")
    with Working():
        located = locate(model, rows.X)
        scores = evaluation.evaluate(model, located.cells, rows.y, rows.weights)
    note(*rows.notes, *routing_notes(rows.X, located))
    if as_json:
        emit_json(scores.to_dict())
    else:
        say("\n\n".join(filter(None, [cost_sentence(model), str(scores)])))
