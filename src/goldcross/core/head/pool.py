"""What the head takes from the pool without any label: its features, and the labelers' priors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from goldcross.core.head.kernel import Normaliser, similarities
from goldcross.core.head.priors import Prior
from goldcross.core.head.settings import USUAL, HeadSettings
from goldcross.core.probe import normal_ranks

MOST_ANCHORS = 2048
_MOST_SAMPLED = 20_000  # For means, spreads and the usual range of novelty.
_ROWS_AT_ONCE = 4096
_UNUSUAL_QUANTILE, _UNUSUAL_MARGIN = 0.99, 1.1


@dataclass(frozen=True)
class Pool:
    """Images are compared with up to 2,048 anchor images, which is the Nyström method.

    While every labelled image is an anchor, the Gaussian process is exact. Beyond that, its cost
    grows only in step with the labels.
    """

    embeddings: np.ndarray  # (rows, dimensions)
    settings: HeadSettings
    normaliser: Normaliser
    anchors: np.ndarray  # (anchors, dimensions) unit vectors
    projection: np.ndarray  # (anchors, features - 1): from similarities to features
    unusual_above: float
    # For each labeler, its scores as a linear function of the features, (features, classes).
    priors: list[np.ndarray] = field(default_factory=list)
    # For each labeler, the part of that function's value for each row, (rows, classes), that comes
    # from the scores of the row's own group. A new image has no such part, so it is subtracted
    # wherever a row stands for a new image. Otherwise a labeler that knows more than the embeddings
    # show would make every score too high.
    own_parts: list[np.ndarray] = field(default_factory=list)

    @classmethod
    def build(
        cls,
        embeddings: np.ndarray,
        widths: Sequence[int],
        priors: Sequence[np.ndarray] = (),
        *,
        labelled: Sequence[int] | np.ndarray = (),
        groups: np.ndarray | None = None,
        settings: HeadSettings = USUAL,
        anchors: int | None = None,
    ) -> "Pool":
        """`embeddings` is (rows, dimensions): the encoders' vectors side by side, of these widths.

        Each of `priors` is a labeler's scores, (rows, classes), in any unit. The rows `labelled`
        are the first to become anchors. `groups` is (rows,), and by default each row is its own.
        `anchors` replaces their usual number.
        """
        shuffled = np.random.default_rng(0).permutation(len(embeddings))
        sample = embeddings[np.sort(shuffled[:_MOST_SAMPLED])]
        normaliser = Normaliser.of(sample, list(widths))
        order = np.argsort(~np.isin(shuffled, labelled), kind="stable")
        rows = np.sort(shuffled[order[: anchors or MOST_ANCHORS]])
        units = normaliser(embeddings[rows])
        kernel = similarities(units, units)
        values, vectors = _centred_spectrum(kernel)
        projection = vectors / np.sqrt(values)
        offsets = kernel.mean(axis=0) @ projection

        usual = np.quantile(normaliser.novelty(sample), _UNUSUAL_QUANTILE)
        pool = cls(
            embeddings,
            settings,
            normaliser,
            units,
            np.vstack([projection, -offsets]),
            float(_UNUSUAL_MARGIN * usual),
        )
        ranks = [normal_ranks(scores[rows], np.arange(len(rows))) for scores in priors]
        if len(ranks) > 1:
            ranks.append(normal_ranks(np.mean(ranks, axis=0), np.arange(len(rows))))
        fitted = [Prior.fit(own, values, vectors) for own in ranks]
        return pool._with_priors(fitted, rows, groups) if fitted else pool

    def features(self, rows: np.ndarray) -> np.ndarray:
        """(len(rows), features), whose inner products are the kernel. The last is always 1."""
        features = np.ones((len(rows), self.projection.shape[1] + 1))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            units = self.normaliser(self.embeddings[rows[part]])
            kernel = similarities(units, self.anchors)
            features[part, :-1] = kernel @ self.projection[:-1] + self.projection[-1]
        return features

    def on_anchors(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Restate weights on the features, (features, classes), as anchor weights and biases."""
        restated = self.projection @ weights[:-1]
        return restated[:-1], restated[-1] + weights[-1]

    def _with_priors(
        self, priors: list[Prior], anchor_rows: np.ndarray, groups: np.ndarray | None
    ) -> "Pool":
        count, weights = len(self.embeddings), [prior.weights() for prior in priors]
        group = np.arange(count) if groups is None else np.unique(groups, return_inverse=True)[1]
        position = np.full(count, -1)
        position[anchor_rows] = np.arange(len(anchor_rows))
        affected = np.flatnonzero(np.isin(group, group[anchor_rows]))
        affected = affected[np.argsort(group[affected], kind="stable")]
        members = np.split(affected, np.flatnonzero(np.diff(group[affected])) + 1)
        own_parts = [np.zeros((count, own.shape[1])) for own in weights]
        # Features are far quicker to compute for many rows at once, so small groups share a batch.
        batch_of = np.cumsum([len(rows) for rows in members]) // _ROWS_AT_ONCE
        for number in np.unique(batch_of):
            batch = [members[own] for own in np.flatnonzero(batch_of == number)]
            ends = np.cumsum([len(rows) for rows in batch])[:-1]
            by_group = np.split(self.features(np.concatenate(batch)), ends)
            for rows, features in zip(batch, by_group, strict=True):
                for prior, own, parts in zip(priors, weights, own_parts, strict=True):
                    parts[rows] = prior.own_part(features, features @ own, position[rows])
        return replace(self, priors=weights, own_parts=own_parts)


def _centred_spectrum(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and eigenvectors of kernel PCA, without those that are lost in rounding."""
    means = kernel.mean(axis=0)
    values, vectors = np.linalg.eigh(kernel - means - means[:, None] + means.mean())
    kept = values > 1e-6 * max(values[-1], 1)
    return values[kept], vectors[:, kept]
