"""`whytree steps`."""

from typing import Annotated, Literal

import typer

from whytree.cli.options import Columns, Data, Growing, Output, Reading
from whytree.cli.outputs import check_outputs
from whytree.cli.terminal import emit, note, say


def steps(
    data: Data,
    columns: Columns,
    growing: Growing,
    reading: Reading,
    node: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Work just this node. Repeatable.")
    ] = None,
    max_nodes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Work this many from the top.")
    ] = None,
    max_candidates: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Columns worked in full at a node.")
    ] = None,
    decimals: Annotated[int, typer.Option(metavar="N", min=1, help="Of the figures shown.")] = 4,
    form: Annotated[
        Literal["text", "markdown", "latex", "html", "json"],
        typer.Option("--format", metavar="NAME", help="text, markdown, latex, html or json."),
    ] = "text",
    output: Output = None,
) -> None:
    """Show the worked arithmetic behind every split.

    The default algorithm is id3, or cart for a number target: the tree one would grow by hand.
    """
    check_outputs([output], [data])

    from whytree.cli.growing import algorithm_for, algorithm_name
    from whytree.cli.problem import read_problem
    from whytree.cli.progress import Working
    from whytree.cli.screen import heading
    from whytree.reasoning.steps import steps as worked_steps

    problem = read_problem(data, reading, columns, growing)
    training, rows = problem.training, problem.rows
    assert rows is not None
    name, choice = algorithm_name(growing, "id3" if training.n_classes else "cart")
    algorithm = algorithm_for(name, growing, training.schema)
    note(*heading(problem), *problem.notes, *choice)
    with Working() as working:
        model = algorithm.fit(training, working.advance)
        worked = worked_steps(
            model,
            rows.X,
            rows.y,
            rows.weights,
            node=node or None,
            max_nodes=max_nodes,
            max_candidates=max_candidates,
            decimals=decimals,
            row_numbers=rows.positions,
        )
    solution = worked.render(form, node_option="--node N")
    if form == "text" and output is None:
        say(solution)
    else:
        emit(solution, output)
