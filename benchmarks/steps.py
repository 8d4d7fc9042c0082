"""What the worked steps cost, beside the fit that they retrace. No other library has them."""

from functools import partial

from generated import numeric_table
from timing import duration, print_header, print_row, warm_time

import whytree


def written(model, X, y, **options):
    return whytree.steps(model, X, y, **options).to_text()


def main():
    print_header("Rows × columns", "Nodes worked", "steps, as text", "Fit", "Times the fit")
    for n_rows in (1_000, 100_000, 1_000_000):
        X, y = numeric_table(n_rows, 20)
        model = whytree.DecisionTreeClassifier(max_depth=8)
        fitting = warm_time(partial(model.fit, X, y))
        for n_nodes in (3, min(300, model.tree_.node_count)):
            ours = warm_time(partial(written, model, X, y, max_nodes=n_nodes))
            times = duration(ours), duration(fitting), f"{ours / fitting:.2g}×"
            print_row(f"{n_rows:,} × 20", n_nodes, *times)


if __name__ == "__main__":
    main()
