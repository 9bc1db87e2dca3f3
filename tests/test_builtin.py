"""The built-in data sets, from their official layouts."""

import gzip
import shutil
import tarfile
import zipfile
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import SHARED, make_dataset, needs_samples, picture, save_picture
from hypothesis import given
from hypothesis import strategies as st
from layouts import counts, notes_of, write_images

from goldcross.base.errors import StudyError
from goldcross.base.files import checksum
from goldcross.data.annotations import Annotations
from goldcross.data.builtin import BUILTINS, fetch, load_builtin
from goldcross.data.index import index_images
from goldcross.data.intake import take_in
from goldcross.data.pixels import write_pixels
from goldcross.data.settings import LabelSettings, Shares
from goldcross.data.sources import Source
from goldcross.data.splits import stratified_split
from goldcross.labeling.questions import positions, question_about
from goldcross.study.schema import Data

PICTURES = np.stack([picture(np.random.default_rng(seed)) for seed in range(6)])
PCAM = "files/camelyonpatch_level_2_split_"
TRUTH, METADATA = (f"ISIC_2019_Training_{name}.csv" for name in ("GroundTruth", "Metadata"))


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("files").mkdir()


def build(builtin, folder="files", index=None):
    data, source = Data(builtin=builtin), Source(folder, "cache", load_builtin(builtin).layout)
    index = index or index_images(source)
    return take_in(data.label_settings, source, saved_split="saved", index=index).dataset


def pixels_by_name(builtin):
    dataset = build(builtin)
    source = Source("files", "cache", load_builtin(builtin).layout)
    write_pixels(source, dataset, "pixels.npy", size=16, workers=2)
    return dict(zip(dataset.image.tolist(), np.load("pixels.npy")[dataset.row], strict=True))


def labels_by_name(dataset):
    rows = zip(dataset.image.tolist(), dataset.targets, strict=True)
    return {image: "|".join(np.array(dataset.classes)[row]) for image, row in rows}


def sides_per_group(dataset, groups):
    return pd.Series(dataset.split).groupby(groups[dataset.image].to_numpy()).nunique()


@pytest.mark.parametrize("name", BUILTINS)
def test_each_builtin_can_be_fetched_and_asked_its_question(name):
    data, builtin = Data(builtin=name), load_builtin(name)
    for file in builtin.downloads():
        assert len(file.copies) >= 2 or name == "digits"
        assert all(len(copy.checksum) in (32, 64) and "{" not in copy.url for copy in file.copies)
    classes = list((data.classes or builtin.question["prompts"]).values())
    dataset = make_dataset(range(len(classes)), classes=classes)
    for labeler in data.labelers.values():
        question = question_about(dataset, labeler.rule.covers)
        positions(labeler.prompts, question.answers, "prompts")
    assert not question.binary or question.answers[1] in "metastasis malignant abnormal pneumonia"


def test_download_sizes():
    def gigabytes(name):
        return sum(file.copies[0].bytes for file in load_builtin(name).downloads(96)) / 1e9

    assert [round(gigabytes(name), 2) for name in ("pcam", "isic2019", "nih_cxr14")] == [
        *(8.05, 9.77, 45.09)
    ]
    chosen = [load_builtin("pathmnist").downloads(size)[0].name for size in (28, 32, 512)]
    assert chosen == ["pathmnist", "pathmnist_64", "pathmnist_224"]


def write_pcam(chunks=None):
    for split, rows in {"train": slice(4), "test": slice(4, 6)}.items():
        labels = np.arange(6)[rows] % 2
        for key, array in {"x": PICTURES[rows], "y": labels.reshape(-1, 1, 1, 1)}.items():
            with h5py.File("plain.h5", "w") as file:
                file.create_dataset(key, data=array, chunks=chunks and (1, *array.shape[1:]))
            Path(f"{PCAM}{split}_{key}.h5.gz").write_bytes(
                gzip.compress(Path("plain.h5").read_bytes())
            )
        meta = {"coord_y": 0, "tumor_patch": True, "center_tumor_patch": labels == 1}
        slides = [f"{split}_{row // 2}" for row in range(len(labels))]
        pd.DataFrame(meta | {"wsi": slides}).to_csv(f"{PCAM}{split}_meta.csv")


