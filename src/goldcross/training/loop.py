"""The one training loop, for every device."""

import math
from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from goldcross.base.errors import StudyError
from goldcross.base.hardware import Hardware
from goldcross.base.logs import progress
from goldcross.core.training_sets import TrainingSet
from goldcross.training.batches import Images, shuffled_batches
from goldcross.training.checkpoints import Checkpoints, TrainingState
from goldcross.training.cuda_graphs import Replayed
from goldcross.training.losses import batch_loss
from goldcross.training.settings import Recipe
from goldcross.training.students import Student

_WARM_UP_SHARE = 0.1
_STEPS_BETWEEN_CHECKS = 100  # Reading the loss makes the host wait for a GPU.
_STEPS_WORTH_COMPILING = 5000  # Compiling takes a minute or more.
_DIVERGED = "Training diverged. Lower `learning_rate` under `training` in the study."
# A CPU predicts fastest while a batch's activations fit its cache. A GPU needs large batches.
_PIXELS_PER_CPU_BATCH = 48 * 96 * 96
_PIXELS_PER_GPU_BATCH = 512 * 96 * 96


def train(
    student: Student,
    images: Images,
    training_set: TrainingSet,
    recipe: Recipe,
    hardware: Hardware,
    *,
    seed: int,
    validate: Callable[[], float] | None = None,
    checkpoints: Checkpoints | None = None,
    title: str = "Training",
) -> int:
    """Train the student in place, and return the number of steps.

    `validate` returns the student's validation AUC. If it is given, training stops early, and the
    student ends with the weights of its best epoch.
    """
    count = len(images)
    batch_size = max(2, min(recipe.batch_size, count))  # Batch norm needs two images.
    epoch = math.ceil(count / batch_size)
    steps = max(recipe.max_epochs * epoch, recipe.min_steps or 0)
    optimizer = torch.optim.Adam(
        student.parameters(),
        weight_decay=recipe.weight_decay,
        fused=True,
        capturable=hardware.cuda != "eager",
    )
    take_step = _step_function(student, optimizer, training_set, hardware, steps)
    state = checkpoints.restore(student, optimizer) if checkpoints else TrainingState()
    batches = shuffled_batches(
        images, batch_size, recipe.augment, seed, hardware.device, state.step, training_set.parts
    )

    student.train()
    for step in progress(range(state.step + 1, steps + 1), steps - state.step, f"{title}, step"):
        state.step = step
        loss = take_step(*next(batches), learning_rate(recipe, step, steps))
        saving = checkpoints if checkpoints and checkpoints.due else None
        if (saving or step % _STEPS_BETWEEN_CHECKS == 0) and not loss.isfinite():
            raise StudyError(_DIVERGED)
        if validate and step % epoch == 0:
            if (auc := validate()) > state.best_auc:
                state.best_auc, state.best_step = auc, step
                state.best_state = deepcopy(student.state_dict())
            elif (step - state.best_step) // epoch == recipe.patience:
                break
            student.train()
        if saving:
            saving.save(student, optimizer, state)
    if state.best_state:
        student.load_state_dict(state.best_state)
    return state.step


def _step_function(
    student: Student,
    optimizer: torch.optim.Adam,
    training_set: TrainingSet,
    hardware: Hardware,
    steps: int,
) -> Callable[..., Tensor]:
    targets, weights, weak, mixing = (
        torch.as_tensor(array, dtype=torch.float32, device=hardware.device)
        for array in (
            training_set.targets,
            training_set.weights,
            ~training_set.gold[:, None],
            training_set.mixing,
        )
    )
    compiled = hardware.cuda == "compiled" and steps >= _STEPS_WORTH_COMPILING
    network = torch.compile(student, dynamic=False) if compiled else student

    def take_step(index: Tensor, batch: Tensor, rate: Tensor | float) -> Tensor:
        optimizer.param_groups[0]["lr"] = rate
        with hardware.autocast():
            logits = network(batch)
        loss = batch_loss(logits, targets[index], weights[index], weak[index], mixing)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return take_step if hardware.cuda == "eager" else Replayed(take_step, hardware.device)


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    """The rate at a step, counted from 1: constant, or a linear warm-up and a linear decay."""
    if not recipe.decay:
        return recipe.learning_rate
    peak = math.ceil(_WARM_UP_SHARE * steps)
    return recipe.learning_rate * min(step / peak, (steps + 1 - step) / (steps + 1 - peak))


def evaluation_batch_size(side: int, hardware: Hardware) -> int:
    budget = _PIXELS_PER_CPU_BATCH if hardware.device.type == "cpu" else _PIXELS_PER_GPU_BATCH
    return 1 + budget // side**2


@torch.no_grad()
def predict(student: Student, images: Images, hardware: Hardware) -> np.ndarray:
    """The student's logits, of shape (images, classes)."""
    student.eval()
    size = evaluation_batch_size(images.size, hardware)
    batches = torch.arange(len(images), device=hardware.device).split(size)
    with hardware.autocast():
        shown = progress(batches, len(batches), "Predicting, batch")
        logits = torch.cat([student(images[index]) for index in shown]).cpu().numpy()
    if not np.isfinite(logits).all():
        raise StudyError(_DIVERGED)
    return logits
