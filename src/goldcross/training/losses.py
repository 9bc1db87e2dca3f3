"""Binary cross-entropy on each class, and its forward correction for weak labels."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def batch_loss(
    logits: Tensor, targets: Tensor, weights: Tensor, weak: Tensor, mixing: Tensor
) -> Tensor:
    """`weak` is (images, 1). `mixing` is as `labeling.forward` makes it, or empty."""
    if not mixing.numel():
        return binary_cross_entropy_with_logits(logits, targets, weights)
    plain = binary_cross_entropy_with_logits(logits, targets, reduction="none")
    said = torch.cat([logits, -logits], dim=1).sigmoid() @ mixing
    # In Poisson's form, which is the same loss once the outputs sum to 1, and pulls them there.
    sides = said - torch.cat([targets, 1 - targets], dim=1) * said.clamp(min=1e-12).log()
    corrected = sides.unflatten(1, (2, -1)).sum(dim=1) - 1
    return (weights * (plain + weak * (corrected - plain))).mean()
