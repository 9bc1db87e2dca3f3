"""A small study through a real Slurm, which tests/local-slurm starts."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from helpers import (
    FROZEN_EXPERIMENT,
    ROOT,
    copy_checkout,
    edit,
    launch,
    result_tables,
    start,
    wait_for,
)

from goldcross.base.files import read_json

pytestmark = pytest.mark.slurm

RESULTS = Path("results/small")
ON_SLURM = [
    *("goldcross", "run", "small.yaml", "--profile", "profiles/slurm", "--cores", "1"),
    # This Slurm keeps no accounts, and answers at once.
    *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "3"),
    *("--seconds-between-status-checks", "3", "--config", "checkpoint_minutes=0.01"),
]


@pytest.fixture(autouse=True)
def slurm(project, monkeypatch):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([ROOT / "tests/local-slurm", "start", folder], check=True)
        monkeypatch.setenv("PATH", f"{folder}/bin{os.pathsep}{os.environ['PATH']}")
        yield
        subprocess.run([ROOT / "tests/local-slurm", "stop", folder], check=True)


def submitted():
    """Each job's comment, state, memory in MB, time limit and GPUs, in order."""
    fields = "JobID:|,Comment:|,State:|,MinMemory:|,TimeLimit:|,tres-per-job:"
    text = launch("squeue", "--noheader", "--states=all", "--sort=i", f"--Format={fields}").stdout
    return [line.split("|") for line in text.splitlines()]


def test_a_study_equals_a_local_run_though_a_job_is_cancelled_midway(tmp_path_factory):
    edit(Path("small.yaml"), "min_steps: 150", "min_steps: 300")
    edit(Path("small.yaml"), "training:", FROZEN_EXPERIMENT)
    local = shutil.copytree(".", tmp_path_factory.mktemp("local") / "study")
    with open("run.log", "w") as log:
        run = start(*ON_SLURM, "--resources", "gpu=0", stdout=log, stderr=log)
    try:
        spare, *_ = wait_for(lambda: list(RESULTS.glob("cells/**/.spare/metrics.json")), run)
        finished_first = spare.read_text()
        wait_for(lambda: len(list(RESULTS.glob("cells/**/.spare"))) > 1, run)
        wait_for(lambda: list(RESULTS.glob("cells/**/.spare/checkpoint-*")), run)
        (group,) = (job for job in submitted() if "short" in job[1])
        launch("scancel", group[0])
        launch("goldcross", "run", "small.yaml", "--cores", "1", cwd=local)
        assert run.wait(900) == 0, Path("run.log").read_text()
    finally:
        run.kill()

    assert "Report: " in Path("run.log").read_text()
    assert result_tables(RESULTS) == result_tables(local / RESULTS)
    logs = [path.read_text() for path in RESULTS.glob("cells/**/train.log")]
    assert (spare.parents[1] / "metrics.json").read_text() == finished_first
    assert sum("Resuming from the checkpoint" in log for log in logs) == 1

    jobs = submitted()
    first, second = (job for job in jobs if "short" in job[1])
    assert (first[2], second[2]) == ("CANCELLED", "COMPLETED")
    megabytes = [int(job[3].removesuffix("M")) for job in (first, second)]
    assert megabytes[0] < 3000  # One cell's, not four.
    assert megabytes[1] == pytest.approx(1.5 * megabytes[0], abs=1)
    minutes = [int(job[4].partition(":")[0]) for job in (first, second)]
    assert minutes[1] == 2 * minutes[0]
    # images, labels, pixels, features, look_alikes, score, the group twice, the frozen cells, and
    # all the reporting.
    assert len(jobs) == 10


def test_a_gpu_that_cannot_be_used_stops_the_run_before_any_cell_is_queued():
    launch("goldcross", "run", "small.yaml", "--until", "look_alikes", "weak_labels", "check")
    failed = launch(*ON_SLURM, "--retries", "0", "--until", "train", check=False)
    assert failed.returncode
    assert re.search(r"(?s)Error: This run asks for a GPU, but torch .* gpu=0", failed.stderr)
    (check,) = submitted()
    assert "gpu_check" in check[1]
    assert check[5].strip().endswith("gpu:1")


def test_a_group_asks_for_one_gpu_and_fails_where_it_cannot_use_it():
    launch("goldcross", "run", "small.yaml", "--until", "look_alikes", "weak_labels", "check")
    (RESULTS / "work/gpu_check.txt").touch()  # As if the check had passed on another node.
    failed = launch(*ON_SLURM, "--retries", "0", "--until", "train", check=False)
    assert failed.returncode
    assert re.search(r"(?s)Error: This run asks for a GPU, but torch .* gpu=0", failed.stderr)
    (group,) = submitted()
    assert group[5].strip().endswith("gpu:1")
    assert not list(RESULTS.glob("cells/**/metrics.json"))
    # One failure holds up no other cell of the group.
    assert "0 done, 4 failed" in launch("goldcross", "status", "small.yaml").stdout


def test_shards_are_jobs_and_short_cells_share_one_card(project, monkeypatch):
    copy_checkout(project)
    monkeypatch.setenv("PYTHONPATH", str(project / "src"))
    # This Slurm's GPU cannot compute, so a job that was given it uses the CPU.
    edit(Path("src/goldcross/base/hardware.py"), "_claim_gpu(gpu_mb) if", 'torch.device("cpu") if')
    edit(Path("src/goldcross/stages/gpu_check.py"), "        require_gpu()", "        pass")
    labeler = "{model: ./clip, prompts: {benign: a dark spot, malignant: a bright spot}}"
    edit(Path("small.yaml"), "{scores: scores.csv, threshold: 0.105}", labeler)
    launch("goldcross", "run", "small.yaml", "--until", "pixels")
    launch(*ON_SLURM, "shards=2", "--cores", "2", "--retries", "0", "--until", "train")

    jobs = submitted()
    shards = [job for job in jobs if "embed_shard" in job[1]]
    (group,) = (job for job in jobs if "short" in job[1])
    assert [job[5].strip()[-5:] for job in (*shards, group)] == ["gpu:1"] * 3
    logs = [path.read_text() for path in RESULTS.glob("logs/embed_shard/*/*.log")]
    assert ["Embedding 90 images" in log for log in logs] == [True, True]
    cells = [read_json(path) for path in RESULTS.glob("cells/**/gold-*/metrics.json")]
    assert [cell["threads"] for cell in cells] == [1] * 4
    spans = [(cell["finished_at"] - cell["seconds"], cell["finished_at"]) for cell in cells]
    assert max(sum(begin <= time < end for begin, end in spans) for time, _ in spans) == 2
    assert group[3].strip() == "8000M"  # Two cells of 4,000 MB, and not all four.
