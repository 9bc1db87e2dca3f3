"""Where the labelling page's images come from: the picks, or the audit's suspects."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from goldcross.audit.lists import GOLD
from goldcross.base.files import unescape_formula
from goldcross.base.logs import log
from goldcross.core.picks import Picker, Progress, is_random_due, open_rows
from goldcross.data.answer_labels import by_person
from goldcross.data.answers import AT_RANDOM, BY_MODEL, FOR_REVIEW
from goldcross.data.dataset import Dataset
from goldcross.decision.head import HeadInputs
from goldcross.decision.picking import picking_pool
from goldcross.loop.score import Score, current_score
from goldcross.loop.study import OpenStudy, Pick, State
from goldcross.stages.pick_pool import load_pick_pool

_PICKS_AHEAD = 40  # Enough for a quick expert while the head is fitted and scored again.


class Queue(Protocol):
    study: OpenStudy
    is_review: bool

    def next(self, state: State, held: list[Pick], own: list[Pick], who: str) -> Pick | None:
        """One more image for this person. `held` are all people's images, and `own` are theirs."""

    def is_open(self, state: State, pick: Pick, who: str) -> bool:
        """Whether the image still needs this person's answer."""

    def refit(self, progress: Progress) -> None:
        """Do the slow work that new answers call for. Other methods are called meanwhile."""

    def score(self, dataset: Dataset) -> Score | None:
        """The score on these labels, if one is to be shown. This is slow too."""


class PickQueue:
    is_review = False

    def __init__(
        self, study: OpenStudy, inputs: HeadInputs, features: np.ndarray, *, only_random: bool
    ) -> None:
        self.study, self._only_random = study, only_random
        self._inputs, self._features = inputs, features
        self._pool = picking_pool(inputs, study.order, study.pictures)
        self._picker: Picker | None = None
        self._ranked = np.empty(0, int)

    @classmethod
    def of(cls, study: OpenStudy, *, only_random: bool) -> PickQueue:
        """For a study whose pool has been embedded."""
        inputs, features = load_pick_pool(study.pick_pool_folder, study.dataset)
        return cls(study, inputs, features, only_random=only_random)

    def next(self, state: State, held: list[Pick], own: list[Pick], who: str) -> Pick | None:
        progress, names = self.study.progress(state, held), self.study.dataset.image
        rows = open_rows(self._pool, progress.taken)
        ranked = self._ranked[np.isin(self._ranked, rows)]
        if len(ranked) and not is_random_due(progress.n_picks, progress.n_random):
            return Pick(str(names[ranked[0]]), BY_MODEL)
        if not len(rows):
            return None
        (is_fair,) = self._pool.are_fair(rows[:1], head_has_picked=progress.head_has_picked)
        return Pick(str(names[rows[0]]), AT_RANDOM if is_fair else BY_MODEL)

    def is_open(self, state: State, pick: Pick, who: str) -> bool:
        return pick.image not in state.outcome.standing and pick.image not in state.out

    def refit(self, progress: Progress) -> None:
        if self._only_random:
            return
        taken = progress.taken
        if not self._picker or self._picker.is_spent(len(taken)):
            self._picker = Picker(self._pool, taken)
        self._ranked = self._picker.by_head(progress, _PICKS_AHEAD)

    def score(self, dataset: Dataset) -> Score:
        return current_score(self.study, dataset, self._inputs, self._features)


class ReviewQueue:
    """The images whose answers conflict, and the `suspects`. Each person goes through them all."""

    is_review = True

    def __init__(self, study: OpenStudy, suspects: Sequence[str]) -> None:
        self.study = study
        self._conflicts = dict.fromkeys(study.state().outcome.conflicts)
        self._images = list(self._conflicts | dict.fromkeys(suspects))
        self._last_line = max(study.answers.read(), default=0)

    def next(self, state: State, held: list[Pick], own: list[Pick], who: str) -> Pick | None:
        picks = (Pick(image, FOR_REVIEW) for image in self._images)
        return next((p for p in picks if p not in own and self.is_open(state, p, who)), None)

    def is_open(self, state: State, pick: Pick, who: str) -> bool:
        # An earlier review has not settled an image that is still in conflict.
        since = self._last_line if pick.image in self._conflicts else 0
        answers = by_person(state.outcome.standing.get(pick.image, ()), who)
        return not any(own.answer.picked == FOR_REVIEW and own.line > since for own in answers)

    def refit(self, progress: Progress) -> None:
        """The suspects stay as the audit found them."""

    def score(self, dataset: Dataset) -> None:
        """A rising score would reward agreeing with the model."""


def read_suspects(path: Path, dataset: str) -> list[str]:
    """The images whose gold labels the audit has flagged, with the likeliest mistakes first."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if (row["dataset"], row["source"], row["flagged"]) == (dataset, GOLD, "True")
        ]
    if tested := {row["image"] for row in rows if row["in_test_split"] == "True"}:
        log.info(
            "Left out %d suspects in the test split. Correcting only the labels that the model "
            "disagrees with would raise its test score.",
            len(tested),
        )
    return [unescape_formula(row["image"]) for row in rows if row["image"] not in tested]
