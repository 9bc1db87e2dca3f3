"""Lists of suspect labels, gold or weak, each with an estimate of how many are really wrong."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from goldcross.base.records import Row
from goldcross.core.design_effect import design_effect
from goldcross.core.gains import INTERVAL
from goldcross.core.metrics import macro_auc
from goldcross.core.question import Question
from goldcross.data.dataset import Dataset
from goldcross.decision.case import Case
from goldcross.labeling.questions import question_about
from goldcross.noise.confident import find_label_errors
from goldcross.noise.inputs import both_sides
from goldcross.noise.random_flips import draw_wrong_labels
from goldcross.noise.transitions import share_interval

GOLD = "gold labels"  # This cannot clash with a labeler's name, which has no space.
USEFUL, NEAR_CHANCE, UNKNOWN, EMPTY = "useful", "little better than chance", "unknown", "empty"
# With fewer gold labels per class, the head's own mistakes are counted as wrong labels.
_FEWEST_PER_CLASS = 40
# Below this AUC the head is never sure enough to reveal an error rate, so the estimate would only
# repeat the noise model's prior.
_LOWEST_AUC = 0.75
_LEAD_OVER_CHANCE = 0.2  # A useful list's precision exceeds that of a random list by this much.
_WIDEST_INTERVAL = 0.4  # Up to this width, the verdict follows the point estimate.


@dataclass(frozen=True)
class Suspects:
    """Labels from one source, with a head's out-of-sample probabilities for the same images."""

    source: str  # `GOLD`, or the name of a labeler.
    question: Question
    images: np.ndarray  # (images,) indices into the data set
    given: np.ndarray  # (images, answers) bool
    probabilities: np.ndarray  # (images, answers)

    @cached_property
    def flagged(self) -> np.ndarray:
        """Confident learning's flags: (images, 1), or in a multi-label task (images, answers)."""
        labels = self.question.as_labels(self.given)
        return find_label_errors(labels, self.probabilities).reshape(len(labels), -1)

    @cached_property
    def suspicion(self) -> np.ndarray:
        """1 minus the probability of each given label, in the shape of `flagged`."""
        if self.question.exclusive:
            return 1 - self.probabilities[self.given][:, None]
        return np.where(self.given, 1 - self.probabilities, self.probabilities)

    def tasks(self) -> Iterator[tuple[list[str], np.ndarray, np.ndarray]]:
        """For each column of `flagged`: the names of its answers, its labels, and probabilities."""
        names = self.question.answers
        if self.question.exclusive:
            yield names, self.given.argmax(axis=1), self.probabilities
            return
        for name, flags, positive in zip(names, self.given.T, self.probabilities.T, strict=True):
            yield [f"no {name}", name], flags.astype(int), both_sides(positive)


@dataclass(frozen=True)
class PrecisionEstimate:
    """The share of the flagged labels that are wrong, with its 90% interval."""

    precision: float | None
    low: float
    high: float
    chance: float  # The precision of a random list, which is the overall error rate.
    n_checked: int | None = None  # For weak labels, how many flags could be checked against gold.

    @property
    def verdict(self) -> str:
        if self.precision is None:
            return UNKNOWN
        required = self.chance + _LEAD_OVER_CHANCE
        if self.high - self.low <= _WIDEST_INTERVAL:
            return USEFUL if self.precision >= required else NEAR_CHANCE
        # A wide interval gives a verdict only if it lies wholly on one side.
        if self.high < required:
            return NEAR_CHANCE
        return USEFUL if self.low > required + 0.1 else UNKNOWN


