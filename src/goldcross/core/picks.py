"""Choose which images to label next.

The head picks the image whose label would most reduce its predictive variance over the pool,
weighted by how unsure it is of each pool image. The variance needs no label, so it is updated
within a batch. Such picks are harder than average, and would bias any score. So one pick in four
is random, and scores rest on those.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from goldcross.core.head.fitting import Labels
from goldcross.core.head.pool import Pool
from goldcross.core.linear import log_probabilities

RANDOM_EVERY = 4
MOST_CANDIDATES = 8192
_ANCHORS = 1024
_COMPONENTS = 256  # The variance is followed in these. What lies outside them counts as noise.
_SEEK_EVERY, _SEEK_POWER = 3, 30  # This power halves the weight 2% below the top rank.
_LEAST_ROUND, _ROUND_SHARE = 4, 0.1  # How many labels a replay gives between two fits.


@dataclass(frozen=True)
class PickSettings:
    """`benchmarks/picks.py` chooses among variants of these."""

    noise: float = 0.3  # The variance of a label's noise. That of the signal is 1.
    # The powers of the head's uncertainty, about the images whose variance is to be reduced, and
    # about the image that is picked. At 0 it plays no part.
    pool_power: float = 1
    own_power: float = 2
    seeks: bool = True  # Whether the labelers are asked for classes that no label has shown yet.


USUAL_PICKS = PickSettings()


@dataclass(frozen=True)
class PickingPool:
    """The images to pick from, and those that are labelled. Each array has a row for each."""

    embeddings: np.ndarray  # (rows, dimensions): the encoders' vectors, side by side
    widths: Sequence[int]
    priors: Sequence[np.ndarray]  # For each labeler, its scores, (rows, classes).
    groups: np.ndarray  # (rows,) numbers
    pictures: np.ndarray  # (rows,) numbers, which the copies of one picture share
    order: np.ndarray  # The rows that may be picked, in a random order.
    exclusive: bool

    @cached_property
    def distinct(self) -> np.ndarray:
        """`order` with only the first copy of each picture."""
        return self.order[np.sort(np.unique(self.pictures[self.order], return_index=True)[1])]

    @property
    def reserved(self) -> np.ndarray:
        """The rows that are kept for random picks, so that the head cannot take the hard ones."""
        return self.distinct[: -(-len(self.distinct) // RANDOM_EVERY)]

    def are_fair(self, rows: np.ndarray, *, head_has_picked: bool) -> np.ndarray:
        """Which of these picks in the random order may be scored.

        Past the reserved rows, they are only what the head has left, if it has picked any.
        """
        return np.isin(rows, self.reserved) | (not head_has_picked)


@dataclass(frozen=True)
class Progress:
    """How far the labelling has come."""

    labelled: np.ndarray  # (labels,) rows
    targets: np.ndarray  # (labels, classes) bool
    # The rows that were handed out and have no label, as they are still out or were unclear.
    pending: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    n_picks: int = 0
    n_random: int = 0  # How many of those picks were random.

    @property
    def head_has_picked(self) -> bool:
        return self.n_picks > self.n_random

    @property
    def taken(self) -> np.ndarray:
        return np.r_[self.labelled, self.pending]


def is_random_due(n_picks: int, n_random: int) -> bool:
    return RANDOM_EVERY * n_random <= n_picks


def open_rows(pool: PickingPool, taken: np.ndarray) -> np.ndarray:
    """The rows that are left to pick, with the next random pick first.

    No copy of a `taken` row is among them.
    """
    return pool.distinct[~np.isin(pool.pictures[pool.distinct], pool.pictures[taken])]


class Picker:
    """Random picks come from the start of the pool's order, and the head's from the rest."""

    def __init__(
        self, pool: PickingPool, taken: np.ndarray, settings: PickSettings = USUAL_PICKS
    ) -> None:
        """`taken` holds the rows that are labelled or pending. Later ones may be any rows."""
        self.pool, self.settings, self._n_taken = pool, settings, len(taken)
        # A sample of a large pool is enough to pick from. It moves on as images are labelled.
        self._rows = open_rows(pool, taken)[-MOST_CANDIDATES:]
        self._is_reserved = np.isin(self._rows, pool.reserved)
        sample = np.union1d(self._rows, taken[:MOST_CANDIDATES])
        priors = [scores[sample] for scores in pool.priors]
        built = Pool.build(pool.embeddings[sample], pool.widths, priors, anchors=_ANCHORS)
        # Here a labeler's score of the image itself is welcome, as nothing is being scored.
        no_parts = [np.zeros(pool.priors[0].shape) for _ in built.priors]
        self._head_pool = replace(built, embeddings=pool.embeddings, own_parts=no_parts)
        self._known: dict[int, np.ndarray] = {}
        self._features = self._features_of(self._rows)

    def is_spent(self, n_taken: int) -> bool:
        """Whether a sample of a large pool has lost its best images, so a new picker is due."""
        is_sample = len(self._rows) == MOST_CANDIDATES
        return is_sample and n_taken - self._n_taken > MOST_CANDIDATES // 16

    def batch(self, progress: Progress, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `count` rows, fewer only if the pool runs out, and which of them are random."""
        kinds: list[bool] = []
        for number in range(progress.n_picks, progress.n_picks + count):
            kinds.append(is_random_due(number, progress.n_random + sum(kinds)))
        taken = progress.taken
        chance = open_rows(self.pool, taken)[: sum(kinds)]
        ahead = replace(progress, pending=np.r_[progress.pending, chance])
        chosen = self.by_head(ahead, count - sum(kinds))
        rest = open_rows(self.pool, np.r_[taken, chance, chosen])
        queues = {True: chance.tolist(), False: chosen.tolist()}
        picks = [(queues[kind].pop(0), kind) for kind in kinds if queues[kind]]
        picks += [(row, True) for row in rest[: count - len(picks)].tolist()]
        rows, is_random = np.array(picks, int).reshape(-1, 2).T
        head_has_picked = progress.head_has_picked or len(chosen) > 0
        return rows, (is_random == 1) & self.pool.are_fair(rows, head_has_picked=head_has_picked)

    def by_head(self, progress: Progress, count: int) -> np.ndarray:
        """Up to `count` rows that would teach the head most, with the best first."""
        pool, settings, rows, taken = self.pool, self.settings, self._rows, progress.taken
        is_open = ~self._is_reserved & ~np.isin(pool.pictures[rows], pool.pictures[taken])
        if not (count and is_open.any()):
            return rows[:0]
        probabilities = self._probabilities(progress)
        # Each class counts the same, however rare it is, as it does in a mean of AUCs.
        variances = probabilities * (1 - probabilities) + 1e-9
        uncertainty = (variances / variances.mean(axis=0)).mean(axis=1)
        variance = _Variance(
            self._features,
            self._features_of(taken),
            uncertainty**settings.pool_power,
            settings.noise,
        )
        in_group = np.bincount(pool.groups[taken], minlength=pool.groups.max() + 1)
        unseen = np.flatnonzero(~progress.targets.any(axis=0))
        picks: list[int] = []
        while len(picks) < count and is_open.any():
            turn, rest = divmod(len(taken) + len(picks), _SEEK_EVERY)
            if settings.seeks and pool.priors and len(unseen) and not rest:
                worth = self._labeler_ranks[:, unseen[turn % len(unseen)]] ** _SEEK_POWER
            else:
                worth = uncertainty**settings.own_power
            gains = variance.reductions() * worth / (1 + in_group[pool.groups[rows]]) ** 2
            best = int(np.where(is_open, gains, -np.inf).argmax())
            variance.observe(best)
            is_open[best] = False
            in_group[pool.groups[rows[best]]] += 1
            picks.append(best)
        return rows[picks]

    @cached_property
    def _labeler_ranks(self) -> np.ndarray:
        """(candidates, classes): the labelers' mean rank of each candidate, from 0 to 1."""
        ranks = [
            scores[self._rows].argsort(axis=0).argsort(axis=0) + 1 for scores in self.pool.priors
        ]
        return np.mean(ranks, axis=0) / len(self._rows)

    def _probabilities(self, progress: Progress) -> np.ndarray:
        """The head's, for the candidates. With no label, they come from the labelers alone."""
        pool, exclusive = self._head_pool, self.pool.exclusive
        features = self._features_of(progress.labelled)
        labels = Labels(pool, progress.labelled, progress.targets, exclusive, features)
        everything = np.arange(len(features))
        logits = pool.settings.logit_scale * self._features @ labels.fit(everything).weights
        return np.exp(log_probabilities(logits + labels.offsets(everything), exclusive=exclusive))

    def _features_of(self, rows: np.ndarray) -> np.ndarray:
        new = np.array([row for row in rows.tolist() if row not in self._known], int)
        computed = self._head_pool.features(new)
        self._known.update(zip(new.tolist(), computed, strict=True))
        return np.reshape([self._known[row] for row in rows.tolist()], (-1, computed.shape[1]))


