"""The quick estimator: linear heads on the student's frozen features, in cross-validation."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from goldcross.core import metrics
from goldcross.core.fold_auc import FoldAUC, Measured
from goldcross.core.folds import deal_folds
from goldcross.core.strata import stratified_order
from goldcross.data.dataset import Dataset
from goldcross.decision.case import Candidate, Case

FOLDS = 5
# Beside the candidates: points of the learning curve, and each labeler's starting points.
FEWER_GOLD, LABELER, WEAK_ONLY = "a third of the gold", "labeler", "weak only"
_HELD_OUT_PREDICTIONS, _REPEATS = 400, (2, 8)


@dataclass(frozen=True)
class Evidence:
    """What cross-validation shows of some classes."""

    measured: Measured
    support: float  # Of all the gold labels.
    taught: dict[Hashable, float]  # The share of that support which a predictor's heads had.
    weak_support: dict[str, np.ndarray]  # Of each labeler's hard labels, for each class.
    n_gold: int
    n_weak: int


def support(targets: np.ndarray) -> np.ndarray:
    """For each class, the images a side of an even set that would teach as much."""
    positives = targets.sum(axis=0)
    return 2 * positives * (len(targets) - positives) / max(len(targets), 1)


def ranked_classes(dataset: Dataset) -> list[int]:
    """Of two exclusive classes, one says it all."""
    return [1] if dataset.task == "binary" else list(range(len(dataset.classes)))


class CrossValidation:
    def __init__(self, case: Case, methods: list[str]) -> None:
        self.case, rng = case, np.random.default_rng(0)
        self.candidates = [Candidate()]
        self.candidates += [Candidate(m, name) for name in case.labelers for m in methods]
        # The verdict is about `merge`, whatever may be picked.
        merges = [Candidate("merge", name) for name in case.labelers]
        self._predictors = list(dict.fromkeys([*self.candidates, *merges]))
        truth, groups = case.dataset.targets[case.gold], case.groups[case.gold]
        self._tally = FoldAUC(truth, groups)
        self._supports: dict[Hashable, list[np.ndarray]] = defaultdict(list)
        self._weak_supports: dict[str, np.ndarray] = {}
        self._right: dict[str, list[np.ndarray]] = defaultdict(list)
        self._classes = ranked_classes(case.dataset)
        for name, labeler in case.labelers.items():
            scores, everyone = (
                labeler.cross_fitted(case.gold, labeler.task_scores),
                np.arange(len(truth)),
            )
            self._tally.add(Candidate(LABELER, name), everyone, scores, self._classes)
            labels = labeler.label("hard", case.gold)
            kept = labels.targets[case.weak][labels.keep[case.weak].any(axis=1)]
            self._weak_supports[name] = support(kept) * case.weak_weight
        for _ in range(np.clip(_HELD_OUT_PREDICTIONS // len(truth), *_REPEATS)):
            for held in deal_folds(truth, groups, FOLDS, rng):
                self._add_fold(held, rng)

    @property
    def classes(self) -> list[int]:
        """Those that held-out images can score, or failing any, those that the labelers are."""
        labeler = Candidate(LABELER, next(iter(self.case.labelers), None))
        return self._tally.scored(Candidate()) or self._tally.scored(labeler)

    def evidence(self, classes: list[int] | None = None) -> Evidence:
        case, classes = self.case, classes or self.classes
        whole = support(self._tally.targets)[classes].mean()
        measured = self._tally.measure(classes)
        taught = {
            name: np.nanmean(np.array(self._supports[name])[:, classes], axis=0).mean() / whole
            for name in measured.auc.keys() & self._supports.keys()
        }
        weak = {name: supports[classes] for name, supports in self._weak_supports.items()}
        return Evidence(measured, whole, taught, weak, len(case.gold), case.n_weak)

    def accuracy(self, labeler: str) -> float:
        """On its own question, with its threshold fitted inside each fold."""
        return float(np.concatenate(self._right[labeler]).mean())

    def _add_fold(self, held: np.ndarray, rng: np.random.Generator) -> None:
        case, images = self.case, self.case.gold[held]
        gold, _ = case.apart_from(images)
        for name, labeler in case.labelers.items():
            question = labeler.question
            truth, said = question.truth(case.dataset.targets[images]), labeler.answers(gold)[0]
            right = metrics.right(truth, said[images], exclusive=question.exclusive)
            self._right[name].append(right)
        # A class is scored where both sides of the fold hold it, and lack it.
        both = support(case.dataset.targets[gold]) * support(case.dataset.targets[images]) > 0
        if classes := [column for column in self._classes if both[column]]:
            for predictor, taught, scores in predict_held_out(case, self._predictors, images, rng):
                self._tally.add(predictor, held, scores, classes)
                self._supports[predictor].append(
                    np.where(both, support(case.dataset.targets[taught]), np.nan)
                )


def predict_held_out(
    case: Case, candidates: list[Candidate], held_out: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[Candidate, np.ndarray, np.ndarray]]:
    """Each predictor, the gold images that it learnt from, and its scores of the held-out ones."""
    gold, weak = case.apart_from(held_out)
    shuffled = rng.permutation(gold)
    fewer = np.sort(shuffled[stratified_order(case.dataset.targets[shuffled])][: len(gold) // 3])
    taught = {candidate: (gold, case.lessons(candidate, gold, weak)) for candidate in candidates}
    if (
        (support(case.dataset.targets[fewer]) > 0) == (support(case.dataset.targets[gold]) > 0)
    ).all():
        taught[Candidate(FEWER_GOLD)] = fewer, case.lessons(Candidate(), fewer, weak)
    for name in case.labelers if len(weak) else ():
        first_stage = case.lessons(Candidate("finetune", name), gold, weak)[:1]
        taught[Candidate(WEAK_ONLY, name)] = gold, first_stage
    for predictor, (used, lessons) in taught.items():
        yield predictor, used, case.features[held_out] @ case.head(lessons)
