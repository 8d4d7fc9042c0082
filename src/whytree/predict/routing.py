"""Where rows end up in a tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from whytree.data.cells import Cells, read_only
from whytree.kernels import routing
from whytree.kernels.threads import Threads
from whytree.tree import Array, Tree

_CHUNK_ROWS = 1 << 15
"""Columns are copied side by side this many rows at a time, so that they stay in cache."""
_PARTS_AT_ONCE = 1 << 18
_PLACES_PER_CODE = 32


class Parts(NamedTuple):
    """Parallel arrays: a share of a row, and the node where that share ends. Rows ascend."""

    row: Array
    node: Array
    share: Array


@dataclass(eq=False)
class Located:
    """Rows that have been sent down a tree."""

    tree: Tree
    cells: Cells
    node: Array
    """Where each row ends: a leaf, or the split at which it stops. For a row that is spread, the
    end that it reaches by following the heaviest branch."""
    flags: Array
    _followed_all_branches: bool = False
    """Until then, `flags` tell only of what a spread row met on its heaviest branches."""

    @property
    def met_unseen(self) -> Array:
        """Whether each row met a split that had never seen its category."""
        if len(self.tree.codes) and not self._followed_all_branches:
            for _ in self.spread_parts():
                pass
        return self.flags & routing.MET_UNSEEN != 0

    @property
    def was_spread(self) -> Array:
        """Whether a missing value sent each row down several branches."""
        return self.flags & routing.MET_SPREAD != 0

    def spread_parts(self) -> Iterator[Parts]:
        """Every end of the rows that were spread, in batches that hold whole rows."""
        spread = np.flatnonzero(self.was_spread)
        n_nodes = self.tree.node_count
        for start in range(0, len(spread), _CHUNK_ROWS):
            rows = spread[start : start + _CHUNK_ROWS]
            layout = _layout(self.tree, self.cells.take(rows), 0, len(rows))
            waiting = (np.empty(n_nodes, np.int64), np.empty(n_nodes))
            room = n_nodes + min(_PARTS_AT_ONCE, n_nodes * len(rows))
            left, flags = np.arange(len(rows)), self.flags[rows]
            while len(left):
                found = (np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
                done, n = routing.route_in_parts(
                    routes_of(self.tree).arrays, *layout, left, waiting, found, flags
                )
                left = left[done:]
                self.flags[rows] = flags
                yield Parts(rows[found[0][:n]], found[1][:n], found[2][:n])
        self._followed_all_branches = True

    def batches(self) -> Iterator[Parts]:
        """Every end of every row, a few at a time. A row that was not spread has one, whole."""
        whole = np.flatnonzero(~self.was_spread)
        yield Parts(whole, self.node[whole], np.ones(len(whole)))
        yield from self.spread_parts()

    def parts(self) -> Parts:
        """The same all at once. A row can have as many as the tree has leaves."""
        batches = list(self.batches())
        if len(batches) == 1:
            return batches[0]
        merged = [np.concatenate(arrays) for arrays in zip(*batches, strict=True)]
        order = np.argsort(merged[0], kind="stable")
        return Parts(*(array[order] for array in merged))


def route(tree: Tree, cells: Cells, n_jobs: int | None = 1) -> Located:
    n_rows = cells.n_rows
    located = Located(tree, cells, np.zeros(n_rows, np.uint32), np.zeros(n_rows, np.uint8))
    if tree.node_count == 1:
        return located
    routes = routes_of(tree).arrays
    if cells.is_sparse:
        matrix = cells.values
        stored = (
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32),
            matrix.data.astype(float),
        )
        row, column = np.zeros(matrix.shape[1]), routes_of(tree).column
        routing.route_sparse(routes, stored, column, row, located.node, located.flags)
        return located

    def route_chunk(start: int, _thread: int = 0) -> None:
        stop = min(n_rows, start + _CHUNK_ROWS)
        ends, flags = located.node[start:stop], located.flags[start:stop]
        lanes = np.empty(routing.LANES, np.uint32)
        routing.route(routes, *_layout(tree, cells, start, stop), lanes, ends, flags)

    if n_rows <= _CHUNK_ROWS:
        route_chunk(0)
    else:
        with Threads(n_jobs) as threads:
            threads.each(route_chunk, range(0, n_rows, _CHUNK_ROWS), n_rows)
    return located


def paths_to(tree: Tree, node: Array) -> Any:
    """A sparse matrix: for each of these nodes, a 1 for it and for each node above it."""
    from scipy.sparse import csr_matrix

    node, starts = node.astype(np.int64), np.zeros(len(node) + 1, np.int64)
    np.cumsum(tree.depth[node] + 1, out=starts[1:])
    indices = np.empty(starts[-1], np.int32)
    routing.list_paths(tree.parent, node, starts, indices)
    # With a wider type here, SciPy would widen the indices, and then narrow both again.
    starts = starts.astype(np.int32) if starts[-1] < 1 << 31 else starts
    shape = (len(node), tree.node_count)
    return csr_matrix((np.ones(len(indices), np.intp), indices, starts), shape)


def _layout(tree: Tree, cells: Cells, start: int, stop: int) -> tuple[Array, int, Array]:
    """Some rows as the kernels read them: flat cells, the step between rows, each node's offset."""
    routes = routes_of(tree)
    if isinstance(values := cells.values, np.ndarray) and values.flags.c_contiguous:
        return read_only(values[start:stop].reshape(-1)), values.shape[1], routes.column
    if isinstance(values, np.ndarray) and values.flags.f_contiguous:
        return read_only(values.ravel("F")[start:]), 1, routes.column * cells.n_rows
    used = [cells.column(feature)[start:stop] for feature in tree.used_features.tolist()]
    return read_only(np.concatenate(used)), 1, routes.used_column * (stop - start)


