"""Train no student, and score the head of `goldcross fit` itself on the test split.

The head starts from the labeler's scores for the whole pool, and trusts them as far as the gold
labels bear them out. Here it reads the student's features in place of `fit`'s encoders, so that its
gain over the gold-only student is not owed to a better network.
"""

from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.fingerprints import fingerprint
from goldcross.core.training_sets import WeakLabels
from goldcross.labeling.methods import LabelKind, Method

if TYPE_CHECKING:
    from goldcross.core.head.pool import Pool
    from goldcross.labeling.labeler import Labeler

VERSION = 1
# Building a pool takes far longer than fitting a head, and the next cell often has the same one.
_last_pool: dict[str, "Pool"] = {}


def head_labels(labeler: "Labeler", gold: np.ndarray) -> WeakLabels:
    """The head's probabilities of the task's classes. No filter applies."""
    from goldcross.core.head.fitting import fit_uncalibrated_head
    from goldcross.core.head.pool import MOST_ANCHORS, Pool

    dataset, vectors = labeler.dataset, labeler.student_features
    pool, rows = dataset.pool, dataset.pool.searchsorted(gold)
    prior, groups = labeler.task_scores(gold[:0])[pool], dataset.group[pool]
    anchors = rows if len(pool) > MOST_ANCHORS else rows[:0]  # A smaller pool is all anchors.
    if (key := fingerprint(vectors[pool], prior, groups, anchors)) not in _last_pool:
        _last_pool.clear()
        _last_pool[key] = Pool.build(
            vectors[pool], [vectors.shape[1]], [prior], labelled=anchors, groups=groups
        )
    truth = dataset.targets[gold]
    head = fit_uncalibrated_head(_last_pool[key], rows, truth, exclusive=dataset.exclusive)
    return WeakLabels(head.probabilities(vectors), np.ones_like(dataset.targets))


# The head standardises each feature, which would blow the minor principal components up.
METHOD = Method(LabelKind("head", head_labels, reads_features="student", condensed=False))
