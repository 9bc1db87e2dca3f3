"""`next` and `add`, without the workflow."""

import base64
import io
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, edit, write_embeddings
from loop_study import give, inputs_of, labels_of, opened, truth, write_loop_study
from PIL import Image, PngImagePlugin

from goldcross.base.errors import StudyError
from goldcross.loop.batches import hand_out, hand_out_again, item_id, sheet_text
from goldcross.loop.returned import Added, add_answers
from goldcross.page.document import batch_page
from goldcross.page.label_studio import config_text, tasks_text

NO_LABELER = "    labelers: {vendor: {scores: scores.csv}}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write_loop_study(tmp_path, 40)
    monkeypatch.chdir(tmp_path)
    edit(Path("study.yaml"), NO_LABELER, "")


def next_batch(count=8, path="batch.csv", write=sheet_text, study="study.yaml"):
    study = opened(study)
    return hand_out(study, inputs_of(study), count, Path(path), write, at_random=False)


def add(path="batch.csv", who=None):
    return add_answers(opened(), Path(path), who, "Me")


def filled():
    sheet = pd.read_csv("batch.csv")
    assert list(sheet) == ["image", "label", "batch"]
    return sheet.assign(label=sheet.image.map(truth))


def labels():
    return labels_of(opened().dataset)


def test_no_image_is_handed_out_twice_and_a_lost_batch_can_be_written_again():
    batches = [next_batch(15, f"{number}.csv") for number in range(3)]
    assert list(map(len, batches)) == [15, 15, 10]
    assert len(set().union(*batches)) == 40
    assert pd.read_csv("study.batches.csv").picked.tolist() == ["random", *["model"] * 3] * 10
    with pytest.raises(StudyError, match=r"no image is left to pick.*--again"):
        next_batch()
    assert hand_out_again(opened(), 15, Path("again.csv"), sheet_text) == batches[0]


def test_test_images_and_copies_of_labelled_ones_are_never_picked():
    Image.open("photos/secret000.png").save("photos/copy.bmp")
    shutil.copy("photos/secret001.png", "photos/same.png")
    write_embeddings(Path())
    rows = [f"secret{n:03}.png,{truth(str(n))},{'train' if n < 4 else 'test'}" for n in range(8)]
    rows += [f"secret{n:03}.png,,test" for n in range(8, 12)]
    Path("gold.csv").write_text("\n".join(["image,label,split", *rows]))
    edit(Path("study.yaml"), "photos\n", "photos\n    labels: gold.csv\n")
    assert sorted(next_batch(100)) == [f"secret{number:03}.png" for number in range(12, 40)]


SAVED = {
    "semicolons": lambda sheet, path: sheet.to_csv(path, sep=";", index=False, encoding="cp1252"),
    "unicode text": lambda sheet, path: sheet.to_csv(path, sep="\t", encoding="utf-16"),
    "capitals": lambda sheet, path: (
        sheet.assign(label=" " + sheet.label.str.upper())
        .rename(columns=str.title)
        .iloc[::-1, ::-1]
        .to_csv(path, index=False)
    ),
    "no batch": lambda sheet, path: sheet[["image", "label"]].to_csv(path, index=False),
    "title": lambda sheet, path: path.write_text(f"Batch 1,\n,\n{sheet.to_csv(index=False)},\n,\n"),
    "workbook.xlsx": lambda sheet, path: sheet.assign(remark="seen").to_excel(path, index=False),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_sheet_comes_back_as_a_spreadsheet_saves_it(name):
    batch = next_batch()
    SAVED[name](filled(), Path(name))
    assert add(name) == Added(8, 0, 0, 0)
    assert labels() == {image: truth(image) for image in batch}
    dataset = opened().dataset
    assert set(dataset.image[dataset.picked]) == {n for n in batch if batch[n].picked == "model"}


def test_adding_again_is_harmless_even_after_a_correction():
    first, second, third, *_ = next_batch()
    sheet = filled()
    sheet.loc[[1, 2], "label"] = "?", ""
    sheet.to_csv("batch.csv", index=False)
    assert add() == Added(7, 1, 0, 1)
    assert list(opened().state().out) == [third]
    give(opened(), first, other := ({"benign", "malignant"} - {truth(first)}).pop(), "Me")
    before = Path("study.labels.csv").read_bytes()
    assert add() == Added(0, 0, 7, 1)
    assert Path("study.labels.csv").read_bytes() == before
    filled().to_csv("batch.csv", index=False)
    assert add() == Added(2, 0, 6, 0)
    assert (labels()[first], labels()[second]) == (other, truth(second))
    give(opened(), second, "undo", "Me")
    give(opened(), third, "undo", "Me")
    assert (add().new, opened().state().out) == (0, {})


def test_a_second_experts_sheet_does_not_pass_for_a_correction():
    next_batch()
    filled().assign(label="benign").to_csv("batch.csv", index=False)
    add()
    filled().assign(label="malignant").to_csv("batch.csv", index=False)
    with pytest.raises(StudyError, match="differs from 8 answers added before"):
        add()
    add(who="Bo")
    assert len(opened().state().outcome.conflicts) == 8


def test_a_sheet_follows_images_that_were_renamed_or_edited_while_it_was_out():
    first, second, third = next_batch(3)
    filled().assign(label=["benign", "malignant", "benign"]).to_csv("batch.csv", index=False)
    Path("photos", first).rename("swap")
    Path("photos", second).rename(Path("photos", first))
    Path("swap").rename(Path("photos", second))
    Image.new("RGB", (16, 16)).save(Path("photos", third))
    add()
    assert labels() == {second: "benign", first: "malignant", third: "benign"}
    assert "1 image file changed" in str(opened().dataset.notes)


def test_what_the_head_has_left_is_not_recorded_as_random():
    next_batch(20)
    study = opened()
    rest = hand_out(study, inputs_of(study), 20, Path("rest.csv"), sheet_text, at_random=True)
    assert [row.picked for row in rest.values()] == ["random"] * 5 + ["model"] * 15


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("malignent", "line 3: 'malignent' is no class. Did you mean 'malignant'"),
        ("benign|malignant", "line 3: an image has exactly one of"),
        ("none", "line 3: an image has exactly one of"),
    ],
)
def test_one_bad_label_adds_nothing(label, message):
    next_batch()
    sheet = filled()
    sheet.loc[1, "label"] = label
    sheet.to_csv("batch.csv", index=False)
    with pytest.raises(StudyError, match=message):
        add()
    assert labels() == {}


