"""Students and labelers are tried on one batch, and the long jobs wait for that."""

import re
from pathlib import Path

import pytest
from helpers import STUDENT, edit, launch, plan_study

from goldcross.base.errors import StudyError
from goldcross.jobs.config import Config
from goldcross.jobs.stage import Job
from goldcross.runs.trials import trials_before
from goldcross.stages import try_student

pytestmark = pytest.mark.usefixtures("project")


def waits(rule, goal, **config):
    jobs = plan_study("tiny.yaml", check_students=False, all_goals=True, **config).jobs
    found = trials_before(rule, goal, jobs)
    return {own.key.partition("/")[0] if "/" in own.key else own.rule for own in found}


def test_each_goal_waits_for_its_own_trials_and_the_catalogs_students_have_none():
    edit(Path("tiny.yaml"), "size: 16", "size: 16\n    encoders: ./clip")
    of_head = {"prompts", "try_encoder"}
    # Every goal searches the study's student's features for near-twins.
    assert waits("embed", "fit") == {"features", "encoder_onnx", *of_head}
    assert waits("embed", "fit", student=STUDENT) == waits("embed", "fit") | {"export"}
    assert waits("pixels", "decide") == waits("features", "audit") == {"features", *of_head}
    assert waits("fetch_labeler", "decide", student=STUDENT) == {"features"}
    assert waits("train", "grid") == {"prompts"}
    edit(
        Path("tiny.yaml"),
        "training:",
        "decision: {student: resnet18.a1_in1k, labeler: vendor}\ntraining:",
    )
    edit(Path("tiny.yaml"), "size: 16", "size: 32")
    edit(Path("tiny.yaml"), "encoders: ./clip", "encoders: dinov2-small")
    assert waits("fit_train", "fit", student="resnet18.a1_in1k") == {"encoder_onnx"}


def run_trial(output, size):
    job = Job("", "", [Path(output)], {}, Config("tiny.yaml"))
    try_student.run(job, try_student.Spec(STUDENT, side=16, size=size))


def test_a_student_that_cannot_be_exported_fails_its_trial(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("Failed to export.\nNo ONNX function for aten::fft")

    monkeypatch.setattr("torch.onnx.export", refuse)
    run_trial("features.txt", size=None)
    with pytest.raises(StudyError, match=r"trial batch \(.*aten::fft\)\. Choose another"):
        run_trial("export.txt", size=16)
    assert [path.name for path in Path().glob("*.txt")] == ["features.txt"]


def test_fits_jobs_wait_for_the_trial_and_share_the_stated_memory():
    grid = f"main: {{student: {STUDENT},"
    edit(Path("small.yaml"), grid, "main: {")  # With no student to check, planning needs no torch.
    edit(Path("small.yaml"), "size: 16", "size: 32")
    edit(Path("small.yaml"), "training:", f"decision: {{student: {STUDENT}}}\ntraining:")
    limits = ["--cores", "4", "--resources", "mem_mb=3000", "gpu=0"]
    options = "--student", STUDENT, "-n", "--verbose", *limits
    text = launch("goldcross", "fit", "small.yaml", *options).stdout
    jobs = dict(re.findall(r"rule (\w+):\n((?:    .*\n)+)", text))
    assert all("/trials/export/" in jobs[rule] for rule in ("pixels", "features", "fit_train"))
    assert "threads: 4" in jobs["fit_train"]
