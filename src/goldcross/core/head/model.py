"""A fitted head, which is all that an exported model needs beside its encoders."""

from dataclasses import dataclass

import numpy as np

from goldcross.core.head.kernel import Normaliser, similarities
from goldcross.core.linear import log_probabilities

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Head:
    """Its logits are a weighted sum of an image's similarities to some images of the pool."""

    normaliser: Normaliser
    anchors: np.ndarray  # (anchors, dimensions): those images, as unit vectors
    weights: np.ndarray  # (anchors, classes)
    biases: np.ndarray  # (classes,)
    exclusive: bool  # Whether an image has exactly one class. Otherwise the task is multi-label.
    unusual_above: float  # An image with a larger `normaliser.novelty` is unlike the pool.

    def logits(self, embeddings: np.ndarray) -> np.ndarray:
        """From embeddings, (images, dimensions), to calibrated logits, (images, classes)."""
        parts = np.array_split(embeddings, 1 + len(embeddings) // _ROWS_AT_ONCE)
        kernels = (similarities(self.normaliser(part), self.anchors) for part in parts)
        return np.concatenate([kernel @ self.weights for kernel in kernels]) + self.biases

    def probabilities(self, embeddings: np.ndarray) -> np.ndarray:
        """From embeddings, (images, dimensions), to probabilities, (images, classes)."""
        return np.exp(log_probabilities(self.logits(embeddings), exclusive=self.exclusive))
