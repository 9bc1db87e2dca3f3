"""The quick estimator: cross-validate linear heads on the student's frozen features.

A head takes milliseconds to fit, so every candidate method can be tried in repeated, grouped
folds. `decision.posterior` turns the AUCs into a forecast for a student that is really trained.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from goldcross.core import metrics
from goldcross.core.fold_auc import FoldAUC, Measured
from goldcross.core.folds import deal_folds
from goldcross.core.strata import stratified_order
from goldcross.core.training_sets import training_sets
from goldcross.data.dataset import Dataset
from goldcross.decision.case import Candidate, Case

FOLDS = 5
MERGE = "merge"  # The method that the verdict is about, whichever method is picked.
# Three more predictors are scored beside the candidates, to locate the learning curves: a head on
# fewer gold labels, the labeler's own scores, and a head on its hard labels alone.
FEWER_GOLD, LABELER, WEAK_ONLY = "a third of the gold", "labeler", "weak only"
# Cross-validation is repeated to get about this many predictions, within these bounds on repeats.
_HELD_OUT_PREDICTIONS, _REPEATS = 400, (2, 8)


@dataclass(frozen=True)
class Evidence:
    """What cross-validation measured, averaged over some classes."""

    measured: Measured  # Each predictor's AUC, and their sampling covariance.
    effective_size: float  # The effective sample size of all the gold labels.
    # For each predictor, the share of that size which its heads were trained on in the folds.
    training_share: dict[Hashable, float]
    # For each labeler, the effective sample size of its hard labels, (classes,).
    weak_effective_size: dict[str, np.ndarray]
    n_gold: int
    n_weak: int
    # The scored images with a class or without it, whichever are fewer, summed over the classes.
    n_rarer: int


def effective_size(targets: np.ndarray) -> np.ndarray:
    """The effective sample size per class, (classes,), of labels of shape (images, classes).

    It is the harmonic mean of the numbers of positives and negatives. A balanced set with that
    many of each would estimate the difference between their means equally well.
    """
    positives = targets.sum(axis=0)
    return 2 * positives * (len(targets) - positives) / max(len(targets), 1)


def ranked_classes(dataset: Dataset) -> list[int]:
    """The classes to compute AUCs for. A binary task's two classes have the same AUC."""
    return [1] if dataset.task == "binary" else list(range(len(dataset.classes)))


class CrossValidation:
    """Cross-validates gold only, and each method with each labeler, on the case's gold images."""

    def __init__(self, case: Case, methods: list[str]) -> None:
        self.case, rng = case, np.random.default_rng(0)
        self.candidates = [Candidate()]
        self.candidates += [Candidate(method, name) for name in case.labelers for method in methods]
        merges = [Candidate(MERGE, name) for name in case.labelers]
        self._predictors = list(dict.fromkeys([*self.candidates, *merges]))
        truth, groups = case.dataset.targets[case.scored], case.groups[case.scored]
        self._aucs = FoldAUC(truth, groups)
        self._training_sizes: dict[Hashable, list[np.ndarray]] = defaultdict(list)
        self._weak_sizes: dict[str, np.ndarray] = {}
        self._correct: dict[str, list[np.ndarray]] = defaultdict(list)
        self._classes = ranked_classes(case.dataset)
        for name, labeler in case.labelers.items():
            scores = labeler.cross_fitted(case.scored, labeler.task_scores)
            self._aucs.add(Candidate(LABELER, name), np.arange(len(truth)), scores, self._classes)
            labels = labeler.label(None, case.gold)
            kept = labels.targets[case.weak][labels.keep[case.weak].any(axis=1)]
            self._weak_sizes[name] = effective_size(kept) * case.weak_weight
        for _ in range(np.clip(_HELD_OUT_PREDICTIONS // len(truth), *_REPEATS)):
            for fold in deal_folds(truth, groups, FOLDS, rng):
                self._add_fold(fold, rng)

    @property
    def classes(self) -> list[int]:
        """Classes with enough held-out images for a head's AUC, or if none, for a labeler's."""
        labeler = Candidate(LABELER, next(iter(self.case.labelers), None))
        return self._aucs.scored(Candidate()) or self._aucs.scored(labeler)

    def evidence(self, classes: list[int] | None = None) -> Evidence:
        """The results for these classes, or by default for all that could be scored."""
        case, classes = self.case, classes or self.classes
        size = effective_size(case.dataset.targets[case.gold])[classes].mean()
        measured = self._aucs.measure(classes)
        shares = {
            name: np.nanmean(np.array(sizes)[:, classes], axis=0).mean() / size
            for name, sizes in self._training_sizes.items()
            if name in measured.auc
        }
        weak_sizes = {name: sizes[classes] for name, sizes in self._weak_sizes.items()}
        positives = self._aucs.targets[:, classes].sum(axis=0)
        n_rarer = int(np.minimum(positives, len(case.scored) - positives).sum())
        return Evidence(measured, size, shares, weak_sizes, len(case.gold), case.n_weak, n_rarer)

    def accuracy(self, labeler: str) -> float:
        """The labeler's accuracy on its own question, with its threshold fitted in each fold."""
        return float(np.concatenate(self._correct[labeler]).mean())

    def _add_fold(self, fold: np.ndarray, rng: np.random.Generator) -> None:
        """Score all predictors on one fold, which holds positions among the scored gold images."""
        case, targets, held_out = self.case, self.case.dataset.targets, self.case.scored[fold]
        gold, _ = case.apart_from(held_out)
        for name, labeler in case.labelers.items():
            truth, answers = labeler.true_answers(held_out), labeler.answers(gold)[0][held_out]
            correct = metrics.right(truth, answers, exclusive=labeler.question.exclusive)
            self._correct[name].append(correct)
        # A class needs positives and negatives, both among the training and the held-out images.
        usable = effective_size(targets[gold]) * effective_size(targets[held_out]) > 0
        if classes := [column for column in self._classes if usable[column]]:
            for predictor, used, scores in predict_held_out(case, self._predictors, held_out, rng):
                self._aucs.add(predictor, fold, scores, classes)
                size = np.where(usable, effective_size(targets[used]), np.nan)
                self._training_sizes[predictor].append(size)


def predict_held_out(
    case: Case, candidates: list[Candidate], held_out: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[Candidate, np.ndarray, np.ndarray]]:
    """Fit a head for each candidate, and for `FEWER_GOLD` and `WEAK_ONLY`, without these images.

    Yields the predictor, the gold images that it used, and its scores, (held-out images, classes).
    """
    targets, (gold, weak) = case.dataset.targets, case.apart_from(held_out)
    shuffled = rng.permutation(gold)
    fewer = np.sort(shuffled[stratified_order(targets[shuffled])][: len(gold) // 3])
    fits = {each: (gold, case.training_sets(each, gold, weak)) for each in candidates}
    # The smaller head is comparable only if it can learn all the classes that the full one can.
    if np.array_equal(effective_size(targets[fewer]) > 0, effective_size(targets[gold]) > 0):
        fits[Candidate(FEWER_GOLD)] = fewer, case.training_sets(Candidate(), fewer, weak)
    for name, labeler in case.labelers.items() if len(weak) else ():
        sets = training_sets(targets, gold[:0], weak, labeler.label(None, gold))
        fits[Candidate(WEAK_ONLY, name)] = gold, sets
    for predictor, (used, sets) in fits.items():
        yield predictor, used, case.features[held_out] @ case.head(sets)
