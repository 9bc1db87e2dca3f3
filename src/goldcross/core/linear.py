"""Linear heads on frozen features, fitted by ridge regression. One fit takes milliseconds."""

import numpy as np
from scipy.special import log_expit, log_softmax

from goldcross.core.training_sets import TrainingSet

DIMENSIONS = 128
PENALTY = 1.0  # The ridge penalty, for features of unit length.
_MOST_FITTED_ROWS = 20_000
_ROWS_PER_PRODUCT = 8192
# Relative singular values of a mixing matrix below this are not inverted: that amplifies noise.
_SINGULAR_VALUE_CUTOFF = 0.1
_INTERCEPT_FEATURE = 10  # It is large so that the penalty hardly shrinks the intercept.


def condense(vectors: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Features for a linear head, (rows, components + 1), from vectors (rows, dimensions).

    They are up to `DIMENSIONS` principal components, scaled to unit length on average, and a
    constant for the intercept. The components are fitted on the rows `pool`, without labels.
    """
    fitted = vectors[pool[:: 1 + len(pool) // _MOST_FITTED_ROWS]].astype(float)
    mean, spread = fitted.mean(axis=0), fitted.std(axis=0)
    # Without this, standardising would amplify dimensions that are almost constant.
    spread += 0.1 * spread.mean() or 1
    variances, axes = np.linalg.eigh(np.cov(((fitted - mean) / spread).T, bias=True))
    length = np.sqrt(variances[-DIMENSIONS:].sum()) or 1
    projection = axes[:, -DIMENSIONS:] / spread[:, None] / length
    parts = np.array_split(vectors, 1 + len(vectors) // _ROWS_PER_PRODUCT)
    components = np.concatenate([(part - mean) @ projection for part in parts])
    return np.column_stack([components, np.full(len(vectors), _INTERCEPT_FEATURE)])


def log_probabilities(logits: np.ndarray, *, exclusive: bool) -> np.ndarray:
    """The log softmax of logits (rows, classes), or their log sigmoid if classes can co-occur."""
    return log_softmax(logits, axis=1) if exclusive else log_expit(logits)


def ridge(features: np.ndarray, targets: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
    """Weighted ridge regression's coefficients, (features, classes).

    `features` is (rows, features), `targets` is (rows, classes), and `weights` broadcasts to that.
    """
    weights = np.broadcast_to(weights, targets.shape)
    if (weights != weights[:, :1]).any():
        columns = zip(targets.T[..., None], weights.T[..., None], strict=True)
        return np.hstack([ridge(features, *column) for column in columns])
    weighted = features.T * weights[:, 0]
    gram = weighted @ features + PENALTY * np.eye(len(weighted))
    return np.linalg.solve(gram, weighted @ targets)


def fit_head(features: np.ndarray, sets: list[TrainingSet], weak_weight: float = 1) -> np.ndarray:
    """A head, (features, classes), from the features of all images, (images, features).

    Each training set is fitted to the residuals of the sets before it, which mimics fine-tuning.
    A weak image counts as `weak_weight` images.
    """
    head = np.zeros((features.shape[1], sets[0].targets.shape[1]))
    for stage in sets:
        rows = features[stage.images]
        head += ridge(rows, _unmixed_targets(stage) - rows @ head, stage.loss_weights(weak_weight))
    return head


def _unmixed_targets(stage: TrainingSet) -> np.ndarray:
    """The targets, with the inverse of any mixing matrix applied to the weak ones.

    A student corrects its loss instead. Correcting the targets keeps a head's fit in closed form.
    """
    if not stage.mixing.size:
        return stage.targets
    present, absent = np.split(stage.mixing[:, : stage.targets.shape[1]], 2)
    inverse = np.linalg.pinv(present - absent, rtol=_SINGULAR_VALUE_CUTOFF)
    unmixed = (stage.targets - absent.sum(axis=0)) @ inverse
    return np.where(stage.gold[:, None], stage.targets, unmixed)
