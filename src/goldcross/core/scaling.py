"""How a student's gold-only error falls with the gold count."""

import math

import numpy as np
from scipy.optimize import minimize_scalar, nnls

_EXPONENT_RANGE = (0.01, 3.0)
_MIN_POINTS = 4


def scaling_exponent(n_gold: np.ndarray, auc: np.ndarray) -> float:
    """The exponent β of the least-squares fit 1 - AUC = a·n^-β + c, with a, c ≥ 0.

    Both arrays have shape (points,). It is NaN if the points do not determine it.
    """
    if len(n_gold) < _MIN_POINTS:
        return math.nan

    def fit(beta: float) -> tuple[np.ndarray, float]:
        design = np.column_stack([(n_gold / n_gold.min()) ** -beta, np.ones(len(auc))])
        coefficients, residual = nnls(design, 1 - auc)
        return coefficients, residual

    beta = minimize_scalar(lambda beta: fit(beta)[1], bounds=_EXPONENT_RANGE).x
    at_a_bound = np.isclose(beta, _EXPONENT_RANGE, atol=1e-3).any()
    return math.nan if at_a_bound or fit(beta)[0][0] == 0 else float(beta)
