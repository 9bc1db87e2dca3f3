"""What noise that depends on the class alone does to a posterior, and how to undo it."""

import numpy as np
from numpy.typing import ArrayLike

from goldcross.noise.inputs import as_probabilities, both_sides


def flip_matrix(rho0: ArrayLike, rho1: ArrayLike) -> np.ndarray:
    """A binary transition matrix, (2, 2). Rates of shape (classes,) give (classes, 2, 2).

    `rho0` is the rate at which a true 0 is labelled 1, and `rho1` that of a true 1 labelled 0.
    """
    up, down = np.broadcast_arrays(as_probabilities(rho0, "rho0"), as_probabilities(rho1, "rho1"))
    return both_sides(np.stack([up, 1 - down], axis=-1))


def noisy_posterior(eta: ArrayLike, transition: ArrayLike) -> np.ndarray:
    """The posterior that a model learns from noisy labels, in the shape of the true one, `eta`.

    `eta` is (n, classes), or for two classes, the probability of class 1 in shape (n,).
    `transition` is (classes, classes), or for a multi-label task (classes, 2, 2).
    """
    return _apply(as_probabilities(eta, "eta"), _checked(transition))


def clean_posterior(noisy: ArrayLike, transition: ArrayLike) -> np.ndarray:
    """The inverse of `noisy_posterior`, with the same shapes, clipped to valid probabilities."""
    matrix, given = _checked(transition), as_probabilities(noisy, "noisy")
    if (np.linalg.cond(matrix) > 1e8).any():
        raise ValueError("`transition` is singular: such labels cannot tell some classes apart.")
    eta = _apply(given, np.linalg.inv(matrix)).clip(0, None)
    return eta.clip(0, 1) if _by_class(given, matrix) else eta / eta.sum(axis=-1, keepdims=True)


def shifted_threshold(transition: ArrayLike, cut: float = 0.5) -> np.ndarray:
    """The true posterior above which a model of the noisy labels, cut at `cut`, predicts 1.

    A transition of shape (2, 2) gives one number, and (classes, 2, 2) gives (classes,). Outside
    0 to 1, the model always gives the same answer. It is NaN for labels no better than chance.
    """
    matrix = _checked(transition)
    if matrix.shape[-1] != 2:
        raise ValueError(f"A threshold needs 2 x 2 matrices, but the shape is {matrix.shape}.")
    rho0, slope = matrix[..., 0, 1], matrix[..., 1, 1] - matrix[..., 0, 1]
    return (cut - rho0) / np.where(slope > 0, slope, np.nan)


def _by_class(posterior: np.ndarray, matrix: np.ndarray) -> bool:
    """Whether each entry is a binary task of its own."""
    return bool(matrix.shape[-1] == 2 and (matrix.ndim == 3 or posterior.ndim < 2))


def _apply(posterior: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    by_class = _by_class(posterior, matrix)
    if (matrix.ndim == 3 or not by_class) and posterior.shape[-1:] != (len(matrix),):
        raise ValueError(
            f"A transition of shape {matrix.shape} needs probabilities of shape "
            f"(n, {len(matrix)}), but they have {posterior.shape}."
        )
    if by_class:
        return (1 - posterior) * matrix[..., 0, 1] + posterior * matrix[..., 1, 1]
    if not np.allclose(posterior.sum(axis=-1), 1, atol=0.01):
        raise ValueError(
            "Each row of probabilities must sum to 1. For a multi-label task, give a transition "
            "of shape (classes, 2, 2)."
        )
    return posterior @ matrix


def _checked(transition: ArrayLike) -> np.ndarray:
    matrix = as_probabilities(transition, "transition")
    square = matrix.ndim == 2 and len(matrix) == len(matrix.T)
    if not (square or matrix.shape[1:] == (2, 2)):
        raise ValueError(
            f"`transition` must have shape (classes, classes) or (classes, 2, 2), but has "
            f"{matrix.shape}. `flip_matrix` makes one from two flip rates."
        )
    if not np.allclose(matrix.sum(axis=-1), 1, atol=0.01):
        raise ValueError("Each row of `transition` is a true class, and must sum to 1.")
    return matrix
