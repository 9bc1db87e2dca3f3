"""Patients and copies stay on one side, wherever they show, and nothing else is taken for them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import SHARED, needs_samples, save_picture
from layouts import (
    CLASSES,
    counts,
    group_sizes,
    in_tmp_path,
    in_turn,
    intake,
    notes_of,
    numbered,
    read,
    smooth,
    write_images,
    write_patients,
    write_table,
)
from PIL import Image
from test_formats import dicom

from goldcross.base.errors import StudyError
from goldcross.base.files import write_json
from goldcross.core.twins import nearest_neighbours
from goldcross.data.copies import similar_thumbnails
from goldcross.data.decode import decode
from goldcross.data.intake import take_in
from goldcross.data.look_alikes import (
    check_split_for_look_alikes,
    look_alike_pairs,
    saved_file,
    with_look_alike_groups,
)
from goldcross.data.sources import Source
from goldcross.decision.advice import advise
from goldcross.decision.case import Case, LabelerInputs
from goldcross.labeling.rule import LabelRule
from goldcross.study.schema import Data

__all__ = ["in_tmp_path"]
HEADER = ["image", "label"]
PATTERNS = [
    "patient{patient:03}/slice{view}.png",
    "visit{view}/{patient}/{number}.png",
    "{label}/k{patient}x/{number}.png",
    "P{patient:02}_{number}.png",
    "IM-{patient:04}-{view:04}.png",
    "p{patient}s{view}.png",
    "scan_{number}_{patient}.png",
    "view{view}/{patient:03}.png",
]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patients_are_found_in_folders_and_names(pattern):
    table = write_table(HEADER, [row[:2] for row in write_patients(pattern)])
    assert group_sizes(read(table)) == {3: 24}


@pytest.mark.parametrize(
    "pattern", ["{label}/p{patient}/{view}.png", "case{patient}/{label}/{view}.png"]
)
def test_class_folders_may_lie_above_or_below_the_patients(pattern):
    write_patients(pattern)
    assert (counts(dataset := read()), group_sizes(dataset)) == (
        dict.fromkeys(CLASSES, 36),
        {3: 24},
    )


@pytest.mark.parametrize(
    "pattern",
    [
        "patient{p}_slice{n}.png",
        "{p}253/{y}/{n}.png",
        "{y}/{p}253/{n}.png",
        "x{n}-TCGA-AA-35{p}.png",
    ],
)
def test_plain_ids_need_no_likeness_and_no_shared_label(pattern):
    rows = [(pattern.format(p=10 + n // 4, n=n, y=n % 2), n % 2) for n in range(48)]
    write_images(image for image, _ in rows)
    assert group_sizes(read(write_table(HEADER, rows))) == {4: 12}


def test_each_class_may_have_its_own_forms_of_id():
    forms = [
        "ill/person{p}_virus_{p}{v}.png",
        "well/IM-01{p}-000{v}.png",
        "well/N2-IM-02{p}-000{v}.png",
    ]
    write_images(form.format(p=p, v=v) for form in forms for p in range(10, 25) for v in range(3))
    assert group_sizes(read()) == {3: 45}


def test_patient_folders_alone_are_no_classes():
    write_patients("patient{patient}/{view}.png")
    with pytest.raises(StudyError, match="look like patients"):
        read()


@pytest.mark.parametrize("value", ["M7{}", "{}", "1.2.840.{}", "Smith-{0:c}"])
@pytest.mark.parametrize("difference", [0.25, 1])
def test_a_column_of_any_name_is_found_by_likeness_or_by_label(value, difference):
    rows = write_patients("{number}.png", difference=difference)
    rows = [(image, label, 30 + p % 9, value.format(p + 96), v) for image, label, p, v in rows]
    found = intake(write_table([*HEADER, "years", "Zz", "shot"], rows))
    assert (found.annotations.columns["group"], group_sizes(found.dataset)) == (["Zz"], {3: 24})


def test_other_columns_and_running_numbers_are_no_groups():
    names = [
        f"{side}/{c}/{c[0]}{n}.png"
        for side in ("train", "test")
        for c in CLASSES
        for n in range(30)
    ]
    rng, rows = np.random.default_rng(0), []
    for name in write_images(names):
        ill = "malignant" in name
        subtype = "abcdefghij"[5 * ill + rng.integers(5)]
        rows.append(
            (
                name,
                CLASSES[ill],
                int(ill),
                rng.integers(50, 70),
                subtype,
                0.1 * rng.integers(9) + ill,
            )
        )
    table = write_table([*HEADER, "code", "years", "subtype", "thickness"], rows)
    assert group_sizes(read(table)) == group_sizes(read()) == {1: 120}


@pytest.mark.parametrize("tag", ["PatientID", "StudyInstanceUID", "PatientName"])
def test_patients_are_found_in_dicom_tags(tag):
    for image, _, patient, _ in write_patients("{label}/{number}.png"):
        path = Path("images", image)
        tags = {"PatientID": "ANON", tag: f"1.2.{patient}"}
        path.with_suffix("").write_bytes(dicom(np.asarray(Image.open(path)), "RGB", 8, **tags))
        path.unlink()
    assert group_sizes(read()) == {3: 24}


@pytest.mark.parametrize("stated", [None, ["lesion", "patient"]])
def test_a_lesion_number_counts_within_its_patient(stated):
    table = write_table([*HEADER, "patient", "lesion"], write_patients("{number}.png"))
    assert group_sizes(read(table, columns={"group": stated})) == {3: 24}


def test_a_handful_of_groups_is_an_error_that_can_be_declined():
    rows = [row[:3] for row in write_patients("{number}.png", patients=4, views=10)]
    for header in ("patient", "Zz"):
        with pytest.raises(StudyError, match=rf"column '{header}'.* 4 groups"):
            read(write_table([*HEADER, header], rows))
    with pytest.raises(StudyError, match="4 groups"):
        read(write_table([*HEADER, "patient", "slide"], [(*r, n // 2) for n, r in enumerate(rows)]))
    assert group_sizes(read("gold.csv", columns={"group": []})) == {1: 40}


@pytest.mark.parametrize("header", ["patient", "MRN"])
def test_ids_that_have_lost_digits_are_refused(header):
    rows = [(i, y, f"{2.024e11 + 97e3 * p:.5E}") for i, y, p, _ in write_patients("{number}.png")]
    with pytest.raises(StudyError, match=f"'{header}' have lost digits"):
        read(write_table([*HEADER, header], rows))


def test_ids_that_stand_only_on_each_patients_first_row_are_refused():
    rows = [(i, y, p if view == 1 else "") for i, y, p, view in write_patients("{number}.png")]
    with pytest.raises(StudyError, match="Fill them down"):
        read(write_table([*HEADER, "patient"], rows))


def test_one_patient_is_joined_across_tables_that_spell_the_id_differently():
    rows = write_patients("{number}.png", views=2, difference=1)
    write_table([*HEADER, "patient"], [(i, y, f"{p:03}") for i, y, p, v in rows if v == 1], "a.csv")
    write_table([*HEADER, "Subject ID"], [row[:3] for row in rows if row[3] == 2], "b.csv")
    assert group_sizes(read("a.csv", "b.csv")) == {2: 24}


def test_a_given_split_that_mixes_most_patients_is_refused_or_drawn_anew():
    write_patients("{view}/{label}/p{patient}_{number}.png")
    for view, side in enumerate(("train", "val", "test"), 1):
        Path(f"images/{view}").rename(f"images/{side}")
    with pytest.raises(StudyError, match="Two sides of the given split"):
        read()
    dataset = read(keep_split=False)
    assert len(set(zip(dataset.group, dataset.split, strict=True))) == 24


COPIES = {
    "bmp": lambda picture, path: picture.save(f"{path}.bmp"),
    "jpeg": lambda picture, path: picture.save(f"{path}.jpg", quality=40),
    "smaller": lambda picture, path: picture.resize((45, 45)).save(f"{path}.png"),
    "grey": lambda picture, path: picture.convert("L").save(f"{path}.png"),
    "turned": lambda picture, path: picture.transpose(Image.Transpose.TRANSVERSE).save(
        f"{path}.png"
    ),
}


@pytest.mark.parametrize("kind", COPIES)
def test_copies_of_a_picture_are_one_group(kind):
    rng = np.random.default_rng(0)
    for number, (_, label) in enumerate(in_turn(range(20))):
        save_picture(Path(f"images/{label}/{number}.png"), pixels := smooth(rng, 64))
        COPIES[kind](Image.fromarray(pixels), f"images/{label}/{100 + number}")
    dataset = read()
    assert group_sizes(dataset) == {2: 20}
    assert any("40 images are copies" in note for note in notes_of(dataset))


def test_classes_that_are_each_one_template_are_no_copies():
    rng = np.random.default_rng(0)
    for label in CLASSES:
        template = smooth(rng)
        for number in range(15):
            noisy = template + rng.normal(0, 4, template.shape)
            save_picture(Path(f"images/{label}/{number}.png"), noisy.astype(np.uint8))
    assert group_sizes(read()) == {1: 30}


def test_one_file_under_two_labels_has_no_sure_label():
    write_images(f"{label}/{name}" for name, label in in_turn([f"{n}.png" for n in range(20)]))
    shutil.copy("images/benign/0.png", "images/malignant/x.png")
    assert counts(read()) == {"benign": 9, "malignant": 10}


def test_the_search_for_neighbours_in_a_large_set_finds_nearly_all_twins():
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(3000, 32)), 2, axis=0) + 0.1 * rng.normal(size=(6000, 32))
    assert np.mean(nearest_neighbours(vectors)[1][:, 0] == np.arange(6000) ^ 1) > 0.99


@needs_samples
@pytest.mark.parametrize(
    "archive", ["isic2019/ISIC_2019_Training_Input.zip", "nih_cxr14/images_001.tar.gz"]
)
def test_real_pictures_are_told_apart_and_found_again(archive):
    contents = [content for _, content in Source(SHARED / archive, "cache").read("")][:300]
    pictures = [decode(content).convert("L") for content in contents]
    for picture in pictures[:30]:
        picture.resize((150, 150)).save("copy.jpg", quality=50)
        pictures.append(decode(Path("copy.jpg").read_bytes()).convert("L"))
    thumbnails = np.stack([picture.resize((16, 16), Image.Resampling.BOX) for picture in pictures])
    found = {tuple(sorted(pair)) for pair in similar_thumbnails(thumbnails).tolist()}
    assert found == {(number, 300 + number) for number in range(30)}


def pixel_features(dataset):
    names = dataset.image[np.unique(dataset.row, return_index=True)[1]]
    pictures = (decode(Path("images", name).read_bytes()).resize((8, 8)) for name in names)
    return np.stack([np.ravel(picture) for picture in pictures]).astype(np.float32)


def reported_auc(dataset, *, last_check=True):
    """As `decide` gets it, with pixels as the student's features and a labeler that guesses."""
    features = pixel_features(dataset)
    if last_check:
        dataset = with_look_alike_groups(dataset, features, "d", keep_test=False)
    scores = np.random.default_rng(0).dirichlet([1, 1], len(dataset.image))
    guess = LabelerInputs(LabelRule(covers=None, threshold="top"), scores, features)
    case = Case.build(dataset.pooled(keep_test=False), features, {"guess": guess})
    return advise(case, "d", methods=[], budget=None).decision[0]["cv_student_auc"]


