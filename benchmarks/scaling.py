"""Each feature on ten times the rows: how its time and its peak memory grow."""

import logging
import warnings
from functools import partial

import numpy as np
from generated import mixed_table
from timing import best_time, duration, peak_bytes, print_header, print_row

import whytree
from whytree import DecisionTreeClassifier, DecisionTreeRegressor

SIZES = 3_000, 50_000, 500_000
"""The first only loads the compiled code."""


def jobs(n_rows):
    X, y = mixed_table(n_rows)
    rng = np.random.default_rng(0)
    claims = rng.poisson(np.where(y == "yes", 2, 0.5))
    amount, years = claims + rng.standard_t(2, n_rows), rng.uniform(0.1, 1, n_rows)
    classes, numbers = (
        partial(kind, max_leaf_nodes=32) for kind in (DecisionTreeClassifier, DecisionTreeRegressor)
    )
    model, insured = classes().fit(X, y), X.assign(claims=claims, years=years)
    options = {"algorithm": "cart", "max_leaf_nodes": 32}
    grouped = X.assign(y=y, customer=np.arange(n_rows) // 4)
    return {
        "A plan": partial(classes(plan={"split": "x16"}).fit, X, y),
        "Directions": partial(classes(monotonic_cst={"x2": 1}).fit, X, y),
        "Medians": partial(numbers(criterion="absolute_error").fit, X, amount),
        "`fit` with exposure": partial(whytree.fit, insured, "claims", exposure="years", **options),
        "`fit` with groups and validation": partial(
            whytree.fit, grouped, "y", group="customer", validate=grouped, **options
        ),
        "`edit` and `candidates`": lambda: whytree.edit(model, X, y).candidates(1),
        **{
            f"`{job.__name__}`": partial(job, model, X, y)
            for job in (whytree.refit, whytree.evaluate, whytree.steps, whytree.export_html)
        },
        **{
            f"`{job.__name__}`": partial(job, model, X)
            for job in (whytree.shap_values, whytree.reasons)
        },
    }


def main():
    warm, small, large = map(jobs, SIZES)
    print_header("Job", f"{SIZES[-1]:,} × 20", "Time grows", "Peak bytes a cell", "Memory grows")
    for name in large:
        warm[name]()
        times = [best_time(one[name], most=3) for one in (small, large)]
        peaks = [peak_bytes(one[name]) for one in (small, large)]
        growth = (f"{after / before:.0f}×" for before, after in (times, peaks))
        per_cell = f"{peaks[1] / SIZES[-1] / 20:.0f}"
        print_row(name, duration(times[1]), next(growth), per_cell, next(growth))


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    main()
