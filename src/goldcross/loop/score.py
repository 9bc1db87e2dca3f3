"""The score that the labelling page shows. It is that of the model that `fit` would export."""

from dataclasses import dataclass, replace

import numpy as np

from goldcross.core.head.forecast import forecast_gain
from goldcross.core.head.scores import Interval, has_enough_labels
from goldcross.core.picks import MOST_CANDIDATES
from goldcross.data.dataset import Dataset
from goldcross.data.look_alikes import with_look_alike_groups
from goldcross.decision.case import can_be_scored
from goldcross.decision.head import FORECAST_FACTORS, HeadInputs, fit_case
from goldcross.loop.study import OpenStudy

MORE_LABELS = 50


@dataclass(frozen=True)
class Score:
    n_gold: int
    n_scored: int
    auc: Interval | None = None  # None while the labels are too few.
    classes_scored: int = 0
    gain: float | None = None  # What `MORE_LABELS` more are expected to add.


def current_score(
    study: OpenStudy, dataset: Dataset, inputs: HeadInputs, features: np.ndarray
) -> Score:
    """`dataset` holds today's labels, and `features` are the student's, by `dataset.row`."""
    gold = dataset.labelled_in("train")
    if not can_be_scored(dataset):
        return Score(len(gold), len(dataset.representative(gold)))
    # A sample stands for a large pool, so that the time does not grow with it.
    images = np.union1d(np.flatnonzero(dataset.labelled), study.order[:MOST_CANDIDATES])
    if len(dataset.image) <= MOST_CANDIDATES:
        images = np.arange(len(dataset.image))
    part = dataset.subset(images, dataset.labelled[images])
    if study.data.label_settings.searches_for_groups:
        vectors = features[np.unique(study.dataset.row[images])]
        part = with_look_alike_groups(part, vectors, study.data.name, keep_test=True)
    priors, gold = [own[images] for own in inputs.priors], part.labelled_in("train")
    sample = replace(inputs, dataset=part, priors=priors, embeddings=inputs.embeddings[images])
    scores, scored = fit_case(sample, gold).scores, part.representative(gold)
    if not (scores.auc and has_enough_labels(scores, part.targets[scored])):
        return Score(len(gold), len(scored))
    factor = 1 + MORE_LABELS / len(gold)
    gain = forecast_gain(scores.auc, factor) if factor <= FORECAST_FACTORS[-1] else None
    return Score(len(gold), len(scored), scores.auc, len(scores.classes), gain)