def usual_round(n_labels: int) -> int:
    return max(_LEAST_ROUND, int(_ROUND_SHARE * n_labels))


def replay_picks(
    picker: Picker, targets: np.ndarray, count: int, round_size: Callable[[int], int] = usual_round
) -> tuple[np.ndarray, np.ndarray]:
    """Like `Picker.batch`, for an expert who answers from `targets`, (rows, classes).

    `round_size` takes the number of labels so far, and gives how many to add before the head is
    fitted again. A larger `count` only adds picks to those of a smaller one.
    """
    rows, is_random = np.empty(0, int), np.empty(0, bool)
    while len(rows) < count:
        progress = Progress(rows, targets[rows], rows[:0], len(rows), int(is_random.sum()))
        more = picker.batch(progress, round_size(len(rows)))
        if not len(more[0]):
            break
        if picker.is_spent(len(rows) + len(more[0])):
            picker = Picker(picker.pool, np.r_[rows, more[0]], picker.settings)
        rows, is_random = np.r_[rows, more[0]], np.r_[is_random, more[1]]
    return rows[:count], is_random[:count]


class _Variance:
    """The head's posterior covariance, and how much each candidate's label would reduce it."""

    def __init__(
        self, candidates: np.ndarray, observed: np.ndarray, weights: np.ndarray, noise: float
    ) -> None:
        """The first two are features, whose principal components come last. `weights` says how
        much each candidate's variance matters."""

        def split(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            minor = features[:, :-_COMPONENTS]
            return features[:, -_COMPONENTS:], noise + np.einsum("ij,ij->i", minor, minor)

        (major, self._noise), (seen, seen_noise) = split(candidates), split(observed)
        precision = np.eye(major.shape[1]) + (seen.T / seen_noise) @ seen
        # The inner products of these rows are the candidates' covariances.
        self._roots = major @ np.linalg.inv(np.linalg.cholesky(precision)).T
        self._weights = weights / weights.sum()
        moments = (self._roots.T * self._weights) @ self._roots
        self._squares = np.einsum("ij,ij->i", self._roots @ moments, self._roots)
        self._variances = np.einsum("ij,ij->i", self._roots, self._roots)
        self._remaining = np.eye(len(moments))  # The covariance of the weights on `_roots`.

    def reductions(self) -> np.ndarray:
        """(candidates,): the fall in the weighted mean variance that each one's label brings."""
        return self._squares / (self._variances + self._noise)

    def observe(self, candidate: int) -> None:
        """Take the candidate as labelled, which is an update of rank one."""
        direction = self._remaining @ self._roots[candidate]
        direction /= np.sqrt(self._variances[candidate] + self._noise[candidate])
        fall = self._roots @ direction
        weighted = self._weights * fall
        cross = self._roots @ (self._remaining @ (weighted @ self._roots))
        self._squares += fall * (fall * (weighted @ fall) - 2 * cross)
        self._variances -= fall**2
        self._remaining -= np.outer(direction, direction)
