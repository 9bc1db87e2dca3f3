"""Train a new student on one training set, or on two in turn."""

import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from goldcross.base.files import Location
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
class FirstStageCache:
    """Where students that have trained on weak labels alone are kept, for other cells to reuse."""

    folder: Path
    context: str  # A fingerprint of the recipe, the pixels, the starting weights and the code.


@dataclass(frozen=True)
class Trainer:
    dataset: Dataset
    pixels: np.ndarray  # (rows, size, size, 3) uint8, where `dataset.row` gives an image's row
    recipe: Recipe
    hardware: Hardware
    checkpoints: Checkpoints | None = None
    first_stages: FirstStageCache | None = None
    title: str = "Training"

    @property
    def validation(self) -> np.ndarray:
        """The images that early stopping scores. There are none for a recipe without it."""
        return validation_images(self.dataset) if self.recipe.patience else np.empty(0, int)

    def fit(
        self, name: str, weights: Location | None, seed: int, sets: list[TrainingSet]
    ) -> tuple[Student, int]:
        """Return the trained student, and the number of steps that it took."""
        seed = int(fingerprint("student", seed), 16)
        torch.manual_seed(seed)
        student = Student(name, self.pixels.shape[1], len(self.dataset.classes), weights)
        student.to(self.hardware.device)
        *first, last = (own for own in sets if len(own.images))
        if not first:
            return student, self._train(student, last, self.recipe, seed)
        steps = self._first_stage(student, first[0], name, seed)
        # Seed again, so that the result is the same whether the first stage was trained or loaded.
        torch.manual_seed(seed)
        if self.checkpoints:
            self.checkpoints.next_stage()
        return student, steps + self._train(student, last, _second_stage(self.recipe), seed)

    def predict(self, student: Student, images: np.ndarray) -> np.ndarray:
        """The student's logits for these images of the data set, of shape (images, classes)."""
        return predict(student, self._images(images), self.hardware)

    def copies(self, images: np.ndarray, of: np.ndarray) -> np.ndarray:
        """Those of `images` that have the same pixels as one of the images `of`."""
        return same_pixels(self.dataset, self.pixels, images, of)

    def copies_of_test_images(self, images: np.ndarray) -> np.ndarray:
        return self.copies(images, of=self.dataset.labelled_in("test"))

    def describe(self, student: Student | None) -> dict[str, object]:
        """How the student was trained, for a cell's metrics file."""
        hardware, on_gpu = self.hardware, self.hardware.device.type == "cuda"
        trained = student.state_dict().values() if student else ()
        libraries = {name: version(name) for name in ("torch", "timm", "numpy")}
        return {
            "trained_weights": fingerprint(*(tensor.cpu().numpy() for tensor in trained)),
            "versions": {"python": platform.python_version(), **libraries},
            "device": hardware.name,
            "precision": "bf16" if hardware.bf16 else "fp32",
            "cuda": hardware.cuda if on_gpu else None,
            "threads": torch.get_num_threads(),
            "peak_gpu_memory_mb": torch.cuda.max_memory_allocated() >> 20 if on_gpu else None,
            "seconds": round(self.checkpoints.seconds, 2) if self.checkpoints else None,
        }

    def _images(self, chosen: np.ndarray) -> Images:
        return Images(self.pixels, self.dataset.row[chosen], self.hardware.device)

    def _first_stage(self, student: Student, weak: TrainingSet, name: str, seed: int) -> int:
        if not (cache := self.first_stages):
            return self._train(student, weak, self.recipe, seed)
        digests, held_out = self.dataset.digest, self.validation
        key = fingerprint(
            [name, seed, cache.context],
            *(digests[weak.images], weak.targets, weak.weights),
            *(digests[held_out], self.dataset.targets[held_out]),
        )
        path = cache.folder / f"{key}.safetensors"
        cache.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists():
                log.info("%s: its first stage is trained already.", self.title)
                return load_student(student, path)
            steps = self._train(student, weak, self.recipe, seed)
            save_student(student, path, steps)
            return steps

    def _train(self, student: Student, training_set: TrainingSet, recipe: Recipe, seed: int) -> int:
        held_out = self.validation
        validation = self._images(held_out)

        def validate() -> float:
            logits = predict(student, validation, self.hardware)
            return metrics.macro_auc(self.dataset.targets[held_out], logits)

        return train(
            student,
            self._images(training_set.images),
            training_set,
            recipe,
            self.hardware,
            seed=seed,
            validate=validate if recipe.patience else None,
            checkpoints=self.checkpoints,
            title=self.title,
        )


def _second_stage(recipe: Recipe) -> Recipe:
    """A student that has learnt the task from weak labels needs fewer and smaller steps."""
    rate = recipe.learning_rate / 3 if recipe.decay else recipe.learning_rate
    return replace(recipe, learning_rate=rate, min_steps=recipe.min_steps and recipe.min_steps // 2)
