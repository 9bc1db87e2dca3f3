"""`fit --student` trains in parts: one for each outer fold, and one on all gold labels."""

from dataclasses import dataclass, field, fields

import numpy as np

from goldcross.base.files import Location, read_arrays, write_arrays
from goldcross.core.training_sets import TrainingSet, empty_array

OUTER_FOLDS = 3
FINAL = OUTER_FOLDS  # The number of the last part, which becomes the model.
TAUGHT = "head"  # The `method` of a part whose weak labels are the head's probabilities.


@dataclass(frozen=True)
class Part:
    held_out: np.ndarray  # The images of its fold. For the final part, the user's test split.
    method: str
    labeler: str  # Empty for gold only.
    training_sets: list[TrainingSet]  # Empty where there are too few groups for this fold.
    labeler_scores: np.ndarray = field(default_factory=empty_array)  # Of the held-out images.

    def save(self, path: Location) -> None:
        arrays = {
            f"{number}/{name}": value
            for number, training_set in enumerate(self.training_sets)
            for name, value in vars(training_set).items()
        }
        write_arrays(path, **vars(self) | {"training_sets": len(self.training_sets)}, **arrays)

    @classmethod
    def load(cls, path: Location) -> "Part":
        arrays = read_arrays(path)
        sets = [
            TrainingSet(*(arrays[f"{number}/{own.name}"] for own in fields(TrainingSet)))
            for number in range(arrays["training_sets"])
        ]
        picked = str(arrays["method"]), str(arrays["labeler"])
        return cls(arrays["held_out"], *picked, sets, arrays["labeler_scores"])
