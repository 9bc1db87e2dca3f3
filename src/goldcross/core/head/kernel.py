"""The similarity of two images, from their embeddings."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

_LEAST_SPREAD = 0.1  # As a share of the encoder's mean, so that a constant unit is not blown up.


@dataclass(frozen=True)
class Normaliser:
    """Standardises embeddings, and gives each encoder's part a fixed length, so the whole is 1."""

    mean: np.ndarray  # (dimensions,)
    spread: np.ndarray  # (dimensions,)
    widths: np.ndarray  # (encoders,) how many of the dimensions each encoder has, in order

    @classmethod
    def of(cls, embeddings: np.ndarray, widths: list[int]) -> "Normaliser":
        """From a sample of the pool, of shape (images, dimensions)."""
        spread = embeddings.std(axis=0, dtype=float)
        for block in _blocks(widths):
            spread[block] += _LEAST_SPREAD * spread[block].mean() or 1
        return cls(embeddings.mean(axis=0, dtype=float), spread, np.array(widths))

    @property
    def shares(self) -> np.ndarray:
        """(encoders,): each one's share of the squared length."""
        return self.widths / self.widths.sum()

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        """(images, dimensions), with rows of length 1."""
        units = (embeddings - self.mean) / self.spread
        for block, share in zip(_blocks(self.widths), self.shares, strict=True):
            lengths = np.linalg.norm(units[:, block], axis=1, keepdims=True)
            units[:, block] *= np.sqrt(share) / lengths.clip(1e-12)
        return units

    def novelty(self, embeddings: np.ndarray) -> np.ndarray:
        """(images,): the mean squared distance from the pool's mean, in standard deviations."""
        return (((embeddings - self.mean) / self.spread) ** 2).mean(axis=1)


def similarities(units: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The Gaussian kernel between two sets of unit vectors, (len(units), len(others))."""
    return np.exp(units @ others.T - 1)


def _blocks(widths: list[int] | np.ndarray) -> list[slice]:
    return [slice(start, end) for start, end in pairwise(np.cumsum([0, *widths]))]
