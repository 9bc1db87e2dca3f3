"""The posterior over learning curves, and its forecasts for today and for more gold labels.

The prior is `core.learning_curves`. The data are the cross-validated AUCs, which are close to
normal on the arcsine scale. For a fixed shape of curve the model is linear and Gaussian:

    observed = mean + latents @ loadings + noise

So each shape has an exact marginal likelihood, and an exact normal posterior for the latent
variables. A draw from the posterior picks a shape by its likelihood. It then turns a draw from the
prior into one from that shape's posterior by a linear update, which is known as Matheron's rule.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from goldcross.core.fold_auc import to_auc
from goldcross.core.learning_curves import N_LATENTS, SHAPES, Curves
from goldcross.core.verdicts import FEWEST_OF_A_CLASS, SURE, UNDECIDED, verdict
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import FEWER_GOLD, LABELER, MERGE, WEAK_ONLY, Evidence

FORECAST_REACH = 10  # The back-test checks forecasts up to this many times the gold labels at hand.
_DRAWS = 4000
# The standard deviation of the model's own error on the arcsine scale. More labels don't shrink it.
_MODEL_ERROR = 0.015
_GROWTH_FACTORS = (1.25, 1.5, 2, 3, 5, 10)  # The multiples of the gold count that are tried.


@dataclass(frozen=True)
class Forecast:
    """Posterior draws of the AUC at one gold count, each of shape (draws,)."""

    gold_only: np.ndarray
    merged: np.ndarray
    too_few: bool  # Whether the gold images of the rarer class are too few for a verdict.

    @property
    def gain(self) -> np.ndarray:
        return self.merged - self.gold_only

    @property
    def p_helps(self) -> float:
        """The probability that weak labels help, smoothed so that it is never exactly 0 or 1."""
        return float(((self.gain > 0).sum() + 0.5) / (len(self.gain) + 1))

    @property
    def verdict(self) -> str:
        return UNDECIDED if self.too_few else verdict(self.p_helps)


class CurvePosterior:
    """Draws of the learning curves for one labeler, given the evidence of cross-validation."""

    def __init__(self, evidence: Evidence, labeler: str) -> None:
        self._evidence, self._labeler = evidence, labeler
        self._curves = self._sample_posterior()

    def at(self, n_gold: int, n_weak: int, *, linear: bool = False) -> Forecast:
        """The forecast for a trained student, or with `linear`, for a head on frozen features."""
        curves = self._curves
        if linear:
            values = curves.gold_head(n_gold), curves.merged_head(n_gold, n_weak)
        else:
            values = curves.gold_student(n_gold), curves.merged_student(n_gold, n_weak)
        n_rarer = self._evidence.n_rarer * n_gold / self._evidence.n_gold
        gold_only, merged = map(to_auc, values)
        # With no weak labels there is nothing to merge, so the verdict needs no evidence.
        return Forecast(gold_only, merged, n_weak > 0 and n_rarer < FEWEST_OF_A_CLASS)

    def after(self, more: int) -> Forecast:
        """The forecast once `more` of the weak images have got gold labels."""
        return self.at(self._evidence.n_gold + more, max(0, self._evidence.n_weak - more))

    def labels_to_settle(self) -> int | None:
        """About how many more gold labels would probably make the verdict decisive.

        It is 0 if the verdict is decisive already, and None if no count that was tried would do.
        """
        evidence = self._evidence
        if self.after(0).verdict != UNDECIDED:
            return 0
        for factor in _GROWTH_FACTORS:
            more = 10 * int(np.ceil(evidence.n_gold * (factor - 1) / 10))
            is_possible = more < evidence.n_weak and not self.after(more).too_few
            if is_possible and self._probability_of_a_verdict(more) >= SURE:
                return more
        return None

    def _sample_posterior(self) -> Curves:
        evidence = self._evidence
        sizes = (
            evidence.effective_size / evidence.n_gold,
            evidence.weak_effective_size[self._labeler],
        )
        # The curves are linear in the latent variables. So their values at zero and at each unit
        # vector give the prior mean and the loadings.
        basis = np.vstack([np.zeros(N_LATENTS), np.eye(N_LATENTS)])
        by_shape = [self._predictions(Curves(basis, *shape, *sizes)) for shape in SHAPES]
        predictors = list(by_shape[0])
        observed = np.array([evidence.measured.skill(predictor) for predictor in predictors])
        noise = self._noise_covariance(predictors)

        rng = np.random.default_rng(0)
        latents = rng.standard_normal((_DRAWS, N_LATENTS))
        errors = rng.multivariate_normal(np.zeros(len(noise)), noise, _DRAWS, method="cholesky")
        log_likelihoods, updates = [], []
        for predictions in by_shape:
            mean, *at_unit_vectors = np.column_stack(list(predictions.values()))
            loadings = np.array(at_unit_vectors) - mean  # (latents, predictors)
            covariance = loadings.T @ loadings + noise
            misfit = (observed - mean) @ np.linalg.solve(covariance, observed - mean)
            log_likelihoods.append(-(misfit + np.linalg.slogdet(covariance)[1]) / 2)
            residuals = observed - mean - latents @ loadings - errors
            updates.append(residuals @ np.linalg.solve(covariance, loadings.T))
        shapes = rng.choice(len(SHAPES), _DRAWS, p=softmax(log_likelihoods))
        latents += np.array(updates)[shapes, np.arange(_DRAWS)]
        half_saturation, gold_exponent = np.array(SHAPES)[shapes].T
        return Curves(latents, half_saturation, gold_exponent, *sizes)

    def _noise_covariance(self, predictors: list[Candidate]) -> np.ndarray:
        """The covariance of the measurement errors, (predictors, predictors)."""
        # `FoldAUC` counts only the sampling of the held-out images. Gold-only heads also share
        # training images between folds, so their standard errors are inflated.
        inflation = 1.1 + 2 / self._evidence.effective_size
        scale = np.array([1 if predictor.labeler else inflation for predictor in predictors])
        sampling = self._evidence.measured.among(predictors) * np.outer(scale, scale)
        return sampling + _MODEL_ERROR**2 * np.eye(len(predictors))

    def _predictions(self, curves: Curves) -> dict[Candidate, np.ndarray]:
        """The curves' value for each measured predictor, at the gold count of its folds."""
        evidence, name = self._evidence, self._labeler
        curve_of: dict[Candidate, Callable[[float], np.ndarray]] = {
            Candidate(LABELER, name): lambda _: curves.labeler(),
            Candidate(WEAK_ONLY, name): lambda _: curves.weak_only(),
            Candidate(FEWER_GOLD): curves.gold_head,
            Candidate(): curves.gold_head,
            Candidate(MERGE, name): lambda n_gold: curves.merged_head(n_gold, evidence.n_weak),
        }
        return {
            predictor: curve(evidence.n_gold * evidence.training_share.get(predictor, 1))
            for predictor, curve in curve_of.items()
            if predictor in evidence.measured.auc
        }

    def _probability_of_a_verdict(self, more: int) -> float:
        """The probability that the verdict is decisive after `more` gold labels.

        This is a preposterior analysis. For each draw, it simulates the gain that cross-validation
        would then measure. A regression of the true gain on that measurement approximates the
        future posterior: the fitted value is its mean, and the residuals give its spread.
        """
        evidence, curves = self._evidence, self._curves
        n_gold, n_weak = evidence.n_gold + more, evidence.n_weak - more
        gain = curves.merged_student(n_gold, n_weak) - curves.gold_student(n_gold)
        measured = curves.merged_head(n_gold, n_weak) - curves.gold_head(n_gold)
        # A difference of two correlated AUCs is about as noisy as one AUC. Only the new labels
        # count, because the posterior already holds the information in the old ones.
        variance = evidence.measured.covariance[0, 0] * evidence.n_gold / more
        measured += np.random.default_rng(1).normal(0, np.sqrt(variance + _MODEL_ERROR**2), _DRAWS)
        expected = np.polyval(np.polyfit(measured, gain, 1), measured)
        return float((np.abs(expected) >= ndtri(SURE) * (gain - expected).std()).mean())
