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
from goldcross.training.checkpoints import Checkpoints, Standing
from goldcross.training.cuda_graphs import Replayed
from goldcross.training.losses import batch_loss
from goldcross.training.settings import Recipe
from goldcross.training.students import Student

_WARM_UP_SHARE = 0.1
_STEPS_BETWEEN_CHECKS = 100  # Reading the loss makes the host wait for a GPU.
_STEPS_WORTH_COMPILING = 5000  # Compiling takes a minute or more.
_DIVERGED = "Training diverged. Lower `learning_rate` under `training` in the study."
# A CPU is fastest while a batch's activations fit its cache; a GPU wants them large.
_PIXELS_PER_CPU_BATCH = 48 * 96 * 96
_PIXELS_PER_GPU_BATCH = 512 * 96 * 96


def train(
    student: Student,
    images: Images,
    lesson: TrainingSet,
    recipe: Recipe,
    hardware: Hardware,
    *,
    seed: int,
    validate: Callable[[], float] | None = None,
    checkpoints: Checkpoints | None = None,
    title: str = "Training",
) -> int:
    """Train in place, and return the number of steps. With `validate`, keep the best epoch."""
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
    learn = _stepper(student, optimizer, lesson, hardware, steps)
    now = checkpoints.restore(student, optimizer) if checkpoints else Standing()
    batches = shuffled_batches(
        images, batch_size, recipe.augment, seed, hardware.device, now.step, lesson.parts
    )

    student.train()
    for step in progress(range(now.step + 1, steps + 1), steps - now.step, f"{title}, step"):
        now.step = step
        loss = learn(*next(batches), learning_rate(recipe, step, steps))
        saving = checkpoints if checkpoints and checkpoints.due else None
        if (saving or step % _STEPS_BETWEEN_CHECKS == 0) and not loss.isfinite():
            raise StudyError(_DIVERGED)
        if validate and step % epoch == 0:
            if (auc := validate()) > now.best_auc:
                now.best_auc, now.best_step = auc, step
                now.best_state = deepcopy(student.state_dict())
            elif (step - now.best_step) // epoch == recipe.patience:
                break
            student.train()
        if saving:
            saving.save(student, optimizer, now)
    if now.best_state:
        student.load_state_dict(now.best_state)
    return now.step


def _stepper(
    student: Student,
    optimizer: torch.optim.Adam,
    lesson: TrainingSet,
    hardware: Hardware,
    steps: int,
) -> Callable[..., Tensor]:
    targets, weights, weak, mixing = (
        torch.as_tensor(array, dtype=torch.float32, device=hardware.device)
        for array in (lesson.targets, lesson.weights, ~lesson.gold[:, None], lesson.mixing)
    )
    compiled = hardware.cuda == "compiled" and steps >= _STEPS_WORTH_COMPILING
    network = torch.compile(student, dynamic=False) if compiled else student

    def learn(index: Tensor, batch: Tensor, rate: Tensor | float) -> Tensor:
        optimizer.param_groups[0]["lr"] = rate
        with hardware.autocast():
            logits = network(batch)
        loss = batch_loss(logits, targets[index], weights[index], weak[index], mixing)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return learn if hardware.cuda == "eager" else Replayed(learn, hardware.device)


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    """Constant, or a linear warm-up and then a linear decay. Steps count from 1."""
    if not recipe.decay:
        return recipe.learning_rate
    peak = math.ceil(_WARM_UP_SHARE * steps)
    return recipe.learning_rate * min(step / peak, (steps + 1 - step) / (steps + 1 - peak))


@torch.no_grad()
def predict(student: Student, images: Images, hardware: Hardware) -> np.ndarray:
    """Logits of shape (images, classes)."""
    student.eval()
    budget = _PIXELS_PER_CPU_BATCH if hardware.device.type == "cpu" else _PIXELS_PER_GPU_BATCH
    batches = torch.arange(len(images), device=hardware.device).split(1 + budget // images.size**2)
    with hardware.autocast():
        shown = progress(batches, len(batches), "Predicting, batch")
        logits = torch.cat([student(images[index]) for index in shown]).cpu().numpy()
    if not np.isfinite(logits).all():
        raise StudyError(_DIVERGED)
    return logits
