"""Simulated cases for the decision: features that carry the class, and a labeler of some skill."""

from dataclasses import replace

import numpy as np
from helpers import make_dataset

from goldcross.base.files import write_arrays
from goldcross.decision.case import Case

RULE = {"covers": None, "threshold": "prevalence", "filter": "none", "projection": "map"}


def simulate(labels, n_gold, *, skill=2.0, signal=2.0, seed=0, groups=None, task=None):
    """The first `n_gold` images are gold. Return the data set, features, scores and the truth."""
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


def stored(folder, dataset, features, scores, **spec):
    """The spec and the inputs of a job that reads a case."""
    dataset.save(folder / "labels.npz")
    write_arrays(vectors := folder / "features.npz", vectors=features)
    write_arrays(folder / "scores.npz", scores=scores)
    inputs = {"labels": folder / "labels.npz", "features": vectors, "probe_features": [vectors]}
    usual = {"dataset": "d", "whole": True, "keep_test": False, "labelers": [("vlm", RULE)]}
    return usual | spec, inputs | {"scores": [folder / "scores.npz"]}


def make_case(folder, labels, n_gold, **options):
    return Case.load(*stored(folder, *simulate(labels, n_gold, **options)[:3]))