@pytest.mark.parametrize("form", ["gzipped", "chunked", "also unpacked"])
def test_pcam(form):
    write_pcam(chunks=form == "chunked" or None)
    for path in Path("files").glob("*.gz") if form == "also unpacked" else ():
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
    dataset, names = build("pcam"), [*(f"train/{row}" for row in range(4)), "test/0", "test/1"]
    assert labels_by_name(dataset) == dict(zip(names, ["normal", "metastasis"] * 3, strict=True))
    assert Counter(dataset.group.tolist()) == {
        f"slide {s}": 2 for s in ("train_0", "train_1", "test_0")
    }
    assert np.array_equal(list(map(pixels_by_name("pcam").get, names)), PICTURES)
    assert notes_of(dataset)[1] == "The files hold a subset: 6 of the official 327,680 images."
    assert [path.name for path in Path("cache").iterdir()] == ["hashes"]


@pytest.mark.parametrize(
    ("file", "message"), [("y.h5.gz", "has 4 labels, but test_x has 2"), ("meta.csv", "swapped")]
)
def test_pcam_files_of_another_split_are_refused(file, message):
    write_pcam()
    shutil.copy(f"{PCAM}train_{file}", f"{PCAM}test_{file}")
    with pytest.raises(StudyError, match=f"test_{file}: .*{message}"):
        build("pcam")


def test_pcam_files_that_are_missing_or_cut_short():
    write_pcam()
    Path(f"{PCAM}test_meta.csv").unlink()
    assert any("intervals treat test patches as independent" in n for n in notes_of(build("pcam")))
    Path(f"{PCAM}test_y.h5.gz").unlink()
    with pytest.raises(StudyError, match=r"lacks camelyonpatch_level_2_split_test_y\.h5"):
        build("pcam")
    (cut := Path(f"{PCAM}test_x.h5.gz")).write_bytes(cut.read_bytes()[:200])
    with pytest.raises(StudyError, match=r"test_x\.h5\.gz: cannot read"):
        build("pcam")


def test_pcam_is_never_split_without_its_slides():
    write_pcam()
    for name in ("test_x.h5.gz", "train_meta.csv"):
        Path(PCAM + name).unlink()
    with pytest.raises(StudyError, match="one slide on both sides"):
        build("pcam")


def test_isic_reads_classes_by_name_keeps_suffixes_and_drops_unknown_lesions():
    images = ["ISIC_0000001", "ISIC_0000001_downsampled", "ISIC_0000002", "ISIC_0000003"]
    for image, pixels in zip(images, PICTURES, strict=False):
        save_picture(Path(f"files/ISIC_2019_Training_Input/{image}.jpg"), pixels)
    Path("files/ISIC_2019_Training_Input/LICENSE.txt").write_text("CC BY-NC")
    shutil.make_archive(
        "files/ISIC_2019_Training_Input", "zip", "files", "ISIC_2019_Training_Input"
    )
    flags = pd.DataFrame(0, images, ["UNK", "SCC", "VASC", "DF", "BKL", "AK", "BCC", "NV", "MEL"])
    for image, name in zip(images, ["MEL", "AK", "SCC", "UNK"], strict=True):
        flags.loc[image, name] = 1
    flags.assign(score_weight=1).to_csv(f"files/{TRUTH}", sep=";", index_label="image")
    lesions = pd.DataFrame({"image": images, "lesion_id": ["A", None, None, None]})
    lesions.to_csv(f"files/{METADATA}", index=False)

    dataset = build("isic2019")
    assert labels_by_name(dataset) == dict(zip(images, ["MEL", "AK", "SCC"], strict=False))
    assert len(set(dataset.group)) == len(pixels_by_name("isic2019")) == 3
    assert any(note.startswith("1 images have no class") for note in notes_of(dataset))
    lesions[1:].to_csv(f"files/{METADATA}", index=False)
    with pytest.raises(StudyError, match="has no row for ISIC_0000001"):
        build("isic2019")


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4)), min_size=1, max_size=300))
def test_a_stratified_cut_keeps_groups_whole_and_each_classs_shares(groups):
    annotations = Annotations()
    for group, (label, size) in enumerate(groups):
        for copy in range(size):
            annotations.labels[f"{group}/{copy}"], annotations.groups[f"{group}/{copy}"] = (
                [label],
                {str(group)},
            )
    cut = stratified_split(annotations, Shares())
    assert len({(image.partition("/")[0], side) for image, side in cut.items()}) == len(groups)
    for label in {label for label, _ in groups}:
        sides = [side for image, side in cut.items() if annotations.labels[image] == [label]]
        assert abs(sides.count("test") - 0.2 * len(sides)) <= 2
        assert abs(sides.count("train") - 0.7 * len(sides)) <= 2


