"""The design effect: how much correlation within groups inflates the variance of an estimate.

Images of one patient tend to be right or wrong together, so they carry less information than as
many independent images. A count divided by the design effect is the effective sample size.
"""

import numpy as np


def variance_ratio(terms: np.ndarray, sums: np.ndarray) -> float:
    """The variance of a total if its terms are clustered, over that if they are independent.

    `terms` are deviations from the mean, and `sums` holds their sum in each cluster. Both may have
    any shape.
    """
    return float((sums**2).sum() / ((terms**2).sum() or 1))


def design_effect(events: np.ndarray, groups: np.ndarray) -> float:
    """The design effect for the rate of some events, which is at least 1.

    `events` is (examples,) or (examples, entries) of bool, and `groups` is (examples,).
    """
    if len(groups) != len(events):
        raise ValueError(f"`groups` has {len(groups)} entries, for {len(events)} examples.")
    if not events.any():
        return 1
    rates = events.reshape(len(events), -1).mean(axis=1)
    deviations = rates - rates.mean()
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], deviations)
    return max(1, variance_ratio(deviations, by_group))
