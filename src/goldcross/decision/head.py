"""Fit the head to a data set's gold labels, with its labelers as the prior."""

from dataclasses import dataclass, replace

import numpy as np

from goldcross.core.head.fitting import Fitted, fit_head
from goldcross.core.head.forecast import forecast_auc
from goldcross.core.head.pool import Pool
from goldcross.core.linear import log_probabilities
from goldcross.data.dataset import Dataset
from goldcross.model.head_result import HeadResult

FORECAST_FACTORS = (2, 4)


@dataclass(frozen=True)
class HeadInputs:
    dataset: Dataset
    priors: list[np.ndarray]  # For each labeler, its scores, (images, classes).
    embeddings: np.ndarray  # (images, dimensions): the encoders' vectors, side by side
    widths: list[int]

    def pool(self, gold: np.ndarray) -> Pool:
        """Its rows are those of `dataset.pool`. No test image and no label has a part in it."""
        images = self.dataset.pool
        priors = [scores[images] for scores in self.priors]
        labelled, groups = images.searchsorted(gold), self.dataset.group[images]
        return Pool.build(
            self.embeddings[images], self.widths, priors, labelled=labelled, groups=groups
        )


def fit_case(inputs: HeadInputs, gold: np.ndarray) -> Fitted:
    """The head on the images `gold`, which are indices into the data set, and lie in its pool."""
    dataset = inputs.dataset
    rows, targets, groups = (
        dataset.pool.searchsorted(gold),
        dataset.targets[gold],
        dataset.group[gold],
    )
    pool, picked = inputs.pool(gold), ~np.isin(gold, dataset.representative(gold))
    return fit_head(pool, rows, targets, groups, exclusive=dataset.exclusive, picked=picked)


def with_budget(result: HeadResult, budget: int | None) -> HeadResult:
    """The same result, with a forecast for `budget` more labels if that is in the tested range."""
    auc, n_gold = result.scores.auc, len(result.gold)
    if not (budget and auc) or n_gold + budget > FORECAST_FACTORS[-1] * n_gold:
        return result
    asked = {n_gold + budget: forecast_auc(auc, 1 + budget / n_gold)}
    return replace(result, forecast=sorted((asked | dict(result.forecast)).items()))


def head_result(inputs: HeadInputs) -> HeadResult:
    """The head on all gold labels of the pool, with its predictions for any test split."""
    gold, test = inputs.dataset.labelled_in("train"), inputs.dataset.labelled_in("test")
    fitted = fit_case(inputs, gold)
    logits = fitted.head.logits(inputs.embeddings)
    logits[inputs.dataset.pool] -= fitted.own_parts
    probabilities = np.exp(log_probabilities(logits, exclusive=fitted.head.exclusive))
    probabilities[gold] = fitted.held_out
    auc = fitted.scores.auc
    return HeadResult(
        head=fitted.head,
        gold=gold,
        probabilities=probabilities,
        scores=fitted.scores,
        trust=fitted.trust,
        test=test,
        forecast=[(len(gold) * own, forecast_auc(auc, own)) for own in FORECAST_FACTORS if auc],
    )
