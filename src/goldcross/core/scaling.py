"""How a student's gold-only error falls with the gold count."""

import numpy as np
from scipy.optimize import minimize_scalar, nnls

_EXPONENT_RANGE = (0.01, 3.0)
_MIN_POINTS = 4


def scaling_exponent(n_gold: np.ndarray, auc: np.ndarray) -> float:
    """β in 1 - AUC = a·n^-β + c, with a, c ≥ 0. NaN where the points cannot pin it down."""
    if len(n_gold) < _MIN_POINTS:
        return np.nan

    def fit(beta: float) -> tuple[np.ndarray, float]:
        return nnls(np.column_stack([(n_gold / n_gold.min()) ** -beta, np.ones(len(auc))]), 1 - auc)

    beta = minimize_scalar(lambda beta: fit(beta)[1], bounds=_EXPONENT_RANGE).x
    at_a_bound = np.isclose(beta, _EXPONENT_RANGE, atol=1e-3).any()
    return np.nan if at_a_bound or fit(beta)[0][0] == 0 else float(beta)
