"""Noise controls: other labels for the same weak images, each with one more flaw than the last.

These are the only weak labels that read the pool's true ones.
"""

import numpy as np

from goldcross.base.files import Location, Settings, read_arrays, write_arrays
from goldcross.core.question import Question
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys


def write_control(
    spec: Settings, output: Location, *, labels: Location, weak: Location | None = None
) -> None:
    """Write `targets` and `keep`, as the labeler's own weak labels have them."""
    dataset = Dataset.load(labels)
    if weak is None:
        write_arrays(output, targets=dataset.targets, keep=np.ones_like(dataset.targets))
        return
    labeler = read_arrays(weak)
    targets = control_labels(spec, dataset, labeler["answers"], labeler["kept"])
    write_arrays(output, targets=targets, keep=labeler["keep"])


def control_labels(
    spec: Settings, dataset: Dataset, answers: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """(images, classes), from the labeler's `answers` and what its filter `kept` of the pool."""
    control, question = spec["control"], Question.about(dataset, spec["covers"])
    truth = question.truth(dataset.targets)
    counted = kept & (dataset.split == "train")[:, None]
    if control == "oracle" or not counted.any():
        return dataset.targets

    def project(values: np.ndarray) -> np.ndarray:
        return question.project(values, spec["projection"])

    def chance(columns: int) -> np.ndarray:
        """Uniform, by image and seed, so every cell of a seed sees the same flips."""
        salts = (f"control {spec['seed']} {column}" for column in range(columns))
        return np.column_stack([random_keys(dataset.digest, salt) >> 11 for salt in salts]) / 2**53

    wrong = answers != truth
    if question.exclusive:
        wrong = np.broadcast_to(wrong.any(axis=1, keepdims=True), wrong.shape)
    rate = wrong[counted].mean()

    if control == "projected":
        return project(truth)
    if control == "entrywise-projected":
        rate = (project(answers) != dataset.targets)[project(counted)].mean()
    if control.startswith("entrywise"):
        return dataset.targets ^ (chance(len(dataset.classes)) < rate)
    if not question.exclusive:
        rates = rate if control == "random" else _rates_by_truth(truth, wrong, counted)
        return project(truth ^ (chance(truth.shape[1]) < rates))
    if control == "random":
        count = truth.shape[1]
        confusion = np.where(np.eye(count), 1 - rate, rate / (count - 1))
    else:
        confusion = _confusion(truth[counted[:, 0]], answers[counted[:, 0]])
    drawn = (chance(1) >= confusion.cumsum(axis=1)[truth.argmax(axis=1), :-1]).sum(axis=1)
    return project(np.eye(truth.shape[1], dtype=bool)[drawn])


def _confusion(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The share of each answer, for each truth."""
    counts = truth.T.astype(int) @ answers
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _rates_by_truth(truth: np.ndarray, wrong: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each entry, how often its finding is missed if it is present, or else made up."""
    missed, made_up = (
        (wrong & side).sum(axis=0) / np.maximum(side.sum(axis=0), 1)
        for side in (counted & truth, counted & ~truth)
    )
    return np.where(truth, missed, made_up)
