"""Simulated cases for the decision: features that carry the class, and a noisy labeler."""

from dataclasses import replace

import numpy as np
from helpers import make_dataset

from goldcross.decision.case import Case, LabelerInputs
from goldcross.decision.head import HeadInputs, head_result
from goldcross.labeling.rule import LabelRule

RULE = LabelRule(covers=None, threshold="prevalence")


def simulate(labels, n_gold, *, skill=2.0, signal=2.0, seed=0, groups=None, task=None):
    """A data set whose first `n_gold` images are gold, with features, scores and all true labels.

    `skill` and `signal` separate the classes in the scores and the features, in units of noise.
    """
    rng, whole = np.random.default_rng(seed), make_dataset(labels, task=task)
    truth, labelled = whole.targets, np.arange(len(labels)) < n_gold
    dataset = replace(whole, labelled=labelled, targets=truth & labelled[:, None])
    if groups is not None:
        dataset = replace(dataset, group=np.asarray(groups).astype(str))
    features = rng.normal(size=(len(truth), 40))
    features[:, : truth.shape[1]] += signal / np.sqrt(2) * truth
    scores = skill / np.sqrt(2) * truth + rng.normal(size=truth.shape)
    if dataset.task == "binary":
        scores = (scores[:, 1] - scores[:, 0])[:, None] * [-1, 1]
    return dataset, features, scores, truth


def build_case(dataset, features, scores):
    """A case with one labeler, `vlm`, whose probe reads the student's features."""
    labelers = {"vlm": LabelerInputs(RULE, scores, features)}
    return Case.build(dataset.pooled(keep_test=False), features, labelers)


def head_of(case):
    """The head, with the case's features as its only encoder."""
    widths = [case.features.shape[1]]
    priors = [own.task_scores(case.gold[:0]) for own in case.labelers.values()]
    return head_result(HeadInputs(case.dataset, priors, case.features, widths))


def make_case(labels, n_gold, **options):
    return build_case(*simulate(labels, n_gold, **options)[:3])
