"""Requests, GPU slots, selections and the estimate of the time left."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import plan_study
from hypothesis import given
from hypothesis import strategies as st

from goldcross.analysis.frames import ARM, write_frame
from goldcross.analysis.unfinished import read_cells
from goldcross.base.errors import StudyError
from goldcross.base.gpu_slots import take_slots
from goldcross.jobs import memory
from goldcross.jobs.demand import Demand
from goldcross.jobs.machine import Machine, more_time
from goldcross.runs.status import cells_at_once, predict_seconds

CARDS = {"a": 10_000, "b": 10_000}  # Nine slots each.


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def paper_cells(**config):
    return plan_study("paper", **config).jobs["train"]


def test_requests_follow_the_cells_size():
    cells, machine = paper_cells(), Machine.of_cluster(4, 1)
    small, long, wide = (
        cells[f"{dataset}/densenet121.tv_in1k/paper/gold-only/gold-{gold}_weak-0_seed-0"].demand
        for dataset, gold in (("pcam", 100), ("pcam", "all"), ("chest", 100))
    )
    assert machine.is_short(small)
    assert machine.memory_mb(long) > machine.memory_mb(small)
    assert 10 * machine.minutes(small, 4) < machine.minutes(long, 4) < 24 * 60
    assert machine.gpu_mb(long) - machine.gpu_mb(small) == pytest.approx(7248, abs=10)
    assert machine.gpu_mb(wide) > 2 * machine.gpu_mb(small)
    assert machine.memory_mb(wide) < Machine.of_cluster(4, 0).memory_mb(wide)
    assert sum(machine.is_short(cell.demand) for cell in cells.values()) > len(cells) / 2
    with pytest.raises(StudyError, match="Add `gpu=1`"):
        Machine.of_cluster(4, None)
    assert [more_time(500, attempt) for attempt in (1, 2, 3)] == [500, 1000, 1440]


CELL = Demand(gmacs=0, steps=0, decoded=0, host_mb=1000, network_mb=1000, images_mb=0)
V1, V2 = "cgroup cgroup rw,memory", "cgroup2 cgroup2 rw"
GB = 1 << 30


@pytest.fixture
def at_once(tmp_path, monkeypatch):
    """How many cells of 2 GB run side by side, on 16 cores with 64 GB and a /proc of our own."""
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GB))
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    return lambda mem_mb=None: 16 // Machine.local(16, 0, [CELL] * 99, mem_mb).cell_threads


@pytest.mark.parametrize(
    ("system", "group", "root", "files", "expected"),
    [
        (V2, "0::/", "/", {"memory.max": 4 * GB}, 2),
        (V2, "0::/a/b", "/", {"a/b/memory.max": "max", "a/memory.max": 8 * GB}, 4),
        (V2, "0::/a", "/", {"a/memory.max": 8 * GB, "a/memory.high": 4 * GB}, 2),
        (V2, "0::/a", "/", {"a/memory.max": "max", "other/memory.max": GB}, 16),
        (V1, "4:memory:/a/b", "/", {"a/memory.limit_in_bytes": 4 * GB}, 2),
        (V1, "4:cpu,memory:/docker/x", "/docker/x", {"memory.limit_in_bytes": GB}, 1),
        (V1, "4:memory:/x", "/x", {"memory.stat": f"rss 1\nhierarchical_memory_limit {8 * GB}"}, 4),
        (V1, "4:memory:/", "/", {"memory.limit_in_bytes": 2**63 - 4096}, 16),
    ],
)
def test_cells_at_once_fit_the_control_group(at_once, system, group, root, files, expected):
    Path("cgroup").write_text(f"9:name=systemd:/other\n{group}\n")
    Path("mountinfo").write_text(
        f"1 0 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 {root} fs rw - {system}\n"
    )
    for name, content in files.items():
        Path("fs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("fs", name).write_text(f"{content}\n")
    assert at_once() == expected


@pytest.mark.parametrize(
    ("variables", "mem_mb", "expected"),
    [
        ({}, None, 16),
        ({}, 4000, 2),
        ({"MEM_PER_NODE": "8000"}, 99_000, 4),
        ({"MEM_PER_NODE": "0"}, None, 16),  # The whole node.
        ({"MEM_PER_CPU": "500", "CPUS_ON_NODE": "16"}, None, 4),
        ({"MEM_PER_GPU": "2000", "GPUS_ON_NODE": "2"}, None, 2),
    ],
)
def test_cells_at_once_fit_the_allocation(at_once, monkeypatch, variables, mem_mb, expected):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert at_once(mem_mb) == expected


def test_jobs_spread_over_the_cards_and_never_overfill_one():
    used, peaks, guard = [0, 0], [0, 0], threading.Lock()

    def job(slots):
        card, held = take_slots(CARDS, 1000 * slots)
        with held:
            with guard:
                used[card] += min(slots, 9)
                peaks[card] = max(peaks[card], used[card])
            time.sleep(0.03)
            with guard:
                used[card] -= min(slots, 9)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(job, [50, *np.random.default_rng(0).integers(1, 7, size=30).tolist()]))
    assert max(peaks) == 9
    assert min(peaks) > 6  # More than any one job, so jobs shared a card.


def test_small_jobs_go_to_the_emptiest_card():
    taken = [take_slots(CARDS, 2500) for _ in range(6)]
    assert [card for card, _ in taken] == [0, 1] * 3
    for _, held in taken:
        held.close()


def test_a_killed_job_frees_its_card():
    code = f"import goldcross.base.gpu_slots as slots; held = slots.take_slots({CARDS}, 99000)"
    code += "; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        process.stdout.readline()
        other, held = take_slots(CARDS, 9000)
        process.kill()
    with held:
        assert (other, take_slots(CARDS, 9000)[0]) == (1, 0)


@pytest.mark.parametrize(
    ("only", "count"),
    [
        ("student:resnet50,seed:0", 7 * (1 + 2 * 3)),
        ("Student=resnet50.tv_in1k, seed=0, seed=2, filter=confident", 2 * 7 * (1 + 3)),
        ("experiment:pcam,gold:all", 3),
        ("control:entrywise", 2 * 5 * 3),
    ],
)
def test_a_selection_brings_its_gold_only_partners(only, count):
    assert len(paper_cells(only=only)) == count


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ("resnet50", "must be `key:value`"),
        ("seeds:0", "Did you mean 'seed'"),
        ("student:resnet5", "Did you mean 'resnet50'"),
        ("student:resnet50,dataset:isic", "no cell has all of"),
        ("finished", "no cell is finished"),
    ],
)
def test_a_selection_of_nothing_is_refused(only, message):
    with pytest.raises(StudyError, match=message):
        paper_cells(only=only)


@given(st.sets(st.integers(0, 11), min_size=1, max_size=11))
def test_no_arm_that_lacks_a_cell_or_a_partner_is_analysed(tmp_path_factory, absent):
    planned = pd.DataFrame(
        dict.fromkeys(ARM, "x" * bool(labeler))
        | {"dataset": "d", "student": student, "labeler": labeler, "recipe": "r", "draw": "s"}
        | {"n_gold": 10, "n_weak": 5 * bool(labeler), "seed": seed, "auc": 0.7}
        for student in "AB"
        for labeler in ("", "one", "two")
        for seed in (0, 1)
    )
    folder, gone = tmp_path_factory.mktemp("tables"), planned.index.isin(absent)
    write_frame(planned[~gone], folder / "cells.csv")
    write_frame(planned[gone].drop(columns="auc"), folder / "missing.csv")
    whole, unfinished = read_cells(folder)
    lacking = set(zip(planned.student[gone], planned.labeler[gone], strict=True))
    expected = {
        (s, arm) for s in "AB" for arm in ("one", "two") if not {(s, arm), (s, "")} & lacking
    }
    expected |= {(student, "") for student, _ in expected}
    assert whole.groupby(["student", "labeler"]).size().to_dict() == dict.fromkeys(expected, 2)
    assert unfinished.auc.isna().sum() == len(absent)
    assert len(pd.concat([whole, unfinished]).drop_duplicates()) == 12


def test_the_time_left_follows_the_work_and_the_cells_at_once():
    sizes = np.array([[1, steps, gmacs] for steps in (10, 200) for gmacs in (1, 40, 900)], float)
    seconds, rest = sizes @ [8, 0.1, 0.02], np.array([[1, 5000, 1e5]])
    assert predict_seconds(sizes, seconds, rest) == pytest.approx(8 + 500 + 2000)
    assert predict_seconds(sizes[2:3], np.array([96.0]), rest) == pytest.approx(6 + 1e4)
    assert cells_at_once([(0, 10), (0, 10), (500, 510), (500, 510)]) == 2


@pytest.mark.parametrize("slots", [2, 16, 100])
def test_cells_at_once_are_found_among_cells_of_very_different_lengths(slots):
    free, spans = np.zeros(slots), []
    for seconds in np.random.default_rng(0).lognormal(5, 1.3, 1131):
        slot = free.argmin()
        spans.append((free[slot], free[slot] + seconds))
        free[slot] += seconds
    finished = sorted(spans, key=lambda span: span[1])[:600]
    assert cells_at_once(finished) == pytest.approx(slots, rel=0.25)
