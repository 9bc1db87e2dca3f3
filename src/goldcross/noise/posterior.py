"""What noise that depends on the class alone does to a posterior, and how to undo it."""

import numpy as np
from numpy.typing import ArrayLike

from goldcross.noise.inputs import as_probabilities, both_sides


def flip_matrix(rho0: ArrayLike, rho1: ArrayLike) -> np.ndarray:
    """From the rates at which a true 0 becomes a 1, and a true 1 a 0. Arrays give a stack."""
    up, down = np.broadcast_arrays(as_probabilities(rho0, "rho0"), as_probabilities(rho1, "rho1"))
    return both_sides(np.stack([up, 1 - down], axis=-1))


def noisy_posterior(eta: ArrayLike, transition: ArrayLike) -> np.ndarray:
    """What a model learns from noisy labels, where the true posterior is `eta`.

    `eta` has a column for each class. For two classes, shape (n,) is that of class 1.
    """
    return _through(as_probabilities(eta, "eta"), _checked(transition))


def clean_posterior(noisy: ArrayLike, transition: ArrayLike) -> np.ndarray:
    """The inverse of `noisy_posterior`. What no true posterior could give is clipped."""
    matrix, given = _checked(transition), as_probabilities(noisy, "noisy")
    if (np.linalg.cond(matrix) > 1e8).any():
        raise ValueError("`transition` is singular: such labels cannot tell some classes apart.")
    eta = _through(given, np.linalg.inv(matrix)).clip(0, None)
    return eta.clip(0, 1) if _by_class(given, matrix) else eta / eta.sum(axis=-1, keepdims=True)


def shifted_threshold(transition: ArrayLike, cut: float = 0.5) -> np.ndarray:
    """The true posterior above which a model of noisy labels, cut at `cut`, says 1.

    Outside 0 to 1, it always gives one answer. NaN where labels are no better than chance.
    """
    matrix = _checked(transition)
    if matrix.shape[-1] != 2:
        raise ValueError(f"A threshold needs 2 x 2 matrices, but the shape is {matrix.shape}.")
    rho0, slope = matrix[..., 0, 1], matrix[..., 1, 1] - matrix[..., 0, 1]
    return (cut - rho0) / np.where(slope > 0, slope, np.nan)


def _by_class(posterior: np.ndarray, matrix: np.ndarray) -> bool:
    """Whether each entry is a binary task of its own."""
    return matrix.shape[-1] == 2 and (matrix.ndim == 3 or posterior.ndim < 2)


def _through(posterior: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    by_class = _by_class(posterior, matrix)
    if (matrix.ndim == 3 or not by_class) and posterior.shape[-1:] != (len(matrix),):
        raise ValueError(
            f"A transition of shape {matrix.shape} needs probabilities of shape "
            f"(n, {len(matrix)}), but they have {posterior.shape}."
        )
    if by_class:
        return (1 - posterior) * matrix[..., 0, 1] + posterior * matrix[..., 1, 1]
    if not np.allclose(posterior.sum(axis=-1), 1, atol=0.01):
        raise ValueError("Each row must sum to 1. For a multi-label task, give a matrix a class.")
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
