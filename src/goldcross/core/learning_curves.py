"""The prior over learning curves, with and without weak labels.

A learning curve gives the AUC at each number of gold labels. Here every AUC is on the arcsine
scale of `fold_auc.to_skill`, which is 0 at chance and 1 when perfect. Gold labels are counted by
their effective sample size, so a rare class moves along its curve more slowly.

The model has two kinds of unknowns:

- Two shape parameters, with a uniform prior on the grid `SHAPES`.
- Independent standard normal latent variables, such as the labeler's quality.

Given the shape, every curve is linear in the latent variables. Measurements with normal errors
therefore give an exact posterior, a mixture of normals, which `decision.posterior` samples.
docs/method/backtest.md says which data the constants were set on, and how they do on others.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

# All pairs of `Curves.half_saturation` and `Curves.gold_exponent`.
SHAPES = list(product((3, 8, 20, 50), (0.6, 1.0)))
_NAMED_LATENTS = (
    "labeler",  # How good the labeler is.
    "weak ceiling",  # How far a head on unlimited weak labels departs from the labeler.
    "gold ceiling",  # How good a head on unlimited gold labels is.
    "training",  # What training the whole student adds to a head, on any labels.
    "training on gold",  # What it adds beyond that on gold labels.
    "training on weak",  # What it adds beyond that on weak labels.
    "training trend",  # How the gain from training changes with the gold count.
    "gold seed",  # The seed noise of the gold-only student.
    "merged seed",  # The seed noise of the merged student.
)
# The other latent variables weight radial basis functions, which let the gold-only and the merged
# curve each deviate smoothly from their shape. These are the centres, in log effective sample size.
_BASIS_CENTRES = np.arange(-1.0, 13)
N_LATENTS = len(_NAMED_LATENTS) + 2 * len(_BASIS_CENTRES)


@dataclass(frozen=True)
class Curves:
    """Draws of the learning curves. Each method returns one value for each draw, (draws,).

    A head is a linear model on the student's frozen features. A student is trained end to end.
    """

    latents: np.ndarray  # (draws, N_LATENTS)
    # The effective sample size at which a gold-only head reaches sqrt(1/2), or 71%, of its ceiling.
    half_saturation: np.ndarray | float
    # A merged model gives gold the weight (gold's share of the images) ** gold_exponent.
    gold_exponent: np.ndarray | float
    size_per_label: float  # The effective sample size that one gold label adds.
    weak_effective_size: np.ndarray  # (classes,), of the labeler's hard labels

    def labeler(self) -> np.ndarray:
        """The labeler's own scores."""
        return 0.4 + 0.3 * self._latent("labeler")

    def weak_only(self) -> np.ndarray:
        """A head on weak labels alone, which falls short if they are few or mostly of one class."""
        saturation = np.sqrt(self.weak_effective_size / (self.weak_effective_size + 10)).mean()
        return saturation * self._weak_ceiling()

    def gold_head(self, n_gold: float) -> np.ndarray:
        """A head on gold labels alone. With few labels, it matters more which ones were drawn."""
        deviation = np.hypot(0.02, 0.12 / np.sqrt(self._size(n_gold)))
        return self._saturating_curve(n_gold) + deviation * self._smooth_noise(n_gold, 0)

    def merged_head(self, n_gold: float, n_weak: float) -> np.ndarray:
        """A head on both kinds: a blend of weak only, and of gold labels for all of its images."""
        weight = self._gold_weight(n_gold, n_weak)
        blend = (1 - weight) * self.weak_only() + weight * self.gold_head(n_gold + n_weak)
        # The two sources make different errors, so together they usually beat their weighted mean.
        return blend + 0.1 * weight * (1 - weight) ** 0.5 * (1 + self._smooth_noise(n_gold, 1))

    def gold_student(self, n_gold: float) -> np.ndarray:
        """A student that is trained on gold labels alone."""
        seed_noise = 0.03 * self._latent("gold seed")
        return self.gold_head(n_gold) + self._training_gain(n_gold) + seed_noise

    def merged_student(self, n_gold: float, n_weak: float) -> np.ndarray:
        """A student that is trained on both kinds of labels."""
        if not n_weak:
            return self.gold_student(n_gold)
        weight = self._gold_weight(n_gold, n_weak)
        on_weak = 0.06 * self._latent("training") + 0.04 * self._latent("training on weak")
        gain = (1 - weight) * on_weak + weight * self._training_gain(n_gold + n_weak)
        return self.merged_head(n_gold, n_weak) + gain + 0.03 * self._latent("merged seed")

    def _weak_ceiling(self) -> np.ndarray:
        return 0.02 + 0.85 * self.labeler() + 0.1 * self._latent("weak ceiling")

    def _saturating_curve(self, n_gold: float) -> np.ndarray:
        weak, size = self._weak_ceiling(), self._size(n_gold)
        ceiling = weak + 0.33 * (1 - weak) + 0.17 * self._latent("gold ceiling")
        return ceiling * np.sqrt(size / (size + self.half_saturation))

    def _training_gain(self, n_gold: float) -> np.ndarray:
        """What training the whole student on gold labels adds to a head."""
        trend = 0.02 * np.log(self._size(n_gold) / 25) * self._latent("training trend")
        return 0.06 * self._latent("training") + 0.04 * self._latent("training on gold") + trend

    def _gold_weight(self, n_gold: float, n_weak: float) -> np.ndarray:
        return np.power(n_gold / (n_gold + n_weak), self.gold_exponent)

    def _size(self, n_gold: float) -> float:
        return n_gold * self.size_per_label

    def _latent(self, name: str) -> np.ndarray:
        return self.latents[:, _NAMED_LATENTS.index(name)]

    def _smooth_noise(self, n_gold: float, curve: int) -> np.ndarray:
        """A Gaussian process of unit variance. `curve` is 0 for gold only, and 1 for merged."""
        position = np.clip(np.log(self._size(n_gold)), _BASIS_CENTRES[0], _BASIS_CENTRES[-1])
        basis = np.exp(-((position - _BASIS_CENTRES) ** 2) / 2)
        weights = self.latents[:, len(_NAMED_LATENTS) :].reshape(len(self.latents), 2, -1)
        return weights[:, curve] @ basis / np.linalg.norm(basis)
