"""Label noise: what it does to a posterior, how to measure it, and how to find wrong labels.

Labels are class numbers of shape (n,), or for a multi-label task, 0/1 flags of shape (n, classes).
Entry [i, j] of a transition matrix is the probability that true class i gets label j. A
multi-label task has one 2 x 2 matrix for each class, in shape (classes, 2, 2).
"""

from goldcross.noise.confident import confident_joint, find_label_errors
from goldcross.noise.crossval import out_of_sample_probabilities
from goldcross.noise.posterior import (
    clean_posterior,
    flip_matrix,
    noisy_posterior,
    shifted_threshold,
)
from goldcross.noise.transitions import Transition, estimate_transition, transition_from_joint

__all__ = [
    "Transition",
    "clean_posterior",
    "confident_joint",
    "estimate_transition",
    "find_label_errors",
    "flip_matrix",
    "noisy_posterior",
    "out_of_sample_probabilities",
    "shifted_threshold",
    "transition_from_joint",
]