@pytest.mark.parametrize("form", ["box", "mirror", "kaggle"])
def test_chest_x_rays_read_the_same_from_every_host(form):
    images = [f"0000000{patient}_00{n}.png" for patient in (2, 1, 3) for n in (1, 0)]
    findings = ["No Finding", "Mass|Pleural_Thickening", "Hernia"] * 2
    grey = PICTURES[..., 0]
    for number, image in enumerate(images):
        opaque = np.dstack([grey[number]] * 3 + [np.full((16, 16), 255, np.uint8)])
        save_picture(Path("images", image), grey[number] if number else opaque)
    sex, name, end = "Sex" if form == "box" else "Gender", "Data_Entry_2017_v2020.csv", ""
    if form == "box":
        with tarfile.open("files/images_001.tar.gz", "w:gz") as archive:
            archive.add("images")
    elif form == "mirror":
        shutil.make_archive("files/images_001", "zip", ".", "images")
        with zipfile.ZipFile("files/images_001.zip", "a") as archive:
            archive.writestr(f"__MACOSX/images/._{images[0]}", "no image")
    else:
        shutil.copytree("images", "files/images_001/images")
        name, end = "Data_Entry_2017.csv", ","
    header = f"Image Index,Finding Labels,Patient ID,Patient {sex},OriginalImage[Width,Height]{end}"
    rows = [f"{i},{f},{i[:8]},M,1,1{end}" for i, f in zip(images, findings, strict=True)]
    Path("files", name).write_text("\r\n".join([header, *rows]))
    Path("files/train_val_list.txt").write_text("\r\n".join(images[:4]))
    Path("files/test_list.txt").write_text("\n".join(images[4:]))

    dataset = build("nih_cxr14")
    expected = [names.replace("_", " ") for names in findings]
    assert labels_by_name(dataset) == dict(zip(images, expected, strict=True))
    assert sorted(dataset.image[dataset.split == "test"]) == sorted(images[4:])
    assert len(set(dataset.group)) == 3
    assert np.array_equal(
        np.stack(list(map(pixels_by_name("nih_cxr14").get, images)))[..., 1], grey
    )
    Path("files/test_list.txt").write_text(images[4])
    with pytest.raises(StudyError, match=f"neither .* names {images[5]}"):
        build("nih_cxr14")


def test_medmnists_reversed_and_all_zero_labels():
    flags = np.zeros((6, 14), np.uint8)
    flags[1, [0, 13]] = 1
    np.savez("files/chestmnist_64.npz", train_images=PICTURES[..., 0], train_labels=flags)
    np.savez("files/breastmnist.npz", train_images=PICTURES[..., 0], train_labels=flags[:, :1])
    chest, breast = (labels_by_name(build(name)) for name in ("chestmnist", "breastmnist"))
    assert (chest["train/0"], chest["train/1"]) == ("No Finding", "Atelectasis|Hernia")
    assert (breast["train/0"], breast["train/1"]) == ("malignant", "normal or benign")
    assert build("breastmnist").classes[-1] == "malignant"


def test_a_leaky_official_split_gets_a_caution():
    labels = np.arange(6)[:, None]
    np.savez("files/dermamnist.npz", train_images=PICTURES, train_labels=labels)
    (caution,) = notes_of(build("dermamnist"), "caution")
    assert "several sides of the official split" in caution


SMALLEST_YAML = """\
credit: Flowers, by A. Gardener (CC0).
images: 12
question: {{prompts: {{rose: a rose, tulip: a tulip}}}}
mirrors: ['https://example.org/{{name}}']
files: [{{name: {name}, bytes: {size}, sha256: '{sha256}'}}]
"""


@pytest.fixture
def add_builtin(monkeypatch):
    """Describe a file in a YAML file of its own, and read it as a download."""

    def copy_instead(file, folder):
        folder.mkdir(parents=True)
        shutil.copy(file.copies[0].name, folder)

    def add(path):
        text = SMALLEST_YAML.format(name=path.name, size=path.stat().st_size, sha256=checksum(path))
        Path("flowers.yaml").write_text(text)
        monkeypatch.setitem(BUILTINS, "flowers", Path("flowers.yaml"))
        monkeypatch.setattr(fetch, "download", copy_instead)
        (file,) = load_builtin("flowers").downloads(224)
        stamp = Path("downloads", file.name, ".done")
        fetch.fetch_file("flowers", file.name, stamp)
        source = Source([stamp], "cache", load_builtin("flowers").layout)
        return source, take_in(LabelSettings(builtin="flowers"), source).dataset

    yield add
    load_builtin.cache_clear()


