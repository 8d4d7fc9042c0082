"""`whytree.fit`: read a table, fit a tree, score it on unseen rows, and write it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from whytree.algorithms.base import Algorithm
from whytree.algorithms.design import fit_minding_time
from whytree.algorithms.dispersion import is_grouped, with_dispersion
from whytree.algorithms.options import seed_of
from whytree.data.atomic import replacing
from whytree.data.folds import FOLDS, folds
from whytree.data.partitions import is_dask
from whytree.export.text import export_text
from whytree.grow.source import Source
from whytree.metrics.honest import HonestScores, honest_scores
from whytree.metrics.segments import segments
from whytree.store.files import save
from whytree.text.messages import Message, Option, joined
from whytree.text.wording import printable
from whytree.tree import Array, Model
from whytree.tree.naming import showing, shown_position
from whytree.workflow import screen
from whytree.workflow.leakage import leak_notes, memorised_columns
from whytree.workflow.options import FitOptions
from whytree.workflow.outputs import check_outputs, require_files, require_workbook
from whytree.workflow.problem import Problem, problem_in
from whytree.workflow.tables import files_of, opened
from whytree.workflow.validation import validation_files, validation_of

if TYPE_CHECKING:
    from whytree.reasoning.steps import Steps

_BY_EYE = (
    "The plan is replayed in each fold, but the scores do not cover its choices, if they were "
    "made by eye or by a tree on these rows."
)


def fit(data: Any, target: str | None = None, **options: Any) -> "FitResult":
    """Learn a tree from a table as it comes, and score it on rows that it never saw.

    This is what `whytree fit` does. Identifiers are set aside, the task is told from the target,
    and copies, groups and time decide which rows are held out.

    Args:
        data: A path, or a pandas, Polars, PyArrow or Dask frame.
        target: The column to predict. By default the last.
        options: An estimator's parameters, such as `max_leaf_nodes`; those of `read_table`; and
            `algorithm`, `task`, `features`, `drop`, `ordered`, `weight`, `count`, `exposure`,
            `group`, `time`, `shuffle`, `test_size`, `no_scores`, `validate`, `cluster`, `save`,
            `report`, `show_all`, `workbook` and `full`.
    """
    with prepared(data, FitOptions.of(target=target, **options)) as job:
        result = job.run()
    job.write(result)
    return result


@dataclass(frozen=True)
class Job:
    """A fit whose table has been read."""

    problem: Problem
    algorithm: Algorithm
    options: FitOptions
    pairs: Sequence[tuple[Source, Source]]
    """The folds of the scores, unless the tree shows that the rows come in time."""
    params: dict[str, Any]
    """What the model records beside the algorithm's options."""

    @cached_property
    def missing(self) -> tuple[Array, int]:
        return self.problem.source.missing_counts()

    @cached_property
    def heading(self) -> list[str]:
        return screen.heading(self.problem, *self.missing)

    def _fitted(self, progress: Callable[[float], None]) -> tuple[Model, Problem]:
        """The model, and the problem with any time that the tree showed it to have."""
        problem = self.problem

        def fit(source: Source) -> Model:
            return self.algorithm.fit(source, progress)

        if problem.roles.time is not None or self.options.shuffle:
            model = fit(problem.source)
        else:
            model, source, time = fit_minding_time(
                fit, problem.source, self.algorithm.cross_validates
            )
            problem = replace(problem, source=source, roles=problem.roles._replace(time=time))
        model = showing(model, self.options.target_class)
        model = replace(model, params=model.params | self.params)
        return with_dispersion(model, problem.source) if is_grouped(model) else model, problem

    def run(self, progress: Callable[[float, int], None] | None = None) -> "FitResult":
        """`progress` is told how many of the fits are done, and of how many."""
        pairs, n_done = self.pairs, 0

        def advance(fraction: float) -> None:
            if progress is not None:
                progress(n_done + fraction, 1 + len(pairs))

        def refit(source: Source) -> Model:
            nonlocal n_done
            n_done += 1
            return self.algorithm.fit(source, advance)

        model, problem = self._fitted(advance)
        if problem.source is not self.problem.source:
            pairs = _folds(problem, self.options)
        scores = honest_scores(model, problem.source, refit, pairs, self.algorithm.n_jobs)
        sampling, how = _held_out(problem, scores, self.options, pairs)
        leaks = leak_notes(model, problem.source, self.missing[0], scores)
        how += [_BY_EYE] * bool(self.algorithm.given_plan and scores.unseen is not None)
        scores = replace(scores, sampling=sampling)
        remarks = (*screen.price_of_readability(model, scores), *how, *leaks, *scores.remarks)
        validation = validation_of(model, problem.source, self.options)
        return FitResult(self, model, replace(scores, remarks=remarks, validation=validation))

    def write(self, result: "FitResult") -> None:
        """The model, the workbook and the report, where the options name files for them."""
        if self.options.save is not None:
            save(result, self.options.save)
        if self.options.workbook is not None:
            from whytree.export.workbook import write_workbook

            scores, path = result.scores, self.options.workbook
            stability = scores.validation.stability if scores.validation else None
            write_workbook(result.model_, path, stability, honest=scores, notes=result.notes)
        if self.options.report is not None:
            from whytree.report.page import export_html

            rows = self.problem.rows
            table = () if rows is None else (rows.X, rows.y, rows.weights)
            page = export_html(result, *table, scores=result.scores, show_all=self.options.show_all)
            with replacing(self.options.report) as stream:
                stream.write(page.encode(errors="backslashreplace"))

    def steps(self, progress: Callable[[float, int], None], **options: Any) -> "Steps":
        """The arithmetic of the tree that `run` would fit."""
        from whytree.reasoning.steps import steps

        model, _ = self._fitted(lambda fraction: progress(fraction, 1))
        assert self.problem.rows is not None
        positions = self.problem.rows.positions
        return steps(model, self.problem.source, row_numbers=positions, **options)


