"""Forward loss correction (Patrini et al., 2017).

The gold images show how often each true class gets each weak label. For a weak image, the loss
passes the student's probabilities through those rates before it compares them with the label. So
the student learns the true classes, if the labeler's errors depend on the class alone.
"""

from typing import TYPE_CHECKING

import numpy as np

from goldcross.core.training_sets import WeakLabels
from goldcross.labeling.methods import LabelKind, Method

if TYPE_CHECKING:
    from goldcross.labeling.labeler import Labeler

VERSION = 1


def labels_with_mixing(labeler: "Labeler", gold: np.ndarray) -> WeakLabels:
    """The hard labels, with the mixing matrix that is estimated on the gold images."""
    from goldcross.noise.forward import mixing_matrix

    labels, dataset = labeler.label(None, gold), labeler.dataset
    gold = dataset.representative(gold)
    # A threshold that is fitted on these same images would make the error rates look too low.
    answers = labeler.cross_fitted(gold, lambda rest: np.dstack(labeler.answers(rest)))
    mixing = mixing_matrix(
        labeler.question,
        labeler.rule.projection,
        dataset.targets[gold],
        hard=answers[..., 0],
        keep=answers[..., 1],
        exclusive=dataset.exclusive,
    )
    return WeakLabels(labels.targets, labels.keep, mixing)


METHOD = Method(LabelKind("forward", labels_with_mixing), preference=60)
