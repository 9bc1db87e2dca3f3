"""Like `merge`, but first drop the weak labels that confident learning flags as wrong.

The flags come from a cross-validated head on the student's frozen features, as in the audit.
"""

from typing import TYPE_CHECKING

import numpy as np

from goldcross.core.training_sets import WeakLabels
from goldcross.labeling.methods import LabelKind, Method

if TYPE_CHECKING:
    from goldcross.labeling.labeler import Labeler

VERSION = 1


def cleaned_labels(labeler: "Labeler", gold: np.ndarray) -> WeakLabels:
    """The hard labels, of which those that pass the filter and are not flagged are kept."""
    from goldcross.labeling.suspects import answer_probabilities
    from goldcross.noise.confident import find_label_errors

    dataset, question, pool = labeler.dataset, labeler.question, labeler.dataset.pool
    hard, keep = labeler.answers(gold)
    probabilities = answer_probabilities(dataset, labeler.student_features, question, hard, gold)
    flagged = find_label_errors(question.as_labels(hard[pool]), probabilities)
    keep = keep.copy()
    keep[pool] &= ~flagged.reshape(len(pool), -1)
    return WeakLabels(labeler.project(hard), labeler.project(keep))


METHOD = Method(LabelKind("clean", cleaned_labels, reads_features="student"), preference=70)
