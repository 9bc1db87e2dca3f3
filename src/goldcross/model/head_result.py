"""A fitted head with its scores, in the file that the stage `head` writes."""

import json
from dataclasses import dataclass

import numpy as np

from goldcross.base.files import Location, read_arrays, write_arrays
from goldcross.base.records import plain
from goldcross.core.head.kernel import Normaliser
from goldcross.core.head.model import Head
from goldcross.core.head.scores import Interval, Scores

_ARRAYS = ("gold", "test", "probabilities")


@dataclass(frozen=True)
class HeadResult:
    head: Head
    gold: np.ndarray  # (gold images,) indices into the data set
    # (images, classes), for the whole data set. Each row is what the image would get if it were
    # new: no gold label or labeler's score of its own has a part in it.
    probabilities: np.ndarray
    scores: Scores  # Cross-validated on the gold images.
    trust: float
    test: np.ndarray  # (test images,) indices, of a test split that the user gave
    forecast: list[tuple[int, Interval]]  # Larger gold counts, each with its AUC.

    @property
    def test_probabilities(self) -> np.ndarray:
        return self.probabilities[self.test]

    def save(self, path: Location) -> None:
        head = vars(self.head).copy()
        normaliser = vars(head.pop("normaliser"))
        numbers = json.dumps(plain([self.scores, self.trust, self.forecast]))
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        write_arrays(path, **head, **normaliser, **arrays, numbers=numbers)

    @classmethod
    def load(cls, path: Location) -> HeadResult:
        stored = read_arrays(path)
        head = Head(
            Normaliser(stored["mean"], stored["spread"], stored["widths"]),
            stored["anchors"],
            stored["weights"],
            stored["biases"],
            bool(stored["exclusive"]),
            float(stored["unusual_above"]),
        )
        scores, trust, forecast = json.loads(str(stored["numbers"]))
        classes = {int(column): Interval(**own) for column, own in scores.pop("classes").items()}
        intervals = {name: own and Interval(**own) for name, own in scores.items()}
        return cls(
            head=head,
            scores=Scores(classes=classes, **intervals),
            trust=trust,
            forecast=[(count, Interval(**own)) for count, own in forecast],
            **{name: stored[name] for name in _ARRAYS},
        )
