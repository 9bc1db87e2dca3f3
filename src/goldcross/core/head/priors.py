"""Turn a labeler's scores into a function of the embeddings, which the head starts from.

So a model needs no labeler at prediction time, and scores that no embedding can predict become 0.
"""

from dataclasses import dataclass

import numpy as np

_RIDGES = np.geomspace(1e-3, 1e3, 13)


@dataclass(frozen=True)
class Prior:
    """Kernel ridge regression of the anchors' scores, with the penalty that is likeliest."""

    smoother: np.ndarray  # (anchors, features): how much each anchor's score adds to each weight
    scores: np.ndarray  # (anchors, classes)

    @classmethod
    def fit(cls, scores: np.ndarray, values: np.ndarray, vectors: np.ndarray) -> "Prior":
        """`values`, (features - 1,), and `vectors`, (anchors, features - 1), are kernel PCA's."""
        energies, ridge = ((vectors.T @ scores) ** 2).sum(axis=1), _RIDGES[-1]
        if energies.any():
            variances = values[:, None] + _RIDGES
            costs = len(values) * np.log(energies @ (1 / variances)) + np.log(variances).sum(axis=0)
            ridge = _RIDGES[costs.argmin()]
        mean = np.full(len(scores), 1 / len(scores))  # The last feature is the constant.
        return cls(np.column_stack([vectors * np.sqrt(values) / (values + ridge), mean]), scores)

    def weights(self) -> np.ndarray:
        """(features, classes)."""
        return self.smoother.T @ self.scores

    def own_part(self, features: np.ndarray, fitted: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """How much of a group's fitted scores is due to that group's own scores, (rows, classes).

        `features` and `fitted` have a row for each image of the group. `anchors` has each one's
        position among the anchors, or -1. Subtracting the result gives the fit without the group.
        """
        is_anchor = anchors >= 0
        influence = features @ self.smoother[anchors[is_anchor]].T
        residuals = self.scores[anchors[is_anchor]] - fitted[is_anchor]
        # If the group is the whole pool, this matrix is singular, and nothing is left to fit.
        unexplained = (1 + 1e-9) * np.eye(len(residuals)) - influence[is_anchor]
        return influence @ np.linalg.solve(unexplained, residuals)
