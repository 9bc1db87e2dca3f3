"""The learning curves that fit the evidence, and what they say of today and of more gold labels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm

from goldcross.core.fold_auc import to_auc
from goldcross.core.learning_curves import CAUSES, SHAPES, Curves
from goldcross.core.verdicts import SURE, UNDECIDED, verdict
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import FEWER_GOLD, LABELER, WEAK_ONLY, Evidence

_DRAWS = 4000
_MISFIT = 0.015  # Of skill, which no number of labels removes.
_LADDER = (1.25, 1.5, 2, 3, 5, 10)


@dataclass(frozen=True)
class Forecast:
    """Draws of the AUC at one gold count."""

    gold_only: np.ndarray
    merged: np.ndarray

    @property
    def gain(self) -> np.ndarray:
        return self.merged - self.gold_only

    @property
    def p_helps(self) -> float:
        """Never 0 or 1, which no number of draws can show."""
        return float(((self.gain > 0).sum() + 0.5) / (len(self.gain) + 1))


class CurvePosterior:
    def __init__(self, evidence: Evidence, labeler: str) -> None:
        self._evidence, self._labeler = evidence, labeler
        sizes = evidence.support / evidence.n_gold, evidence.weak_support[labeler]
        unit = np.vstack([np.zeros(CAUSES), np.eye(CAUSES)])
        names = list(self._expected(Curves(unit, *SHAPES[0], *sizes)))
        seen = np.array(list(map(evidence.measured.skill, names)))
        # Folds share their training images, which the tally cannot see.
        scale = np.array([1 if name.labeler else 1.1 + 2 / evidence.support for name in names])
        noise = evidence.measured.among(names) * np.outer(scale, scale)
        noise += _MISFIT**2 * np.eye(len(names))

        rng = np.random.default_rng(0)
        causes = rng.standard_normal((_DRAWS, CAUSES))
        errors = rng.multivariate_normal(np.zeros(len(names)), noise, _DRAWS, method="cholesky")
        fits, updates = [], []
        for shape in SHAPES:
            expected = self._expected(Curves(unit, *shape, *sizes))
            mean, *moved = np.column_stack(list(expected.values()))
            loadings = np.array(moved) - mean
            spread = loadings.T @ loadings + noise
            fits.append(multivariate_normal.logpdf(seen, mean, spread))
            surprise = seen - mean - causes @ loadings - errors
            updates.append(surprise @ np.linalg.solve(spread, loadings.T))
        drawn = rng.choice(len(SHAPES), _DRAWS, p=softmax(fits))
        causes += np.array(updates)[drawn, np.arange(_DRAWS)]
        half_way, gold_weight = np.array(SHAPES)[drawn].T
        self._curves = Curves(causes, half_way, gold_weight, *sizes)

    def at(self, n_gold: int, n_weak: int, *, linear: bool = False) -> Forecast:
        """For a trained student, or for the linear head itself."""
        curves = self._curves
        if linear:
            skills = curves.gold_head(n_gold), curves.merged_head(n_gold, n_weak)
        else:
            skills = curves.gold_student(n_gold), curves.merged_student(n_gold, n_weak)
        return Forecast(*map(to_auc, skills))

    def after(self, more: int) -> Forecast:
        """Once so many of the weak images have gold labels."""
        return self.at(self._evidence.n_gold + more, max(0, self._evidence.n_weak - more))

    def labels_to_settle(self) -> int | None:
        """The fewest more labels after which the verdict is likely to be decisive, if any."""
        evidence = self._evidence
        if verdict(self.after(0).p_helps) != UNDECIDED:
            return 0
        for factor in _LADDER:
            more = 10 * int(np.ceil(evidence.n_gold * (factor - 1) / 10))
            if more < evidence.n_weak and self._chance_of_a_verdict(more) >= SURE:
                return more
        return None

    def _chance_of_a_verdict(self, more: int) -> float:
        """Cross-validate in each world, and see how sure that would make us."""
        evidence, curves = self._evidence, self._curves
        n_gold, n_weak = evidence.n_gold + more, evidence.n_weak - more
        gain = curves.merged_student(n_gold, n_weak) - curves.gold_student(n_gold)
        measured = curves.merged_head(n_gold, n_weak) - curves.gold_head(n_gold)
        # A difference of two AUCs is about as noisy as one, and only the new labels are news.
        variance = evidence.measured.covariance[0, 0] * evidence.n_gold / more
        measured += np.random.default_rng(1).normal(0, np.sqrt(variance + _MISFIT**2), _DRAWS)
        expected = np.polyval(np.polyfit(measured, gain, 1), measured)
        return float((np.abs(expected) >= norm.ppf(SURE) * (gain - expected).std()).mean())

    def _expected(self, curves: Curves) -> dict[Candidate, np.ndarray]:
        """What the curves predict of each predictor that was measured."""
        evidence, name = self._evidence, self._labeler
        predictions = {
            Candidate(LABELER, name): lambda _: curves.labeler(),
            Candidate(WEAK_ONLY, name): lambda _: curves.weak_only(),
            Candidate(FEWER_GOLD): curves.gold_head,
            Candidate(): curves.gold_head,
            Candidate("merge", name): lambda n_gold: curves.merged_head(n_gold, evidence.n_weak),
        }
        return {
            predictor: predict(evidence.n_gold * evidence.taught.get(predictor, 1))
            for predictor, predict in predictions.items()
            if predictor in evidence.measured.auc
        }
