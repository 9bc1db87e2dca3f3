"""A list of suspect labels, gold or weak, and an estimate of how many of them are wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldcross.base.files import Settings
from goldcross.core.gains import INTERVAL
from goldcross.core.question import Question
from goldcross.data.dataset import Dataset
from goldcross.decision.case import Case
from goldcross.labeling.suspects import second_opinion
from goldcross.noise.confident import find_label_errors
from goldcross.noise.crossval import out_of_sample_probabilities
from goldcross.noise.inputs import both_sides
from goldcross.noise.slips import draw_wrong_labels
from goldcross.noise.transitions import cost_of_groups, share_interval

GOLD = "gold labels"  # No labeler's name has a space.
USEFUL, NEAR_CHANCE, UNKNOWN, EMPTY = "useful", "little better than chance", "unknown", "empty"
_FEWEST_A_CLASS = 40  # With fewer, the judge's own mistakes pass for slips.
_LEAD_OVER_CHANCE, _WIDEST_INTERVAL = 0.2, 0.4


@dataclass(frozen=True)
class Suspects:
    source: str
    question: Question
    images: np.ndarray
    given: np.ndarray  # (images, answers)
    probabilities: np.ndarray  # Likewise, and out of sample.

    @cached_property
    def flagged(self) -> np.ndarray:
        """(images, 1), or in a multi-label task, (images, findings)."""
        labels = self.question.as_labels(self.given)
        return find_label_errors(labels, self.probabilities).reshape(len(labels), -1)

    def tasks(self) -> Iterator[tuple[list[str], np.ndarray, np.ndarray]]:
        """The answers, labels and probabilities behind each column of `flagged`."""
        names = self.question.answers
        if self.question.exclusive:
            yield names, self.given.argmax(axis=1), self.probabilities
            return
        for name, flags, chances in zip(names, self.given.T, self.probabilities.T, strict=True):
            yield [f"no {name}", name], flags.astype(int), both_sides(chances)


@dataclass(frozen=True)
class Estimate:
    precision: float | None
    low: float
    high: float
    chance: float  # The precision of a random list.
    n_checked: int | None = None  # Flagged labels of gold images, where it rests on those.

    @property
    def verdict(self) -> str:
        if self.precision is None:
            return UNKNOWN
        bar = self.chance + _LEAD_OVER_CHANCE
        if self.high - self.low <= _WIDEST_INTERVAL:
            return USEFUL if self.precision >= bar else NEAR_CHANCE
        # A wide interval says something only if all of it does.
        return NEAR_CHANCE if self.high < bar else USEFUL if self.low > bar + 0.1 else UNKNOWN


@dataclass(frozen=True)
class Listing:
    suspects: Suspects
    estimate: Estimate

    def summary(self) -> Settings:
        flagged = self.suspects.flagged
        counts = {"n_labels": flagged.size, "n_flagged": int(flagged.sum())}
        verdict = self.estimate.verdict if flagged.any() else EMPTY
        return {"source": self.suspects.source, **counts, "verdict": verdict, **vars(self.estimate)}

    def rows(self, dataset: Dataset) -> Iterator[Settings]:
        """Every label that is not the likeliest answer. Confident learning flags some."""
        own = self.suspects
        truth = own.question.truth(dataset.targets[own.images])
        for column, (names, labels, probabilities) in enumerate(own.tasks()):
            best = probabilities.argmax(axis=1)
            leads = probabilities.max(axis=1) - probabilities[np.arange(len(labels)), labels]
            gold = truth.argmax(axis=1) if own.question.exclusive else truth[:, column].astype(int)
            for row in np.flatnonzero(leads > 1e-6):
                image = int(own.images[row])
                checked = own.source != GOLD and dataset.labelled[image]
                yield {
                    "image": str(dataset.image[image]),
                    "given": names[labels[row]],
                    "suggested": names[best[row]],
                    "source": own.source,
                    "flagged": bool(own.flagged[row, column]),
                    "suspicion": float(leads[row]),
                    "gold_label": names[gold[row]] if checked else "",
                    "in_test_split": bool(dataset.split[image] == "test"),
                    "position": image,
                }


def gold_list(case: Case) -> Listing:
    """Test labels are judged too, and teach the judge nothing."""
    dataset, question = case.dataset, Question.about(case.dataset, None)
    images = np.flatnonzero(dataset.labelled)
    given, groups = dataset.targets[images], case.groups[images]
    probabilities = out_of_sample_probabilities(
        case.features[images],
        question.as_labels(given),
        groups=groups,
        weights=dataset.split[images] == "train",
        n_classes=len(dataset.classes),
    )
    suspects, rng = Suspects(GOLD, question, images, given, probabilities), np.random.default_rng(0)
    wrong = np.dstack([draw_wrong_labels(y, p, groups, rng) for _, y, p in suspects.tasks()])
    sides = len(dataset.classes) if dataset.exclusive else 2
    if len(case.gold) < _FEWEST_A_CLASS * sides or not suspects.flagged.any():
        return Listing(suspects, Estimate(None, 0, 1, float(wrong.mean())))
    precisions = wrong[:, suspects.flagged].mean(axis=1)
    low, high = np.quantile(precisions, INTERVAL).tolist()
    return Listing(suspects, Estimate(float(precisions.mean()), low, high, float(wrong.mean())))


def weak_list(case: Case, name: str, hard: np.ndarray) -> Listing:
    """Its precision is counted on the gold images, whose weak labels are judged like any other."""
    dataset, question, pool = case.dataset, case.labelers[name].question, case.dataset.pool
    opinion = second_opinion(dataset, case.features, question, hard, case.gold)
    suspects = Suspects(name, question, pool, hard[pool], opinion)
    truth, said = (
        question.as_labels(flags).reshape(len(case.gold), -1)
        for flags in (question.truth(dataset.targets[case.gold]), hard[case.gold])
    )
    wrong, flagged = truth != said, suspects.flagged[pool.searchsorted(case.gold)]
    hits = wrong[flagged]
    cost = cost_of_groups(hits, case.groups[case.gold][np.nonzero(flagged)[0]])
    low, high = map(float, share_interval(hits.sum() / cost, len(hits) / cost))
    precision = float(hits.mean()) if len(hits) else None
    return Listing(suspects, Estimate(precision, low, high, float(wrong.mean()), len(hits)))
