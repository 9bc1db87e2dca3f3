"""The six tasks that the head is measured on: their embeddings, and their pools and test sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sample_sets import READERS, SampleSet
from scipy.special import log_softmax

import goldcross
from goldcross.base.catalog import LABELERS, pinned_student
from goldcross.base.files import read_arrays, write_arrays
from goldcross.data.builtin import load_builtin
from goldcross.data.decode import squared

THINNED = "PCam, thinned"
STUDENT, _STUDENT_SIDE = "resnet18.a1_in1k", 96
_POOL_SHARE, _SPLITS = 0.6, 4


@dataclass(frozen=True)
class Task:
    name: str
    embeddings: np.ndarray  # (images, dimensions). SigLIP's come first.
    widths: list[int]
    features: np.ndarray  # (images, features) of the frozen student, for the verdict
    scores: np.ndarray  # (images, answers): SigLIP's zero-shot probabilities, as logarithms
    answer_of: np.ndarray  # (classes,) the answer that each class falls under
    targets: np.ndarray
    groups: np.ndarray
    official_test: np.ndarray  # Empty where the groups are split at random.

    @property
    def exclusive(self) -> bool:
        return bool((self.targets.sum(axis=1) == 1).all())

    def splits(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each pool, with its test images."""
        if len(self.official_test):
            pool, test = np.flatnonzero(~self.official_test), np.flatnonzero(self.official_test)
            if self.name == THINNED:  # To 10% positives. The test images stay as they are.
                positive, negative = (pool[self.targets[pool, own]] for own in (1, 0))
                pool = np.union1d(negative, positive[: len(negative) // 9])
            yield pool, test
            return
        group = np.unique(self.groups, return_inverse=True)[1]
        for seed in range(_SPLITS):
            in_pool = np.random.default_rng(seed).random(group.max() + 1)[group] < _POOL_SHARE
            yield np.flatnonzero(in_pool), np.flatnonzero(~in_pool)

    def draws(self, pool: np.ndarray, count: int, draws: int) -> Iterator[np.ndarray]:
        """This pool's share of the draws. Each is an order of its rows, whose first are gold.

        The first `count` hold two different labels. Larger counts extend the same order.
        """
        for number in range(draws if len(self.official_test) else -(-draws // _SPLITS)):
            rng = np.random.default_rng([int(pool.sum()), count, number])
            while True:
                order = rng.permutation(len(pool))
                if len(np.unique(self.targets[pool[order[:count]]], axis=0)) > 1:
                    yield order
                    break


def load_tasks(samples: Path, folder: Path) -> list[Task]:
    tasks = []
    for name, read in READERS.items():
        if not (path := folder / f"{name}.npz").exists():
            write_arrays(path, **_embedded(read(samples), folder))
        arrays = read_arrays(path)
        arrays["widths"] = arrays["widths"].tolist()
        tasks += [Task(own, **arrays) for own in ([name, THINNED] if name == "PCam" else [name])]
    return tasks


def _embedded(sample: SampleSet, folder: Path) -> dict[str, np.ndarray]:
    embeddings = goldcross.embed(sample.pictures, resources=folder / "resources")
    texts, answer_of = _prompt_vectors(sample, folder)
    return {
        "embeddings": np.asarray(embeddings),
        "widths": np.array(embeddings.widths),
        "features": student_vectors(sample, folder),
        "scores": log_softmax(embeddings[:, : texts.shape[1]].astype(float) @ texts.T, axis=1),
        "answer_of": answer_of,
        "targets": sample.targets,
        "groups": sample.groups,
        "official_test": np.zeros(0, bool)
        if sample.official_test is None
        else sample.official_test,
    }


def _prompt_vectors(sample: SampleSet, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """SigLIP's vectors for the built-in data set's prompts, and each class's answer."""
    from goldcross.encoders.prompts import text_vectors
    from goldcross.encoders.vlm import load_model

    question = load_builtin(sample.builtin).question
    prompts = {a: [own] if isinstance(own, str) else own for a, own in question["prompts"].items()}
    covers = question.get("covers") or {answer: [answer] for answer in prompts}
    answer_of = [
        next(number for number, answer in enumerate(prompts) if name in covers[answer])
        for name in sample.classes
    ]
    (weights,) = folder.glob(f"resources/labelers/{Path(LABELERS['siglip'].repo).name}-*")
    texts = text_vectors(load_model(weights), question["templates"], list(prompts.values()))
    return texts, np.array(answer_of)


def student_vectors(sample: SampleSet, folder: Path) -> np.ndarray:
    from goldcross.base.hardware import claim_hardware
    from goldcross.encoders.features import student_features
    from goldcross.training.weights import fetch_student

    if not (weights := folder / STUDENT).exists():
        fetch_student(STUDENT, pinned_student(STUDENT).revision, weights)
    pixels = np.stack([squared(picture, _STUDENT_SIDE) for picture in sample.pictures])
    rows = np.arange(len(pixels))
    batches = student_features(STUDENT, weights, pixels, rows, _STUDENT_SIDE, claim_hardware(1))
    return np.concatenate([vectors for _, vectors in batches])
