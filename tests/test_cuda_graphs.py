"""The opt-in ways to launch steps on CUDA, each against the ordinary one. Needs no Snakemake."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import STUDENT, learnable

from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.core.training_sets import training_sets
from goldcross.training import cuda_graphs, loop
from goldcross.training.batches import Images
from goldcross.training.checkpoints import Checkpoints
from goldcross.training.settings import Recipe
from goldcross.training.students import Student

STEPS = 40
OTHER_FAMILIES = (
    "convnext_atto",
    "vit_tiny_patch16_224",
    "efficientnet_b0",
    "swin_tiny_patch4_window7_224",
)
WITHOUT_BATCH_NORM = ("convnext", "vit", "swin")


def trained(name, size, hardware, *, resumed=False):
    """How far each weight moved, and the logits. It validates between steps, as `paper` does.

    If `resumed`, it is interrupted halfway and resumed. Half of the labels then count as
    weak ones with a corrected loss, so that this path is captured too.
    """
    dataset, pixels = learnable(320, size)
    torch.manual_seed(0)
    student = Student(name, size, 2, None).to(hardware.device)
    start = torch.cat([weight.detach().flatten() for weight in student.parameters()])
    images, validated = Images(pixels, np.arange(320), hardware.device), []

    def validate():
        validated.append(loop.predict(student, images, hardware))
        if resumed and len(validated) == 4:
            raise KeyboardInterrupt
        return len(validated)

    (labels,) = training_sets(dataset.targets, np.arange(320), np.arange(0), None)
    recipe = Recipe(1e-3, ["shift"], decay=True, patience=1, min_steps=STEPS, max_epochs=0)
    train = partial(loop.train, recipe=recipe, hardware=hardware, seed=0, validate=validate)
    checkpoints = None
    if resumed:
        checkpoints = Checkpoints(Path(f"{hardware.cuda}-{hardware.bf16}"), minutes=0)
        mixing = np.vstack([np.eye(4)[:2] * 0.8 + np.eye(4)[[1, 0]] * 0.2, np.eye(4)[2:]])
        labels = replace(labels, gold=np.arange(320) < 160, mixing=mixing)
        with pytest.raises(KeyboardInterrupt):
            train(student, images, labels, checkpoints=checkpoints)
    train(student, images, labels, checkpoints=checkpoints)
    counted = {int(n) for key, n in student.named_buffers() if "num_batches" in key}
    assert counted == (set() if name.startswith(WITHOUT_BATCH_NORM) else {STEPS})
    end = torch.cat([weight.detach().flatten() for weight in student.parameters()])
    return (end - start).cpu(), validated[-1]


@pytest.mark.parametrize("mode", ["graphs", "compiled"])
@pytest.mark.parametrize("resumed", [False, True])
def test_a_replayed_step_reads_each_batch_and_rate(monkeypatch, tmp_path, mode, resumed):
    """On a CPU, with a stand-in for the graph that calls the step on its fixed inputs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "Stream", lambda device: None)
    monkeypatch.setattr(cuda_graphs, "_on", nullcontext)
    monkeypatch.setattr(cuda_graphs, "_capture", lambda step, stream: step)
    monkeypatch.setattr(loop, "_STEPS_WORTH_COMPILING", 0)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager", fullgraph=True))
    cpu = Hardware(torch.device("cpu"), bf16=False)
    (expected, _), (moved, _) = (
        trained(STUDENT, 16, replace(cpu, cuda=own), resumed=resumed) for own in ("eager", mode)
    )
    assert (moved - expected).norm() < 0.01 * expected.norm()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
# torch 2.11 raises this warning itself, when it imports its compiler.
@pytest.mark.filterwarnings("ignore:`torch.jit.script_method` is deprecated:DeprecationWarning")
@pytest.mark.parametrize(
    ("name", "mode", "resumed"),
    [
        *((name, "graphs", False) for name in ("resnet18", "densenet121", *OTHER_FAMILIES)),
        ("resnet18", "graphs", True),
        *((name, "compiled", False) for name in ("resnet18", "densenet121")),
    ],
)
def test_a_gpu_trains_the_same_in_every_mode(monkeypatch, tmp_path, name, mode, resumed):
    monkeypatch.setattr(loop, "_STEPS_WORTH_COMPILING", 0)
    monkeypatch.chdir(tmp_path)
    fast = claim_hardware(2, cuda=mode)

    def outcome(**changes):
        return trained(f"{name}.untrained", 64, replace(fast, **changes), resumed=resumed)

    (moved, logits), (expected, expected_logits) = outcome(), outcome(cuda="eager")
    # Each kernel rounds differently, so allow about as much as a switch to float32 changes.
    exact, _ = outcome(cuda="eager", bf16=False)
    assert (moved - expected).norm() <= 1.5 * (exact - expected).norm() + 0.01 * expected.norm()
    assert moved.norm() == pytest.approx(expected.norm(), rel=0.1)
    assert np.mean((logits > 0) == (expected_logits > 0)) > 0.98