def test_coin_flips_stay_near_chance_however_they_are_renamed_regrouped_and_copied():
    aucs = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        shutil.rmtree("images", ignore_errors=True)
        pattern = [*PATTERNS, *["{number}.png"] * 4][seed]
        rows = write_patients(pattern, 40, int(rng.integers(2, 6)), seed)
        rows = [(image, label, f"x{7 * patient}") for image, label, patient, _ in rows]
        for number in rng.choice(len(rows), 20, replace=False):
            Image.open(f"images/{rows[number][0]}").save(f"images/copy{number}.jpg")
            rows.append((f"copy{number}.jpg", rows[number][1], ""))
        width = 3 if seed in (8, 9) else 2  # The last two sets show their patients nowhere.
        table = write_table([*HEADER, "Q"][:width], rng.permutation(rows)[:, :width])
        aucs.append(reported_auc(read(table)))
    assert max(aucs) < 0.75, aucs
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.08)
    assert reported_auc(read(table, find_groups=False), last_check=False) > 0.85


def test_unrelated_images_have_no_look_alikes():
    dataset = read(write_table(HEADER, in_turn(numbered(90))))
    assert not len(look_alike_pairs(dataset, pixel_features(dataset)))


def test_a_grid_stops_at_look_alikes_and_then_keeps_them_on_one_side():
    rows = write_patients("{number}.png", patients=50)
    write_table(HEADER, [row[:2] for row in rows])
    settings = Data(images="images", labels="gold.csv").label_settings

    def check():
        dataset = take_in(settings, Source("images", "cache"), "gold.csv", [], "split.json").dataset
        check_split_for_look_alikes(dataset, pixel_features(dataset), "d", saved_file("split.json"))
        return dataset

    with pytest.raises(StudyError, match="Run the same command again"):
        check()
    dataset, patients = check(), {row[0]: row[2] for row in rows}
    sides = zip(map(patients.get, dataset.image), dataset.split, strict=True)
    assert len(set(sides)) == 50


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({}, {1: 22, 2: 1}),
        ({"find_groups": False}, {1: 24}),
        ({"columns": {"group": []}}, {1: 24}),
    ],
)
def test_saved_look_alikes_apply_only_where_groups_are_searched_for(settings, sizes):
    table = write_table(HEADER, in_turn(numbered()))
    write_json(saved_file("split.json"), {"format": 1, "pairs": [read(table).digest[:2].tolist()]})
    data = Data(images="images", labels=table, **settings)
    found = take_in(data.label_settings, Source("images", "cache"), table, saved_split="split.json")
    assert group_sizes(found.dataset) == sizes


def test_look_alikes_of_a_given_test_split_leave_the_pool():
    rows = write_patients("{number}.png", patients=50)
    splits = ["test" if patient <= 10 and view == 1 else "train" for _, _, patient, view in rows]
    table = [(*row[:2], split) for row, split in zip(rows, splits, strict=True)]
    dataset = read(write_table([*HEADER, "split"], table))
    checked = with_look_alike_groups(dataset, pixel_features(dataset), "d", keep_test=False)
    assert np.array_equal(checked.split == "test", dataset.split == "test")
    leaking = {image for image, _, patient, view in rows if patient <= 10 and view > 1}
    assert leaking <= set(checked.image[checked.split == "unused"])
    assert "twins of test images" in notes_of(checked)[-1]
