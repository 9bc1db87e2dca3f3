"""Label the weak images again with a linear probe, and train on its probabilities as in `balanced`.

The probe starts from the labeler's scores and corrects them with the gold labels. With no gold
labels it ranks the images as the labeler does, and with many it can overrule a poor labeler.
"""

from typing import TYPE_CHECKING

import numpy as np

from goldcross.core.training_sets import WeakLabels
from goldcross.labeling.methods import LabelKind, Method

if TYPE_CHECKING:
    from goldcross.labeling.labeler import Labeler

VERSION = 1


def probe_labels(labeler: "Labeler", gold: np.ndarray) -> WeakLabels:
    """The probe's probabilities of the task's classes, filtered by its own confidence."""
    from goldcross.core.hard_labels import hard_labels
    from goldcross.core.probe import normal_ranks, probe_scores
    from goldcross.core.thresholds import probabilities
    from goldcross.labeling.questions import question_about
    from goldcross.labeling.rule import AGREE

    task, pool = question_about(labeler.dataset, None), labeler.dataset.pool
    truth = labeler.dataset.targets[gold]
    ranks = normal_ranks(labeler.task_scores(gold), pool)
    scores = probe_scores(labeler.features, ranks, gold, truth)
    # The cut follows the gold labels' class shares. Pseudo-examples keep a share from being 0 or 1,
    # which would put the cut outside the range of the scores.
    truth = labeler.dataset.targets[labeler.dataset.representative(gold)]
    one_hot = np.eye(truth.shape[1], dtype=bool)
    smoothed = np.vstack([truth, one_hot if task.exclusive else [one_hot[0], ~one_hot[0]]])
    threshold = "top" if task.multi_class else "prevalence"
    soft = probabilities(scores, task, threshold, pool, smoothed, rescale=True)
    if labeler.rule.filter == AGREE:
        return WeakLabels(soft, labeler.project(labeler.answers(gold)[1]))
    _, keep = hard_labels(soft, task, "top", pool, task.truth(truth), labeler.rule.filter)
    return WeakLabels(soft, keep)


PROBE_LABELS = LabelKind("probe", probe_labels, reads_groups=False, reads_features="labeler")
METHOD = Method(PROBE_LABELS, schedule="balanced", preference=10)
