"""`goldcross init`: what it finds, and that its study file says the same."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, edit, plan_study
from PIL import Image
from test_formats import dicom
from typer.testing import CliRunner

from goldcross.base.errors import StudyError
from goldcross.cli import app
from goldcross.data.settings import ColumnNames
from goldcross.study.draft import InitOptions, write_draft
from goldcross.study.file import read_study

pytestmark = pytest.mark.usefixtures("project")


def init(*options):
    return CliRunner().invoke(app, ["init", "photos", "--labels", "gold.csv", *options])


def drafted(path="study.yaml"):
    assert plan_study(path, all_goals=True).refusals == {}
    return read_study(Path(path), ROOT / "config").study.datasets["photos"]


def test_it_says_what_it_found_and_its_study_plans_as_it_stands():
    pd.read_csv("gold.csv").assign(Patient=lambda table: table.index // 4).to_csv(
        "gold.csv", sep=";", index=False
    )
    found = init().output
    for fact in ("180, in colour, of 16x16", "160 gold", "benign (80), malignant (80)", "Apache"):
        assert fact in found
    data = drafted()
    assert (data.columns.group, data.task, data.size) == (["Patient"], "binary", 32)
    assert data.labelers["vlm"].prompts == {"benign": ["benign"], "malignant": ["malignant"]}


def test_a_draft_with_no_groups_also_declines_the_patient_column():
    pd.read_csv("gold.csv").assign(patient=np.arange(160) // 4).to_csv("gold.csv", index=False)
    options = InitOptions(
        columns=ColumnNames(),
        classes=None,
        multi_label=False,
        uncertain=None,
        skip_missing=False,
        keep_companions=False,
        keep_split=True,
        find_groups=False,
    )
    study = Path("study.yaml")
    assert "Groups:  none" in write_draft(
        Path("photos"), [Path("gold.csv")], study, options, Path("cache")
    )
    data = read_study(study, ROOT / "config").study.datasets["photos"]
    assert (data.find_groups, data.columns.group) == (False, [])


def test_it_never_overwrites_and_its_paths_follow_the_study_file():
    Path("study.yaml").write_text("mine")
    assert "study.yaml: exists already" in init().output
    assert Path("study.yaml").read_text() == "mine"
    assert init("--output", "clip/other.yaml").exit_code == 0
    assert drafted("clip/other.yaml").images == "../photos"


@pytest.mark.parametrize("name", ["no", "007", "../../up", "a: b # c", "{{ 7*7 }}", "*x", "é'\""])
def test_a_class_name_stays_text(name):
    pd.read_csv("gold.csv").replace("benign", name).to_csv("gold.csv", index=False)
    assert init().exit_code == 0
    assert set(drafted().classes) == {name, "malignant"}


def test_the_study_keeps_the_patients_of_dicom_files_beside_the_tables():
    for number, path in enumerate(sorted(Path("photos").iterdir())):
        pixels = np.asarray(Image.open(path))
        path.write_bytes(dicom(pixels, "RGB", 8, PatientID=f"P{number // 6}"))
        path.rename(path.with_suffix(".dcm"))
    table = pd.read_csv("gold.csv").replace(".png", "", regex=True)
    table.assign(patient=table.index // 6 + 2).to_csv("gold.csv", index=False)
    assert "Groups:  30," in init().output
    assert drafted().columns.group is None


def test_images_with_no_group_are_counted():
    pd.read_csv("gold.csv").assign(patient=np.arange(160) // 4).to_csv("gold.csv", index=False)
    found = init().output
    assert "Groups:  40," in found
    assert "20 images have no group" in found


def test_a_later_sheet_with_an_empty_flag_column_is_refused():
    flags = pd.DataFrame(np.eye(3, dtype=int)[np.arange(160) % 3], columns=list("abc")).assign(c=1)
    pd.read_csv("gold.csv")[["file"]].join(flags).to_csv("gold.csv", index=False)
    init()
    Path("more.csv").write_text("image,a,b,c\nsecret170,1,0,\nsecret171,0,1,\n")
    edit(Path("study.yaml"), "    task:", "    more_labels: more.csv\n    task:")
    with pytest.raises(StudyError, match="'c' is empty in every row"):
        drafted()


def test_all_faults_come_in_one_message_and_no_file_is_written():
    with open("gold.csv", "a") as table:
        table.write("lost.png,benign\nsecret000.png,malignant\n")
    Path("photos/secret170.png").write_text("broken")
    message = init().output
    for fault in ("lost.png", "secret000.png", "secret170.png", "--skip-missing"):
        assert fault in message
    assert not Path("study.yaml").exists()
