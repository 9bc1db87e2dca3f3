"""Find near-duplicates: vectors that lie far closer to each other than to their next neighbours.

`distances` and `rows` are always the two results of `nearest_neighbours`.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

NEIGHBOURS = 32  # A larger set of near-duplicates is not found.
_LEAF_SIZE, _TREES = 2048, 3
_LEAST_CLASS_SIZE = 8
_TOO_FEW_GROUPS, _LEAST_LABELS_TO_COLLAPSE = 5, 20


def nearest_neighbours(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances and row numbers of each row's neighbours, nearest first: (rows, neighbours).

    `vectors` is (rows, dimensions). Up to 4,096 rows the search is exact. Larger sets are searched
    within the leaves of a few random projection trees, so the time grows about linearly. Two
    near-duplicates are seldom in different leaves of every tree.
    """
    vectors = (vectors - vectors.mean(axis=0)).astype(np.float32)
    count, rng = min(NEIGHBOURS + 1, len(vectors) - 1), np.random.default_rng(0)
    all_rows = np.arange(len(vectors))
    if len(vectors) <= 2 * _LEAF_SIZE:
        return _nearest_within(vectors, all_rows, count)
    distances = np.full((len(vectors), count), np.inf, np.float32)
    rows = np.full((len(vectors), count), -1, np.int32)
    for _ in range(_TREES):
        for leaf in _leaves(vectors, all_rows, rng):
            new_distances, new_rows = _nearest_within(vectors, leaf, count)
            new_distances[(new_rows[:, :, None] == rows[leaf][:, None]).any(axis=2)] = np.inf
            both = np.hstack([distances[leaf], new_distances])
            best = both.argsort(axis=1)[:, :count]
            distances[leaf] = np.take_along_axis(both, best, 1)
            rows[leaf] = np.take_along_axis(np.hstack([rows[leaf], new_rows]), best, 1)
    return distances, rows


def pairs_before_a_gap(
    distances: np.ndarray, rows: np.ndarray, ratio: float, farthest: float = np.inf
) -> np.ndarray:
    """Pairs of row numbers, (pairs, 2): each row with its neighbours before the last gap.

    A gap is a distance of at most `farthest` that is under `ratio` times the next one.
    """
    # Rounding errors between equal vectors must not count as a gap.
    distances = distances.clip(0.01 * np.median(distances[:, -1:]) if distances.size else 0)
    gap = (distances[:, :-1] < ratio * distances[:, 1:]) & (distances[:, :-1] <= farthest)
    row, rank = np.nonzero(np.logical_or.accumulate(gap[:, ::-1], axis=1)[:, ::-1])
    return np.column_stack([row, rows[row, rank]])


def chance_of_a_gap(distances: np.ndarray, ratio: float) -> float:
    """The share of rows that would show such a gap if there were no near-duplicates.

    For unrelated points in d dimensions, the m-th distance over the next is under `ratio` with the
    probability ratio ** (m * d). The median over all m gives d, and real gaps hardly move it.
    """
    ranks = np.arange(1, distances.shape[1])
    steps = np.median(ranks * np.diff(np.log(distances.clip(1e-9)), axis=1))
    return float(np.sum(ratio ** (ranks * np.log(2) / max(steps, 1e-9))))


def mutual_neighbours(distances: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Pairs of row numbers, (pairs, 2), that are among each other's `count` nearest neighbours.

    They must also be clearly nearer to each other than to the neighbours that follow.
    """
    beyond = 0.95 * distances[:, min(count + 2, distances.shape[1] - 1)]
    near, others = distances[:, :count], rows[:, :count]
    mutual = near <= distances[others, count - 1] * (1 + 1e-4)
    row, rank = np.nonzero(mutual & (near < np.minimum(beyond[:, None], beyond[others])))
    return np.column_stack([row, others[row, rank]])


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """The connected component of each row, (count,), in the graph with the edges (pairs, 2)."""
    graph = coo_array((np.ones(len(pairs), bool), pairs.reshape(-1, 2).T), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def without_whole_classes(pairs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The pairs, (pairs, 2), less those in components that each hold most of a class.

    Classes that are easy to tell apart can look like sets of near-duplicates. They are dropped only
    if there are two or more. `labels` is (rows,), with a class number or -1 for no label.
    """
    cluster, whole_classes = components(len(labels), pairs), []
    for label in np.flatnonzero(np.bincount(labels[labels >= 0]) >= _LEAST_CLASS_SIZE):
        sizes = np.bincount(cluster[labels == label])
        if sizes.max() > 0.8 * sizes.sum():
            whole_classes.append(sizes.argmax())
    return pairs[~np.isin(cluster[pairs[:, 0]], whole_classes)] if len(whole_classes) > 1 else pairs


def is_collapsed(groups: np.ndarray) -> bool:
    """Whether the groups of the labelled images, (images,), are too few or uneven to split."""
    sizes = np.unique(groups, return_counts=True)[1]
    few = len(sizes) <= _TOO_FEW_GROUPS or sizes.max() > 0.8 * len(groups)
    return len(groups) >= _LEAST_LABELS_TO_COLLAPSE and bool(few)


def _leaves(vectors: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    if len(members) <= _LEAF_SIZE:
        return [members]
    first, second = vectors[rng.choice(members, 2, replace=False)]
    halves = np.array_split(members[(vectors[members] @ (first - second)).argsort()], 2)
    return [leaf for half in halves for leaf in _leaves(vectors, half, rng)]


def _nearest_within(
    vectors: np.ndarray, members: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    points = vectors[members]
    lengths = (points**2).sum(axis=1)
    squares = lengths[:, None] + lengths - 2 * points @ points.T
    np.fill_diagonal(squares, np.inf)
    nearest = squares.argpartition(count, axis=1)[:, :count]
    found = np.take_along_axis(squares, nearest, 1)
    order = found.argsort(axis=1)
    distances = np.sqrt(np.take_along_axis(found, order, 1).clip(0))
    return distances, members[np.take_along_axis(nearest, order, 1)]
