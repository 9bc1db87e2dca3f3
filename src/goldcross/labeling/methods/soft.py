"""Like `merge`, but the weak targets are the labeler's probabilities instead of its hard labels.

An image that the labeler is unsure of then pulls the student less toward either class.
"""

from typing import TYPE_CHECKING

import numpy as np

from goldcross.core.training_sets import WeakLabels
from goldcross.labeling.methods import LabelKind, Method

if TYPE_CHECKING:
    from goldcross.labeling.labeler import Labeler

VERSION = 1


def soft_labels(labeler: "Labeler", gold: np.ndarray) -> WeakLabels:
    """Probabilities whose most likely answer is the hard label. The filter applies as usual."""
    from goldcross.core.thresholds import probabilities

    scores, pool, truth = labeler.own_scores(gold), labeler.dataset.pool, labeler.true_answers(gold)
    soft = probabilities(scores, labeler.question, labeler.rule.threshold, pool, truth)
    _, keep = labeler.answers(gold)
    return WeakLabels(labeler.project(soft), labeler.project(keep))


# The threshold may read gold labels, but it does so for the hard labels too.
SOFT_LABELS = LabelKind("soft", soft_labels, reads_gold=False, reads_groups=False)
METHOD = Method(SOFT_LABELS, preference=40)
