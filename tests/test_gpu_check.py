"""A GPU that torch cannot use stops the run before its first cell."""

import os
import re
import warnings
from pathlib import Path

import pytest
import torch
from helpers import STUDENT, edit, launch

from goldcross.base.gpu_check import gpu_problem
from goldcross.base.hardware import claim_hardware

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")

OLD_DRIVER = "CUDA initialization: The NVIDIA driver on your system is too old (found 12020)."
OLD_CARD = "CUDA error: no kernel image is available for execution on the device"


def fail_on_cuda(monkeypatch, error, warning=None):
    def ones(*_, **__):
        if warning:
            warnings.warn(warning, stacklevel=1)
        raise RuntimeError(error)

    monkeypatch.setattr(torch, "ones", ones)
    monkeypatch.setattr(torch.version, "cuda", "13.2")


@pytest.fixture
def unusable_card(project, monkeypatch):
    """The driver lists a card, and torch cannot use it."""
    (tool := project / "bin/nvidia-smi").parent.mkdir()
    tool.write_text("#!/bin/sh\necho 'GPU 0: Tesla K80 (UUID: GPU-0)'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    edit(Path("small.yaml"), "weak: [0, 30], seeds: 2", "weak: 0, seeds: 1")


@pytest.mark.parametrize(
    ("error", "warning", "cure"),
    [
        ("CUDA is not available", OLD_DRIVER, "too old for CUDA 13.2. Update the driver"),
        (OLD_CARD, None, "does not support the card"),
        ("No CUDA GPUs are available", None, "`nvidia-smi` lists a card"),
    ],
)
def test_each_cause_has_its_cure(monkeypatch, error, warning, cure):
    fail_on_cuda(monkeypatch, error, warning)
    assert cure in gpu_problem()


def test_a_job_that_was_given_no_gpu_passes_over_an_unusable_card(monkeypatch):
    fail_on_cuda(monkeypatch, OLD_CARD)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    assert claim_hardware(1).device.type == "cpu"


def test_a_run_that_asks_for_a_gpu_starts_no_cell(project):
    options = "--profile", "profiles/gpus", "--retries", "0", "--until", "train"
    failed = launch("goldcross", "run", "small.yaml", *options, check=False)
    assert failed.returncode
    assert "Error: This run asks for a GPU, but torch" in failed.stderr
    assert not list(Path("results").rglob("train.log"))


@pytest.mark.slow
def test_an_unusable_card_stops_a_long_study_unless_cpus_are_chosen(unusable_card):
    edit(Path("small.yaml"), "min_steps: 150", "min_steps: 100000000")
    failed = launch("goldcross", "run", "small.yaml", "--until", "train", check=False)
    assert "Error: This machine has an NVIDIA card" in failed.stderr
    assert not list(Path("results").rglob("train.log"))
    planned = launch(
        "goldcross", "run", "small.yaml", "-n", "--verbose", "--resources", "gpu=0"
    ).stdout
    assert "rule train" in planned
    assert "gpu_check" not in planned


@pytest.mark.slow
def test_a_short_study_says_that_it_runs_on_the_cpu_and_is_not_redone(unusable_card):
    done = launch("goldcross", "run", "small.yaml", "--until", "train")
    assert "The study runs on the CPU" in done.stderr
    assert len(list(Path("results").glob("*/cells/**/gold-8_weak-0_seed-0/metrics.json"))) == 1
    assert "rule train" not in launch("goldcross", "run", "small.yaml", "-n", "--verbose").stdout


@pytest.mark.slow
def test_every_gpu_job_goes_to_the_gpu_partition_whatever_else_is_set(project):
    def partitions(goal, *options):
        defaults = "--default-resources", "slurm_partition=cpus", "gpu_partition=cards"
        command = (
            "snakemake",
            goal,
            "-n",
            "-c1",
            "--config",
            "study=tiny.yaml",
            "shards=2",
            f"student={STUDENT}",
        )
        root = "--snakefile", str(Path(__file__).parents[1] / "Snakefile")
        blocks = launch(*command, *root, *defaults, *options).stdout.split("rule ")[1:]
        return {block.partition(":")[0]: block for block in blocks}

    models = "--set-resources", "train:gpu_model=a100", "embed:gpu_model=l40"
    jobs = partitions("fit", "--resources", "gpu=1", *models)
    on_cards = {rule for rule, text in jobs.items() if "slurm_partition=cards" in text}
    assert on_cards == {"embed", "embed_shard", "features", "fit_train", "gpu_check"}
    assert "gpu_model=l40" in jobs["embed_shard"]
    assert "gpu_model=a100" in jobs["gpu_check"]
    assert "slurm_partition=cpus" in partitions("fit", "--resources", "gpu=0")["fit_train"]


def test_cells_share_a_clusters_card_unless_the_user_sizes_them(project):
    def request(*options):
        on_slurm = "--profile", "profiles/slurm", "-n", "--verbose", *options
        printed = launch("goldcross", "run", "small.yaml", *on_slurm).stdout
        return int(re.search(r"(?s)rule train:.*?mem_mb=(\d+)", printed)[1])

    assert request() == 4 * request("--set-threads", "train=2")
