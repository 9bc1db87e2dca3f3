"""The AUC that the head is likely to reach with more gold labels."""

import numpy as np

from goldcross.core.fold_auc import to_auc, to_skill
from goldcross.core.head.scores import Interval

_GAP_KEPT, _GAP_SD = 0.85, 0.1


def forecast_auc(now: Interval, factor: float) -> Interval:
    """The AUC with `factor` times as many labels, from today's cross-validated one."""
    kept = _GAP_KEPT ** np.log2(factor)
    gaps = kept * (1 - to_skill(np.array([now.value, now.low, now.high])))
    return Interval(*to_auc(1 - gaps).tolist())
