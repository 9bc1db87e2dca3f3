"""Binary cross-entropy on each class, and its forward correction for weak labels."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def batch_loss(
    logits: Tensor, targets: Tensor, weights: Tensor, weak: Tensor, mixing: Tensor
) -> Tensor:
    """The weighted mean loss of a batch.

    `logits`, `targets` and `weights` have shape (images, classes). `weak` has shape (images, 1),
    and is 1 for an image with a weak label. `mixing` is the matrix from `noise.forward`. If it is
    empty, the loss is not corrected.
    """
    if not mixing.numel():
        return binary_cross_entropy_with_logits(logits, targets, weights)
    plain = binary_cross_entropy_with_logits(logits, targets, reduction="none")
    expected = torch.cat([logits, -logits], dim=1).sigmoid() @ mixing
    # Sigmoid outputs need not sum to 1, so this is the Poisson form of the cross-entropy. It pulls
    # their sum toward 1, where the two forms are equal.
    sides = expected - torch.cat([targets, 1 - targets], dim=1) * expected.clamp(min=1e-12).log()
    corrected: Tensor = sides.unflatten(1, (2, -1)).sum(dim=1) - 1
    return (weights * (plain + weak * (corrected - plain))).mean()
