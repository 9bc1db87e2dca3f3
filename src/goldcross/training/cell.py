"""One cell of a grid: draw its images, train a student, and predict the test split."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import Location
from goldcross.core.training_sets import TrainingSet, WeakLabels, images_of, training_sets, without
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell
from goldcross.labeling.methods import WITHOUT_A_STUDENT, load_method
from goldcross.training.settings import Cell


class StudentTrainer[Student](Protocol):
    """What a cell needs of its recipe. `Trainer` fine-tunes, and `FrozenTrainer` fits a head."""

    @property
    def dataset(self) -> Dataset: ...

    @property
    def title(self) -> str: ...

    @property
    def validation(self) -> np.ndarray: ...

    def fit(
        self, name: str, weights: Location | None, seed: int, sets: list[TrainingSet]
    ) -> tuple[Student, int]: ...

    def predict(self, student: Student, images: np.ndarray) -> np.ndarray: ...

    def copies_of_test_images(self, images: np.ndarray) -> np.ndarray: ...

    def describe(self, student: Student | None) -> dict[str, object]: ...


@dataclass(frozen=True)
class Counts:
    """The numbers of images that a cell asked for and used, and its number of steps."""

    n_gold: int
    n_weak: int
    n_gold_used: int
    n_weak_used: int
    n_validation_used: int
    n_test_copies: int  # Drawn images that have the pixels of a test image.
    n_test: int
    steps: int


@dataclass(frozen=True)
class TrainedCell[Student]:
    student: Student | None  # The methods `probe` and `head` train none.
    test: np.ndarray  # (test images,) indices into the data set
    logits: np.ndarray  # (test images, classes)
    counts: Counts


def run_cell[Student](
    cell: Cell,
    trainer: StudentTrainer[Student],
    labels: WeakLabels | None = None,
    weights: Location | None = None,
) -> TrainedCell[Student]:
    """Train the cell's student, starting from the folder `weights` or else at random."""
    dataset = trainer.dataset
    gold = draw_cell(dataset, cell.n_gold, 0, cell.seed, cell.draw)[0]
    test = dataset.labelled_in("test")
    asked = len(gold), len(dataset.pool) if cell.n_weak == "all" else cell.n_weak
    if labels and cell.method in WITHOUT_A_STUDENT:
        n_copies = len(trainer.copies_of_test_images(gold))
        counts = Counts(*asked, len(gold), 0, 0, n_copies, len(test), 0)
        return TrainedCell(None, test, _log_odds(labels.targets[test]), counts)

    weak = draw_cell(dataset, 0, cell.n_weak, cell.seed, cell.draw)[1]
    schedule = load_method(cell.method).schedule if cell.method else "pooled"
    sets = training_sets(dataset.targets, gold, weak, labels, schedule)
    copies = trainer.copies_of_test_images(images_of(sets))
    if not dataset.split_given:  # A given split is kept as it is, and the report names its leaks.
        sets = without(sets, copies)
    if not len(used := images_of(sets)):
        raise StudyError(
            f"{trainer.title}: the filter leaves no image. Loosen it, or raise `weak`."
        )
    student, steps = trainer.fit(cell.student, weights, cell.seed, sets)
    n_gold_used = int(np.isin(used, gold).sum())
    counts = Counts(
        *asked,
        n_gold_used=n_gold_used,
        n_weak_used=len(used) - n_gold_used,
        n_validation_used=len(trainer.validation),
        n_test_copies=len(copies),
        n_test=len(test),
        steps=steps,
    )
    return TrainedCell(student, test, trainer.predict(student, test), counts)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(1e-300)) - np.log((1 - probabilities).clip(1e-300))
