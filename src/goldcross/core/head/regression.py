"""Gaussian-process regression on the labels, averaged over how far each labeler is trusted.

Each class's standardised label is modelled as trust * (a labeler's score) + signal + noise. The
trust and the variances of signal and noise lie on a grid, and the result is the mean over that grid
under its posterior. So a good labeler carries the first labels, and a bad one loses its weight.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import logsumexp, softmax

from goldcross.core.head.settings import HeadSettings

_TRUSTS = np.linspace(-1, 1, 31)
# The logarithms of the two variances, less those of their medians. Their prior is standard normal.
_STEPS = np.array(list(product(np.linspace(-2, 2, 5), np.linspace(-2, 3, 8))))


@dataclass(frozen=True)
class Regression:
    """A row's prediction is its features times `weights`, plus its scores times `trusts`."""

    weights: np.ndarray  # (features, classes)
    trusts: np.ndarray  # (labelers, classes)


def regress(
    features: np.ndarray,
    targets: np.ndarray,
    priors: np.ndarray,
    settings: HeadSettings,
    gram: np.ndarray | None = None,
) -> Regression:
    """The posterior mean. `features` is (rows, features), and `targets` is (rows, classes).

    `priors` holds the labelers' scores, (labelers, rows, classes), and there may be no labeler.
    `gram` is `features @ features.T`, if that is at hand.
    """
    basis = _Basis(features, gram)
    stacked = priors if len(priors) else np.zeros((1, *targets.shape))
    labels, scores = basis.coordinates(targets), basis.coordinates(stacked)
    signals, noises = (np.exp(_STEPS) * [1, settings.noise]).T
    precisions = 1 / (signals[:, None] * basis.values + noises[:, None])  # (variances, rank)

    def weighted(products: np.ndarray, in_basis: np.ndarray) -> np.ndarray:
        """An inner product under each precision matrix: (variances, labelers, classes)."""
        # Outside the span of the features, there is only noise.
        outside = (products.sum(axis=1) - in_basis.sum(axis=1)) / noises[:, None, None]
        return (precisions @ in_basis).swapaxes(0, 1) + outside

    # The log marginal likelihood, of shape (variances, labelers, trusts, classes).
    log_determinants = (len(targets) - len(basis.values)) * np.log(noises)
    log_determinants -= np.log(precisions).sum(axis=1)
    untrusted = weighted(targets[None] ** 2, labels[None] ** 2) + log_determinants[:, None, None]
    agreement, size = weighted(stacked * targets, scores * labels), weighted(stacked**2, scores**2)
    trusts = _TRUSTS[:, None]
    evidence = trusts * agreement[:, :, None] - trusts**2 * size[:, :, None] / 2
    evidence -= untrusted[:, :, None] / 2

    posterior = _posterior(evidence, settings)
    shares = posterior.sum(axis=(1, 2))  # (variances, classes)
    trusted = np.einsum("vltc,t->lvc", posterior, _TRUSTS)
    shrinkage = (signals[:, None] * precisions).T
    residuals = labels * (shrinkage @ shares) - (scores * (shrinkage @ trusted)).sum(axis=0)
    return Regression(basis.weights(residuals), trusted.sum(axis=1)[: len(priors)])


def _posterior(evidence: np.ndarray, settings: HeadSettings) -> np.ndarray:
    """Each class's posterior over the grid. Both are (variances, labelers, trusts, classes).

    The classes share the variances, the labeler and its overall trust. Each class's own trust lies
    around the overall one.
    """
    narrow, wide = _on_grid(*settings.narrow_trust), _on_grid(*settings.wide_trust)
    overall = np.log(narrow + settings.share_of_wide_trust * (wide - narrow))
    around = _on_grid(_TRUSTS[:, None], settings.class_trust_sd)
    peak = evidence.max(axis=2, keepdims=True)
    likelihood = np.exp(evidence - peak)
    given_overall = around @ likelihood + 1e-300
    shared = (np.log(given_overall) + peak).sum(axis=3) + overall
    shared -= (_STEPS**2).sum(axis=1)[:, None, None] / 2
    weights = np.exp(shared - logsumexp(shared))
    return likelihood * (around.T @ (weights[..., None] / given_overall))


def _on_grid(mean: np.ndarray | float, sd: float) -> np.ndarray:
    """A normal distribution over the trusts, along the last axis."""
    return softmax(-(((_TRUSTS - mean) / sd) ** 2) / 2, axis=-1)


class _Basis:
    """The eigenvectors of the rows' kernel matrix, from whichever Gram matrix is smaller."""

    def __init__(self, features: np.ndarray, gram: np.ndarray | None) -> None:
        self._features, self._is_dual = features, len(features) <= features.shape[1]
        if not self._is_dual:
            gram = features.T @ features
        values, vectors = np.linalg.eigh(features @ features.T if gram is None else gram)
        kept = values > 1e-9
        self.values, self._vectors = values[kept], vectors[:, kept]

    def coordinates(self, columns: np.ndarray) -> np.ndarray:
        """From (..., rows, classes) to (..., rank, classes)."""
        if self._is_dual:
            return self._vectors.T @ columns
        return self._vectors.T @ (self._features.T @ columns) / np.sqrt(self.values)[:, None]

    def weights(self, coordinates: np.ndarray) -> np.ndarray:
        """From dual coefficients in this basis, (rank, classes), to weights on the features."""
        if self._is_dual:
            return self._features.T @ (self._vectors @ coordinates)
        return self._vectors @ (coordinates * np.sqrt(self.values)[:, None])
