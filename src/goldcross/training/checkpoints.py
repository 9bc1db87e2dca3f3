"""Save a cell's training now and then, so that it resumes exactly where it was."""

import json
import math
import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from goldcross.base.files import Location, atomic, intact, require_room
from goldcross.base.logs import log

_NUMBERS = ("step", "best_step", "best_auc")


@dataclass
class TrainingState:
    """How far training has come."""

    step: int = 0
    best_step: int = 0
    best_auc: float = -math.inf
    best_state: dict[str, Tensor] = field(default_factory=dict)


class Checkpoints:
    def __init__(self, path: Path, minutes: float) -> None:
        self.path, self._interval = path, 60 * minutes
        self._started = self._saved = time.monotonic()

    @property
    def seconds(self) -> float:
        """The time spent on the cell, including that of an earlier run which it resumed."""
        return time.monotonic() - self._started

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved >= self._interval

    def next_stage(self) -> None:
        """Use another file from here on, so that each stage resumes from its own."""
        self.path = self.path.with_stem(f"{self.path.stem}-next")

    def save(
        self, student: nn.Module, optimizer: torch.optim.Optimizer, state: TrainingState
    ) -> None:
        parts = {"student": student.state_dict(), "best": state.best_state}
        parts |= {str(n): moments for n, moments in optimizer.state_dict()["state"].items()}
        parts["random"] = {"state": torch.get_rng_state()}
        tensors = {
            f"{part}/{name}": _on_cpu(tensor)
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        numbers = {name: getattr(state, name) for name in _NUMBERS} | {"seconds": self.seconds}
        require_room(self.path, sum(tensor.nbytes for tensor in tensors.values()))
        with atomic(self.path) as partial:
            save_file(tensors, partial, metadata={"numbers": json.dumps(numbers)})
        self._saved = time.monotonic()
        log.debug("Saved a checkpoint at step %d.", state.step)

    def restore(self, student: nn.Module, optimizer: torch.optim.Optimizer) -> TrainingState:
        """Load the checkpoint into the student and the optimizer, if there is one."""
        if not self.path.exists():
            return TrainingState()
        parts: dict[str, dict[str, Tensor]] = {}
        with intact(self.path), safe_open(self.path, "pt") as file:
            numbers = json.loads(file.metadata()["numbers"])
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        student.load_state_dict(parts["student"])
        torch.set_rng_state(parts["random"]["state"])
        for number, parameter in enumerate(student.parameters()):
            for name, saved in parts.get(str(number), {}).items():
                # Fused Adam reads its moments as if they were laid out like their parameter.
                like = saved.to(parameter.device) if name == "step" else torch.empty_like(parameter)
                optimizer.state[parameter][name] = like.copy_(saved)
        self._started -= numbers.pop("seconds")
        log.info("Resuming from the checkpoint at step %d.", numbers["step"])
        return TrainingState(**numbers, best_state=parts.get("best", {}))


def save_student(student: nn.Module, path: Location, steps: int) -> None:
    tensors = {name: _on_cpu(tensor) for name, tensor in student.state_dict().items()}
    with atomic(path) as partial:
        save_file(tensors, partial, metadata={"steps": str(steps)})


def load_student(student: nn.Module, path: Location) -> int:
    """Load saved weights into the student, and return how many steps they were trained for."""
    with intact(path), safe_open(path, "pt") as file:
        student.load_state_dict(load_file(path))
        return int(file.metadata()["steps"])


def _on_cpu(tensor: Tensor) -> Tensor:
    return tensor.to("cpu", memory_format=torch.contiguous_format, copy=True)
