"""The frame that `segments` returns: its columns, and how it shows itself."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import numpy as np
import polars as pl

from whytree.metrics.kinds import sums_type
from whytree.metrics.node_sums import NodeSums
from whytree.text.tables import aligned
from whytree.text.wording import count_text, counted, printable, rounded_text
from whytree.tree import Array, Model
from whytree.tree.category_lists import LongLists
from whytree.tree.condition import AND, rule_texts, stop_clause
from whytree.tree.figures import figures_of

NEW = "new_"
"""Before the name of a column of the new rows."""
_SIZES = ("rows", "weight", "exposure", "share")
_MOST_SHOWN = 60


def has_gains(model: Model) -> bool:
    """Whether lift and gain mean anything. A total with a negative part has no shares."""
    return sums_type(model).has_total and bool(model.observed.min() >= 0 < model.observed[0].sum())


def ranked_nodes(model: Model, new: NodeSums | None) -> Array:
    """The leaves, and any split at which new rows stop, from the highest prediction down."""
    tree = model.tree
    nodes = np.flatnonzero(tree.is_leaf if new is None else tree.is_leaf | (new.rows > 0))
    return nodes[np.lexsort((-tree.weight[nodes], -model.values[nodes, model.class_of_interest]))]


def segment_columns(
    model: Model,
    old: NodeSums,
    new: NodeSums | None = None,
    most: int | None = None,
    **wording: Any,
) -> dict[str, Any]:
    """`old` is of the training rows, and `wording` goes to `rule_texts`, for the first `most`."""
    tree, nodes = model.tree, ranked_nodes(model, new)
    rules = rule_texts(model, nodes[:most].tolist(), **wording)
    rules += [""] * (len(nodes) - len(rules))
    for at in np.flatnonzero(~tree.is_leaf[nodes]):
        rules[at] = (rules[at] + AND if nodes[at] else "") + stop_clause(model, nodes[at])
    columns: dict[str, Any] = {"node": nodes}
    if model.node_names:
        columns["name"] = pl.Series(map(model.given_name, nodes.tolist()), dtype=pl.String)
    columns |= {"rule": rules, "prediction": model.answers[nodes].tolist()}
    columns |= _sample_columns(model, old, nodes)
    if tree.value is not None or not tree.weight.all():
        columns["estimate"] = model.values[nodes, model.class_of_interest]
    if new is not None:
        for name, values in _sample_columns(model, new, nodes).items():
            if new.has_outcomes or name in _SIZES:
                columns[NEW + name] = values
    return columns


def _sample_columns(model: Model, sums: NodeSums, nodes: Array) -> dict[str, Array]:
    rows, weight, total = sums.rows[nodes], sums.weight[nodes], sums.total[nodes]
    columns = {"rows": rows, figures_of(model).weight_name: weight, "share": weight / weight.sum()}
    if "weight" in columns and np.allclose(weight, rows, rtol=1e-9, atol=0):
        del columns["weight"]
    columns |= {name: values[nodes] for name, values in sums.figures().items()}
    for name in columns.keys() & {"rows", "events"}:
        columns[name] = _whole_if_near(columns[name])
    whole = total.sum() if total.sum() > 0 else np.nan
    columns["lift"] = sums.mean[nodes] * weight.sum() / whole
    columns["cumulative_share"] = np.cumsum(columns["share"])
    columns["cumulative_gain"] = np.cumsum(total) / whole
    if not has_gains(model):
        del columns["lift"], columns["cumulative_gain"]
    return columns


def _whole_if_near(counts: Array) -> Array:
    whole = counts.round()
    is_whole = np.allclose(counts, whole, rtol=1e-12, atol=0) and whole.sum() < 2**53
    return whole.astype(np.int64) if is_whole else counts


def share_text(share: float, decimals: int = 1) -> str:
    """Finer than a picture's percentages, since two samples are compared. Only none is 0%."""
    if 1e-12 < share < 0.5 * 10 ** -(decimals + 2):
        return f"{rounded_text(100 * share, 1)}%"
    return f"{share:.{decimals}%}"


class SegmentTable(pl.DataFrame):
    """A Polars frame that shows rounded figures and whole rules."""

    caption = ""
    """What its rates are of. A frame that is made from this one has none."""
    long_lists = LongLists()
    """The whole of any lists that its rules shorten."""

    @classmethod
    def of(cls, model: Model, columns: dict[str, Any], long_lists: LongLists) -> "SegmentTable":
        table, figures = cls(columns, nan_to_null=True), figures_of(model)
        name = figures.name_of(model.class_of_interest)
        what = f"rate of {name}" if figures.names else figures.subject
        table.caption = f"{counted(len(table), 'segment')}, from the highest {what} down"
        table.long_lists = long_lists
        return table

    def __str__(self) -> str:
        if not self.width:
            return super().__str__()
        names = sorted(self.columns, key=lambda name: name == "rule")
        words = {at for at, name in enumerate(names) if not self.schema[name].is_numeric()}
        lines = aligned([names, *self._cells(names)], left=words)
        footnotes = self.long_lists.footnotes_to("\n".join(lines))
        return "\n".join(filter(None, [self.caption, *lines, self._rest, *footnotes]))

    def _repr_html_(self, **options: Any) -> str:
        def line(tag: str, cells: list[str]) -> str:
            styled = (
                f'<{tag} style="padding:2px 6px;{_style(name, tag, self.schema[name])}">'
                f"{cell}</{tag}>"
                for name, cell in zip(self.columns, cells, strict=True)
            )
            return f"<tr>{''.join(styled)}</tr>"

        head = line("th", [escape(name).replace("_", "_<wbr>") for name in self.columns])
        body = "".join(line("td", [*map(escape, row)]) for row in self._cells(self.columns))
        notes = "".join(f"<p>{escape(one)}</p>" for one in self.long_lists.footnotes_to(body))
        # The classes keep a notebook from typesetting `$5 to $9` as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
            f'{escape(self.caption)}<table style="table-layout:auto;margin-left:0">'
            f"<thead>{head}</thead><tbody>{body}</tbody></table>{self._rest}{notes}</div>"
        )

    def _cells(self, names: list[str]) -> list[list[str]]:
        are_shares = any("rate" in name for name in names) and "exposure" not in names
        writers = [_writer(self[name], are_shares) for name in names]
        return [
            ["" if one is None else write(one) for write, one in zip(writers, row, strict=True)]
            for row in self[names].head(_MOST_SHOWN).iter_rows()
        ]

    @property
    def _rest(self) -> str:
        return f"… and {len(self) - _MOST_SHOWN:,} more" * (len(self) > _MOST_SHOWN)


def _style(name: str, tag: str, dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "text-align:right" + ";white-space:nowrap" * (tag == "td")
    # Left to itself, a browser narrows the rules to make room for the figures.
    return "text-align:left" + {"rule": ";min-width:30em", "flags": ";min-width:20em"}.get(name, "")


def _writer(column: pl.Series, are_shares: bool) -> Callable[[Any], str]:
    name = column.name.removeprefix(NEW)
    if not column.dtype.is_float():
        return lambda value: printable(str(value))
    is_rate = name.startswith("rate") or name == "estimate"
    if name.startswith(("share", "cumulative_")) or (is_rate and are_shares):
        return share_text
    if name in ("rows", "weight", "exposure", "events"):
        return count_text
    by_name = {"lift": "{:.2f}".format, "psi": "{:.4f}".format}
    return by_name.get(name, partial(rounded_text, digits=5))
