"""A testbed whose posterior is known: x is standard normal, and eta = sigmoid(slope * x)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression

from goldcross.base.files import Settings
from goldcross.noise.confident import find_label_errors
from goldcross.noise.crossval import out_of_sample_probabilities
from goldcross.noise.posterior import flip_matrix, noisy_posterior, shifted_threshold

_BINS = 20


@dataclass(frozen=True)
class Sample:
    score: np.ndarray  # The true log-odds.
    truth: np.ndarray
    given: np.ndarray

    @classmethod
    def draw(cls, count: int, slope: float, flips: list[float], seed: int) -> "Sample":
        rng = np.random.default_rng(seed)
        score = slope * rng.standard_normal(count)
        truth = rng.random(count) < expit(score)
        return cls(score, truth, truth ^ (rng.random(count) < np.where(truth, flips[1], flips[0])))

    def risk(self, cut: float) -> float:
        """On clean labels, of saying 1 above this score."""
        return float(expit(np.where(self.score > cut, -self.score, self.score)).mean())


def run_testbed(spec: Settings) -> dict[str, pd.DataFrame]:
    pairs = spec["flips"]
    samples = [Sample.draw(spec["draws"], spec["slope"], pair, spec["seed"]) for pair in pairs]
    return {
        "posterior": pd.concat(map(_binned, samples, pairs)),
        "boundary": pd.DataFrame(map(_boundary, samples, pairs)),
        "isotonic": pd.concat(map(_isotonic_curve, samples, pairs)),
        "detection": pd.DataFrame(_detection(spec)),
    }


def _binned(sample: Sample, flips: list[float]) -> pd.DataFrame:
    eta = expit(sample.score)
    bins = pd.DataFrame({"eta": eta, "frequency": sample.given}).groupby(np.floor(eta * _BINS))
    table = bins.mean().assign(draws=bins.size())
    formula = noisy_posterior(table.eta, flip_matrix(*flips))
    error = np.sqrt(formula * (1 - formula) / table.draws)
    return table.assign(formula=formula, standard_error=error, rho0=flips[0], rho1=flips[1])


def _isotonic(sample: Sample) -> IsotonicRegression:
    return IsotonicRegression(out_of_bounds="clip").fit(sample.score, sample.given)


def _isotonic_curve(sample: Sample, flips: list[float]) -> pd.DataFrame:
    score = np.linspace(-3, 3, 241)
    fit = _isotonic(sample).predict(score)
    return pd.DataFrame({"score": score, "fit": fit, "rho0": flips[0], "rho1": flips[1]})


def _boundary(sample: Sample, flips: list[float]) -> Settings:
    eta, fit = float(shifted_threshold(flip_matrix(*flips))), _isotonic(sample)
    crossing = sample.score[fit.predict(sample.score) <= 0.5].max(initial=-np.inf)
    return {
        "rho0": flips[0],
        "rho1": flips[1],
        "predicted_eta": eta,
        "predicted_score": logit(eta),
        "crossing_score": crossing,
        "bayes_risk": sample.risk(0),
        "predicted_risk": sample.risk(logit(eta)),
        "clean_risk": sample.risk(crossing),
    }


def _detection(spec: Settings) -> Iterator[Settings]:
    for slope in sorted(spec["slopes"], reverse=True):
        sample = Sample.draw(spec["draws"], slope, [spec["planted"]] * 2, spec["seed"])
        probabilities = out_of_sample_probabilities(sample.score[:, None], sample.given)
        flagged = find_label_errors(sample.given, probabilities)
        wrong = pd.Series(sample.given != sample.truth)
        row = {"slope": slope, "bayes_risk": sample.risk(0), "chance": wrong.mean()}
        yield row | {"precision": wrong[flagged].mean(), "recall": flagged[wrong].mean()}
