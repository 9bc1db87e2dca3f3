"""A labeler's weak labels for a data set, of each kind that a method asks for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from goldcross.base.files import Location, Settings, read_arrays, write_arrays
from goldcross.base.logs import log
from goldcross.core.ensemble import combine, member_answers
from goldcross.core.folds import deal_folds
from goldcross.core.hard_labels import AGREE, collapse_warning, weak_labels
from goldcross.core.linear import condense
from goldcross.core.probe import normal_ranks, probe_scores
from goldcross.core.question import Question
from goldcross.core.thresholds import probabilities
from goldcross.core.training_sets import WeakLabels, empty_array
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell
from goldcross.labeling.suspects import second_opinion
from goldcross.noise.confident import find_label_errors
from goldcross.noise.crossval import FOLDS
from goldcross.noise.forward import mixing_matrix


def write_weak_labels(
    spec: Settings,
    labels: Location,
    scores: Location,
    output: Location,
    features: Location | None = None,
) -> None:
    """Write `targets` and `keep`, each (images, classes), and the hard answers behind them.

    Of the true labels, only those of `spec["gold"]` are used.
    """
    dataset, kind = Dataset.load(labels), spec.get("kind", "hard")
    gold = draw_cell(dataset, n_weak=0, **spec["gold"])[0] if spec["gold"] else np.empty(0, int)
    condensed = read_features(features, dataset) if features else empty_array()
    labeler = Labeler(dataset, spec, read_arrays(scores)["scores"], condensed, condensed)
    arrays = vars(labeler.label(kind, gold))
    if kind != "probe":
        hard, kept = labeler.answers(gold)
        arrays = arrays | {"answers": hard, "kept": kept}
        if warning := collapse_warning(hard, kept, dataset, labeler.question):
            name, rule = spec["labeler"], spec["filter"]
            log.warning("Warning: labeler '%s', filter %s: %s", name, rule, warning)
    write_arrays(output, **arrays)


def read_features(path: Location, dataset: Dataset) -> np.ndarray:
    """A file of embeddings or of a student's features, condensed, with a row for each image."""
    return condense(read_arrays(path)["vectors"], dataset.row[dataset.pool])[dataset.row]


@dataclass(frozen=True)
class Labeler:
    """Its methods read the true labels of the images `gold` alone."""

    dataset: Dataset
    settings: Settings  # covers, threshold, filter and projection, and an ensemble's `ensemble`
    scores: np.ndarray  # (images, answers), and for an ensemble, a third axis of members
    features: np.ndarray = field(default_factory=empty_array)  # What its probe reads.
    student_features: np.ndarray = field(
        default_factory=empty_array
    )  # What its labels are judged by.

    @cached_property
    def question(self) -> Question:
        return Question.about(self.dataset, self.settings["covers"])

    def own_scores(self, gold: np.ndarray) -> np.ndarray:
        if rule := self.settings.get("ensemble"):
            pool = self.dataset.pool
            return combine(self.scores, self.question, rule, pool, gold, self._truth(gold))
        return self.scores

    def task_scores(self, gold: np.ndarray) -> np.ndarray:
        return self._project(self.question.ranking(self.own_scores(gold)))

    def answers(self, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hard answers to its own question, and which of them the filter keeps."""
        asked, agree = self.settings["filter"], self.settings["filter"] == AGREE
        rule = self.settings["threshold"], "none" if agree else asked
        hard, keep = weak_labels(self.own_scores(gold), self.dataset, self.question, gold, *rule)
        if agree:
            known = self.settings["ensemble"], self.dataset.pool, self._truth(gold)
            keep = (member_answers(self.scores, self.question, *known) == hard[..., None]).all(2)
            keep &= keep.all(axis=1, keepdims=True) | (not self.question.exclusive)
        return hard, keep

    def cross_fitted(
        self, gold: np.ndarray, fitted: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """What `fitted` gives for each gold image, from the gold images of the other folds."""
        values, rng = fitted(gold)[gold], np.random.default_rng(0)
        targets, groups = self.dataset.targets[gold], self.dataset.group[gold]
        for held in deal_folds(targets, groups, FOLDS, rng) if len(gold) else ():
            values[held] = fitted(np.delete(gold, held))[gold[held]]
        return values

    def label(self, kind: str, gold: np.ndarray) -> WeakLabels:
        if kind == "probe":
            return self._probe(gold)
        (answers, keep), pool = self.answers(gold), self.dataset.pool
        if kind == "soft":
            rule = self.settings["threshold"], pool, self._truth(gold)
            answers = probabilities(self.own_scores(gold), self.question, *rule)
        if kind == "clean":
            opinion = second_opinion(
                self.dataset, self.student_features, self.question, answers, gold
            )
            keep, given = keep.copy(), self.question.as_labels(answers[pool])
            keep[pool] &= ~find_label_errors(given, opinion).reshape(len(pool), -1)
        mixing = self._mixing(gold) if kind == "forward" else empty_array()
        return WeakLabels(self._project(answers), self._project(keep), mixing)

    def _mixing(self, gold: np.ndarray) -> np.ndarray:
        said = self.cross_fitted(gold, lambda rest: np.dstack(self.answers(rest)))
        known = self.dataset.targets[gold], said[..., 0], said[..., 1]
        projection, exclusive = self.settings["projection"], self.dataset.exclusive
        return mixing_matrix(self.question, projection, *known, exclusive=exclusive)

    def _probe(self, gold: np.ndarray) -> WeakLabels:
        task, truth = Question.about(self.dataset, None), self.dataset.targets[gold]
        ranks = normal_ranks(self.task_scores(gold), self.dataset.pool)
        scores = probe_scores(self.features, ranks, gold, truth)
        # The probe has learnt the classes' shares. One more image a side keeps a cut in range.
        sides = np.eye(truth.shape[1], dtype=bool)
        counted = np.vstack([truth, sides if task.exclusive else [sides[0], ~sides[0]]])
        threshold = "top" if task.multi_class else "prevalence"
        soft = probabilities(scores, task, threshold, self.dataset.pool, counted, rescale=True)
        if self.settings["filter"] == AGREE:
            return WeakLabels(soft, self._project(self.answers(gold)[1]))
        _, keep = weak_labels(soft, self.dataset, task, gold, "top", self.settings["filter"])
        return WeakLabels(soft, keep)

    def _truth(self, gold: np.ndarray) -> np.ndarray:
        return self.question.truth(self.dataset.targets[gold])

    def _project(self, values: np.ndarray) -> np.ndarray:
        return self.question.project(values, self.settings["projection"])
