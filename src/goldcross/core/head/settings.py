"""The head's priors. `benchmarks/head.py` chooses among variants of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HeadSettings:
    noise: float = 0.07  # The prior median of the noise's variance. That of the signal is 1.
    # A labeler's trust is about its scores' correlation with a class. Most labelers are weak, so
    # the prior is a narrow normal near 0, mixed with a wide one that has this share.
    share_of_wide_trust: float = 0.2
    class_trust_sd: float = 0.03  # How far one class's trust may differ from its labeler's.
    logit_scale: float = 3.0  # The prior median of the calibration's scale.


USUAL = HeadSettings()
