"""`find_label_errors` beside cleanlab's `confident_learning` filter, on the same arrays.

python benchmarks/label_errors.py
"""

import timeit
from functools import partial

import numpy as np
from cleanlab.filter import find_label_issues
from scipy.special import softmax

from goldcross import find_label_errors

SIZES = [(1000, 2), (1_000_000, 10), (10_000_000, 10), (50_000, 1000)]
FLIPPED, ROUNDS = 0.2, 3


def noisy_example(count: int, classes: int, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(classes, size=count), rng.standard_normal((count, classes), dtype)
    logits[np.arange(count), truth] += 1 + np.log(classes) / 2
    labels = np.where(rng.random(count) < FLIPPED, rng.integers(classes, size=count), truth)
    return labels, softmax(2 * logits, axis=1)


if __name__ == "__main__":
    rivals = [partial(find_label_issues, filter_by="confident_learning"), find_label_errors]
    print("| Probabilities | Speed-up: median (range) | Flags | That differ |")
    for count, classes in SIZES:
        for dtype in (np.float32, np.float64)[: 1 if count > 10**6 else 2]:
            calls = [partial(find, *noisy_example(count, classes, dtype)) for find in rivals]
            theirs, ours = (call() for call in calls)
            seconds = np.array([[timeit.timeit(c, number=1) for c in calls] for _ in range(ROUNDS)])
            low, middle, high = np.quantile(seconds[:, 0] / seconds[:, 1], [0, 0.5, 1])
            print(
                f"| {count:,} x {classes:,}, {dtype.__name__} | {middle:.1f} ({low:.1f} to "
                f"{high:.1f}) | {ours.sum():,} | {(ours != theirs).sum():,} |"
            )
