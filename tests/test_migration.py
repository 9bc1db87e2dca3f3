"""A study that goldcross 0.4.0 finished keeps its cells, unless their inputs now read differently.

Release 0.4.0 planned release_0_4_0/study.yaml, and wrote the state files and the specs beside it.
Only the study's absolute path was taken out. A job is redone exactly if its spec differs. Planning
only hashes a labeler's weights, so the archive has a stand-in for those of the tiny CLIP.

model.tar.xz holds a model that 0.4.0 exported, and what its `predict` printed for the images.
"""

import io
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import edit, plan_study
from typer.testing import CliRunner

from goldcross.base.errors import StudyError
from goldcross.base.files import read_json
from goldcross.cli import app
from goldcross.jobs.versions import identities
from goldcross.runs import planning

RELEASE = Path(__file__).with_name("release_0_4_0")
SPECS = read_json(RELEASE / "specs.json")  # By the stage and the job's key.
STATE = Path("results/study/state/study.json")
TRAIN_HASH = read_json(RELEASE / "state/study.json")["code"]["train"]
CELLS = {name.removeprefix("train ") for name in SPECS if name.startswith("train ")}
DEEP = "deep/test_resnet.untrained/fair/gold-only/gold-8_weak-0_seed-0"
VIT = "odd/test_vit.untrained/fair/gold-only/gold-8_weak-0_seed-0"


@pytest.fixture(autouse=True)
def old_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(RELEASE / "data.tar.xz")
    shutil.copy(RELEASE / "study.yaml", ".")
    shutil.copytree(RELEASE / "state", STATE.parent)


def redone(stage="train", specs=SPECS, **config):
    """The keys of the stage's old jobs that a run would redo. The run's state is saved."""
    plan = plan_study("study.yaml", check_students=False, **config)
    plan.save()
    now = {f"{stage} {key}": job.spec for key, job in plan.jobs[stage].items()}
    old = (name for name in specs if name.startswith(f"{stage} "))
    return {name.partition(" ")[2] for name in old if now.get(name) != specs[name]}


def test_only_deep_images_and_a_student_that_missed_an_edge_retrain():
    assert len(CELLS) == 35
    assert redone() == {DEEP, VIT}
    assert read_json(STATE)["format"] == 2
    assert redone() == {DEEP, VIT}, "The second run plans the same cells as the first."


def test_the_split_and_the_caches_are_kept():
    assert [len(redone(stage)) for stage in ("embed", "prompts", "features")] == [0, 0, 0]
    assert len(redone("pixels")) == 1  # Those of the deep images.
    for split in RELEASE.glob("state/split-*.json"):
        assert read_json(STATE.with_name(split.name)) == read_json(split)


def test_a_vit_whose_patches_divide_its_size_is_not_marked():
    edit(Path("study.yaml"), "size: 24", "size: 32")
    redone()
    assert read_json(STATE)["outdated_students"] == []


def specs_of_other_code(*fields):
    """The state and the specs as they would be, had 0.4.0's training code had another hash."""
    for field in fields:
        before, mark, after = STATE.read_text().partition(f'"{field}"')
        STATE.write_text(before + mark + after.replace(TRAIN_HASH, "0123456789abcdef", 1))
    return {name: spec.replace(TRAIN_HASH, "0123456789abcdef") for name, spec in SPECS.items()}


def test_the_cells_of_edited_code_retrain():
    specs = specs_of_other_code("actual_code", "code")
    assert redone(specs=specs) == CELLS
    assert redone("embed") == set()


def test_keep_results_keeps_the_cells_of_edited_code_from_then_on():
    specs = specs_of_other_code("actual_code", "code")
    assert redone(specs=specs, keep_results=True) == {DEEP, VIT}
    assert redone(specs=specs) == {DEEP, VIT}


def test_cells_that_0_4_0_kept_from_older_code_stay():
    assert redone(specs=specs_of_other_code("code")) == {DEEP, VIT}


@pytest.mark.parametrize(
    ("name", "mark"),
    [("train", ""), ("method soft", "soft"), ("control", "oracle|random/gold-8_weak-20|classwise")],
)
def test_a_later_edit_retrains_the_cells_that_it_reaches(monkeypatch, name, mark):
    redone()
    monkeypatch.setattr(planning, "identities", lambda code: identities(code) | {name: "edited"})
    reached = {cell for cell in CELLS if re.search(mark, cell)}
    assert reached
    assert redone() == reached | {DEEP, VIT}


@pytest.mark.parametrize("images", ["photos", "deep"])
def test_a_model_that_0_4_0_exported_predicts_as_it_did(images):
    shutil.unpack_archive(RELEASE / "model.tar.xz")
    done = CliRunner().invoke(app, ["predict", "model", images])
    assert done.exit_code == 0, done.output
    now, then = pd.read_csv(io.StringIO(done.stdout)), pd.read_csv(f"{images}-predicted.csv")
    pd.testing.assert_frame_equal(now, then, rtol=1e-3, atol=0)


def test_the_results_of_a_later_release_are_refused():
    edit(STATE, '"format": 1', '"format": 99')
    with pytest.raises(StudyError, match="a later goldcross"):
        redone()
