"""`fit` runs in parts: once for each outer fold, and once on all the gold labels."""

from dataclasses import dataclass, field, fields

import numpy as np

from goldcross.base.files import Location, read_arrays, write_arrays
from goldcross.core.training_sets import TrainingSet, empty_array

OUTER_FOLDS = 3
FINAL = OUTER_FOLDS  # The number of the last part.


@dataclass(frozen=True)
class Part:
    held_out: np.ndarray  # Its fold, or for the final part, the user's test split.
    method: str
    labeler: str  # Empty for gold only.
    lessons: list[TrainingSet]  # None at all where the groups are too few for this fold.
    labeler_scores: np.ndarray = field(default_factory=empty_array)  # Of the held-out images.

    def save(self, path: Location) -> None:
        arrays = {
            f"{number}/{name}": value
            for number, lesson in enumerate(self.lessons)
            for name, value in vars(lesson).items()
        }
        write_arrays(path, **vars(self) | {"lessons": len(self.lessons)}, **arrays)

    @classmethod
    def load(cls, path: Location) -> "Part":
        arrays = read_arrays(path)
        lessons = [
            TrainingSet(*(arrays[f"{number}/{own.name}"] for own in fields(TrainingSet)))
            for number in range(arrays["lessons"])
        ]
        picked = str(arrays["method"]), str(arrays["labeler"])
        return cls(arrays["held_out"], *picked, lessons, arrays["labeler_scores"])
