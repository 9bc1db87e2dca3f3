"""The head's priors. `benchmarks/head.py` chooses among variants of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HeadSettings:
    noise: float = 0.07  # The prior median of the noise's variance. That of the signal is 1.
    # A labeler's trust is about its scores' correlation with a class. Most labelers are weak, so
    # the prior is a narrow normal near 0, mixed with a wide one. Each is a mean and a standard
    # deviation. Higher means would gain a little with a good labeler, and lose more with a bad one.
    narrow_trust: tuple[float, float] = (0.04, 0.1)
    wide_trust: tuple[float, float] = (0.2, 0.4)
    share_of_wide_trust: float = 0.2
    class_trust_sd: float = 0.03  # How far one class's trust may differ from its labeler's.
    logit_scale: float = 3.0  # The prior median of the calibration's scale.


USUAL = HeadSettings()
