"""An Excel workbook of a tree's segments, and of their validation if there are new rows."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

import whytree
from whytree.algorithms import algorithm_class
from whytree.data.writing import excel_workbook, require_excel_limits
from whytree.errors import WhytreeError
from whytree.export.sheets import GREY, Sheet, SheetColumn, finish_chart
from whytree.metrics.cost_text import cost_sentence
from whytree.metrics.evaluation import stability_on
from whytree.metrics.honest import HonestScores
from whytree.metrics.segment_table import NEW
from whytree.metrics.segment_text import GAINS, SegmentText, too_narrow
from whytree.metrics.segments import segments
from whytree.metrics.stability import MOST_SEGMENTS, Stability, methods_of
from whytree.text.wording import capital, counted, printable
from whytree.tree import Model, unwrap
from whytree.tree.figures import figures_of
from whytree.tree.naming import showing

_TINTS, _HUES = {"": "#DDE8F5", NEW: "#FCE5CD"}, {"": "#3B75AF", NEW: "#E08A1E"}
_MOST_POINTS = 500
"""Of a gains curve."""
_MOST_IN_MEMORY = 20_000
"""Segments. More go through temporary files."""
_SCORE_FORMATS = {"accuracy": "0.0%", "caught": "0.0%", "lift": "0.00"}
_UNLISTED = {"plan", "costs", "n_jobs"}


def export_excel(
    model: Any,
    path: str | os.PathLike[str],
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    target_class: Any = None,
    exact: bool = False,
) -> None:
    """Write the table of `segments` as a formatted workbook, with totals and a gains chart.

    With `X`, it also validates the tree on those rows: scores, the PSI and flags.
    """
    fitted = unwrap(model)
    model, X = showing(fitted.model, target_class), fitted.rows(X)
    if X is None and (y is not None or sample_weight is not None):
        raise WhytreeError("export_excel was given y or weights but no X. Give the rows too.")
    stability = None if X is None else stability_on(model, X, y, sample_weight)
    write_workbook(model, path, stability, exact=exact)


def write_workbook(
    model: Model,
    path: str | os.PathLike[str],
    stability: Stability | None = None,
    *,
    exact: bool = False,
    honest: HonestScores | None = None,
    notes: Sequence[str] = (),
) -> None:
    """`notes` say how the tables were read."""
    table = segments(model, exact=exact) if stability is None else stability.table(exact=exact)
    require_excel_limits(table)
    with excel_workbook(path, in_memory=len(table) <= _MOST_IN_MEMORY) as book:
        writer = _Writer(book, SegmentText(figures_of(model), table), stability)
        if stability is not None:
            writer.summary(stability, honest)
        writer.segments()
        writer.gains()
        if stability is not None:
            writer.flags(stability)
        writer.notes(notes)


class _Writer:
    """Each public method adds a sheet."""

    def __init__(self, book: Any, text: SegmentText, stability: Stability | None) -> None:
        self.book, self.text, self.stability = book, text, stability
        self.table, self.figures, self.model = text.table, text.figures, text.figures.model
        self.samples = {"": "training"}
        if stability is not None:
            self.samples = dict(zip(("", NEW), stability.samples, strict=True))

    def summary(self, stability: Stability, honest: HonestScores | None) -> None:
        sheet = Sheet(self.book, "Summary")
        columns = self._score_columns(stability, honest)
        span = len(columns), sum(column.width for column in columns)
        sheet.title(f"Validation of a decision tree for {self.figures.target}", 14)
        sheet.paragraphs([self._description], *span)
        sheet.title("Findings")
        sheet.paragraphs([*stability.findings(), *stability.cautions], *span)
        sheet.title("Scores")
        sheet.table(columns, is_long=False)
        sheet.sheet.set_portrait()
        if stability.scores is not None and len(self.table) <= MOST_SEGMENTS:
            title = sheet.title(f"The {self.text.statistic} in each segment")
            sheet.sheet.insert_chart(sheet.row, 0, self._chart_of_segments(title))

    @property
    def _description(self) -> str:
        kind, size = algorithm_class(self.model.algorithm).title, self.model.tree.n_leaves
        costs = cost_sentence(self.model)
        about = f"It has {counted(size, 'leaf', 'leaves')}, from the {kind} algorithm."
        return f"{self.figures.overview()} {about}" + f" {costs}." * bool(costs)

    def _score_columns(
        self, stability: Stability, honest: HonestScores | None
    ) -> list[SheetColumn]:
        new, (old_name, new_name) = stability.scores, stability.samples
        lines = [] if new is None else new.validation_lines()
        by_name = _SCORE_FORMATS | dict.fromkeys(("rmse", "mae"), self._value_format)
        formats = ["#,##0", *(by_name.get(line.name, "0.000") for line in lines), "0.000"]

        def column(heading: str, cells: list[Any], tint: str) -> SheetColumn:
            return SheetColumn(capital(heading), cells, formats, 14, tint=tint)

        def scores_of(scores: Any) -> list[float]:
            return [getattr(scores, line.name) for line in lines]

        labels = ["Rows", *(capital(line.label) for line in lines), "PSI of the segments' shares"]
        old = [stability.old.rows.sum(), *(scores_of(stability.old_scores) if lines else ()), None]
        columns = [
            SheetColumn("Score", labels, width=34),
            column(f"{old_name} rows", old, _TINTS[""]),
        ]
        if honest is not None and honest.unseen is not None:
            held = [honest.unseen.n_rows, *scores_of(honest.unseen), None]
            columns.append(column(f"Held-out {old_name} rows ({honest.method})", held, _TINTS[""]))
        own = [stability.new.rows.sum(), *scores_of(new), stability.psi]
        columns.append(column(f"{new_name} rows", own, _TINTS[NEW]))
        spans = [new.intervals.get(line.name, (None, None)) for line in lines if new]
        for at, end in enumerate(("low", "high")):
            ends = [None, *(span[at] for span in spans), None]
            columns.append(column(f"{new_name}: 95% interval, {end}", ends, _TINTS[NEW]))
        return columns

    def _chart_of_segments(self, title: list[Any]) -> Any:
        chart, last = self.book.add_chart({"type": "column"}), len(self.table)
        statistic, names = self.model.target.statistic, list(self._segment_columns)
        for prefix, sample in self.samples.items():
            at = names.index(prefix + statistic)
            chart.add_series({
                "name": f"{capital(sample)} rows",
                "categories": ["Segments", 1, 0, last, 0],
                "values": ["Segments", 1, at, last, at],
                "fill": {"color": _HUES[prefix]},
                "gap": 80,
            })  # fmt: skip
        x = {"name": "Node", "label_position": "low"}
        finish_chart(chart, title, x, {"num_format": self._value_format})
        chart.set_title({"none": True})
        return chart

    def segments(self) -> None:
        Sheet(self.book, "Segments").table(list(self._segment_columns.values()))

    @cached_property
    def _segment_columns(self) -> dict[str, SheetColumn]:
        """By their names in `segments`. Two samples leave the gains to their own sheet."""
        table = self.table
        columns = {"node": SheetColumn("Node", table["node"].to_list(), None, 8, "Total")}
        if "name" in table.columns:
            columns["name"] = _text_column("Name", table["name"].to_list(), 24)
        columns["rule"] = _text_column(
            "Rule", table["rule"].to_list(), 48 if self.stability else 64
        )
        if self.figures.names:
            columns["prediction"] = _text_column("Answer", self.text.answers(), 24)
        for prefix in self.samples:
            for name in self.text.headings:
                if prefix + name in table.columns and not (self.stability and name in GAINS):
                    columns[prefix + name] = self._figure_column(table, prefix, name)
        if self.stability is not None:
            terms = table["psi"].to_list()
            columns["psi"] = SheetColumn("PSI term", terms, "0.0000", 10, self.stability.psi)
            columns["flags"] = _text_column("Flags", table["flags"].to_list(), 28)
        return columns

    def _figure_column(self, table: pl.DataFrame, prefix: str, name: str) -> SheetColumn:
        heading, values = self.text.headings[name], table[prefix + name]
        formats = {"share": "0.0%", "ratio": "0.00", "value": self._value_format}
        style = formats.get(heading.kind, "#,##0" + ".0" * values.dtype.is_float())
        title, tint = str(heading).strip(), _TINTS[prefix] if self.stability else GREY
        if self.stability is not None:
            title = f"{self.samples[prefix]}: {title}"
        elif name.endswith(("_low", "_high")):
            title += " (training rows)"
        total = self._total(prefix, name)
        largest = max(np.nanmax(abs(values.to_numpy()), initial=0), total or 0)
        width = max(12, len(f"{largest:,.0f}") + len(style.partition(".")[2]) + 4)
        return SheetColumn(capital(title), values.to_list(), style, min(width, 30), total, tint)

    def _total(self, prefix: str, name: str) -> Any:
        values = self.table[prefix + name]
        if name in ("rows", "weight", "exposure", "share", "events"):
            return values.sum()
        if name in ("rate", "mean", "lift") and values.count():
            return (values * self.table[f"{prefix}share"]).sum()
        return None

    @cached_property
    def _value_format(self) -> str:
        """Of a rate or a mean: as many decimals as the screen gives it."""
        if self.figures.names:
            return f"0.{'0' * self.text.rate_decimals}%"
        means = self.model.observed[:, 0]
        texts = [self.text.value(mean) for mean in means[abs(means) >= abs(means).max() / 10][:100]]
        if any("e" in text for text in texts):
            return "0.000E+00"
        return f"#,##0.{'0' * max(len(text.partition('.')[2]) for text in texts)}".rstrip(".")

    def gains(self) -> None:
        """The curves start at a row of zeros. Of very many segments, only some are listed."""
        prefixes = [one for one in self.samples if f"{one}cumulative_gain" in self.table.columns]
        if not prefixes:
            return
        sheet, is_thinned = Sheet(self.book, "Gains"), len(self.table) > _MOST_POINTS
        rows = np.linspace(0, len(self.table) - 1, min(len(self.table), _MOST_POINTS)).round()
        table = self.table[rows.astype(int)]
        columns = [SheetColumn("Down to node", [None, *table["node"]], None, 9)]
        for prefix in prefixes:
            for name in GAINS:
                own = self._figure_column(table, prefix, name)
                first = None if name == "lift" else 0
                columns.append(own._replace(cells=[first, *own.cells], total=None))
        whose = f"On the {self.samples[prefixes[-1]]} rows"
        title = sheet.title(self.text.gains_sentence(prefixes[-1]).removesuffix("."))
        some = f", of which {_MOST_POINTS} are listed" * is_thinned
        about = f"{whose}. Segments are taken in the order of their sheet{some}."
        sheet.paragraphs([about], len(columns) + 6, 120)
        top = sheet.row
        sheet.table(columns, is_long=False)
        chart = self._gains_chart(title, prefixes, top, len(table) + 1)
        sheet.sheet.insert_chart(top, len(columns), chart, {"x_offset": 20})

    def _gains_chart(self, title: list[Any], prefixes: list[str], top: int, n_points: int) -> Any:
        chart = self.book.add_chart({"type": "scatter", "subtype": "straight"})

        def cells(at: int) -> list[Any]:
            return ["Gains", top + 1, at, top + n_points, at]

        for place, prefix in enumerate(prefixes):
            hue = {"color": _HUES[prefix]}
            marker = {"type": "circle", "size": 5, "fill": hue, "border": hue}
            chart.add_series({
                "name": f"{capital(self.samples[prefix])} rows",
                "categories": cells(len(GAINS) * place + 2),
                "values": cells(len(GAINS) * place + 3),
                "line": hue | {"width": 2},
                "marker": marker if n_points <= MOST_SEGMENTS else {"type": "none"},
            })  # fmt: skip
        line = {"color": "#999999", "width": 1, "dash_type": "dash"}
        chart.add_series(
            {"name": "Taken at random", "categories": cells(2), "values": cells(2), "line": line}
        )
        shares = {"min": 0, "max": 1, "num_format": "0%"}
        what = "the class" if self.figures.names else "the total"
        taken = f"{self.figures.size_name}, top segments first"
        x, y = (shares | {"name": f"Share of {one}"} for one in (taken, what))
        finish_chart(chart, title, x, y)
        return chart

    def flags(self, stability: Stability) -> None:
        flags, sheet = stability.flags, Sheet(self.book, "Flags")
        rules = dict(zip(self.table["node"], self.table["rule"], strict=True))
        p_values = [flag.p_value for flag in flags]
        formats = ["0.0E+00" if (one or 1) < 0.001 else "0.000" for one in p_values]
        sheet.table([
            SheetColumn("Node", [flag.nodes[0] for flag in flags], None, 8),
            SheetColumn("Rule", [rules[flag.nodes[0]] for flag in flags], None, 70),
            SheetColumn("Flag", [flag.label for flag in flags], None, 44),
            SheetColumn("p-value", p_values, formats),
        ])  # fmt: skip
        sheet.paragraphs(["No segment is flagged."] * (not flags), 4, 100)

    def notes(self, notes: Sequence[str]) -> None:
        sheet = Sheet(self.book, "Notes")
        sheet.sheet.set_column(0, 0, 120)
        reading = [
            *self.text.legend(),
            *self.figures.footnotes,
            too_narrow(self.figures, "training"),
        ]
        for title, texts in {
            "The tree": [self._description, *self._settings()],
            "Notes on the fit and the tables": [*dict.fromkeys([*self.model.notes, *notes])],
            "The figures": [*reading, *methods_of(self.model, self.stability is not None)],
        }.items():
            if texts:
                sheet.title(title)
                sheet.paragraphs(map(printable, texts), 1, 120)

    def _settings(self) -> Iterator[str]:
        params = self.model.params
        given = [f"{k}={v!r}" for k, v in params.items() if v is not None and k not in _UNLISTED]
        yield f"Settings: {', '.join(given)}." * bool(given)
        if n_dictated := int(self.model.tree.is_dictated.sum()):
            yield f"A plan dictated {counted(n_dictated, 'split')}."
        yield f"Written by whytree {whytree.__version__}."


def _text_column(heading: str, cells: list[Any], widest: int) -> SheetColumn:
    cells = [cell and printable(cell) for cell in cells]
    longest = max(len(cell or "") for cell in cells)
    return SheetColumn(heading, cells, None, min(widest, max(8, longest + 4)))
