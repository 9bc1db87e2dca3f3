"""The opt-in ways to launch steps on CUDA, each against the ordinary one. Needs no Snakemake."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from helpers import STUDENT, learnable

from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.core.training_sets import training_sets
from goldcross.training import cuda_graphs, loop
from goldcross.training.batches import Images
from goldcross.training.settings import Recipe
from goldcross.training.students import Student

STEPS = 40


def trained(name, size, hardware):
    """How far each weight moved, and the logits. It validates between steps, as `paper` does."""
    dataset, pixels = learnable(320, size)
    torch.manual_seed(0)
    student = Student(name, size, 2, None).to(hardware.device)
    start = torch.cat([weight.detach().flatten() for weight in student.parameters()])
    images, validated = Images(pixels, np.arange(320), hardware.device), []

    def validate():
        validated.append(loop.predict(student, images, hardware))
        return len(validated)

    (all_gold,) = training_sets(dataset.targets, np.arange(320), np.arange(0), None)
    recipe = Recipe(1e-3, ["shift"], decay=True, patience=1, min_steps=STEPS, max_epochs=0)
    loop.train(student, images, all_gold, recipe, hardware, seed=0, validate=validate)
    assert {int(n) for key, n in student.named_buffers() if "num_batches" in key} == {STEPS}
    end = torch.cat([weight.detach().flatten() for weight in student.parameters()])
    return (end - start).cpu(), validated[-1]


@pytest.mark.parametrize("mode", ["graphs", "compiled"])
def test_a_replayed_step_reads_each_batch_and_rate(monkeypatch, mode):
    """On a CPU, with a stand-in for the graph that calls the step on its fixed inputs."""
    monkeypatch.setattr(torch.cuda, "Stream", lambda device: None)
    monkeypatch.setattr(cuda_graphs, "_on", nullcontext)
    monkeypatch.setattr(cuda_graphs, "_capture", lambda step, stream: step)
    monkeypatch.setattr(loop, "_STEPS_WORTH_COMPILING", 0)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager", fullgraph=True))
    cpu = Hardware(torch.device("cpu"), bf16=False)
    (expected, _), (moved, _) = (
        trained(STUDENT, 16, replace(cpu, cuda=m)) for m in ("eager", mode)
    )
    assert (moved - expected).norm() < 0.01 * expected.norm()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("mode", ["graphs", "compiled"])
@pytest.mark.parametrize("name", ["resnet18.untrained", "densenet121.untrained"])
def test_cuda_trains_the_same_in_every_mode(monkeypatch, name, mode):
    monkeypatch.setattr(loop, "_STEPS_WORTH_COMPILING", 0)
    fast = claim_hardware(2, cuda=mode)
    moved, logits = trained(name, 64, fast)
    expected, expected_logits = trained(name, 64, replace(fast, cuda="eager"))
    # Each kernel rounds differently, so allow about as much as a switch to float32 changes.
    exact, _ = trained(name, 64, replace(fast, cuda="eager", bf16=False))
    assert (moved - expected).norm() <= 1.5 * (exact - expected).norm() + 0.01 * expected.norm()
    assert moved.norm() == pytest.approx(expected.norm(), rel=0.1)
    assert np.mean((logits > 0) == (expected_logits > 0)) > 0.98
