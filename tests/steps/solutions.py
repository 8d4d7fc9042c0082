"""Tables and checks that the tests of `steps` share."""

import math
import re

import numpy as np
import polars as pl
from scipy.special import stirling2
from tables import EXAMPLES

import whytree
from whytree.reasoning.steps.document import Equations

AWKWARD = [
    *("it's", "a,b", '"x"', "a&b", "</script>", "[red]", "$5 to $9", "100%_\\", "=1+1", "select"),
    *("größe", "年齢", "two\nlines", "\x1b[31m", "a|b", "*bold*", "`code`", "# h", "\\input{x}"),
    *("^^5cend", "[a](b)", "~~x~~", "a--b", "⟦1⁄2⟧", "1e-05", "http://a.example", "Ж😀", "- x"),
]


def example(name, target, *dropped):
    table = whytree.read_table(EXAMPLES / f"{name}.csv").drop(dropped).drop_nulls(target)
    return table.drop(target), table[target]


def weather():
    return example("weather", "Play", "Day")


def solved(estimator, X, y, weights=None, **options):
    return whytree.steps(estimator.fit(X, y, weights), X, y, weights, **options)


def every_node(estimator, X, y, weights=None, **options):
    return solved(estimator, X, y, weights, max_nodes=10**6, **options)


def by_column(node):
    return {candidate.column: candidate for candidate in node.candidates}


def messy(seed, n_rows, n_classes):
    """Numbers, text, ordered levels and dates, all with gaps. No classes means a number target."""
    rng = np.random.default_rng(seed)
    a, b, c, d = (rng.integers(0, size, n_rows) for size in (40, 5, 4, 6))
    signal = a / 20 + b % 2 + (c > 1) * (d > 2) + rng.normal(0, 0.6, n_rows)

    def gapped(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(n_rows) < 0.1), None)

    X = pl.DataFrame({
        "size": gapped(a / 4 - 3),
        "kind": gapped([f"k{code}" for code in b]),
        "level": gapped(["dcba"[code] for code in c]).cast(pl.Enum(list("dcba"))),
        "day": gapped(d + 19_000).cast(pl.Date),
        "flag": rng.random(n_rows) < 0.5,
    })  # fmt: skip
    if not n_classes:
        return X, signal.clip(0).round(1)
    return X, np.quantile(signal, np.arange(1, n_classes) / n_classes).searchsorted(signal)


def evaluated(maths):
    """What a reader's calculator makes of a printed expression. None if it is not all numbers."""
    code = re.sub(r"(?<=\d),(?=\d)", "", maths)
    code = re.sub(r"⟦(.*?)⁄(.*?)⟧", r"((\1)/(\2))", code)
    code = re.sub(r" (log₂|ln) ", r" * \1", code).replace("ln2", "ln(2)")
    for sign, python in zip(
        "−×²√⟨⟩[]^₂", ("-", "*", "**2", "sqrt", *"()()", "**", "2"), strict=True
    ):
        code = code.replace(sign, python)
    names = {"log2": math.log2, "ln": math.log, "sqrt": math.sqrt, "C": math.comb, "S": stirling2}
    try:
        return float(eval(code, names))
    except (SyntaxError, NameError):
        return None


def equations(solution):
    blocks = solution._blocks("")
    return [line for block in blocks if isinstance(block, Equations) for line in block.lines]