def _folds(problem: Problem, options: FitOptions) -> Sequence[tuple[Any, Any]]:
    if options.no_scores:
        return []
    # Stretches of time cannot be pooled: the trend between them would pass for skill.
    n_folds = 1 if problem.roles.time is not None and problem.roles.group is None else FOLDS
    seed = seed_of(options.tree.get("random_state"))
    return folds(problem.source, seed, n_folds, options.test_size)


def _held_out(
    problem: Problem, scores: HonestScores, options: FitOptions, pairs: Sequence[Any]
) -> tuple[str, list[str]]:
    """How rows were held out, if not at random: in a word or two, and in sentences."""
    group, time, ways = problem.roles.group, problem.roles.time, dict[str, str]()
    if group is not None:
        ways["grouped"] = f"Rows with the same {printable(group)} are held out together."
    elif problem.has_copies:
        ways["grouped"] = "Many rows are copies of others, so copies are held out together."
    if time is not None:
        why = "" if options.time else f"A tree would split on {printable(time)}, so the"
        ways["latest"] = (
            f"{why or 'The'} held-out rows are the latest by {printable(time)}, and only earlier "
            "ones are learnt from."
        )
    if options.no_scores or not ways or (pairs and scores.unseen is None):
        return "", []
    if scores.unseen is None:
        return "", ["There are too few groups or times to test on some, so no rows are unseen."]
    return ", ".join(ways), list(ways.values())


