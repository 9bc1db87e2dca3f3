"""A labeler's weak labels for a data set, of each kind that a method asks for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell
from goldcross.files import Location, Settings, read_arrays, write_arrays
from goldcross.jobs import log
from goldcross.labeling.probe import normal_ranks, probe_scores
from goldcross.labeling.question import Question
from goldcross.labeling.thresholds import probabilities
from goldcross.labeling.weak import collapse_warning, weak_labels
from goldcross.linear import condense
from goldcross.methods import WeakLabels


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
    condensed = read_features(features, dataset) if features else np.empty(0)
    labeler = Labeler(dataset, spec, read_arrays(scores)["scores"], condensed)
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
    settings: Settings  # covers, threshold, filter and projection
    scores: np.ndarray  # (images, answers)
    features: np.ndarray  # What its probe reads.

    @cached_property
    def question(self) -> Question:
        return Question.about(self.dataset, self.settings["covers"])

    @cached_property
    def task_scores(self) -> np.ndarray:
        return self._project(self.question.ranking(self.scores))

    def answers(self, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hard answers to its own question, and which of them the filter keeps."""
        rule = self.settings["threshold"], self.settings["filter"]
        return weak_labels(self.scores, self.dataset, self.question, gold, *rule)

    def label(self, kind: str, gold: np.ndarray) -> WeakLabels:
        if kind == "probe":
            return self._probe(gold)
        answers, keep = self.answers(gold)
        if kind == "soft":
            truth = self.question.truth(self.dataset.targets[gold])
            threshold, pool = self.settings["threshold"], self.dataset.pool
            answers = probabilities(self.scores, self.question, threshold, pool, truth)
        return WeakLabels(self._project(answers), self._project(keep))

    def _probe(self, gold: np.ndarray) -> WeakLabels:
        task, truth = Question.about(self.dataset, None), self.dataset.targets[gold]
        scores = probe_scores(self.features, self._ranks, gold, truth)
        # The probe has learnt the classes' shares. One more image a side keeps a cut in range.
        sides = np.eye(truth.shape[1], dtype=bool)
        counted = np.vstack([truth, sides if task.exclusive else [sides[0], ~sides[0]]])
        threshold = "top" if task.multi_class else "prevalence"
        soft = probabilities(scores, task, threshold, self.dataset.pool, counted, rescale=True)
        _, keep = weak_labels(soft, self.dataset, task, gold, "top", self.settings["filter"])
        return WeakLabels(soft, keep)

    @cached_property
    def _ranks(self) -> np.ndarray:
        return normal_ranks(self.task_scores, self.dataset.pool)

    def _project(self, values: np.ndarray) -> np.ndarray:
        return self.question.project(values, self.settings["projection"])
