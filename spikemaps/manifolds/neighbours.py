"""Nearest neighbours, at a cost that stays close to linear in the number of points."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

_TREE_FEATURES = 15  # beyond this, a k-d tree is slower than comparing every pair
_TREES, _LEAF = 8, 512


def nearest(points: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    """The indices (queries, k) of the `points` nearest to each query, nearest first."""
    if points.shape[1] <= _TREE_FEATURES:
        return KDTree(points, balanced_tree=False).query(queries, k)[1].reshape(-1, k)
    return NearestNeighbors(n_neighbors=k).fit(points).kneighbors(queries, return_distance=False)


def neighbours_of(
    X: np.ndarray, sources: np.ndarray, k: int, rng: np.random.RandomState
) -> np.ndarray:
    """The indices (sources, k) of the points nearest to each of X[sources], itself included.

    Approximate for over 4096 points in over 15 dimensions, and otherwise exact.
    """
    if X.shape[1] <= _TREE_FEATURES or len(X) <= _TREES * _LEAF or 2 * k > _LEAF:
        return nearest(X, X[sources], k)
    return _search_forest(X, k, rng)[sources]


def count_pieces(X: np.ndarray, k: int, rng: np.random.RandomState) -> int:
    """Into how many pieces the graph of `neighbours_of` falls."""
    targets = neighbours_of(X, np.arange(len(X)), k, rng)
    return connected_components(sparse_rows(targets, np.ones(targets.shape), len(X)))[0]


def sparse_rows(columns: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    """The matrix that has, in each row, that row of `values` at that row of `columns`."""
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(columns), width), float)


def _search_forest(X: np.ndarray, k: int, rng: np.random.RandomState) -> np.ndarray:
    """Compare each point with those that share a leaf with it in random-projection trees."""
    candidates = np.empty((len(X), _TREES * k), np.intp)
    distances = np.empty(candidates.shape, X.dtype)
    for tree in gen_batches(_TREES * k, k):
        for leaf in _leaves(X, np.arange(len(X)), rng):
            search = NearestNeighbors(n_neighbors=k).fit(points := X[leaf])
            distances[leaf, tree], found = search.kneighbors(points)
            candidates[leaf, tree] = leaf[found]
    order = candidates.argsort(axis=1)
    candidates, distances = (np.take_along_axis(a, order, 1) for a in (candidates, distances))
    distances[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = np.inf
    return np.take_along_axis(candidates, distances.argsort(axis=1)[:, :k], 1)


def _leaves(X: np.ndarray, members: np.ndarray, rng: np.random.RandomState) -> Iterator[np.ndarray]:
    """Cut `members` across the line between two of them, until about `_LEAF` are left."""
    leaves = round(len(members) / _LEAF)
    if leaves <= 1:
        yield members
        return
    one, other = X[rng.choice(members, 2)]
    blocks = np.array_split(members, leaves)
    order = np.concatenate([X[block] @ (one - other) for block in blocks]).argsort()
    for half in np.split(members[order], [len(members) * (leaves // 2) // leaves]):
        yield from _leaves(X, half, rng)
