"""What a labeler is asked, and how its answers map onto the task's classes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Question:
    """The task itself, or a coarser question in which one answer covers several classes."""

    answers: list[str]  # The positive answer of a binary question is the last.
    exclusive: bool  # Whether each image has exactly one answer.
    answer_of: np.ndarray  # (classes,) the number of the answer that covers each class

    @property
    def binary(self) -> bool:
        return self.exclusive and len(self.answers) == 2

    @property
    def multi_class(self) -> bool:
        return self.exclusive and not self.binary

    def truth(self, targets: np.ndarray) -> np.ndarray:
        """The true answers, (images, answers), for gold labels of shape (images, classes).

        If the question is exclusive and several answers apply to an image, the last one counts.
        """
        applies = targets @ np.eye(len(self.answers), dtype=bool)[self.answer_of]
        if not self.exclusive:
            return applies
        last = (applies * np.arange(len(self.answers))).max(axis=1)
        return np.eye(len(self.answers), dtype=bool)[last]

    def as_labels(self, answers: np.ndarray) -> np.ndarray:
        """Answers of shape (images, answers), in the form that `goldcross.noise` takes.

        That is an answer's number, (images,), if the question is exclusive, and else the flags.
        """
        return answers.argmax(axis=1) if self.exclusive else answers

    def ranking(self, scores: np.ndarray) -> np.ndarray:
        """Scores to compute an AUC from, in the same shape (images, answers).

        The two columns of a binary question are replaced by their difference. Where one
        probability is tiny, the other rounds to 1 and would no longer rank the images.
        """
        return (scores[:, 1] - scores[:, 0])[:, None] * [-1, 1] if self.binary else scores

    def project(self, values: np.ndarray, projection: str) -> np.ndarray:
        """Values of shape (images, answers), spread over the classes: (images, classes).

        With `map`, a class takes the value of the answer that covers it. With `tile`, every class
        takes the value of the positive answer.
        """
        tiled = np.full_like(self.answer_of, -1)
        return values[:, tiled if projection == "tile" else self.answer_of]
