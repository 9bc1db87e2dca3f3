"""The head's constants. `benchmarks/head.py` chooses among variants of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HeadSettings:
    sharpness: float = 1.0  # The kernel is exp(sharpness * (cosine - 1)).
    # The kernel's eigenvalues on the pool are raised to this power. Above 1, the directions in
    # which the unlabelled images vary most count for more.
    spectral_power: float = 1.0
    # The medians of the log-normal priors on the variances of the signal and of the noise.
    signal: float = 1.0
    noise: float = 0.2
    # The normal prior on a labeler's trust, which is about its scores' correlation with a class.
    trust_mean: float = 0.2
    trust_sd: float = 0.25
    class_trust_sd: float = 0.1  # How far one class's trust may differ from the labeler's.
    logit_scale: float = 1.3  # The calibration's prior median.