def test_another_studys_file_is_refused():
    shutil.copy("study.yaml", "other.yaml")
    ours, theirs = next_batch(path="ours.csv"), next_batch(study="other.yaml")
    assert list(ours) == list(theirs)
    filled().to_csv("batch.csv", index=False)
    rows = [f"{item_id(row)},benign,Bo" for row in list(theirs.values())[:4]]
    Path("page.csv").write_text("\n".join(["image,label,who", *rows]))
    for path in ("batch.csv", "page.csv"):
        with pytest.raises(StudyError, match=r"study\.yaml has not handed out these images"):
            add(path)
    assert labels() == {}


def test_a_multi_label_sheet_takes_any_usual_separator():
    edit(Path("study.yaml"), "malignant]", "malignant, 'scar, old']\n    task: multi-label")
    said = ["benign|malignant", "Malignant, benign", "scar, old; benign", "none", "not sure"]
    images = list(next_batch(5))
    filled().assign(label=said).to_csv("batch.csv", index=False)
    assert add() == Added(5, 1, 0, 0)
    expected = ["benign malignant", "benign malignant", "benign scar, old", ""]
    assert labels() == dict(zip(images, expected, strict=False))


@pytest.mark.parametrize("write", [batch_page, tasks_text])
def test_a_file_with_images_holds_no_name_and_no_metadata(write):
    for path in sorted(Path("photos").iterdir())[::2]:
        (text := PngImagePlugin.PngInfo()).add_text("Patient", "Jane Roe")
        Image.open(path).save(path, pnginfo=text)
    for path in sorted(Path("photos").iterdir())[1::2]:
        (exif := Image.Exif())[270] = "Jane Roe"
        Image.open(path).save(path, "jpeg", exif=exif, comment="Jane Roe", xmp=b"Jane Roe")
    batch = next_batch(12, "batch.out", write)
    text = Path("batch.out").read_text()
    found = re.findall(r"data:image/(\w+);base64,([\w+/=]+)", text)
    assert {kind for kind, _ in found} == {"png", "jpeg"}
    assert not re.search('secret|spots|random"|model"', text)
    for image, (kind, encoded) in zip(batch, found, strict=True):
        content = base64.b64decode(encoded)
        assert b"Jane" not in content
        shown, stored = (Image.open(own) for own in (io.BytesIO(content), Path("photos", image)))
        assert np.abs(np.subtract(shown, stored, dtype=float)).mean() <= 6 * (kind == "jpeg")


def test_class_names_stay_text_in_the_page_and_in_label_studios_config():
    edit(Path("study.yaml"), "malignant]", "'</script><b>$image']")
    next_batch(2, "batch.html", batch_page)
    assert "<b>$" not in Path("batch.html").read_text()
    values = [own.get("value") for own in ElementTree.XML(config_text(opened())).iter("Choice")]
    assert "$" not in "".join(values)
    assert opened().words.parse(values[1]) == {"</script><b>$image"}


@pytest.mark.parametrize("name", ["export.json", "export-min.json", "export.csv"])
@pytest.mark.parametrize("task", ["single", "multiple"])
def test_label_studios_exports(task, name):
    """From Label Studio 1.23. Of five tasks, three were answered and one skipped."""
    if task == "multiple":
        edit(Path("study.yaml"), "malignant]", "malignant]\n    task: multi-label")
    images = list(next_batch(5, "tasks.json", tasks_text))
    ours = [own["data"]["goldcross_id"] for own in json.loads(Path("tasks.json").read_text())]
    text = (ROOT / "tests/label_studio" / task / name).read_text()
    for own, theirs in zip(ours, re.findall(r"batch\w+-sha\w+", text), strict=False):
        text = text.replace(theirs, own)
    Path(name).write_text(text)
    assert (add(name).new, add(name).new) == (3, 0)
    expected = ["benign", "malignant"] if task == "single" else ["benign malignant", ""]
    assert labels() == dict(zip(images, expected, strict=False))
    assert list(opened().state().out) == images[3:]