@pytest.mark.parametrize("form", ["zip", "gztar", "npz"])
def test_a_yaml_file_is_enough_to_add_a_data_set(add_builtin, form):
    places = [(split, name) for split in ("train", "test") for name in ("rose", "tulip")] * 3
    if form == "npz":
        arrays = {"train_images": PICTURES, "test_images": PICTURES[:, ::-1].copy()}
        labels = dict.fromkeys(("train_labels", "test_labels"), ["rose", "tulip"] * 3)
        np.savez(path := "flowers.npz", **arrays, **labels)
    else:
        write_images(f"v1/{split}/{name}/{n}.png" for n, (split, name) in enumerate(places))
        path = shutil.make_archive("flowers", form, "images")
    source, dataset = add_builtin(Path(path))
    assert counts(dataset) == {"rose": 6, "tulip": 6}
    assert (len(dataset.labelled_in("test")), dataset.notes) == (6, [])
    write_pixels(source, dataset, "pixels.npy", size=16, workers=1)
    assert np.load("pixels.npy").shape == (12, 16, 16, 3)


@needs_samples
def test_the_whole_isic_tables():
    lesions = pd.read_csv(SHARED / "isic2019" / METADATA, index_col="image").lesion_id
    index = {image: number for number, image in enumerate(lesions.index)}
    dataset = build("isic2019", SHARED / "isic2019", index)
    assert (len(dataset.image), notes_of(dataset)[1:]) == (25_331, [])
    assert dataset.targets.sum(axis=0).tolist() == [4522, 12875, 3323, 867, 2624, 239, 253, 628]
    assert sides_per_group(dataset, lesions).value_counts().to_dict() == {1: 11_847}
    assert len(set(dataset.group)) == 11_847 + 2_084
    for side, share in {"train": 0.7, "validation": 0.1, "test": 0.2}.items():
        shares = dataset.targets[dataset.split == side].sum(axis=0) / dataset.targets.sum(axis=0)
        assert shares == pytest.approx(share, abs=0.02)
    covers = Data(builtin="isic2019").labelers["biomedclip"].rule.covers
    assert question_about(dataset, covers).truth(dataset.targets)[:, 1].sum() == 8_473

    sample = build("isic2019", SHARED / "isic2019")
    whole = dict(zip(dataset.image, dataset.split, strict=True))
    assert len(sample.image) == 828
    assert sample.split.tolist() == [whole[image] for image in sample.image]

    # One photo under two lesions' names must not be on two sides.
    twins = [dataset.image[dataset.split == side][0] for side in ("train", "test")]
    joined = build("isic2019", SHARED / "isic2019", index | dict.fromkeys(twins, 10**6))
    assert len(set(joined.split[np.isin(joined.image, twins)])) == 1


@needs_samples
def test_the_whole_chest_tables():
    table = pd.read_csv(SHARED / "nih_cxr14/Data_Entry_2017_v2020.csv.gz", index_col=0)
    index = {image: number for number, image in enumerate(table.index)}
    dataset = build("nih_cxr14", SHARED / "nih_cxr14", index)
    assert (len(dataset.image), notes_of(dataset)[1:]) == (112_120, [])
    assert sides_per_group(dataset, table["Patient ID"]).value_counts().to_dict() == {1: 30_805}
    assert dataset.targets.sum(axis=0).tolist() == [
        *(11559, 2776, 13317, 19894, 5782, 6331, 1431, 5302, 4667, 2303, 2516, 1686, 3385, 227),
        60361,
    ]
    test = dataset.split == "test"
    assert (test.sum(), len(set(dataset.group[test]))) == (25_596, 2_797)
    assert dataset.targets[test, -1].sum() == 9_861
    assert (dataset.split == "validation").sum() == pytest.approx(8_652, rel=0.1)


@needs_samples
@pytest.mark.parametrize(
    ("name", "folder", "sizes", "positives"),
    [
        ("pcam", "pcam", [400, 1400, 400], 1100),
        ("pneumoniamnist", "medmnist", [624, 4708, 524], 4273),
    ],
)
def test_the_samples_in_official_splits(name, folder, sizes, positives):
    dataset = build(name, SHARED / folder)
    assert np.unique(dataset.split, return_counts=True)[1].tolist() == sizes
    assert dataset.targets[:, 1].sum() == positives
