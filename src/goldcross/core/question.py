"""What a labeler is asked, and how its answers are projected onto the task's classes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from goldcross.base.errors import StudyError, listing, suggestion
from goldcross.data.dataset import Dataset
from goldcross.data.names import key, negative_first


@dataclass(frozen=True)
class Question:
    answers: list[str]  # The positive answer of a binary question is the last.
    exclusive: bool
    answer_of: np.ndarray  # (classes,) the answer that each class falls under

    @classmethod
    def about(cls, dataset: Dataset, covers: Iterable[tuple[str, list[str]]] | None) -> "Question":
        """The task itself, or the coarser question whose answers each cover some classes."""
        if not covers:
            return cls(dataset.classes, dataset.exclusive, np.arange(len(dataset.classes)))
        covered = dict(covers)
        answers = negative_first(covered)
        pairs = [(name, number) for number, a in enumerate(answers) for name in covered[a]]
        order = positions([name for name, _ in pairs], dataset.classes, "`covers`")
        return cls(answers, True, np.array([pairs[position][1] for position in order]))

    @property
    def binary(self) -> bool:
        return self.exclusive and len(self.answers) == 2

    @property
    def multi_class(self) -> bool:
        return self.exclusive and not self.binary

    def truth(self, targets: np.ndarray) -> np.ndarray:
        """The true answers, (images, answers). Of several that apply, the last one counts."""
        applies = targets @ np.eye(len(self.answers), dtype=bool)[self.answer_of]
        if not self.exclusive:
            return applies
        last = (applies * np.arange(len(self.answers))).max(axis=1)
        return np.eye(len(self.answers), dtype=bool)[last]

    def as_labels(self, answers: np.ndarray) -> np.ndarray:
        """In the form that `goldcross.noise` takes."""
        return answers.argmax(axis=1) if self.exclusive else answers

    def ranking(self, scores: np.ndarray) -> np.ndarray:
        """Scores near 1 lose their order in the other column, 1 - score: read a pair as one."""
        return (scores[:, 1] - scores[:, 0])[:, None] * [-1, 1] if self.binary else scores

    def project(self, values: np.ndarray, projection: str) -> np.ndarray:
        """From (images, answers) to (images, classes)."""
        tiled = np.full_like(self.answer_of, -1)
        return values[:, tiled if projection == "tile" else self.answer_of]


def positions(given: Iterable[str], wanted: list[str], what: str) -> list[int]:
    """Where each wanted name stands among the given ones, which must name each just once."""
    names = list(given)
    keys, wanted_keys = [key(name) for name in names], [key(name) for name in wanted]
    for name in names:
        if key(name) not in wanted_keys:
            raise StudyError(
                f"{what} names '{name}', which is no class. {suggestion(name, wanted)}"
            )
        if keys.count(key(name)) > 1:
            raise StudyError(f"{what} names '{name}' twice. Keep one.")
    if absent := [name for name in wanted if key(name) not in keys]:
        raise StudyError(f"{what} must name every class. Add {listing(absent)}.")
    return [keys.index(name) for name in wanted_keys]
