"""A labeler: its scores for a data set, and the rule that turns them into weak labels."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.core.ensemble import combine, member_answers
from goldcross.core.folds import deal_folds
from goldcross.core.hard_labels import hard_labels
from goldcross.core.linear import condense
from goldcross.core.question import Question
from goldcross.core.thresholds import are_probabilities
from goldcross.core.training_sets import WeakLabels, empty_array
from goldcross.data.dataset import Dataset
from goldcross.labeling.collapse import describe_collapse
from goldcross.labeling.methods import LabelKind
from goldcross.labeling.questions import question_about
from goldcross.labeling.rule import AGREE, NEEDS_PROBABILITIES, LabelRule
from goldcross.noise.crossval import FOLDS


def condensed_features(vectors: np.ndarray, dataset: Dataset) -> np.ndarray:
    """Features for a linear head, with a row for each image of the data set.

    `vectors` are embeddings or a student's features as their file holds them: (rows, dimensions),
    where identical image files share a row.
    """
    return condense(vectors, dataset.row[dataset.pool])[dataset.row]


@dataclass(frozen=True)
class Labeler:
    """Makes weak labels for every image of a data set.

    Its methods take `gold`, the indices of the images whose true labels they may use, such as to
    fit a threshold. No other true label affects a weak label.
    """

    dataset: Dataset
    rule: LabelRule
    scores: np.ndarray  # (images, answers), or for an ensemble (images, answers, members)
    # Both are (images, features), and may be empty unless `LabelKind.reads_features` names them.
    features: np.ndarray = field(default_factory=empty_array)  # For the labeler's probe.
    student_features: np.ndarray = field(default_factory=empty_array)

    @cached_property
    def question(self) -> Question:
        return question_about(self.dataset, self.rule.covers)

    def label(self, kind: LabelKind | None, gold: np.ndarray) -> WeakLabels:
        """Weak labels for the task's classes. Without a `kind`, they are the hard labels."""
        if kind:
            # A method sees no true label but those of `gold`, so it cannot leak one by mistake.
            targets = np.zeros_like(self.dataset.targets)
            targets[gold] = self.dataset.targets[gold]
            return kind.make(replace(self, dataset=replace(self.dataset, targets=targets)), gold)
        hard, keep = self.answers(gold)
        return WeakLabels(self.project(hard), self.project(keep))

    def own_scores(self, gold: np.ndarray) -> np.ndarray:
        """Scores for the labeler's own question, (images, answers), with any members combined."""
        if not (ensemble := self.rule.ensemble):
            return self.scores
        gold = self.dataset.representative(gold)
        pool, truth = self.dataset.pool, self.true_answers(gold)
        return combine(
            self.scores, self.question, ensemble.thresholds, pool, truth, by=ensemble.by, gold=gold
        )

    def task_scores(self, gold: np.ndarray) -> np.ndarray:
        """Scores that rank the images for each of the task's classes, (images, classes)."""
        return self.project(self.question.ranking(self.own_scores(gold)))

    def answers(self, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hard answers, and which of them the filter keeps. Both are (images, answers)."""
        rule, question, scores = self.rule, self.question, self.own_scores(gold)
        pool, truth = self.dataset.pool, self.true_answers(self.dataset.representative(gold))
        if rule.filter == "confident" and not are_probabilities(scores):
            raise StudyError(NEEDS_PROBABILITIES)
        if rule.filter != AGREE:
            return hard_labels(scores, question, rule.threshold, pool, truth, rule.filter)
        if not rule.ensemble:
            raise StudyError(f"the filter `{AGREE}` needs a labeler that combines others.")
        hard, _ = hard_labels(scores, question, rule.threshold, pool, truth)
        members = member_answers(self.scores, question, rule.ensemble.thresholds, pool, truth)
        keep = (members == hard[..., None]).all(axis=2)
        if question.exclusive:
            keep &= keep.all(axis=1, keepdims=True)
        return hard, keep

    def collapse_warning(self, gold: np.ndarray) -> str | None:
        """A warning if almost all weak labels give one answer, unlike the pool's gold labels."""
        (hard, keep), pool = self.answers(gold), self.dataset.pool
        truth = self.true_answers(self.dataset.representative(self.dataset.labelled_in("train")))
        return describe_collapse(hard[pool], keep[pool], truth, self.question)

    def cross_fitted(self, gold: np.ndarray, fit: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Out-of-fold values for the gold images, so that no image's label affects its own value.

        `fit` takes the indices of some gold images, and returns a row for every image.
        """
        values, rng = fit(gold)[gold], np.random.default_rng(0)
        targets, groups = self.dataset.targets[gold], self.dataset.group[gold]
        for fold in deal_folds(targets, groups, FOLDS, rng) if len(gold) else ():
            values[fold] = fit(np.delete(gold, fold))[gold[fold]]
        return values

    def true_answers(self, gold: np.ndarray) -> np.ndarray:
        """The right answers to the labeler's question, (gold images, answers)."""
        return self.question.truth(self.dataset.targets[gold])

    def project(self, values: np.ndarray) -> np.ndarray:
        """Values of shape (images, answers), spread over the task's classes: (images, classes)."""
        return self.question.project(values, self.rule.projection)
