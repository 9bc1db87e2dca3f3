"""Noise controls: synthetic labels for the same weak images, which isolate each flaw of a labeler.

| Control | Labels |
| --- | --- |
| `oracle` | The true labels |
| `projected` | The true answers to the labeler's question, projected onto the classes |
| `random` | Those answers, flipped uniformly at the labeler's error rate |
| `classwise` | Those answers, flipped by the labeler's confusion matrix |
| `entrywise` | The true labels, with each entry flipped at the labeler's error rate |
| `entrywise-projected` | The same, at the error rate of its projected labels |

These are the only weak labels that read the true labels of the whole pool.
"""

import numpy as np

from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.labeling.questions import question_about
from goldcross.labeling.rule import Covers


def control_labels(
    control: str,
    dataset: Dataset,
    answers: np.ndarray,
    kept: np.ndarray,
    *,
    covers: Covers,
    projection: str | None,
    seed: int,
) -> np.ndarray:
    """The control's labels, (images, classes) of bool.

    `answers` and `kept` are what `Labeler.answers` returns, each (images, answers). Error rates
    are measured on the labels of the pool that the filter kept.
    """
    question = question_about(dataset, covers)
    truth = question.truth(dataset.targets)
    counted = kept & (dataset.split == "train")[:, None]
    if control == "oracle" or not counted.any():
        return dataset.targets

    def project(values: np.ndarray) -> np.ndarray:
        return question.project(values, projection or "map")

    def uniform(columns: int) -> np.ndarray:
        """Random numbers that depend on the image and the seed, so a seed's cells share flips."""
        salts = (f"control {seed} {column}" for column in range(columns))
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
        return dataset.targets ^ (uniform(len(dataset.classes)) < rate)
    if not question.exclusive:
        rates = rate if control == "random" else _flip_rates(truth, wrong, counted)
        return project(truth ^ (uniform(truth.shape[1]) < rates))
    if control == "random":
        count = truth.shape[1]
        confusion = np.where(np.eye(count), 1 - rate, rate / (count - 1))
    else:
        confusion = _confusion(truth[counted[:, 0]], answers[counted[:, 0]])
    drawn = (uniform(1) >= confusion.cumsum(axis=1)[truth.argmax(axis=1), :-1]).sum(axis=1)
    return project(np.eye(truth.shape[1], dtype=bool)[drawn])


def _confusion(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The confusion matrix, with a row for each true answer that sums to 1."""
    counts = truth.T.astype(int) @ answers
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _flip_rates(truth: np.ndarray, wrong: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each entry, its class's false negative rate if it is true, else the false positive."""
    false_negative, false_positive = (
        (wrong & side).sum(axis=0) / np.maximum(side.sum(axis=0), 1)
        for side in (counted & truth, counted & ~truth)
    )
    return np.where(truth, false_negative, false_positive)
