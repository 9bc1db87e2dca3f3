"""Take a new student through a method's lessons."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from goldcross.base.files import Location, Settings
from goldcross.base.fingerprints import fingerprint
from goldcross.base.hardware import Hardware
from goldcross.base.logs import log
from goldcross.core import metrics
from goldcross.core.training_sets import TrainingSet
from goldcross.data.dataset import Dataset
from goldcross.data.draw import validation_images
from goldcross.data.same_pixels import same_pixels
from goldcross.training.batches import Images
from goldcross.training.checkpoints import Checkpoints, load_student, save_student
from goldcross.training.loop import predict, train
from goldcross.training.settings import Recipe
from goldcross.training.students import Student


@dataclass(frozen=True)
class Trainer:
    spec: Settings  # Its `recipe`, and the fingerprints of its code, pixels and weights.
    dataset: Dataset
    pixels: np.ndarray
    hardware: Hardware
    checkpoints: Checkpoints
    first_stages: Path  # A folder that all courses share.
    title: str

    @property
    def recipe(self) -> Recipe:
        return Recipe(**self.spec["recipe"])

    @property
    def validation(self) -> np.ndarray:
        return validation_images(self.dataset) if self.recipe.patience else np.empty(0, int)

    def images(self, chosen: np.ndarray) -> Images:
        return Images(self.pixels, self.dataset.row[chosen], self.hardware.device)

    def copies(self, images: np.ndarray, of: np.ndarray) -> np.ndarray:
        return same_pixels(self.dataset, self.pixels, images, of)

    def teach(
        self, name: str, weights: Location | None, seed: int, lessons: list[TrainingSet]
    ) -> tuple[Student, int]:
        """The trained student, and its number of steps."""
        seed = int(fingerprint("student", seed), 16)
        torch.manual_seed(seed)
        student = Student(name, self.pixels.shape[1], len(self.dataset.classes), weights)
        student.to(self.hardware.device)
        *first, last = (lesson for lesson in lessons if len(lesson.images))
        if not first:
            return student, self._train(student, last, self.recipe, seed)
        steps = self._first_stage(student, first[0], name, seed)
        torch.manual_seed(seed)  # The same, whether the first stage was trained or loaded.
        self.checkpoints.next_stage()
        return student, steps + self._train(student, last, _continued(self.recipe), seed)

    def _first_stage(self, student: Student, lesson: TrainingSet, name: str, seed: int) -> int:
        digests, held_out = self.dataset.digest, self.validation
        key = fingerprint(
            [name, seed, *map(self.spec.get, ("recipe", "size", "pixels", "weights", "code"))],
            *(digests[lesson.images], lesson.targets, lesson.weights),
            *(digests[held_out], self.dataset.targets[held_out]),
        )
        path = self.first_stages / f"{key}.safetensors"
        self.first_stages.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists():
                log.info("%s: its first stage is trained already.", self.title)
                return load_student(student, path)
            steps = self._train(student, lesson, self.recipe, seed)
            save_student(student, path, steps)
            return steps

    def _train(self, student: Student, lesson: TrainingSet, recipe: Recipe, seed: int) -> int:
        held_out = self.validation
        validation = self.images(held_out)

        def validate() -> float:
            logits = predict(student, validation, self.hardware)
            return metrics.macro_auc(self.dataset.targets[held_out], logits)

        return train(
            student,
            self.images(lesson.images),
            lesson,
            recipe,
            self.hardware,
            seed=seed,
            validate=validate if recipe.patience else None,
            checkpoints=self.checkpoints,
            title=self.title,
        )


def _continued(recipe: Recipe) -> Recipe:
    """For a student that has learnt the task from weak labels: shorter, and gentler."""
    rate = recipe.learning_rate / 3 if recipe.decay else recipe.learning_rate
    return replace(recipe, learning_rate=rate, min_steps=recipe.min_steps and recipe.min_steps // 2)
