"""The recipe `frozen`: a linear head on a student's cached features. It imports no torch."""

import platform
import time
from dataclasses import dataclass, field

import numpy as np

from goldcross.base.files import Location
from goldcross.base.fingerprints import fingerprint
from goldcross.core.logistic import fit_logistic
from goldcross.core.metrics import macro_auc
from goldcross.core.training_sets import TrainingSet, empty_array
from goldcross.data.dataset import Dataset
from goldcross.training.settings import OTHER_PENALTIES, FrozenRecipe


@dataclass(frozen=True)
class FrozenTrainer:
    """Its student is an array of heads, (penalties, features, classes). The recipe's is first."""

    dataset: Dataset
    features: np.ndarray  # (images, features), as `core.linear.condense` makes them
    test_copies: np.ndarray  # The pool's images that have the pixels of a test image.
    recipe: FrozenRecipe
    title: str = "Fitting"
    validation: np.ndarray = field(default_factory=empty_array)  # This recipe uses none.
    started: float = field(default_factory=time.monotonic)

    def fit(
        self, name: str, weights: Location | None, seed: int, sets: list[TrainingSet]
    ) -> tuple[np.ndarray, int]:
        """The heads, and 0 for the number of steps, since each is fitted until it converges."""
        penalties = self.recipe.penalty * np.array([1, *OTHER_PENALTIES.values()])
        return fit_logistic(self.features, sets, penalties.tolist()), 0

    def predict(self, student: np.ndarray, images: np.ndarray) -> np.ndarray:
        return (self.features[images] @ student[0]).astype(np.float32)

    def copies_of_test_images(self, images: np.ndarray) -> np.ndarray:
        return images[np.isin(images, self.test_copies)]

    def describe(self, student: np.ndarray | None) -> dict[str, object]:
        """The scores at the other penalties, and how the cell was computed."""
        test = self.dataset.labelled_in("test")
        others = zip(OTHER_PENALTIES, () if student is None else student[1:], strict=False)
        return {
            **{
                f"auc_{name}": macro_auc(self.dataset.targets[test], self.features[test] @ head)
                for name, head in others
            },
            "trained_weights": fingerprint(student),
            "versions": {"python": platform.python_version(), "numpy": np.__version__},
            "device": "cpu",
            "precision": "fp64",
            "seconds": round(time.monotonic() - self.started, 3),
        }
