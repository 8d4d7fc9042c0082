"""Set a fit up again: its algorithm, its table, and the rows that reach each node."""

from dataclasses import fields, replace
from typing import Any, cast

import numpy as np

from whytree.algorithms import algorithm_class
from whytree.data.encoding import encode, learn_column
from whytree.data.frames import Frame
from whytree.data.partitions import is_dask
from whytree.data.series import Numbers, coded
from whytree.data.training import Training
from whytree.errors import WhytreeError
from whytree.predict import Parts, route
from whytree.reasoning.steps.method import method_of
from whytree.scoring.truth import truth_of
from whytree.tree import Array, Model, Schema, Tree
from whytree.tree.wording import count_text, counted


class NotTrainingRows(WhytreeError):
    """The rows given are not those that the model was fitted on."""

    def __init__(self, evidence: str) -> None:
        super().__init__(
            f"These are not the rows that the model was fitted on: {evidence}. The steps retrace "
            "the fit, so give the same X, y and sample_weight as fit had."
        )


class Replay:
    """One fit, ready to be worked through at any node."""

    def __init__(self, model: Model, training: Training, row_numbers: Array) -> None:
        self.model = replace(model, schema=training.schema)
        # The parameters also hold those of the table and of a cluster.
        kind = algorithm_class(model.algorithm)
        names = model.params.keys() & {field.name for field in fields(kind)}
        self.algorithm = kind(**{name: model.params[name] for name in names})
        self.training = cast(Training, self.algorithm.weighted(training, model.costs))
        self.row_numbers, factors = row_numbers, None
        if self.training is not training:
            factors = self.training.class_weights / training.class_weights.clip(1e-300)
            self.row_numbers = row_numbers[factors[training.target.astype(np.intp)] > 0]
        if self.training.n_rows != model.tree.n_rows[0]:
            had = counted(int(model.tree.n_rows[0]), "row")
            raise NotTrainingRows(f"it had {had}, and here are {self.training.n_rows:,}")
        parts = route(model.tree, self.training.cells, None).parts()
        # Costs steer growth, but the tree keeps the counts without them.
        observed, self._steering = cast(Training, self.algorithm.weighted(training, None)), None
        _require_same_sums(model, observed, parts)
        if model.costs is not None:
            self._steering = self.training.class_weights / observed.class_weights.clip(1e-300)
        self._first, self._size = _reading_order(model.tree)
        order = np.argsort(self._first[parts.node], kind="stable")
        self._parts = Parts(parts.row[order], self._first[parts.node[order]], parts.share[order])
        prepared, self.recipe = self.algorithm.prepared(self.training)
        self.training = cast(Training, prepared)
        self.method = replace(
            method_of(self.algorithm, self.recipe, model),
            class_factors=None if factors is None else factors.tolist(),
        )

    def position(self, node: int) -> int:
        """Where a node comes in reading order."""
        return int(self._first[node])

    def weight_at(self, node: int) -> float:
        """As growth counted it. The tree's own weights leave costs out."""
        tree = self.model.tree
        return float(
            tree.weight[node] if self._steering is None else tree.outcome[node] @ self._steering
        )

    def rows_at(self, node: int) -> tuple[Array, Training]:
        """The rows that reach a node, and their table. A row that was spread weighs its share."""
        if node == 0:
            return np.arange(self.training.n_rows), self.training
        below = self._first[node], self._first[node] + self._size[node]
        ends = slice(*self._parts.node.searchsorted(below))
        if not self.model.tree.spreads:
            rows = np.sort(self._parts.row[ends])
            return rows, self.training.take(rows)
        rows, row_of_end = np.unique(self._parts.row[ends], return_inverse=True)
        shares = np.bincount(row_of_end, self._parts.share[ends])
        shares[np.isclose(shares, 1, rtol=1e-12, atol=0)] = 1
        return rows, self.training.take(rows).reweighted(shares.clip(1e-300))


def table_of(model: Model, X: Any, y: Any, sample_weight: Any) -> tuple[Training, Array]:
    """The table as the fit held it, and the position in `X` of each row that it kept."""
    if isinstance(X, Training):
        if X.schema.names != model.schema.names:
            raise NotTrainingRows("the columns differ")
        return X, np.arange(X.n_rows)
    if is_dask(X) or is_dask(y):
        raise WhytreeError("The steps need the rows in memory. Call compute() on X and y first.")
    frame = Frame(X)
    schema = _with_all_categories(model.schema, frame)
    cells, truth = encode(schema, frame), truth_of(model, y, sample_weight, frame.n_rows)
    if truth.new_labels:
        raise NotTrainingRows(f"it never met the class {truth.new_labels[0]!r}")
    if not frame.n_rows:
        raise NotTrainingRows("the table is empty")
    for feature, column in enumerate(schema.columns):
        if column.is_categorical and np.any(cells.column(feature) < 0):
            raise NotTrainingRows(f"{column.name!r} holds a category that it never met")
    training = Training(schema, cells, truth.target)
    if truth.weights is None:
        return training, np.arange(frame.n_rows)
    return training.reweighted(truth.weights), np.flatnonzero(truth.weights)


def _with_all_categories(schema: Schema, frame: Frame) -> Schema:
    """A saved model leaves out the categories of the columns that its tree does not use."""
    names = frame.names if schema.named and frame.names else schema.names[: frame.n_columns]
    positions, columns = {name: at for at, name in enumerate(names)}, []
    for column in schema.columns:
        if column.is_categorical and not column.categories and column.name in positions:
            series = frame.series(positions[column.name])
            learnt = learn_column(
                column.name, coded(series) if isinstance(series, Numbers) else series
            )
            column = replace(column, categories=learnt.categories)
        columns.append(column)
    return replace(schema, columns=tuple(columns))


def _require_same_sums(model: Model, training: Training, parts: Parts) -> None:
    """Every leaf must get the weight of each class, or the weight and mean, that it records."""
    tree, target = model.tree, training.target[parts.row]
    weights = parts.share if training.weights is None else parts.share * training.weights[parts.row]
    if not np.isclose(training.total_weight, tree.weight[0], rtol=1e-9, atol=0):
        had, here = count_text(float(tree.weight[0])), count_text(training.total_weight)
        raise NotTrainingRows(f"their weights added up to {had}, and here to {here}")
    if model.is_classifier:
        cell = parts.node.astype(np.intp) * training.n_classes + target.astype(np.intp)
        sums = np.bincount(cell, weights, tree.outcome.size).reshape(tree.outcome.shape)
        error = abs(sums - tree.outcome).sum(axis=1)
    else:
        excess = weights * (target - tree.outcome[parts.node, 0])
        scale = np.sqrt(target.var()) + 1e-6 * abs(target).max() or 1.0
        error = abs(np.bincount(parts.node, weights, tree.node_count) - tree.weight)
        error += abs(np.bincount(parts.node, excess, tree.node_count)) / scale
    if len(wrong := np.flatnonzero(tree.is_leaf & (error > 1e-8 * tree.weight))):
        raise NotTrainingRows(f"those that reach node {wrong[0]} do not add up to its figures")


def _reading_order(tree: Tree) -> tuple[Array, Array]:
    """Each node's place in reading order, and the size of its subtree, which follows it there."""
    size = tree.subtree_sums(np.ones(tree.node_count, np.int64))
    first = np.zeros(tree.node_count, np.int64)
    before = np.cumsum(size) - size
    for level in tree.levels[1:]:
        parent = tree.parent[level]
        first[level] = first[parent] + 1 + before[level] - before[tree.first_child[parent]]
    return first, size
