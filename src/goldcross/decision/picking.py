"""Pick among a data set's images, for an expert or for a study's `draw: active`."""

from dataclasses import replace

import numpy as np

from goldcross.core.picks import Picker, PickingPool, replay_picks
from goldcross.data.dataset import Dataset
from goldcross.data.draw import gold_order
from goldcross.decision.head import HeadInputs


def picking_pool(inputs: HeadInputs, order: np.ndarray, pictures: np.ndarray) -> PickingPool:
    """Its rows are the data set's indices. See `PickingPool` for `order` and `pictures`."""
    dataset = inputs.dataset
    groups = np.unique(dataset.group, return_inverse=True)[1]
    return PickingPool(
        inputs.embeddings, inputs.widths, inputs.priors, groups, pictures, order, dataset.exclusive
    )


def with_pick_order(inputs: HeadInputs, seed: int, count: int) -> Dataset:
    """The data set with `count` picks replayed on its gold labels. The rest follow at random."""
    dataset = inputs.dataset
    order = gold_order(dataset, seed, "random")
    if not count:
        return replace(dataset, pick_order=order)
    picker = Picker(picking_pool(inputs, order, dataset.row), order[:0])
    rows, is_random = replay_picks(picker, dataset.targets, count)
    picked = np.zeros(len(dataset.image), bool) if dataset.picked is None else dataset.picked.copy()
    picked[rows[~is_random]] = True
    return replace(dataset, picked=picked, pick_order=np.r_[rows, order[~np.isin(order, rows)]])
