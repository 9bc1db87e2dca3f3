"""The tables of the study `noise`, which compare the noise formulas with simulated labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from goldcross.base.records import Row
from goldcross.noise.posterior import flip_matrix, noisy_posterior, shifted_threshold
from goldcross.noise.testbed import Sample

_BINS = 20


def run_testbed(
    *,
    draws: int,
    seed: int,
    slope: float,
    flips: Sequence[Sequence[float]],
    slopes: Sequence[float],
    planted: float,
) -> dict[str, pd.DataFrame]:
    """The tables `posterior`, `boundary`, `isotonic` and `detection`.

    Every sample has `draws` examples. The first three tables use `slope`, with each pair of flip
    rates in `flips`. `detection` uses each of `slopes`, and flips both classes at rate `planted`.
    """
    samples = [Sample.draw(draws, slope, pair, seed) for pair in flips]
    detection = [
        _detection(Sample.draw(draws, each, (planted, planted), seed), each)
        for each in sorted(slopes, reverse=True)
    ]
    return {
        "posterior": pd.concat(map(_binned_posterior, samples, flips, strict=True)),
        "boundary": pd.DataFrame(map(_boundary, samples, flips, strict=True)),
        "isotonic": pd.concat(map(_isotonic_curve, samples, flips, strict=True)),
        "detection": pd.DataFrame(detection),
    }


def _binned_posterior(sample: Sample, flips: Sequence[float]) -> pd.DataFrame:
    """The frequency of noisy 1s in bins of the true posterior, beside the formula's value."""
    eta = expit(sample.score)
    bins = pd.DataFrame({"eta": eta, "frequency": sample.given}).groupby(np.floor(eta * _BINS))
    table = bins.mean().assign(draws=bins.size())
    formula = noisy_posterior(table.eta, flip_matrix(*flips))
    error = np.sqrt(formula * (1 - formula) / table.draws)
    return table.assign(formula=formula, standard_error=error, rho0=flips[0], rho1=flips[1])


def _isotonic_curve(sample: Sample, flips: Sequence[float]) -> pd.DataFrame:
    score = np.linspace(-3, 3, 241)
    fit = sample.fitted_posterior(score)
    return pd.DataFrame({"score": score, "fit": fit, "rho0": flips[0], "rho1": flips[1]})


def _boundary(sample: Sample, flips: Sequence[float]) -> Row:
    """The decision boundary that the formula predicts, beside the one fitted to noisy labels."""
    eta, fitted = float(shifted_threshold(flip_matrix(*flips))), sample.fitted_boundary()
    return {
        "rho0": flips[0],
        "rho1": flips[1],
        "predicted_eta": eta,
        "predicted_score": float(logit(eta)),
        "crossing_score": fitted,
        "bayes_risk": sample.risk(0),
        "predicted_risk": sample.risk(logit(eta)),
        "clean_risk": sample.risk(fitted),
    }


def _detection(sample: Sample, slope: float) -> Row:
    """How well confident learning finds the planted errors."""
    # The mean of an empty Series is NaN, without the warning that NumPy would give.
    flagged, wrong = pd.Series(sample.flagged()), pd.Series(sample.given != sample.truth)
    return {
        "slope": slope,
        "bayes_risk": sample.risk(0),
        "chance": wrong.mean(),
        "precision": wrong[flagged].mean(),
        "recall": flagged[wrong].mean(),
    }
