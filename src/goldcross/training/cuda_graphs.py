"""Launch a training step's thousands of small kernels at once, as a CUDA graph."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

_ORDINARY_CALLS = 3  # Adam's moments, cuDNN's plans and compiled kernels must exist by then.


class Replayed:
    """Wraps a step whose inputs keep their shapes. Each call takes exactly one step.

    The first few calls run the step as usual. The next records it as a graph, and from then on
    each call replays that graph.
    """

    def __init__(self, step: Callable[..., Tensor], device: torch.device) -> None:
        self._step, self._device, self._calls = step, device, 0
        self._stream = torch.cuda.Stream(device)
        self._inputs: list[Tensor] = []  # A graph reads and writes the same memory each time.

    def __call__(self, *inputs: Tensor | float) -> Tensor:
        self._calls += 1
        if not self._inputs:
            self._inputs = [torch.as_tensor(given, device=self._device).clone() for given in inputs]
        for fixed, given in zip(self._inputs, inputs, strict=True):
            fixed[...] = given
        if self._calls <= _ORDINARY_CALLS:
            with _on(self._stream):
                return self._step(*self._inputs)
        if self._calls == _ORDINARY_CALLS + 1:
            self._replay = _capture(lambda: self._step(*self._inputs), self._stream)
        return self._replay()


@contextmanager
def _on(stream: torch.cuda.Stream) -> Iterator[None]:
    usual = torch.cuda.current_stream()
    stream.wait_stream(usual)
    with torch.cuda.stream(stream):
        yield
    usual.wait_stream(stream)


def _capture(step: Callable[[], Tensor], stream: torch.cuda.Stream) -> Callable[[], Tensor]:
    """Record the step's kernels without running them, and return a function that runs them."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        output = step()

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay
