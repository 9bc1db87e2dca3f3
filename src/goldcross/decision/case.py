"""What a decision is made from: gold labels, weak images, labelers and the student's features."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from goldcross.base.errors import StudyError, listing
from goldcross.base.files import Settings, read_arrays
from goldcross.core.linear import fit_head
from goldcross.core.training_sets import TrainingSet, lessons
from goldcross.core.verdicts import GOLD_ONLY
from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.labeling.labeler import Labeler, read_features
from goldcross.labeling.methods import label_kind

_MOST_WEAK_IMAGES = 4096  # A linear head learns no more from more, so these stand for all.


class Candidate(NamedTuple):
    method: str = GOLD_ONLY
    labeler: str | None = None

    def __str__(self) -> str:
        return f"{self.method} with {self.labeler}" if self.labeler else self.method


@dataclass(frozen=True)
class Case:
    """The labelled images of the pool are its gold, and the others get weak labels."""

    dataset: Dataset
    features: np.ndarray
    labelers: dict[str, Labeler]
    weak_weight: float = 1  # How many weak images each one stands for.

    @classmethod
    def load(cls, spec: Settings, inputs: Settings) -> "Case":
        dataset = Dataset.load(inputs["labels"])
        if spec["whole"]:
            dataset = dataset.pooled(keep_test=spec["keep_test"])
        paths = dict.fromkeys([inputs["features"], *inputs.get("probe_features", ())])
        features = {path: read_features(path, dataset) for path in paths}
        labelers = {}
        for number, (name, settings) in enumerate(spec["labelers"]):
            scores = read_arrays(inputs["scores"][number])["scores"]
            known = ~np.isnan(scores.reshape(len(scores), -1)).any(axis=1)
            if len(unscored := dataset.pool[~known[dataset.pool]]):
                raise StudyError(
                    f"The score file of '{name}' has no row for "
                    f"{listing(dataset.image[unscored], 5)}. Score every image."
                )
            probed = features[inputs["probe_features"][number]]
            labelers[name] = Labeler(
                dataset, settings, scores, probed, features[inputs["features"]]
            )
        return cls(dataset, features[inputs["features"]], labelers)

    @cached_property
    def gold(self) -> np.ndarray:
        return self.dataset.labelled_in("train")

    @cached_property
    def weak(self) -> np.ndarray:
        return np.setdiff1d(self.dataset.pool, self.gold)

    @property
    def n_weak(self) -> int:
        return round(len(self.weak) * self.weak_weight)

    def require_two_classes(self, name: str) -> None:
        targets, classes = self.dataset.targets[self.gold], np.array(self.dataset.classes)
        if not (targets != targets[:1]).any():
            held = listing(classes[targets.any(axis=0)]) or "no class"
            raise StudyError(
                f"Data set '{name}': the {len(targets):,} gold labels outside any test split all "
                f"say {held}, so nothing can be scored yet. Label images of another class."
            )

    def apart_from(self, held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gold and the weak images that share no group with these."""
        outside = ~np.isin(self.groups, self.groups[held_out])
        return self.gold[outside[self.gold]], self.weak[outside[self.weak]]

    @cached_property
    def groups(self) -> np.ndarray:
        return np.unique(self.dataset.group, return_inverse=True)[1]

    def given(self, gold: np.ndarray, weak: np.ndarray) -> "Case":
        """A small case of these images alone, which holds no label but those of `gold`."""
        drawn = weak[random_keys(self.dataset.digest, "quick")[weak].argsort()[:_MOST_WEAK_IMAGES]]
        images = np.union1d(gold, drawn)
        dataset = self.dataset.subset(images, labelled=np.isin(images, gold))
        features = self.features[images]
        labelers = {
            name: Labeler(dataset, own.settings, own.scores[images], own.features[images], features)
            for name, own in self.labelers.items()
        }
        weight = len(weak) / len(drawn) if len(drawn) else 1
        return Case(dataset, features, labelers, weight)

    def lessons(
        self, candidate: Candidate, gold: np.ndarray, weak: np.ndarray
    ) -> list[TrainingSet]:
        labeler = self.labelers.get(str(candidate.labeler)) if len(weak) else None
        labels = labeler.label(label_kind(candidate.method), gold) if labeler else None
        return lessons(candidate.method, self.dataset.targets, gold, weak, labels)

    def head(self, lessons: list[TrainingSet]) -> np.ndarray:
        return fit_head(self.features, lessons, self.weak_weight)
