"""One data set of a study, with the answers so far, as the labelling commands see it."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError, listing, suggestion
from goldcross.core.picks import Progress
from goldcross.core.twins import components
from goldcross.data.answer_labels import AnswerReader, GivenAnswers, Outcome
from goldcross.data.answer_words import Said, Special
from goldcross.data.answers import (
    AT_RANDOM,
    BY_MODEL,
    FOR_REVIEW,
    Answer,
    AnswerFile,
    answers_path,
    content_id,
)
from goldcross.data.dataset import Dataset
from goldcross.data.draw import labelling_order
from goldcross.data.index import digest
from goldcross.data.sources import Content
from goldcross.runs.plan import Plan

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Pick:
    image: str
    picked: str  # `BY_MODEL`, `AT_RANDOM` or `FOR_REVIEW`.


@dataclass(frozen=True)
class State:
    """The labelling at one moment."""

    dataset: Dataset  # With the answers as its labels, and pooled as for `fit`.
    outcome: Outcome
    out: dict[str, Answer]  # By image, the rows of batches that nobody has answered yet.


class OpenStudy:
    """It follows the answers file as that grows. The images and the table are read only once."""

    def __init__(self, plan: Plan, name: str | None) -> None:
        assert plan.study_file
        self.plan, self.path = plan, plan.study_file.path
        self.data = data = plan.datasets[_choose_dataset(plan, name)]
        assert data.intake and data.source and data.dataset
        self.source, self._annotations = data.source, data.intake.annotations
        self._planned = data.dataset
        self.dataset = self._planned.pooled(keep_test=bool(data.entry.split.test))
        self.position = {image: n for n, image in enumerate(self.dataset.image.tolist())}
        index = {image: data.intake.index[image] for image in self._annotations.images}
        self.reader = AnswerReader.of(index, self._annotations.own_labels, data.label_settings)
        self.words = self.reader.words
        if not self.dataset.exclusive and (joined := [n for n in self.words.classes if "|" in n]):
            raise StudyError(
                f"{self.path}: | separates an image's classes, so it cannot be part of "
                f"'{joined[0]}'. Rename that class in `classes`."
            )
        self.answers = AnswerFile(answers_path(self.path))
        self.batches = AnswerFile(self.path.with_suffix(".batches.csv"))
        self._without_answers = self._relabelled(
            self.dataset,
            {image: self._table_classes(image) for image in self._annotations.answered},
        )
        self._last: tuple[object, object, State] | None = None

    @property
    def pick_pool_folder(self) -> Path:
        return self.plan.pick_pool_folder(self.data.name)

    def state(self) -> State:
        answers, batches = self.answers.read(), self.batches.read()
        if self._last and self._last[0] is answers and self._last[1] is batches:
            return self._last[2]
        outcome = self.reader.outcome(GivenAnswers.of(self.answers.path, answers, self.data.name))
        picked = np.zeros(len(self.position), bool)
        picked[self.rows([own for own in outcome.labels if outcome.picked(own) == BY_MODEL])] = True
        dataset = replace(self._relabelled(self._without_answers, outcome.labels), picked=picked)
        found = ((self.reader.find(row), row) for row in self.handed_out())
        out = {image: row for image, row in found if image and image not in outcome.ways}
        self._last = answers, batches, State(dataset, outcome, out)
        return self._last[2]

    def handed_out(self) -> list[Answer]:
        return [row for row in self.batches.read().values() if row.dataset == self.data.name]

    def progress(self, state: State, held: list[Pick]) -> Progress:
        """`held` are the picks that people have in front of them."""
        outcome, labelled = state.outcome, state.dataset.labelled_in("train")
        picks = {own.image: own.picked for own in held}
        picks |= {image: row.picked for image, row in state.out.items()}
        picks |= {image: outcome.picked(image) for image in outcome.standing}
        kinds = [own for own in picks.values() if own != FOR_REVIEW]
        pending = np.setdiff1d(self.rows(list(picks)), labelled)
        targets = state.dataset.targets[labelled]
        return Progress(labelled, targets, pending, len(kinds), kinds.count(AT_RANDOM))

    def rows(self, images: list[str]) -> np.ndarray:
        """The images' indices. A sample of the pool may lack some."""
        return np.array([self.position[own] for own in images if own in self.position], int)

    @cached_property
    def order(self) -> np.ndarray:
        """The images that may be picked. Any split that a grid is scored on stays untouched."""
        assert self.plan.study_file
        dataset = self._planned if self.plan.study_file.study.experiments else self.dataset
        return labelling_order(dataset, dataset.pool)

    @cached_property
    def pictures(self) -> np.ndarray:
        """(images,) numbers, which the copies and near-copies of one picture share."""
        position, row = self.position, self.dataset.row
        pairs = [
            (position[first], position[second])
            for first, second in self._annotations.copies
            if first in position and second in position
        ]
        return components(int(row.max()) + 1, row[np.array(pairs, int)])[row]

    def new_row(self, pick: Pick, said: Said | None, who: str, batch: str = "") -> Answer:
        """A row of the answers file, or with nothing `said`, of the file of batches."""
        if isinstance(said, frozenset) and self.dataset.exclusive and len(said) != 1:
            raise StudyError(f"an image has exactly one of {listing(self.dataset.classes, 15)}.")
        return Answer(
            image=pick.image,
            label="" if said is None else self.words.text(said),
            who=who,
            when=datetime.now().astimezone().isoformat(timespec="seconds"),
            picked=pick.picked,
            table_label=self.reader.table_text(pick.image),
            batch=batch,
            dataset=self.data.name,
            content=content_id(self.reader.index[pick.image]),
        )

    def content(self, image: str) -> Content:
        content = self.source.content(image)
        if content is None or digest(content) != self.reader.index[image]:
            raise StudyError("An image has changed since this command began. Run it again.")
        return content

    def special_words(self) -> dict[str, str]:
        said: dict[str, Said] = {"unsure": Special.UNSURE, "none": frozenset()}
        return {name: self.words.text(own) for name, own in said.items()}

    def _table_classes(self, image: str) -> frozenset[str] | None:
        table = self.reader.table
        return self.words.of_labels(table[image]) if image in table else None

    def _relabelled(self, dataset: Dataset, labels: dict[str, frozenset[str] | None]) -> Dataset:
        labelled, targets = dataset.labelled.copy(), dataset.targets.copy()
        for image, classes in labels.items():
            if (row := self.position.get(image)) is not None:
                labelled[row] = classes is not None
                targets[row] = [name in (classes or ()) for name in dataset.classes]
        return replace(dataset, labelled=labelled, targets=targets)


def clean_name(who: str) -> str:
    """A person's name as one short line."""
    name = " ".join("".join(own if own.isprintable() else " " for own in who).split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise StudyError(f"Give a name of 1 to {_LONGEST_NAME} characters.")
    return name


def _choose_dataset(plan: Plan, name: str | None) -> str:
    assert plan.study_file
    path, own = plan.study_file.path, [n for n, data in plan.datasets.items() if not data.builtin]
    if not own:
        raise StudyError(
            f"{path}: has no images of your own. `goldcross init` writes such a study."
        )
    if name is None and own[1:]:
        raise StudyError(f"{path}: has the data sets {listing(own)}. Choose one with --dataset.")
    if name not in (None, *own):
        raise StudyError(f"{path}: has no data set '{name}' to label. {suggestion(str(name), own)}")
    return name or own[0]
