"""The flags that several subcommands share, and how their arguments are read."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from decimal import Decimal
from functools import partial, wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

from whytree.algorithms import ALGORITHMS
from whytree.errors import WhytreeError
from whytree.text.messages import Option

if TYPE_CHECKING:
    from whytree.data.reading import ReadOptions
    from whytree.tree import Model
    from whytree.workflow.prediction import Outcomes


def option(shown: str | None, help: str, *flags: str, **more: Any) -> Any:
    """`shown` is what stands for its value in the help, or the flag of one that takes no value."""
    if shown and shown.startswith("--"):
        return typer.Option(shown, help=help, **more)
    return typer.Option(*flags, metavar=shown, help=help, **more)


Data: TypeAlias = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="CSV, Excel, Parquet, JSON Lines, ARFF, SPSS and more; - for stdin."
    ),
]
MoreData: TypeAlias = Annotated[
    str | None, typer.Argument(metavar="[DATA]", help="Rows to try the model on.")
]
ModelFile: TypeAlias = Annotated[
    str, typer.Argument(metavar="MODEL", help="A file written by fit --save.")
]
Output: TypeAlias = Annotated[
    str | None, option("FILE", "Write here, not to standard output.", "--output", "-o")
]
Workbook: TypeAlias = Annotated[
    str | None, option("FILE", "Write the segments, and any validation, to an Excel workbook.")
]
Json: TypeAlias = Annotated[bool, option("--json", "Print JSON, for scripts.")]
Cluster: TypeAlias = Annotated[
    str | None,
    option(
        "local|ADDRESS",
        "Work on a Dask cluster, a piece at a time. DATA may then be a pattern or a folder.",
    ),
]
TargetClass: TypeAlias = Annotated[
    str | None,
    option("LABEL", "The class whose rate to show; else the costliest or the rarest.", "--class"),
]


_file, _column = (partial(option, rich_help_panel=one) for one in ("Reading the file", "Columns"))
_tree, _own = (partial(option, rich_help_panel=one) for one in ("The tree", "For one algorithm"))


@dataclass(frozen=True)
class ReadingFlags:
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
            "number, text, verbatim, decimal-point, decimal-comma, fraction, percent, h:mm, m:ss, "
            "date, datetime, day-first, month-first, year-first, or a format such as %d/%m/%Y. "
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
        bool, _file("--keep-totals", "Keep a last row that looks like totals.")
    ] = False
    time_zone: Annotated[
        str | None, _file("ZONE", "The zone of date-times that have none, here or in training.")
    ] = None

    def options(self) -> dict[str, Any]:
        from whytree.data.reading import split_type_option

        try:
            skipped = [int(row) for row in split_lists(self.skip_rows)]
        except ValueError:
            raise WhytreeError("--skip-rows takes row numbers, as in --skip-rows 5,9.") from None
        return vars(self) | {
            "types": dict(map(split_type_option, self.types or ())),
            "ordered": dict(map(_levels, self.ordered or ())),
            "names": split_lists(self.names),
            "skip_rows": skipped,
        }

    def parsed(self) -> "ReadOptions":
        from whytree.data.reading import ReadOptions

        return ReadOptions.of(**self.options())


def _levels(argument: str) -> tuple[str, list[str]]:
    name, equals, levels = argument.partition("=")
    if not equals:
        raise WhytreeError(f"Write --ordered as COLUMN=LOW,MID,HIGH, not {argument!r}.")
    return name, split_lists([levels])


@dataclass(frozen=True)
class OutcomeFlags:
    """Where a table holds the right answers for a saved model."""

    target: Annotated[
        str | None, _column("COL", "The actual outcome, if named otherwise than in training.")
    ] = None
    weight: Annotated[str | None, _column("COL", "A column of row weights.")] = None
    count: Annotated[
        str | None, _column("COL", "A column of how many identical rows each row stands for.")
    ] = None
    exposure: Annotated[
        str | None, _column("COL", "The model's exposure, if it is named otherwise here.")
    ] = None

    def parsed(self) -> "Outcomes":
        from whytree.workflow.prediction import Outcomes

        return Outcomes(self.target, self.weight, self.count, exposure=self.exposure)


@dataclass(frozen=True)
class NamingFlags:
    """Other names to show a saved model under."""

    rename: Annotated[
        list[str] | None, option("COL=NAME", "Show a column or the target as NAME. Repeatable.")
    ] = None
    rename_class: Annotated[
        list[str] | None, option("LABEL=NAME", "Show a class as NAME. Repeatable.")
    ] = None

    def options(self, model: "Model") -> dict[str, Any]:
        given: dict[str, Any] = {}
        if self.rename:
            from whytree.data.reading import resolve_name

            known = [*model.schema.names, model.target.name]
            pairs = (_renaming("--rename", one, known) for one in self.rename)
            given["feature_names"] = {
                resolve_name(old, known, "The model"): new for old, new in pairs
            }
        if self.rename_class:
            refuse_unless(model.is_classifier, "to a model of classes", rename_class=True)
            known = list(map(str, model.target.classes))
            given["class_names"] = dict(
                _renaming("--rename-class", one, known) for one in self.rename_class
            )
        return given


def _renaming(flag: str, argument: str, known: list[str]) -> tuple[str, str]:
    """Either name may hold an equals sign, as `<=50K` does."""
    pairs = [(argument[: at.start()], argument[at.end() :]) for at in re.finditer("=", argument)]
    old, new = max(pairs, key=lambda pair: pair[0] in known, default=("", ""))
    if not (old and new):
        raise WhytreeError(f"Write {flag} as OLD=NEW, not {argument!r}.")
    return old, new


@dataclass(frozen=True)
class ColumnFlags:
    target: Annotated[
        str | None,
        _column("COL", "What to predict. By default, the last column.", "--target", "-t"),
    ] = None
    task: Annotated[
        Literal["classification", "regression"] | None,
        _column("TASK", "classification or regression. By default, as the target suggests."),
    ] = None
    features: Annotated[
        list[str] | None,
        _column("A,B", "Use just these columns, even any that look like identifiers."),
    ] = None
    drop: Annotated[list[str] | None, _column("A,B", "Leave out these columns.")] = None
    weight: Annotated[str | None, _column("COL", "A column of row weights.")] = None
    count: Annotated[
        str | None, _column("COL", "A column of how many identical rows each row stands for.")
    ] = None
    exposure: Annotated[
        str | None,
        _column("COL", "The target counts events: predict their rate per unit of this column."),
    ] = None
    group: Annotated[
        str | None,
        _column("COL", "Rows with one value of it, such as a customer's, are tested together."),
    ] = None
    time: Annotated[
        str | None,
        _column("COL", "Learn from the earlier rows by this column, and test on the latest."),
    ] = None
    shuffle: Annotated[
        bool, _column("--shuffle", "Test on random rows, even if rows come in groups or in time.")
    ] = False

    def options(self) -> dict[str, Any]:
        return vars(self) | {"features": split_lists(self.features), "drop": split_lists(self.drop)}


@dataclass(frozen=True)
class TreeFlags:
    """A field goes to the algorithm under its own name if given; `no_x` as `x=False`."""

    algorithm: Annotated[
        str | None, _tree("NAME", f"One of {', '.join(ALGORITHMS)}.", "--algorithm", "-a")
    ] = None
    costs: Annotated[
        list[str] | None,
        _tree(
            "CLASS=N",
            "A wrong answer for a row of this class costs N, where others cost 1. "
            "ACTUAL:PREDICTED=N prices one kind of mistake. Repeatable.",
            "--cost",
        ),
    ] = None
    criterion: Annotated[
        str | None,
        _tree(
            "NAME",
            "gini, entropy, gain_ratio or chi_square; squared_error, absolute_error or poisson.",
        ),
    ] = None
    max_depth: Annotated[int | None, _tree("N", "The most splits on any path.")] = None
    max_leaf_nodes: Annotated[int | None, _tree("N", "The most leaves.", "--max-leaves")] = None
    min_samples_leaf: Annotated[
        str | None, _tree("N", "The fewest rows in a leaf, or a share: 3% or 0.03.")
    ] = None
    min_samples_split: Annotated[
        str | None, _tree("N", "The fewest rows that a group needs to be split, or a share.")
    ] = None
    split: Annotated[
        list[str] | None,
        _tree(
            "COL[=CUTS]",
            "Split on COL first: at its best cut, at 30,60, or into the groups 'a,b|c'. "
            "Repeat it for the next level.",
        ),
    ] = None
    plan: Annotated[
        str | None, _tree("FILE", "The splits to make, as export --to plan writes them.")
    ] = None
    monotonic_cst: Annotated[
        list[str] | None,
        _tree("COL=up", "The rate shown only goes up, or =down, as COL grows.", "--monotonic"),
    ] = None
    shrinkage: Annotated[
        float | None,
        _own("ROWS", "Auto: draw rates towards the parent group's, this strongly; 0 for none."),
    ] = None
    splitter: Annotated[
        Literal["best", "random", "lookahead"] | None,
        _own("NAME", "CART: best, random or lookahead."),
    ] = None
    min_impurity_decrease: Annotated[
        float | None, _own("X", "CART: the least gain worth a split.")
    ] = None
    ccp_alpha: Annotated[float | None, _own("X", "CART: prune at this cost per leaf.")] = None
    confidence: Annotated[float | None, _own("X", "C4.5: lower prunes more (0.25).")] = None
    no_prune: Annotated[bool | None, _own("--no-prune", "C4.5: do not prune.")] = None
    no_subtree_raising: Annotated[
        bool | None, _own("--no-raising", "C4.5: never replace a split by its largest branch.")
    ] = None
    alpha_merge: Annotated[float | None, _own("P", "CHAID: merge above this p (0.05).")] = None
    alpha_split: Annotated[float | None, _own("P", "CHAID: split below this p (0.05).")] = None
    exhaustive: Annotated[
        bool | None, _own("--exhaustive", "CHAID: try every number of groups.")
    ] = None
    max_bins: Annotated[
        int | None, _own("N", "Ranges per number column: CHAID's (10), or a cluster's (255).")
    ] = None
    random_state: Annotated[
        int | None, _tree("N", "The seed for drawing folds and samples (0).", "--seed")
    ] = None
    n_jobs: Annotated[int | None, _tree("N", "Threads; all cores by default.", "--jobs")] = None

    def options(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        for negation in [name for name in given if name.startswith("no_")]:
            given[negation.removeprefix("no_")] = not given.pop(negation)
        if self.algorithm is not None:
            given["algorithm"] = self.algorithm.lower()
        if self.costs:
            given["costs"] = dict(map(_cost, self.costs))
        if self.monotonic_cst:
            given["monotonic_cst"] = _directions(split_lists(self.monotonic_cst))
        for name in given.keys() & {"min_samples_leaf", "min_samples_split"}:
            given[name] = _size(name, given[name])
        if self.split:
            refuse_unless(self.plan is None, "without --plan", split=given.pop("split"))
            for step in map(_step, reversed(self.split)):
                given["plan"] = step | {"then": given.get("plan")}
        return given


def _size(name: str, argument: str) -> float:
    """A whole number of rows, or a share of them as a float."""
    text = argument.strip()
    if re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        return int(text)
    with suppress(ArithmeticError, ValueError):
        # As decimals, so that 7% is 0.07 to the last bit.
        share = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
        if 0 < share <= 1:
            return share
    raise WhytreeError(
        Option(name), f" takes a number of rows, or a share such as 3% or 0.03, not {argument!r}."
    )


def _step(argument: str) -> dict[str, Any]:
    r"""One node of a plan. A backslash makes `=`, `|` or a comma part of a name."""
    name, *rest = re.split(r"(?<!\\)=", argument, maxsplit=1)
    groups = [
        [item.replace(r"\|", "|").strip() for item in split_lists([group])]
        for values in rest
        for group in re.split(r"(?<!\\)\|", values)
    ]
    if not name.strip() or not all(groups):
        raise WhytreeError(f"Write --split as COL, COL=30,60 or 'COL=a,b|c', not {argument!r}.")
    step = {"split": name.replace(r"\=", "=").strip()}
    return step | ({"groups": groups} if len(groups) > 1 else {"at": groups[0]} if groups else {})


def _directions(arguments: list[str]) -> dict[str, str]:
    directions: dict[str, str] = {}
    for argument in arguments:
        name, _, word = map(str.strip, argument.rpartition("="))
        if not name or word.lower() not in ("up", "down"):
            raise WhytreeError(f"Write --monotonic as COL=up or COL=down, not {argument!r}.")
        if directions.setdefault(name, word.lower()) != word.lower():
            raise WhytreeError(f"--monotonic gives {name!r} both directions. Keep one.")
    return directions


def _cost(argument: str) -> tuple[str, float]:
    key, _, amount = argument.rpartition("=")
    if not (key and re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?\s*", amount)):
        raise WhytreeError(
            f"Write --cost as CLASS=NUMBER, as in --cost bad=5, not {argument!r}. "
            "The number cannot be negative."
        )
    return key, float(amount)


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
