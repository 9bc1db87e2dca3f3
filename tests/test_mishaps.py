"""Kills, full disks, damaged files and a second run."""

import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from helpers import edit, launch, result_tables, start, wait_for

pytestmark = pytest.mark.mishaps

RESULTS = Path("results/small")
RUN = ("goldcross", "run", "small.yaml", "--cores", "2", "--config", "checkpoint_minutes=0.005")
VERBOSE_RUN = (*RUN, "--verbose")  # For the tests that follow Snakemake's log.
KILLS, JOBS = 20, 17


@pytest.fixture(scope="module")
def undisturbed(pristine, tmp_path_factory):
    folder = shutil.copytree(pristine, tmp_path_factory.mktemp("undisturbed") / "study")
    launch(*RUN, cwd=folder)
    return folder


@pytest.fixture
def finished(undisturbed, tmp_path, monkeypatch):
    """A finished study, to which a seed has been added."""
    shutil.copytree(undisturbed, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    edit(Path("small.yaml"), "seeds: 2", "seeds: 3")
    before = cell_files()
    yield
    assert cell_files().items() >= before.items()


def cell_files():
    patterns = ("cells/*/*/*/*/*/metrics.json", "cells/*/*/*/*/*/predictions.npz")
    return {path: path.read_bytes() for pattern in patterns for path in RESULTS.glob(pattern)}


def refusal(done):
    assert done.returncode
    assert "Traceback" not in done.stderr
    return done.stderr.rpartition("Error: ")[2]


def run_or_kill(rng):
    """Kill the run a moment after some more jobs have started. Return whether it was alive."""
    jobs, delay, whole_group = rng.randrange(JOBS // 2), rng.expovariate(1), rng.random() < 0.5
    with open("run.log", "a") as log:
        before = Path("run.log").read_text().count("localrule ")
        run = start(*VERBOSE_RUN, stdout=log, stderr=log, start_new_session=True)
    while run.poll() is None and Path("run.log").read_text().count("localrule ") < before + jobs:
        time.sleep(0.02)
    try:
        assert run.wait(delay) == 0, Path("run.log").read_text()
    except subprocess.TimeoutExpired:
        (os.killpg if whole_group else os.kill)(run.pid, signal.SIGKILL)
        return run.wait() == -signal.SIGKILL
    return False


def test_kills_at_random_moments_change_no_table_and_repeat_no_cell(
    pristine, undisturbed, tmp_path, monkeypatch
):
    rng, kills = random.Random(0), 0
    while kills < KILLS:
        monkeypatch.chdir(shutil.copytree(pristine, tmp_path / str(rng.random())))
        while kills < KILLS and run_or_kill(rng):
            kills += 1
        last = launch(*VERBOSE_RUN)
        printed = Path("run.log").read_text() + last.stderr
        assert result_tables(RESULTS) == result_tables(undisturbed / RESULTS)
        assert max(Counter(re.findall(r"(spots/\S+): AUC ", printed)).values()) == 1
        assert "Traceback" not in printed
        assert not list(Path().rglob(".partial-*"))


@pytest.mark.usefixtures("finished")
def test_orphans_finish_their_cells_while_the_next_run_waits():
    run = start(*RUN, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    wait_for(lambda: list(RESULTS.glob("cells/**/*seed-2/.spare/checkpoint-*")), run)
    os.killpg(run.pid, signal.SIGSTOP)
    run.kill()
    run.wait()
    with open("run.log", "w") as log:
        again = start(*RUN, stdout=log, stderr=log)
    try:
        wait_for(lambda: "Waiting for the jobs" in Path("run.log").read_text(), again)
    finally:
        os.killpg(run.pid, signal.SIGCONT)
    assert again.wait() == 0
    logs = [path.read_text() for path in RESULTS.glob("cells/**/*seed-2/train.log")]
    assert [(log.count(": AUC "), "Resuming" in log) for log in logs] == [(1, False)] * 2


@pytest.mark.usefixtures("finished")
def test_a_second_run_is_refused_but_status_and_a_report_work():
    with open("run.log", "w") as log:
        run = start(*VERBOSE_RUN, stdout=log, stderr=log, start_new_session=True)
    wait_for(lambda: "localrule train" in Path("run.log").read_text(), run)
    os.killpg(run.pid, signal.SIGSTOP)
    try:
        for study in ("small.yaml", "tiny.yaml"):
            second = launch("goldcross", "run", study, check=False)
            assert f"another run is at work in this folder (process {run.pid} " in refusal(second)
        assert (
            "4 done, 0 failed, 0 stale, 2 left"
            in launch("goldcross", "status", "small.yaml").stdout
        )
        assert "2 of 6 cells are missing" in launch("goldcross", "report", "small.yaml").stdout
    finally:
        os.killpg(run.pid, signal.SIGCONT)
    assert run.wait() == 0
    assert len(cell_files()) == 2 * 6


@pytest.mark.usefixtures("finished")
def test_a_truncated_cache_file_is_named():
    for pattern in ("resources/pixels/*.npy", f"{RESULTS}/work/weak_labels/*.npz"):
        (path,) = Path().glob(pattern)
        os.truncate(path, path.stat().st_size // 2)
        assert re.match(rf"{path}: is damaged .* Delete it", refusal(launch(*RUN, check=False)))
        path.unlink()
    launch(*RUN)


@pytest.mark.usefixtures("finished")
def test_a_diverging_loss_is_named_and_counted_as_failed():
    # A rate in the study would also make the finished cells stale.
    Path("sitecustomize.py").write_text(
        "import sys\n"
        "script = sys.orig_argv[-1]  # Snakemake puts the job's parameters at its top.\n"
        "if script.endswith('.stage.py') and 'train.log' in open(script).read():\n"
        "    import torch\n"
        "    step = torch.optim.Adam.step\n"
        "    def reckless(self):\n"
        "        self.param_groups[0]['lr'] = 1e30\n"
        "        step(self)\n"
        "    torch.optim.Adam.step = reckless\n"
    )
    failed = launch("env", "PYTHONPATH=.", *RUN, check=False)
    assert refusal(failed).startswith("Training diverged. Lower `learning_rate`")
    status = launch("goldcross", "status", "small.yaml").stdout
    assert re.search(r"4 done, [12] failed.*\nFailed: spots/.*seed-2\n  Training diverged", status)


# The cells move to a disk of their own, with 20 kB to spare, and back afterwards.
ON_A_SMALL_DISK = """
cells=results/small/cells
cp -r $cells before && mount -t tmpfs -o size=9m tmpfs $cells && cp -r before/. $cells
cat /dev/zero >$cells/filler 2>/dev/null
truncate --size=-20K $cells/filler
"$@"
status=$?
cp -r $cells after && umount $cells && rm -r $cells before after/filler && mv after $cells
exit $status
"""


@pytest.mark.usefixtures("finished")
def test_a_full_disk_is_named():
    namespace = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or launch(*namespace, "true", check=False).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    for minutes in ("0.001", "5"):  # It fills at a checkpoint, or at the result.
        command = [*RUN, f"checkpoint_minutes={minutes}"]
        done = launch(*namespace, "sh", "-c", ON_A_SMALL_DISK, "sh", *command, check=False)
        assert "Free some disk" in refusal(done)
    launch(*RUN)
