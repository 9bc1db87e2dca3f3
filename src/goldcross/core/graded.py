"""Graded labelers: linear heads of any quality, whose errors depend on the image as a VLM's do."""

import numpy as np

from goldcross.core.grade import Grade
from goldcross.core.logistic import fit_logistic
from goldcross.core.question import Question
from goldcross.core.strata import rarest_class
from goldcross.core.thresholds import probabilities
from goldcross.core.training_sets import TrainingSet

_PENALTY = 0.1
# Without a count of labels, a labeler takes this share of them, so that each seed has its own.
_SHARE_OF_LABELS = 0.75


def shifted_subset(features: np.ndarray, targets: np.ndarray, share: float) -> np.ndarray:
    """Which images, (images,), lie in their class's lowest share along the main axis of variation.

    The axis is that of the largest variance within the classes, so it is not the label itself.
    """
    strata, centred = rarest_class(targets), features.copy()
    members = [strata == stratum for stratum in np.unique(strata)]
    for own in members:
        centred[own] -= features[own].mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    position = centred @ axis
    position *= np.sign((position**3).sum())  # An eigenvector's own sign is arbitrary.
    chosen = np.zeros(len(features), bool)
    for own in members:
        chosen[own] = position[own] <= np.quantile(position[own], share)
    return chosen


def graded_scores(
    features: np.ndarray,
    order: np.ndarray,
    truth: np.ndarray,
    pool: np.ndarray,
    question: Question,
    grade: Grade,
) -> np.ndarray:
    """A labeler's probabilities, (images, classes), from the features of all images.

    `order` lists the images that are set aside, in the order of drawing, and `truth` has their
    labels, (len(order), classes). The scores are cut so that the images `pool` get each class as
    often as `truth` has it, unless the grade changes those odds.
    """
    chosen = np.arange(len(order))
    if grade.subset:
        chosen = chosen[shifted_subset(features[order], truth, grade.subset)]
    chosen = chosen[: grade.labels or round(_SHARE_OF_LABELS * len(chosen))]
    targets = truth[chosen].astype(float)
    examples = TrainingSet(
        order[chosen], targets, np.ones_like(targets), np.ones(len(chosen), bool)
    )
    (head,) = fit_logistic(features, [examples], [_PENALTY])
    shares = _moved_shares(truth, grade.odds, exclusive=question.exclusive)
    return probabilities(features @ head, question, "prevalence", pool, shares[None])


def _moved_shares(truth: np.ndarray, odds: float, *, exclusive: bool) -> np.ndarray:
    """Among exclusive classes, every second one counts as positive."""
    present = truth.sum(axis=0) + 0.5
    if not exclusive:
        return odds * present / (odds * present + len(truth) + 1 - present)
    present[1::2] *= odds
    return present / present.sum()
