"""`fit` and `steps`. A function's parameters are its options, and its docstring its help."""

import shlex
from contextlib import suppress
from typing import Annotated, Literal

from whytree.cli.flag_names import worded
from whytree.cli.flags import (
    Cluster,
    ColumnFlags,
    Data,
    Json,
    Output,
    ReadingFlags,
    TargetClass,
    TreeFlags,
    Workbook,
    option,
)
from whytree.cli.terminal import emit, emit_json, note, say, working
from whytree.text.wording import printable
from whytree.workflow.outputs import check_outputs


def fit(
    data: Data,
    columns: ColumnFlags,
    growing: TreeFlags,
    reading: ReadingFlags,
    save: Annotated[str | None, option("MODEL", "Save the model.")] = None,
    report: Annotated[str | None, option("PAGE", "Write an interactive HTML report.")] = None,
    show_all: Annotated[
        bool, option("--show-all", "Withhold no names and no small groups from the report.")
    ] = False,
    workbook: Workbook = None,
    test_size: Annotated[
        float | None,
        option("SHARE", "Test on this share of the rows, such as 0.3, not on 5 folds."),
    ] = None,
    no_scores: Annotated[
        bool, option("--no-scores", "Skip the test on unseen rows, which is most of the time.")
    ] = False,
    validate: Annotated[
        str | None, option("FILE", "Also try the tree on these rows, segment by segment.")
    ] = None,
    full: Annotated[bool, option("--full", "Print the whole of a large tree.")] = False,
    target_class: TargetClass = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Learn a tree, print it, and score it on unseen rows.

    The default algorithm, auto, chooses the tree's size by cross-validation.
    """
    from whytree.workflow.fitting import prepared
    from whytree.workflow.options import FitOptions

    given = columns.options() | growing.options() | reading.options()
    given |= {"test_size": test_size, "no_scores": no_scores, "validate": validate}
    given |= {"save": save, "report": report, "show_all": show_all, "workbook": workbook}
    options = FitOptions.of(**given, full=full, cluster=cluster, target_class=target_class)
    with prepared(data, options) as job:
        if as_json:
            note(*job.heading)
        else:
            # A reader that has gone, as `head` does, must not cost the user the saved model.
            with suppress(BrokenPipeError):
                say("\n".join(map(worded, job.heading)))
        note(*job.problem.notes)
        with working() as progress:
            result = job.run(progress)
    job.write(result)
    if as_json:
        plain = result.to_dict()
        for notes in (plain["notes"], plain["scores"]["remarks"]):
            notes[:] = map(worded, notes)
        emit_json(plain)
    else:
        say("\n".join([worded(result.findings()), *_next_commands(data, save, report, cluster)]))


def _next_commands(
    data: str, saved: str | None, report: str | None, cluster: str | None
) -> list[str]:
    if saved is None:
        page = ", or --report report.html" * (report is None)
        return [f"Next: add --save model.json to predict, plot and export{page}"]
    file, rows = shlex.quote(saved), shlex.quote("DATA" if data == "-" else data)
    rows += "" if cluster is None else f" --cluster {shlex.quote(cluster)}"
    commands = (f"predict {file} {rows} --reason", f"segments {file}", f"plot {file} -o tree.svg")
    return ["Next:", *(printable(f"  whytree {command}") for command in commands)]


def steps(
    data: Data,
    columns: ColumnFlags,
    growing: TreeFlags,
    reading: ReadingFlags,
    node: Annotated[
        list[int] | None, option("N", "Show only this node's working. Repeatable.")
    ] = None,
    max_nodes: Annotated[
        int | None, option("N", "Show this many nodes, from the top.", min=1)
    ] = None,
    max_candidates: Annotated[
        int | None, option("N", "Show the full working of this many columns at each node.", min=1)
    ] = None,
    decimals: Annotated[int, option("N", "The decimals to show.", min=1)] = 4,
    anonymous: Annotated[
        bool, option("--anonymous", "List no rows, and name no rare category.")
    ] = False,
    target_class: TargetClass = None,
    form: Annotated[
        Literal["text", "markdown", "latex", "html", "json"],
        option("NAME", "text, markdown, latex, html or json.", "--format"),
    ] = "text",
    output: Output = None,
) -> None:
    """Show the worked arithmetic behind every split.

    The default algorithm is id3, or cart for a number target: the tree one would grow by hand.
    """
    check_outputs([output], [data, growing.plan])

    from whytree.workflow.fitting import prepared
    from whytree.workflow.options import FitOptions

    given = columns.options() | growing.options() | reading.options()
    shown = {"node": node or None, "max_nodes": max_nodes, "max_candidates": max_candidates}
    options = FitOptions.of(**given, no_scores=True, target_class=target_class)
    with prepared(data, options, ("id3", "cart")) as job:
        note(*job.heading, *job.problem.notes)
        with working() as progress:
            worked = job.steps(progress, **shown, decimals=decimals, anonymous=anonymous)
    emit(worked.render(form, node_option="--node N"), output, for_people=form == "text")
