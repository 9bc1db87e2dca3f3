"""What the head takes from the pool without any label: its features, and the labelers' priors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from goldcross.core.head.kernel import Normaliser, similarities
from goldcross.core.head.settings import USUAL, HeadSettings
from goldcross.core.probe import normal_ranks

MOST_ANCHORS = 2048
_MOST_SAMPLED = 20_000  # For means, spreads and the usual range of novelty.
_ROWS_AT_ONCE = 4096
_UNUSUAL_QUANTILE, _UNUSUAL_MARGIN = 0.99, 1.1
_RIDGES = np.geomspace(1e-3, 1e3, 13)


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
    # Each labeler's scores as a linear function of the features, (features, classes). So a model
    # needs no labeler at prediction time, and scores that no embedding can predict come out as 0.
    priors: list[np.ndarray]
    unusual_above: float

    @classmethod
    def build(
        cls,
        embeddings: np.ndarray,
        widths: Sequence[int],
        priors: Sequence[np.ndarray] = (),
        *,
        labelled: Sequence[int] | np.ndarray = (),
        settings: HeadSettings = USUAL,
    ) -> "Pool":
        """`embeddings` is (rows, dimensions): the encoders' vectors side by side, of these widths.

        Each of `priors` is a labeler's scores, (rows, classes), in any unit. The rows `labelled`
        are the first to become anchors.
        """
        shuffled = np.random.default_rng(0).permutation(len(embeddings))
        sample = embeddings[np.sort(shuffled[:_MOST_SAMPLED])]
        normaliser = Normaliser.of(sample, list(widths))
        order = np.argsort(~np.isin(shuffled, labelled), kind="stable")
        rows = np.sort(shuffled[order[:MOST_ANCHORS]])
        anchors = normaliser(embeddings[rows])
        kernel = similarities(anchors, anchors)
        values, vectors = _centred_spectrum(kernel)
        projection = vectors / np.sqrt(values)
        offsets = kernel.mean(axis=0) @ projection

        ranks = [normal_ranks(scores[rows], np.arange(len(rows))) for scores in priors]
        if len(ranks) > 1:
            ranks.append(normal_ranks(np.mean(ranks, axis=0), np.arange(len(rows))))
        distilled = [_distil(own, values, vectors) / np.sqrt(values)[:, None] for own in ranks]
        usual = np.quantile(normaliser.novelty(sample), _UNUSUAL_QUANTILE)
        return cls(
            embeddings,
            settings,
            normaliser,
            anchors,
            np.vstack([projection, -offsets]),
            [np.vstack([own, np.zeros(own.shape[1])]) for own in distilled],
            float(_UNUSUAL_MARGIN * usual),
        )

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


def _centred_spectrum(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and eigenvectors of kernel PCA, without those that are lost in rounding."""
    means = kernel.mean(axis=0)
    values, vectors = np.linalg.eigh(kernel - means - means[:, None] + means.mean())
    kept = values > 1e-6 * max(values[-1], 1)
    return values[kept], vectors[:, kept]


def _distil(scores: np.ndarray, values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Kernel ridge regression of the anchors' scores, with the penalty that is likeliest.

    The result weighs the eigenvectors, and has the shape (eigenvalues, classes).
    """
    coordinates = vectors.T @ scores
    if not coordinates.any():
        return coordinates
    variances = values[:, None] + _RIDGES
    misfits = (coordinates**2).sum(axis=1) @ (1 / variances)
    ridge = _RIDGES[(len(values) * np.log(misfits) + np.log(variances).sum(axis=0)).argmin()]
    return coordinates * (values / (values + ridge))[:, None]
