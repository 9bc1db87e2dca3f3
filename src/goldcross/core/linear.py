"""Linear heads on frozen features, by ridge regression. One fit takes milliseconds."""

import numpy as np
from scipy.special import log_expit, log_softmax

from goldcross.core.training_sets import TrainingSet

DIMENSIONS = 128
PENALTY = 1.0  # For features of unit length.
_MOST_FITTED_ROWS = 20_000
_ROWS_PER_PRODUCT = 8192
_FAINTEST = 0.1  # Undoing a mixing that leaves less would only blow up noise.
_CONSTANT = 10  # Large, so that the penalty leaves the intercept free.


def condense(vectors: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """The pool's principal components, of unit length on average, and a constant. No labels."""
    fitted = vectors[pool[:: 1 + len(pool) // _MOST_FITTED_ROWS]].astype(float)
    mean, spread = fitted.mean(axis=0), fitted.std(axis=0)
    spread += 0.1 * spread.mean() or 1  # A unit that hardly ever fires must not be blown up.
    variances, axes = np.linalg.eigh(np.cov(((fitted - mean) / spread).T, bias=True))
    length = np.sqrt(variances[-DIMENSIONS:].sum()) or 1
    projection = axes[:, -DIMENSIONS:] / spread[:, None] / length
    parts = np.array_split(vectors, 1 + len(vectors) // _ROWS_PER_PRODUCT)
    components = np.concatenate([(part - mean) @ projection for part in parts])
    return np.column_stack([components, np.full(len(vectors), _CONSTANT)])


def log_probabilities(logits: np.ndarray, *, exclusive: bool) -> np.ndarray:
    return log_softmax(logits, axis=1) if exclusive else log_expit(logits)


def ridge(features: np.ndarray, targets: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
    """Coefficients, (features, classes). `weights` broadcasts to `targets`, (rows, classes)."""
    weights = np.broadcast_to(weights, targets.shape)
    if (weights != weights[:, :1]).any():
        columns = zip(targets.T[..., None], weights.T[..., None], strict=True)
        return np.hstack([ridge(features, *column) for column in columns])
    weighted = features.T * weights[:, 0]
    gram = weighted @ features + PENALTY * np.eye(len(weighted))
    return np.linalg.solve(gram, weighted @ targets)


def fit_head(
    features: np.ndarray, lessons: list[TrainingSet], weak_weight: float = 1
) -> np.ndarray:
    """Each lesson corrects the head of the last. A weak image counts as `weak_weight` images."""
    head = np.zeros((features.shape[1], lessons[0].targets.shape[1]))
    for lesson in lessons:
        counts = np.where(lesson.gold, 1.0, weak_weight)
        total, parts = counts.sum(), lesson.parts
        for part in parts:
            counts[part] *= total / len(parts) / counts[part].sum()
        rows = features[lesson.images]
        head += ridge(rows, _unmixed(lesson) - rows @ head, lesson.weights * counts[:, None])
    return head


def _unmixed(lesson: TrainingSet) -> np.ndarray:
    """Least squares corrects for a mixing matrix in its targets, which keeps it one product."""
    if not lesson.mixing.size:
        return lesson.targets
    present, absent = np.split(lesson.mixing[:, : lesson.targets.shape[1]], 2)
    undo = np.linalg.pinv(present - absent, rtol=_FAINTEST)
    unmixed = (lesson.targets - absent.sum(axis=0)) @ undo
    return np.where(lesson.gold[:, None], lesson.targets, unmixed)