@contextmanager
def prepared(
    data: Any, options: FitOptions, defaults: tuple[str, ...] = ("auto",)
) -> Iterator[Job]:
    """Check the options and read the table. Of `defaults`, the first that suits it is used."""
    require_files(save=options.save, report=options.report)
    require_workbook(options.workbook)
    inputs = [*files_of(data, options.cluster), *validation_files(data, options), options.plan_file]
    check_outputs([options.save, options.report, options.workbook], inputs)
    on_cluster = options.cluster is not None or is_dask(data)
    name, _ = options.algorithm_name(defaults)
    options.configured(name, on_cluster=on_cluster)
    bins = options.cluster_bins(name) if on_cluster else 0
    with opened(data, options.reading, options.cluster, options.target, bins) as pieces:
        problem = problem_in(pieces, options)
        schema, roles = problem.source.schema, problem.roles
        name, choice = options.algorithm_name(defaults, schema.target.task)
        shown = shown_position(schema, options.target_class)
        algorithm = options.configured(name, schema, on_cluster=on_cluster)
        algorithm = algorithm.resolved(problem.source, shown)
        if not options.shuffle and (algorithm.cross_validates or not options.no_scores):
            problem = problem.with_copies_together()
        params = {
            "weight": roles.weight,
            "count": roles.counts,
            "exposure": roles.exposure,
            "group": roles.group,
            "copies": problem.has_copies or None,
            "categorical_features": options.categorical_features,
            "max_bins": None if "max_bins" in algorithm.options() else bins or None,
        }
        given = {key: value for key, value in params.items() if value is not None}
        problem = replace(problem, notes=[*problem.notes, *choice])
        yield Job(problem, algorithm, options, _folds(problem, options), given)


class FitResult:
    """A tree, its scores and the notes on both. It prints as the command's screen."""

    def __init__(self, job: Job, model: Model, scores: HonestScores) -> None:
        self.model_, self.scores = model, scores
        # Not the job, so that a result can be kept or pickled without its rows.
        self._options, self._heading = job.options, job.heading
        self._table_notes, self._identifiers = job.problem.notes, job.problem.identifiers
        self._n_rows, self._missing = job.problem.source.n_cases, job.missing[0].tolist()
        self._tree_notes = [*model.notes, *memorised_columns(model)]

    @cached_property
    def model(self) -> Any:
        """The fitted estimator."""
        from whytree.estimators.loading import estimator_of

        return estimator_of(self.model_)

    @property
    def notes(self) -> list[str]:
        """Whatever its user should know of the reading, the fit and the scores."""
        set_aside = screen.set_aside(self._identifiers)
        later = self.scores.validation.remarks if self.scores.validation else ()
        return [*self._table_notes, *set_aside, *self._tree_notes, *self.scores.remarks, *later]

    def to_dict(self) -> dict[str, Any]:
        """What `whytree fit --json` prints."""
        model, schema = self.model_, self.model_.schema
        classes = None if schema.classes is None else schema.classes.tolist()
        missing = zip(schema.names, self._missing, strict=True)
        pruning = vars(model.pruning) if model.pruning else {}
        return {
            "rows": self._n_rows,
            "target": schema.target.name,
            "task": schema.target.task,
            "classes": classes,
            "features": {column.name: column.kind for column in schema.columns},
            "identifiers": list(self._identifiers),
            "gaps": {name: n_missing for name, n_missing in missing if n_missing},
            "algorithm": model.algorithm,
            "options": {name: value for name, value in model.params.items() if name != "costs"},
            "costs": None if model.costs is None else model.costs.tolist(),
            "leaves": model.tree.n_leaves,
            "depth": model.tree.max_depth,
            "scores": self.scores.to_dict(),
            "importances": screen.ranked_importances(model),
            "pruning": {k: list(v) if isinstance(v, tuple) else v for k, v in pruning.items()}
            or None,
            "rate_of": classes and classes[model.class_of_interest],
            "segments": segments(model).to_dicts(),
            "tree": export_text(model),
            "notes": self.notes,
        }

    def findings(self) -> Message:
        """The screen from below its heading to above the next commands."""
        return screen.findings(self.model_, self._tree_notes, self.scores, self._options)

    def __repr__(self) -> str:
        lines = [*self._heading, *map(printable, self._table_notes), self.findings()]
        if self._options.save is None:
            lines.append(
                Message("Next: use .model to predict, or add ", Option("save", "model.json"))
            )
        return str(joined("\n", lines))
