"""Arguments and groups of options that several subcommands share."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from typing import Annotated, Any, Literal, TypeAlias

import typer

from whytree.errors import WhytreeError

Data: TypeAlias = Annotated[
    str,
    typer.Argument(metavar="DATA", help="CSV, TSV, Excel, Parquet or JSON Lines; - for stdin."),
]
MoreData: TypeAlias = Annotated[
    str | None, typer.Argument(metavar="[DATA]", help="Rows to try the model on.")
]
ModelFile: TypeAlias = Annotated[
    str, typer.Argument(metavar="MODEL", help="A file written by fit --save.")
]
Output: TypeAlias = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]
Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Cluster: TypeAlias = Annotated[
    str | None,
    typer.Option(
        metavar="local|ADDRESS",
        help="Work on a Dask cluster, a piece at a time. DATA may then be a pattern or a folder.",
    ),
]
TargetClass: TypeAlias = Annotated[
    str | None,
    typer.Option("--class", metavar="LABEL", help="Rank by this class, not the rarest."),
]


def _option(panel: str, metavar: str | None, help: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, rich_help_panel=panel, **more)


_file, _column = partial(_option, "Reading the file"), partial(_option, "Columns")
_tree, _own = partial(_option, "The tree"), partial(_option, "For one algorithm")


@dataclass(frozen=True)
class Reading:
    sheet: Annotated[str | None, _file("NAME", "A workbook's sheet, by name or number.")] = None
    delimiter: Annotated[str | None, _file("CHAR", "The separator, if it is misread.")] = None
    encoding: Annotated[str | None, _file("NAME", "Such as cp1251 or shift_jis.")] = None
    missing: Annotated[
        list[str] | None, _file("TEXT", "Another marker of a missing value. Repeatable.")
    ] = None
    types: Annotated[
        list[str] | None,
        _file(
            "COL=TYPE",
            "number, text, verbatim, decimal-point, decimal-comma, fraction, percent, date, "
            "datetime, day-first, month-first, year-first, or a format such as %d/%m/%Y. "
            "Repeatable.",
            "--type",
        ),
    ] = None
    ordered: Annotated[
        list[str] | None, _file("COL=A,B,C", "An ordered column's levels, lowest first.")
    ] = None
    header: Annotated[int | None, _file("ROW", "The row of names; 0 for none.", min=0)] = None
    names: Annotated[list[str] | None, _file("A,B", "A name for every column.")] = None
    skip_rows: Annotated[list[str] | None, _file("N,M", "Rows to leave out.")] = None
    keep_totals: Annotated[
        bool, _file(None, "Keep a last row that looks like totals.", "--keep-totals")
    ] = False


@dataclass(frozen=True)
class Outcomes:
    """Where a table holds the right answers for a saved model."""

    target: Annotated[
        str | None, _column("COL", "The actual outcome, if named otherwise than in training.")
    ] = None
    weight: Annotated[str | None, _column("COL", "A column of row weights.")] = None


@dataclass(frozen=True)
class Columns:
    target: Annotated[
        str | None,
        _column("COL", "What to predict. By default, the last column.", "--target", "-t"),
    ] = None
    task: Annotated[
        Literal["classification", "regression"] | None,
        _column("TASK", "classification or regression. By default, as the target suggests."),
    ] = None
    features: Annotated[
        list[str] | None, _column("A,B", "Use just these columns, identifiers too.")
    ] = None
    drop: Annotated[list[str] | None, _column("A,B", "Leave out these columns.")] = None
    weight: Annotated[str | None, _column("COL", "A column of row weights.")] = None


@dataclass(frozen=True)
class Growing:
    """A field goes to the algorithm under its own name if given; `no_x` as `x=False`."""

    algorithm: Annotated[
        Literal["auto", "cart", "id3", "c45", "chaid"] | None,
        _tree("NAME", "auto, cart, id3, c45 or chaid.", "--algorithm", "-a", case_sensitive=False),
    ] = None
    costs: Annotated[
        list[str] | None,
        _tree(
            "CLASS=N",
            "What missing this class costs; ACTUAL:PREDICTED=N for one mistake. Repeatable.",
            "--cost",
        ),
    ] = None
    criterion: Annotated[
        str | None,
        _tree("NAME", "gini, entropy, gain_ratio or chi_square; squared_error or poisson."),
    ] = None
    max_depth: Annotated[int | None, _tree("N", "The most splits on any path.")] = None
    max_leaf_nodes: Annotated[int | None, _tree("N", "The most leaves.", "--max-leaves")] = None
    min_samples_leaf: Annotated[int | None, _tree("N", "The fewest rows in a leaf.")] = None
    min_samples_split: Annotated[int | None, _tree("N", "The fewest rows to split.")] = None
    splitter: Annotated[
        Literal["best", "lookahead"] | None, _own("NAME", "CART: best or lookahead.")
    ] = None
    min_impurity_decrease: Annotated[float | None, _own("X", "CART: the least gain.")] = None
    ccp_alpha: Annotated[float | None, _own("X", "CART: prune at this cost per leaf.")] = None
    confidence: Annotated[float | None, _own("X", "C4.5: lower prunes more (0.25).")] = None
    no_prune: Annotated[bool | None, _own(None, "C4.5: do not prune.", "--no-prune")] = None
    no_subtree_raising: Annotated[
        bool | None, _own(None, "C4.5: prune to leaves only.", "--no-raising")
    ] = None
    alpha_merge: Annotated[float | None, _own("P", "CHAID: merge above this p (0.05).")] = None
    alpha_split: Annotated[float | None, _own("P", "CHAID: split below this p (0.05).")] = None
    exhaustive: Annotated[
        bool | None, _own(None, "CHAID: try every number of groups.", "--exhaustive")
    ] = None
    max_bins: Annotated[
        int | None, _own("N", "Ranges per number column: CHAID's (10), or a cluster's (255).")
    ] = None
    random_state: Annotated[int | None, _tree("N", "Seeds folds and samples (0).", "--seed")] = None
    n_jobs: Annotated[int | None, _tree("N", "Threads; all cores by default.", "--jobs")] = None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and gather them again."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [one for name, one in own.items() if name not in groups]
    flat += [one for group in members.values() for one in group.values()]

    @wraps(command, assigned=("__name__", "__doc__"))
    def gathering(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{member: given.pop(member) for member in members[name]})
        command(**given)

    keywords = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in flat]
    gathering.__dict__["__signature__"] = inspect.Signature(keywords)
    return gathering


def split_lists(arguments: list[str] | None) -> list[str]:
    r"""The items of an option given as `A,B`, perhaps several times. `\,` is a comma."""
    items = (item for argument in arguments or () for item in re.split(r"(?<!\\),", argument))
    return [item.replace(r"\,", ",") for item in items if item]


def refuse_unless(applies: bool, where: str, **given: Any) -> None:
    """An option that would do nothing is a mistake, and is not passed over in silence."""
    for name, value in given.items():
        if not applies and value is not None and value is not False:
            flag = name.strip("_").replace("_", "-")
            raise WhytreeError(f"--{flag} applies only {where}. Leave it out.")
