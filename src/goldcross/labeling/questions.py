"""Build a labeler's question from the class names in the study file."""

from collections.abc import Iterable

import numpy as np

from goldcross.base.errors import StudyError, listing, suggestion
from goldcross.core.question import Question
from goldcross.data.dataset import Dataset
from goldcross.data.names import key, negative_first
from goldcross.labeling.rule import Covers


def question_about(dataset: Dataset, covers: Covers) -> Question:
    """The coarser question that `covers` describes. Without `covers`, it is the task itself."""
    if not covers:
        return Question(dataset.classes, dataset.exclusive, np.arange(len(dataset.classes)))
    covered = dict(covers)
    answers = negative_first(covered)
    pairs = [(name, number) for number, answer in enumerate(answers) for name in covered[answer]]
    order = positions([name for name, _ in pairs], dataset.classes, "`covers`")
    return Question(answers, True, np.array([pairs[position][1] for position in order]))


def positions(given: Iterable[str], wanted: list[str], what: str) -> list[int]:
    """The position of each wanted name among the given names, which must hold each exactly once.

    `what` names the setting that the given names come from, for error messages.
    """
    names = list(given)
    keys, wanted_keys = [key(name) for name in names], [key(name) for name in wanted]
    for name in names:
        if key(name) not in wanted_keys:
            raise StudyError(
                f"{what} names '{name}', which is not a class. {suggestion(name, wanted)}"
            )
        if keys.count(key(name)) > 1:
            raise StudyError(f"{what} names '{name}' twice. Keep one.")
    if absent := [name for name in wanted if key(name) not in keys]:
        raise StudyError(f"{what} must name every class. Add {listing(absent)}.")
    return [keys.index(name) for name in wanted_keys]
