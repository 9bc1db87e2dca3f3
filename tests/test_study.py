"""Reading and planning a study, without running it."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, STUDENT, edit, plan_study

from goldcross.base.errors import StudyError
from goldcross.data import labels
from goldcross.data.notes import Note
from goldcross.runs.plan import Plan
from goldcross.study.file import read_study

STUDY = Path("tiny.yaml")
pytestmark = pytest.mark.usefixtures("project")


def plan(study=STUDY, **config):
    return plan_study(study, **config)


def cells():
    return [key.removeprefix(f"spots/{STUDENT}/") for key in plan().jobs["train"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds: 2", "seed: 2", r"line 19 \(experiments.main.seed\): unknown key. .* 'seeds'"),
        ("datasets:", "dataset:", "line 1 .* Did you mean 'datasets'"),
        ("seeds: 2", "seeds: 2\n    gold: 5", "line 20 gives 'gold' a second time"),
        ("test: 0.4", "test:0.4", "line 6: 'test:0.4' has no value"),
        ("a dark spot", "a small, dark spot", "line 10: 'dark spot' has no value"),
        ("seeds: 2", "sedes:", "line 19 .* Did you mean 'seeds'"),
        ("[4, 12]", "[4, ~]", "line 17"),
        ("seeds: 2", "seeds: 0", "line 19 .* must be greater than or equal to 1"),
        ("seeds: 2", "recipe: fare", "Did you mean 'fair'"),
        ("    size", "\tsize", "line 5 is not valid YAML"),
        ("gold.csv", "gold.cvs", "line 4 .*gold.cvs does not exist.* 'gold.csv'"),
        ("photos", "fotos", "line 3 .*fotos does not exist"),
        ("photos", ".", "line 3 .* the results would be written among the images"),
        ("scores.csv", "none.csv", "line 12 .*none.csv does not exist"),
        ("./clip", "./clap", "no catalog name, Hub id"),
        ("./clip", "siglp", "Did you mean 'siglip'"),
        ("[4, 12]", "[4, 500]", r"`gold` asks for 500, but the pool has \d+ labelled images"),
        ("[0, 30]", "[0, 500]", r"`weak` asks for 500, but the pool has \d+ images"),
        ("[0, 30]", "[0, 1,000]", "'000' must be `all`, or a whole number"),
        (STUDENT, "resnet81", r"line 15 .* timm has no student 'resnet81'"),
        (STUDENT, "../x", "line 15"),
        ("labeler: vendor", "labeler: vender", "line 16 .* Did you mean 'vendor'"),
        ("  spots:", "  ../spots:", "names a folder"),
        ("benign: a", "benin: a", "`prompts` names 'benin', .* 'benign'"),
        ("test: 0.4", "test: 0.05", "A grid needs 30 or more"),
        ("gold: [4, 12]", "gold:", "line 17 .* add `gold`"),
        ("datasets:", "format: 2\ndatasets:", "'2' is unknown"),
    ],
)
def test_a_mistake_gets_one_line_that_says_where_and_what_to_do(old, new, message):
    edit(STUDY, old, new)
    with pytest.raises(StudyError, match=f"^tiny.yaml: .*{message}") as raised:
        plan()
    assert "\n" not in str(raised.value)


def test_unknown_studies_and_settings_are_refused():
    with pytest.raises(StudyError, match="Did you mean 'quickstart'"):
        plan(study="quikstart")
    with pytest.raises(StudyError, match="Did you mean 'study'"):
        plan(studdy="x")


def test_yaml_keeps_words_as_written():
    edit(STUDY, "{benign: a dark spot, malignant: a bright spot}", "{no: off, 010: 1.50}")
    assert read_study(STUDY, ROOT / "config").study.datasets["spots"].labelers["vlm"].prompts == {
        "no": ["off"],
        "010": ["1.50"],
    }


def test_identical_cells_are_planned_once_and_every_weak_cell_has_its_partner():
    edit(STUDY, "labeler: vlm\n    gold: 4", "projection: [map, tile]\n    gold: [0, 5]")
    assert sorted(cell for cell in cells() if "gold-4" not in cell and "gold-12" not in cell) == [
        "fair/gold-only/gold-5_weak-0_seed-0",
        "fair/vendor+merge/gold-0_weak-30_seed-0",
        "fair/vendor+merge/gold-5_weak-30_seed-0",
        "fair/vlm+merge/gold-0_weak-30_seed-0",
        "fair/vlm+merge/gold-5_weak-30_seed-0",
    ]


def test_all_gold_has_weak_cells_only_while_unlabelled_images_remain():
    edit(STUDY, "[4, 12]", "all")
    assert "fair/vendor+merge/gold-all_weak-30_seed-0" in cells()
    for number in range(160, 180):
        Path(f"photos/secret{number}.png").unlink()
    assert not any("vendor" in cell for cell in cells())


def test_results_of_another_file_of_that_name_are_safe():
    plan().save()
    shutil.copytree(".", "other", ignore=shutil.ignore_patterns("other"))
    with pytest.raises(StudyError, match=r"holds the results of another study .*tiny\.yaml"):
        plan(study="other/tiny.yaml")
    STUDY.unlink()
    assert plan(study="other/tiny.yaml").results == Path("results/tiny")


def test_a_saved_plan_needs_no_data_and_no_spec_holds_this_folders_path(project):
    planned = plan(study=project / STUDY)
    planned.save()
    shutil.rmtree("photos")
    assert Plan.load(planned.results).jobs == planned.jobs
    assert str(project) not in repr(planned.jobs)


def test_a_reworded_note_reaches_the_model_card_and_retrains_no_student(monkeypatch):
    edit(STUDY, "size: 16", "size: 16\n    sample: {train: 80}")  # A sample gets a note.
    before = plan(all_goals=True, check_students=False, student=STUDENT).jobs
    monkeypatch.setattr(labels, "Note", lambda text, *kind: Note(f"Mind: {text}", *kind))
    after = plan(all_goals=True, check_students=False, student=STUDENT).jobs
    for stage in ("labels", "fit_card"):
        assert after[stage].keys().isdisjoint(before[stage])
    for stage in ("fit_train", "train"):
        assert specs_of(after[stage]) == specs_of(before[stage])

    edit(STUDY, "train: 80", "train: 81")
    resampled = plan(all_goals=True, check_students=False, student=STUDENT).jobs
    assert resampled["fit_train"].keys().isdisjoint(after["fit_train"])


def specs_of(jobs):
    return {key: job.spec for key, job in jobs.items()}


def test_the_quickstart_plans_without_its_data():
    assert len(plan(study="quickstart").jobs["train"]) == 24
