"""Images, labels and splits, from the layouts and files that people have."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import SHARED, make_dataset, needs_samples, picture, save_picture
from hypothesis import given
from hypothesis import strategies as st
from layouts import notes_of

from goldcross.base.errors import StudyError
from goldcross.base.files import write_json
from goldcross.base.fingerprints import canonical
from goldcross.base.records import plain
from goldcross.data.annotations import Annotations
from goldcross.data.dataset import Dataset
from goldcross.data.intake import annotate, take_in
from goldcross.data.labels import build_dataset
from goldcross.data.notes import Note
from goldcross.data.pixels import write_pixels
from goldcross.data.settings import ColumnNames, LabelSettings, Shares
from goldcross.data.sources import Source
from goldcross.data.splits import make_splits
from goldcross.data.survey import Survey
from goldcross.study.schema import Data

PICTURES = np.stack([picture(np.random.default_rng(seed)) for seed in range(6)])
INDEX = {"a/001.png": 1, "a/002.PNG": 2, "b/010.jpg": 3, "b/é.png": 4}
CLEAN = "image,label\n001,benign\n002,malignant\n010,benign\n"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(source, index=None, table=None, columns=(), more=(), **settings):
    settings = LabelSettings(columns=ColumnNames(**dict(columns)), **settings)
    source = Source(source, "cache")
    if not index:
        return take_in(settings, source, table, list(more), "saved").dataset
    annotations = annotate(settings, source, index, Survey(), table, list(more))
    return build_dataset(settings, index, annotations, "saved")[0]


def from_table(text, index=INDEX, **settings):
    Path("gold.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return build("photos", index, "gold.csv", **settings)


def labels_of(dataset):
    names = np.array(dataset.classes)
    rows = zip(dataset.targets, dataset.labelled, strict=True)
    return ["|".join(names[row]).lower() if labelled else None for row, labelled in rows]


def write_folders(root="photos"):
    for number, pixels in enumerate(PICTURES):
        save_picture(Path(root, str(number % 2), f"{number}.png"), pixels)


@pytest.mark.parametrize("form", ["folder", "zip", "gztar", "npz", "h5", "folder of archives"])
def test_every_form_gives_the_same_pixels_and_labels(form):
    write_folders("photos/wrapper")
    for stray in ("Thumbs.db", ".DS_Store", "__MACOSX/._0.png", "notes.txt"):
        Path("photos", stray).parent.mkdir(exist_ok=True)
        Path("photos", stray).write_text("no image")
    np.savez_compressed("photos.npz", images=PICTURES, labels=np.arange(6)[:, None] % 2)
    with h5py.File("photos.h5", "w") as file:
        file["x"], file["y"] = PICTURES, np.arange(6).reshape(6, 1, 1, 1) % 2
    source = {"folder": "photos", "npz": "photos.npz", "h5": "photos.h5"}.get(form)
    if form == "folder of archives":
        source = Path(shutil.make_archive("packed/part", "zip", "photos")).parent
    source = source or shutil.make_archive("packed", form, "photos")

    dataset = build(source)
    write_pixels(Source(source, "cache"), dataset, "pixels.npy", size=16, workers=2)
    numbers = [int(Path(name).stem) for name in dataset.image]
    assert sorted(numbers) == list(range(6))
    assert np.array_equal(np.load("pixels.npy")[dataset.row], PICTURES[numbers])
    assert labels_of(dataset) == [str(number % 2) for number in numbers]


def test_folders_give_classes_splits_and_the_unlabelled():
    names = ["Train/Tumour/a", "test/normal/b", "val/tumour/c", "unlabelled/d", "e"]
    for name, pixels in zip(names, PICTURES, strict=False):
        save_picture(Path("photos", f"{name}.png"), pixels)
    dataset = build("photos")
    rows = zip(dataset.image, dataset.split, labels_of(dataset), strict=True)
    assert {Path(image).stem: (split, label) for image, split, label in rows} == {
        "a": ("train", "tumour"),
        "b": ("test", "normal"),
        "c": ("validation", "tumour"),
        "d": ("train", None),
        "e": ("train", None),
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("0/scan.raw", "scan.raw is not an image that goldcross reads"),
        ("more.zip", "more.zip: cannot read this file"),
        ("0/patient/x.png", "cannot tell which folder of '0/patient' is the class"),
    ],
)
def test_no_file_is_passed_over(name, message):
    write_folders()
    Path("photos", name).parent.mkdir(exist_ok=True)
    Path("photos", name).write_text("?")
    with pytest.raises(StudyError, match=message):
        build("photos")


def test_an_image_that_changes_during_a_run_is_refused():
    write_folders()
    dataset = build("photos")
    save_picture(Path("photos/0/0.png"), PICTURES[1])
    with pytest.raises(StudyError, match=r"0/0\.png has changed"):
        write_pixels(Source("photos", "cache"), dataset, "pixels.npy", size=16, workers=1)
    assert not Path("pixels.npy").exists()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeff" + CLEAN.upper(),
        "Labels, by image\n,\n" + CLEAN.replace("\n", "\n\n") + ",\n",
        CLEAN.encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , ").replace("010 , benign", '"010", "Benign"'),
        CLEAN + "é,N/A\n001.png,benign\nimage,label\n",
        ",File Name,age,Diagnosis\n0,./a/001.png,7,benign\n"
        "1,C:\\x\\a\\002.png,8,malignant\n2,010.JPG,9,benign",
        "id,benign,malignant\n001,1.0,0.0\n002,0,1\n010,TRUE,FALSE\ne\u0301,,\n",
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(text):
    dataset = from_table(text)
    assert labels_of(dataset) == ["benign", "malignant", "benign", None]
    assert dataset.task == "binary"


@pytest.mark.parametrize(
    "text",
    [
        "image,findings\n001,mass|nodule\n002,nodule\n010,mass",
        'image,findings\n001,"mass, nodule"\n002,nodule\n010,mass',
        "image,mass,nodule\n001,1,1\n002,0,1\n010,1,0",
    ],
)
def test_multi_label_tables(text):
    dataset = from_table(text)
    assert (dataset.task, labels_of(dataset)) == (
        "multi-label",
        ["mass|nodule", "nodule", "mass", None],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "10,benign", "line 5: no image is named '10'"),
        (CLEAN + "b/001.png,benign", "line 5: no image is named 'b/001.png'"),
        (CLEAN + "001,malignant", "lines 2 and 5 disagree about 'a/001.png'"),
        (CLEAN + "é,benign,really", "line 5 has more cells"),
        (CLEAN + '"é,benign\nx,y', "stray quote"),
        (CLEAN.replace("malignant", "benign"), "two classes or more, but found benign"),
        (CLEAN.replace("image,label\n", ""), "no header row"),
        (CLEAN.replace("label", "label,class"), "could each be the label column"),
        ("image,label,split\n001,a,later", "'later' is no split"),
        (b"\x00\x81\x8d\x90\xff\x00\x9d" * 9, "Save it as 'CSV UTF-8'"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_place(text, message):
    with pytest.raises(StudyError, match=message):
        from_table(text)


def test_a_dash_is_a_class_beside_a_plus_and_otherwise_no_label():
    assert labels_of(from_table("image,label\n001,+\n002,-\n010,++")) == ["+", "-", "++", None]
    assert "Images whose label is '-' count as unlabelled." in notes_of(from_table(CLEAN + "é,-"))


def test_an_id_that_fits_two_images_is_refused():
    with pytest.raises(StudyError, match=r"'001' could be a/001\.png, b/001\.png"):
        from_table(CLEAN, INDEX | {"b/001.png": 9})


@pytest.mark.parametrize(
    "names", [["-1", "1"], ["ER-", "ER+"], ["noncancer", "cancer"], ["2", "10"]]
)
def test_the_negative_class_is_first(names):
    assert from_table("image,label\n001,{1}\n002,{0}".format(*names)).classes == names


def test_the_positive_class_is_last():
    text = "image,label\n001,abnormal\n002,Normal"
    assert from_table(text).classes == ["Normal", "abnormal"]
    assert from_table(text, classes=[("abnormal", "ill"), ("normal", "well")]).classes == [
        "ill",
        "well",
    ]


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 40), st.booleans()), min_size=1))
def test_no_group_or_copy_is_on_two_sides(images):
    index = {str(number): content for number, (content, _, _) in enumerate(images)}
    annotations = Annotations(
        labels={str(number): ["a"] for number, (_, _, labelled) in enumerate(images) if labelled},
        groups={str(number): {f"patient {group}"} for number, (_, group, _) in enumerate(images)},
    )
    split, sides = (
        make_splits(index, annotations, Shares(), "nothing saved").split,
        defaultdict(set),
    )
    for number, (content, group, _) in enumerate(images):
        for tag in (("content", content), ("group", group)):
            sides[tag].add(split[str(number)])
    assert {len(each) for each in sides.values()} == {1}


def test_shares_are_met_and_labelling_or_renaming_moves_no_image():
    index = {str(number): number for number in range(4000)}
    first = make_splits(
        index, Annotations({name: ["a"] for name in list(index)[:3000]}), Shares(), "saved"
    )
    write_json("saved", first.to_save)
    sides = pd.Series(first.split)
    shares = sides[:3000].value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({"train": 0.7, "validation": 0.1, "test": 0.2}, abs=0.02)
    assert set(sides[3000:]) == {"train"}

    renamed = {f"b/{name}": content for name, content in index.items()}
    second = make_splits(renamed, Annotations({name: ["b"] for name in renamed}), Shares(), "saved")
    assert list(second.split.values()) == list(first.split.values())


def test_a_split_cut_from_a_given_pool_is_saved_too():
    index = {str(number): number for number in range(300)}
    given = dict.fromkeys(index, "train") | {"0": "validation"}

    def split(labelled):
        annotations = Annotations({str(number): ["a"] for number in range(labelled)}, splits=given)
        made = make_splits(index, annotations, Shares(test=0.3), "saved")
        write_json("saved", made.to_save)
        return made.split

    first = split(200)
    assert 40 < list(first.values()).count("test") < 80
    assert split(300) == first


def test_a_test_folder_with_no_labels_joins_the_pool():
    Path("photos").mkdir()
    dataset = build("photos", {"train/a/1.png": 1, "train/b/2.png": 2, "test/3.png": 3})
    assert (dataset.split[2], dataset.split_given) == ("train", False)


def test_nan_in_an_array_is_no_label():
    np.savez("photos.npz", images=PICTURES, labels=[0, 1, np.nan, 0, 1, np.nan])
    dataset = build("photos.npz")
    assert (dataset.task, dataset.labelled.sum()) == ("binary", 4)


def test_a_columns_name_alone_does_not_give_it_a_role():
    text = "image,subject,set\n001,cat,x\n002,dog,y\n010,cat,x"
    assert len(set(from_table(text, columns={"label": ["subject"]}).group)) == 4
    assert from_table("image,lesion,scar\n001,1,1\n002,0,1\n010,1,0").classes == ["lesion", "scar"]


def test_decimal_commas_make_no_list_of_labels():
    assert from_table("image;label\n001;0,0\n002;1,0").task == "binary"


def test_a_given_test_split_is_kept_and_its_patients_are_not_trained_on():
    dataset = from_table(
        "image,label,Patient ID,set\n001,a,7,train\n002,b,7,test\n010,a,8,test\né,,8,"
    )
    assert dataset.split.tolist() == ["unused", "test", "test", "test"]
    assert not len(dataset.pooled(keep_test=False).pool)
    assert any("the training pool loses 1 image." in note for note in notes_of(dataset))


def test_a_split_is_saved_as_plain_json():
    annotations = Annotations({"a": ["x"], "b": ["x"]}, splits={"b": "validation"})
    saved = make_splits({"a": 1, "b": 2}, annotations, Shares(), None).to_save
    assert canonical(saved) == (
        '{"format":1,"shares":{"test":0,"validation":0},"split":{"/a":"train","1":"train"}}'
    )


def test_notes_say_which_are_cautions_and_which_are_sources():
    dataset = from_table("image,label,patient\n001,a,7\n002,b,8\n010,a,9\né,-,")
    assert [note.kind for note in dataset.notes] == ["source", "info", "source", "caution"]
    assert notes_of(dataset, "caution")[0].startswith("1 images have no group")


@pytest.mark.parametrize("notes", [[], [Note("One."), Note("Two.", "caution")]])
def test_notes_are_saved_with_their_kinds_and_change_no_fingerprint(notes):
    dataset = make_dataset([0, 1])
    replace(dataset, notes=notes).save("labels.npz")
    loaded = Dataset.load("labels.npz")
    assert (loaded.notes, loaded.fingerprint) == (notes, dataset.fingerprint)


def test_label_settings_keep_the_json_that_finished_cells_were_hashed_with():
    assert canonical(plain(Data(images="photos").label_settings)) == (
        '{"builtin":null,"classes":[],'
        '"columns":{"group":null,"image":null,"label":null,"split":null},'
        '"sample":{},"skip_missing":false,"split":{},"task":null}'
    )
    data = Data(
        images="photos",
        labels="gold.csv",
        columns={"image": "file", "label": "dx", "group": [], "split": "set", "reader": "who"},
        classes={"1": "ill", "0": "well"},
        task="binary",
        split={"test": "0.3", "validation": "0"},
        sample={"train": 9, "validation": 0},
        skip_missing=True,
        uncertain="absent",
        keep_companions=True,
        keep_split=False,
        find_groups=False,
    )
    assert canonical(plain(data.label_settings)) == (
        '{"builtin":null,"classes":[["1","ill"],["0","well"]],'
        '"columns":{"group":[],"image":"file","label":["dx"],"reader":"who","split":"set"},'
        '"find_groups":false,"keep_companions":true,"keep_split":false,'
        '"sample":{"train":9,"validation":0},"skip_missing":true,'
        '"split":{"test":0.3,"validation":0.0},"task":"binary","uncertain":"absent"}'
    )


@needs_samples
@pytest.mark.parametrize(
    ("images", "table", "task", "counts"),
    [
        ("pcam/jpeg", None, "binary", {"0": 6000, "1": 6000}),
        ("medmnist/pneumoniamnist.npz", None, "binary", {"1": 4273}),
        (
            "isic2019/ISIC_2019_Training_Input.zip",
            "isic2019/ISIC_2019_Training_GroundTruth.csv",
            "multi-class",
            {"NV": 198, "DF": 60},
        ),
        ("nih_cxr14/images_001.tar.gz", "nih_cxr14/index.csv", "multi-label", {"Edema": 27}),
    ],
)
def test_real_samples(images, table, task, counts):
    columns = {"split": None}
    dataset = build(SHARED / images, None, table and SHARED / table, columns, skip_missing=True)
    assert dataset.task == task
    assert (
        counts.items()
        <= dict(zip(dataset.classes, dataset.targets.sum(axis=0), strict=True)).items()
    )
