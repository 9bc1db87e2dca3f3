"""The AUC that the head is likely to reach with more gold labels."""

import numpy as np

from goldcross.core.fold_auc import Z_90, to_auc, to_skill
from goldcross.core.head.scores import Interval

# On the arcsine scale, where 0 is chance and 1 is perfect, learning curves are close to logistic
# in the logarithm of the labels. Each doubling adds about this share of skill * (1 - skill).
_GROWTH = 0.25
_LEAST_GAIN = 0.005  # Even a head that seems to be at chance, or perfect, tends to improve.
_GAIN_SD = 0.025  # How much the gain of a doubling varies between data sets and draws.
# An AUC from few labels is partly luck, so it is first pulled toward this normal prior.
_USUAL_SKILL, _USUAL_SKILL_SD = 0.5, 0.35
_ERROR_FACTOR = 1.07  # Folds share their training images, which today's interval does not count.


def forecast_auc(now: Interval, factor: float) -> Interval:
    """The AUC with `factor` times as many random labels, from today's cross-validated one."""
    doublings = np.log2(factor)
    skill, low = to_skill(np.array([now.value, now.low]))
    error = (skill - low) / Z_90
    weight = _USUAL_SKILL_SD**2 / (_USUAL_SKILL_SD**2 + error**2)
    skill = weight * skill + (1 - weight) * _USUAL_SKILL
    learnt = np.clip(skill, 0, 1)
    expected = skill + doublings * (_GROWTH * learnt * (1 - learnt) + _LEAST_GAIN)
    margin = Z_90 * np.hypot(_ERROR_FACTOR * error * np.sqrt(weight), _GAIN_SD * doublings)
    return Interval(*to_auc(expected + np.array([0, -margin, margin])).tolist())


def forecast_gain(now: Interval, factor: float) -> float:
    """How much AUC `factor` times as many labels would add, apart from today's luck."""
    return forecast_auc(now, factor).value - forecast_auc(now, 1).value