class _Prepared(NamedTuple):
    arrays: routing.Routes
    column: Array
    """Each node's column, and its position among the used columns; 0 at a leaf."""
    used_column: Array


_prepared: WeakKeyDictionary[Tree, _Prepared] = WeakKeyDictionary()


def routes_of(tree: Tree) -> _Prepared:
    if (prepared := _prepared.get(tree)) is not None:
        return prepared
    # A tree that is yet to be refitted has no weights.
    weight = tree.weight if tree.weight[0] else np.ones(tree.node_count)
    arrays = routing.Routes(
        *(tree.n_children, tree.first_child, tree.cut_start, tree.cuts),
        *(tree.code_start, tree.codes, tree.code_branch, tree.missing, tree.unseen),
        heaviest=tree.heaviest_branch,
        share=tree.branch_share if tree.weight[0] else weight,
        hops=_hops(tree, weight),
    )
    column = tree.feature.clip(0).astype(np.int64)
    _prepared[tree] = _Prepared(arrays, column, np.searchsorted(tree.used_features, column))
    return _prepared[tree]


def _hops(tree: Tree, weight: Array) -> routing.Hops:
    itself, first_child = np.arange(tree.node_count), tree.first_child
    lone, takes_branch = np.diff(tree.cut_start) == 1, (tree.missing >= 0) & ~tree.is_leaf
    low = np.where(lone, first_child, itself).astype(np.uint32)
    missing = np.where(takes_branch, first_child + tree.missing, itself).astype(np.uint32)
    depth = np.average(tree.depth, weights=weight * tree.is_leaf)
    usual_depth = round(depth) if len(tree.node_cuts(0)) < 2 else 0
    cut = np.where(lone, tree.first_cut, np.inf)
    return routing.Hops(cut, low, missing, usual_depth, *_hop_table(tree, low, lone))


def _hop_table(tree: Tree, low: Array, lone: Array) -> tuple[Array, Array, Array]:
    if not len(tree.codes):
        return np.empty(0, np.int64), np.empty(0), low[:0]
    n_listed = np.diff(tree.code_start)
    # Past the highest code is a place for all higher ones. A split that lists few of many has none.
    last = tree.codes[tree.code_start[1:] - 1] + 1
    last = np.where((n_listed > 0) & (last <= _PLACES_PER_CODE * n_listed), last, -1)
    sizes = last + 2 + lone
    start, to = sizes.cumsum() - sizes, np.repeat(low, sizes)
    to[start[lone] + 1] += 1
    owner = np.repeat(np.arange(tree.node_count), n_listed)
    places, children = start[owner] + tree.codes + 1, tree.first_child[owner] + tree.code_branch
    has_place = last[owner] >= 0
    to[places[has_place]] = children[has_place]
    return start, last.astype(float), to