@dataclass(frozen=True)
class SuspectList:
    suspects: Suspects
    estimate: PrecisionEstimate

    def summary(self) -> Row:
        flagged = self.suspects.flagged
        return {
            "source": self.suspects.source,
            "n_labels": flagged.size,
            "n_flagged": int(flagged.sum()),
            "verdict": self.estimate.verdict if flagged.any() else EMPTY,
            **asdict(self.estimate),
        }

    def rows(self, dataset: Dataset) -> Iterator[Row]:
        """A row for each label that is not the head's most likely answer, flagged or not."""
        suspects, question = self.suspects, self.suspects.question
        truth = question.truth(dataset.targets[suspects.images])
        for column, (names, labels, probabilities) in enumerate(suspects.tasks()):
            best = probabilities.argmax(axis=1)
            margins = probabilities.max(axis=1) - probabilities[np.arange(len(labels)), labels]
            gold = truth.argmax(axis=1) if question.exclusive else truth[:, column].astype(int)
            for row in np.flatnonzero(margins > 1e-6):
                image = int(suspects.images[row])
                checked = suspects.source != GOLD and dataset.labelled[image]
                yield {
                    "image": str(dataset.image[image]),
                    "given": names[labels[row]],
                    "suggested": names[best[row]],
                    "source": suspects.source,
                    "flagged": bool(suspects.flagged[row, column]),
                    "suspicion": float(suspects.suspicion[row, column]),
                    "gold_label": names[gold[row]] if checked else "",
                    "in_test_split": bool(dataset.split[image] == "test"),
                    "position": image,
                }


def gold_list(case: Case, probabilities: np.ndarray) -> SuspectList:
    """The suspect gold labels. Test labels are checked too, but the head is not trained on them.

    There are no better labels to check the list against, so a noise model estimates its precision.
    """
    dataset, question = case.dataset, question_about(case.dataset, None)
    images = np.flatnonzero(dataset.labelled)
    given, groups = dataset.targets[images], case.groups[images]
    suspects = Suspects(GOLD, question, images, given, probabilities[images])
    rng = np.random.default_rng(0)
    wrong = np.dstack([draw_wrong_labels(y, p, groups, rng) for _, y, p in suspects.tasks()])
    chance = float(wrong.mean())
    n_classes = len(dataset.classes) if dataset.exclusive else 2
    are_too_few = len(case.gold) < _FEWEST_PER_CLASS * n_classes or not suspects.flagged.any()
    if are_too_few or macro_auc(given, suspects.probabilities) < _LOWEST_AUC:
        return SuspectList(suspects, PrecisionEstimate(None, 0, 1, chance))
    precisions = wrong[:, suspects.flagged].mean(axis=1)
    low, high = np.quantile(precisions, INTERVAL).tolist()
    return SuspectList(suspects, PrecisionEstimate(float(precisions.mean()), low, high, chance))


def weak_list(case: Case, name: str, hard: np.ndarray, probabilities: np.ndarray) -> SuspectList:
    """The suspects among the answers `hard`, (images, answers), of the labeler `name`.

    The gold images' weak labels are flagged like any others, so they show the list's precision.
    """
    dataset, labeler, pool = case.dataset, case.labelers[name], case.dataset.pool
    question = labeler.question
    chances = _answer_probabilities(probabilities[pool], question, exclusive=dataset.exclusive)
    suspects = Suspects(name, question, pool, hard[pool], chances)
    truth, given = (
        question.as_labels(answers).reshape(len(case.scored), -1)
        for answers in (labeler.true_answers(case.scored), hard[case.scored])
    )
    wrong, flagged = truth != given, suspects.flagged[pool.searchsorted(case.scored)]
    hits = wrong[flagged]
    effect = design_effect(hits, case.groups[case.scored][np.nonzero(flagged)[0]])
    low, high = map(float, share_interval(hits.sum() / effect, len(hits) / effect))
    precision = float(hits.mean()) if len(hits) else None
    estimate = PrecisionEstimate(precision, low, high, float(wrong.mean()), len(hits))
    return SuspectList(suspects, estimate)


def _answer_probabilities(
    probabilities: np.ndarray, question: Question, *, exclusive: bool
) -> np.ndarray:
    """From the classes' probabilities, (images, classes), to the answers', (images, answers)."""
    if not question.exclusive:
        return probabilities
    members = np.eye(len(question.answers))[question.answer_of]
    if exclusive:
        return (probabilities @ members).clip(0, 1)
    # Findings can occur together. Of the answers that apply to an image, the last one counts.
    absent = np.exp(np.log1p(-probabilities.clip(max=1 - 1e-12)) @ members)
    no_later = np.cumprod(absent[:, :0:-1], axis=1)[:, ::-1]
    applies = np.column_stack([np.ones(len(absent)), 1 - absent[:, 1:]])
    return applies * np.column_stack([no_later, np.ones(len(absent))])
