"""Time `find_label_errors` against cleanlab's `confident_learning` filter, on the same arrays."""

import timeit
from functools import partial

import numpy as np
from cleanlab.filter import find_label_issues
from scipy.special import softmax
from timing import show_ratio

from goldcross import find_label_errors

SIZES = [(1000, 2), (1_000_000, 10), (10_000_000, 10), (50_000, 1000)]
FLIPPED = 0.2


def noisy_example(count: int, classes: int, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(classes, size=count), rng.standard_normal((count, classes), dtype)
    logits[np.arange(count), truth] += 1 + np.log(classes) / 2
    labels = np.where(rng.random(count) < FLIPPED, rng.integers(classes, size=count), truth)
    return labels, softmax(2 * logits, axis=1)


def label_errors(options):
    finders = [partial(find_label_issues, filter_by="confident_learning"), find_label_errors]
    for count, classes in SIZES:
        for dtype in (np.float32, np.float64)[: 1 if count > 10**6 else 2]:
            calls = [partial(find, *noisy_example(count, classes, dtype)) for find in finders]
            theirs, ours = (call() for call in calls)
            seconds = np.array(
                [[timeit.timeit(c, number=1) for c in calls] for _ in range(options.rounds)]
            )
            differ = f"{(ours != theirs).sum():,} flags differ"
            show_ratio(f"{count:,} x {classes:,}, {dtype.__name__}; {differ}", *seconds.T)
