"""What a decision is made from: gold labels, weak images, labelers and the student's features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from goldcross.base.errors import StudyError, listing
from goldcross.core.linear import fit_head
from goldcross.core.training_sets import TrainingSet, training_sets
from goldcross.core.verdicts import GOLD_ONLY
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.labeling.labeler import Labeler, condensed_features
from goldcross.labeling.methods import load_method
from goldcross.labeling.rule import LabelRule

# More weak images hardly change a linear head, so a weighted sample of this size replaces them.
_MOST_WEAK_IMAGES = 4096


class Candidate(NamedTuple):
    """A method with the labeler that it uses. The default trains on gold labels only."""

    method: str = GOLD_ONLY
    labeler: str | None = None

    def __str__(self) -> str:
        return f"{self.method} with {self.labeler}" if self.labeler else self.method


@dataclass(frozen=True)
class LabelerInputs:
    """One labeler's rule, with its arrays as their files hold them."""

    rule: LabelRule
    scores: np.ndarray  # (images, answers), or for an ensemble (images, answers, members)
    vectors: np.ndarray  # (rows, dimensions) for its probe; identical image files share a row


@dataclass(frozen=True)
class Case:
    """A data set with its labelers. The pool's labelled images are gold, and the rest are weak."""

    dataset: Dataset
    features: np.ndarray  # (images, features): the student's frozen features, condensed
    labelers: dict[str, Labeler]
    weak_weight: float = 1  # After subsampling, the number of weak images that each one represents.

    @classmethod
    def build(
        cls, dataset: Dataset, student_vectors: np.ndarray, labelers: Mapping[str, LabelerInputs]
    ) -> Case:
        """A case from raw arrays. `student_vectors` is (rows, dimensions), as for a labeler."""
        features = condensed_features(student_vectors, dataset)
        condensed, built = {id(student_vectors): features}, {}
        for name, inputs in labelers.items():
            require_scores(name, inputs.scores, dataset)
            # Labelers often share one array, with each other or with the student.
            if (key := id(inputs.vectors)) not in condensed:
                condensed[key] = condensed_features(inputs.vectors, dataset)
            built[name] = Labeler(dataset, inputs.rule, inputs.scores, condensed[key], features)
        weight = 1 + dataset.n_left_out / (~dataset.labelled).sum() if dataset.n_left_out else 1
        return cls(dataset, features, built, float(weight))

    @cached_property
    def gold(self) -> np.ndarray:
        return self.dataset.labelled_in("train")

    @cached_property
    def scored(self) -> np.ndarray:
        """The gold images that no model picked, on which every score and rate is measured."""
        return self.dataset.representative(self.gold)

    @cached_property
    def weak(self) -> np.ndarray:
        return np.setdiff1d(self.dataset.pool, self.gold)

    @property
    def n_weak(self) -> int:
        """The number of weak images before any subsampling."""
        return round(len(self.weak) * self.weak_weight)

    @cached_property
    def groups(self) -> np.ndarray:
        """The number of each image's group, (images,)."""
        return np.unique(self.dataset.group, return_inverse=True)[1]

    def require_two_classes(self, name: str) -> None:
        require_two_classes(self.dataset, name)

    def apart_from(self, held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the gold and of the weak images that share no group with `held_out`."""
        outside = ~np.isin(self.groups, self.groups[held_out])
        return self.gold[outside[self.gold]], self.weak[outside[self.weak]]

    def subsample(self, gold: np.ndarray, weak: np.ndarray) -> Case:
        """A smaller case of these gold images and a sample of these weak ones, indexed anew.

        It holds no true label but those of `gold`, so no other can leak into a decision.
        """
        drawn = weak[random_keys(self.dataset.digest, "quick")[weak].argsort()[:_MOST_WEAK_IMAGES]]
        images = np.union1d(gold, drawn)
        dataset = self.dataset.subset(images, labelled=np.isin(images, gold))
        features = self.features[images]
        labelers = {
            name: replace(
                labeler,
                dataset=dataset,
                scores=labeler.scores[images],
                features=labeler.features[images],
                student_features=features,
            )
            for name, labeler in self.labelers.items()
        }
        weight = self.weak_weight * len(weak) / len(drawn) if len(drawn) else 1
        return Case(dataset, features, labelers, weight)

    def training_sets(
        self, candidate: Candidate, gold: np.ndarray, weak: np.ndarray
    ) -> list[TrainingSet]:
        """What the candidate trains on, given the indices of its gold and weak images."""
        if candidate.labeler is None or not len(weak):
            return training_sets(self.dataset.targets, gold, weak, None)
        method = load_method(candidate.method)
        labels = self.labelers[candidate.labeler].label(method.labels, gold)
        return training_sets(self.dataset.targets, gold, weak, labels, method.schedule)

    def head(self, sets: list[TrainingSet]) -> np.ndarray:
        """A linear head on the student's features, (features, classes)."""
        return fit_head(self.features, sets, self.weak_weight)


def require_two_classes(dataset: Dataset, name: str) -> None:
    """Refuse gold labels that are all the same. `name` is the data set's, for the message."""
    targets, classes = dataset.targets[dataset.labelled_in("train")], np.array(dataset.classes)
    if not len(targets):
        raise StudyError(
            f"Data set '{name}': it has no gold labels yet. Give some with `goldcross label`, or "
            "hand a batch to an expert with `goldcross next`."
        )
    if not (targets != targets[:1]).any():
        present = listing(classes[targets.any(axis=0)]) or "no class"
        raise StudyError(
            f"Data set '{name}': the {len(targets):,} gold labels outside any test split all "
            f"say {present}, so nothing can be scored yet. Label images of another class."
        )


def can_be_scored(dataset: Dataset) -> bool:
    """Whether the gold images that no model picked hold two different labels."""
    targets = dataset.targets[dataset.representative(dataset.labelled_in("train"))]
    return bool((targets != targets[:1]).any())


def require_scorable(case: Case, name: str) -> None:
    """Refuse gold labels that are all the same, or whose random picks are."""
    case.require_two_classes(name)
    if not can_be_scored(case.dataset):
        raise StudyError(
            f"Data set '{name}': scores rest on the images that were picked at random, and those "
            f"{len(case.scored):,} all have the same label. Label more images. If a class is rare, "
            "`goldcross label --random` gets a score soonest."
        )


def require_scores(name: str, scores: np.ndarray, dataset: Dataset) -> None:
    missing = np.isnan(scores.reshape(len(scores), -1)).any(axis=1)
    if len(unscored := dataset.pool[missing[dataset.pool]]):
        raise StudyError(
            f"The score file of '{name}' has no row for "
            f"{listing(dataset.image[unscored], 5)}. Score every image."
        )
