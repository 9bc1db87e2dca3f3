"""Measure whether a network sees the whole of its input."""

import math
from collections.abc import Iterator
from contextlib import ExitStack

import torch
from torch import Tensor, nn

# For each convolution: the shape of its input, and that of its output.
Shapes = dict[nn.Conv2d, tuple[torch.Size, torch.Size]]


class PartlySeen(Exception):
    """The network ignores an edge of its input. No side below `next_side` would do better."""

    def __init__(self, next_side: int) -> None:
        super().__init__("it ignores an edge of the image")
        self.next_side = next_side


@torch.no_grad()
def trace_whole_image(network: nn.Module, side: int) -> Shapes:
    """Run the network once. Raise PartlySeen unless it reads all of a square of this side.

    Kernels and patches start at the top left, so the bottom right pixel is the first to be left
    out. The test image has NaN there, and the output has NaN only if the network read that pixel.
    Even a weight of zero passes NaN on, so the answer does not depend on the weights.
    """
    shapes: Shapes = {}

    def require_whole_patches(conv: nn.Conv2d, inputs: tuple[Tensor]) -> None:
        # NaN cannot show this at a patch merging: a little of the dropped row has leaked into its
        # neighbours by then, through residual branches that may weigh a millionth.
        length, patch = inputs[0].shape[-1], conv.stride[1]
        if conv.kernel_size == conv.stride and conv.padding == (0, 0) and length % patch:
            pixels_per_step = max(1, round(side / length))
            whole = math.ceil(length / patch) * patch * pixels_per_step
            raise PartlySeen(max(side + 1, whole))

    def record(conv: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        shapes[conv] = inputs[0].shape, output.shape

    image = torch.zeros(1, 3, side, side)
    image[..., -1, -1] = math.nan
    with ExitStack() as hooks:
        for conv in _convolutions(network):
            hooks.enter_context(conv.register_forward_pre_hook(require_whole_patches))
            hooks.enter_context(conv.register_forward_hook(record))
        if not network.eval()(image).isnan().any():
            raise PartlySeen(side + 1)
    return shapes


def _convolutions(network: nn.Module) -> Iterator[nn.Conv2d]:
    """The plain convolutions. Subclasses are left out, as they may pad their input themselves."""
    return (module for module in network.modules() if type(module) is nn.Conv2d)
