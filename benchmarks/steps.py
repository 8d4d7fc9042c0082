"""What the worked steps and the report cost, beside the fit. No other library has them."""

from functools import partial

from generated import numeric_table
from suite import EVERYDAY, table
from timing import duration, print_header, print_row, warm_time

import whytree


def written(model, X, y, **options):
    return whytree.steps(model, X, y, **options).to_text()


def tables():
    for name in ("telco_churn", "hpc_jobs") if EVERYDAY.is_dir() else ():
        yield name, table(name)
    for n_rows in (1_000, 100_000, 1_000_000):
        yield f"{n_rows:,} × 20", numeric_table(n_rows, 20)


def main():
    print_header("Table", "Fit, 30 leaves", "`steps`, 3 nodes", "All nodes", "`export_html`")
    for name, (X, y) in tables():
        model = whytree.DecisionTreeClassifier(max_leaf_nodes=30)
        jobs = [partial(model.fit, X, y)]
        jobs += [partial(written, model, X, y, max_nodes=n_nodes) for n_nodes in (3, 59)]
        jobs.append(partial(whytree.export_html, model, X, y))
        print_row(name, *(duration(warm_time(job)) for job in jobs))


if __name__ == "__main__":
    main()
