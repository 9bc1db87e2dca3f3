"""Each row gets its own image, from tables and exports as they come. Masks are no images."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import STUDENT, launch, save_picture
from layouts import (
    CLASSES,
    counts,
    in_tmp_path,
    in_turn,
    intake,
    labels_by_image,
    notes_of,
    numbered,
    read,
    write_images,
    write_table,
)
from PIL import Image

from goldcross.base.errors import StudyError

__all__ = ["in_tmp_path"]
HEADER = ["image", "label"]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("siteA", "siteB"), ("x/Berlin", "x/Oslo"), ("a/images", "b/images")]
)
def test_a_row_of_another_site_matches_nothing(ours, theirs):
    names = write_images([f"{number}.png" for number in range(10)], ours)
    rows = in_turn([f"{ours if n < 4 else theirs}/{name}" for n, name in enumerate(names)])
    with pytest.raises(StudyError, match="its folder is not the one"):
        read(write_table(HEADER, rows), images=ours)
    assert read("gold.csv", images=ours, skip_missing=True).labelled.sum() == 4


@pytest.mark.parametrize(("ours", "theirs"), [("site1", "site2"), ("train", "test")])
def test_a_whole_table_of_another_site_is_refused(ours, theirs):
    names = write_images([f"{number}.png" for number in range(10)], ours)
    with pytest.raises(StudyError, match="its folder is not the one"):
        read(write_table(HEADER, in_turn([f"{theirs}/{name}" for name in names])), images=ours)


def test_the_folder_of_the_images_may_have_the_name_of_a_class():
    rows = in_turn(write_images([f"{number}.png" for number in range(10)], "malignant"))
    found = read(write_table(HEADER, rows), images="malignant", skip_missing=True)
    assert labels_by_image(found) == dict(rows)


def test_a_column_may_hold_each_rows_folder():
    write_images(f"{site}/{number}.png" for site in "ab" for number in range(4))
    rows = [(f"{n}.png", CLASSES[site == "b"], site) for site in "ab" for n in range(4)]
    table = write_table([*HEADER, "site"], rows)
    assert labels_by_image(read(table)) == {f"{site}/{image}": y for image, y, site in rows}
    rows = [(image, CLASSES[n % 2], site) for n, (image, _, site) in enumerate(rows[2:6])]
    only_a = read(write_table([*HEADER, "site"], rows), images="images/a", skip_missing=True)
    assert labels_by_image(only_a) == {"2.png": "benign", "3.png": "malignant"}


@pytest.mark.parametrize(
    "form",
    [
        "D:\\old server\\photos\\{plain}",
        "/data/local-files/?d=scans/{quoted}",
        "/data/upload/3/481eb08e-{joined}",
        "https://example.org/bucket/{quoted}?signature=1",
    ],
)
def test_ids_may_be_old_paths_or_urls(form):
    rows = in_turn(numbered(8, "img {:02}.png"))
    named = [
        (form.format(plain=n, quoted=n.replace(" ", "%20"), joined=n.replace(" ", "_")), label)
        for n, label in rows
    ]
    assert labels_by_image(read(write_table(HEADER, named))) == dict(rows)


def test_the_image_column_is_the_one_that_names_the_files():
    rows = in_turn(numbered(12, "{}.png")[::-1])
    table = [(n + 1, "Ann", image, label) for n, (image, label) in enumerate(rows)]
    write_table(["id", "name", "Aufnahme", "label"], table)
    assert labels_by_image(read("gold.csv")) == dict(rows)
    Path("own.csv").write_text("Studie 7;\n\nAufnahme;Befund\n" + "\n".join(map(";".join, rows)))
    assert labels_by_image(read("own.csv")) == dict(rows)


def test_two_columns_that_name_different_files_are_ambiguous():
    names = numbered(8)
    with pytest.raises(StudyError, match="left, right could each name the image"):
        read(
            write_table(["left", "right", "label"], zip(names[:4], names[4:], "abab", strict=True))
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("classes", [("bénin", "mélanome"), ("größer", "Ödem"), ("a", "niño")])
def test_the_encodings_of_excel(encoding, classes):
    rows = in_turn(numbered(4), classes)
    assert labels_by_image(read(write_table(HEADER, rows, encoding=encoding))) == dict(rows)


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [("cp1251", ("норма", "пневмония")), ("gbk", ("良性", "恶性")), ("cp932", ("良性", "悪性"))],
)
def test_the_encodings_of_excel_in_other_scripts(encoding, classes):
    rows = in_turn(numbered(4), classes)
    assert labels_by_image(read(write_table(HEADER, rows, encoding=encoding))) == dict(rows)


@pytest.mark.parametrize("name", ["Taë Gîtâ-Naçdégé", "蕉稽场哀", "ok ✅"])
def test_utf_8_is_never_taken_for_another_encoding(name):
    rows = in_turn(numbered(20), (name, "other"))
    assert labels_by_image(read(write_table(HEADER, rows))) == dict(rows)


def test_a_table_with_no_labels_leaves_them_to_the_folders():
    names = write_images(f"{label}/{n}.png" for n, label in in_turn(range(8)))
    rows = [
        (name, 40 + n % 3, ["development", "external test"][n > 5]) for n, name in enumerate(names)
    ]
    dataset = read(write_table(["file", "mag", "cohort"], rows))
    assert (counts(dataset), len(dataset.labelled_in("test"))) == (dict.fromkeys(CLASSES, 4), 2)


def test_tables_named_train_and_test_give_the_split():
    rows = in_turn(numbered(12))
    dataset = read(
        write_table(HEADER, rows[:8], "train.csv"), write_table(HEADER, rows[8:], "test.csv")
    )
    assert sorted(dataset.image[dataset.split == "test"]) == [image for image, _ in rows[8:]]


def test_a_workbooks_ids_are_read_as_they_show():
    write_images(["00042.png", "42.png", "00007.png", "123456.png"])
    book = openpyxl.Workbook()
    for row in [HEADER, [42, "a"], [7, "b"], [123456, "a"]]:
        book.active.append(row)
    for cell in book.active["A"][1:]:
        cell.number_format = "00000"
    book.save("gold.xlsx")
    expected = {"00042.png": "a", "00007.png": "b", "123456.png": "a"}
    assert labels_by_image(read("gold.xlsx")) == expected


FINDINGS = {"1.png": ["mass"], "2.png": ["mass", "nodule"], "3.png": ["nodule"]}
EXPECTED = {image: "|".join(names) for image, names in FINDINGS.items()}


def label_studio(image, names):
    result = [{"type": "choices", "from_name": "found", "value": {"choices": names}}]
    skipped = {"completed_by": 2, "was_cancelled": True, "result": []}
    annotations = [{"completed_by": 1, "result": result}, skipped] if names else []
    data = {"image": f"/data/upload/1/0123abcd-{image}"}
    return {"id": 9, "data": data, "annotations": annotations, "predictions": [{"result": result}]}


def coco():
    classes = [
        {"id": 0, "name": "findings"},
        {"id": 1, "name": "mass"},
        {"id": 2, "name": "nodule"},
    ]
    boxes = [
        {"image_id": image, "category_id": 1 + (name == "nodule")}
        for image, names in FINDINGS.items()
        for name in names * 2
    ]
    images = [{"id": image, "file_name": image} for image in [*FINDINGS, "4.png"]]
    return json.dumps({"categories": classes, "images": images, "annotations": boxes})


def cvat():
    images = (
        f'<image name="{image}">{"".join(f"<tag label={n!r}/>" for n in names)}</image>'
        for image, names in (FINDINGS | {"4.png": []}).items()
    )
    return f"<annotations><version>1.1</version>{''.join(images)}</annotations>"


EXPORTS = {
    "tasks.json": lambda: json.dumps(
        [label_studio(*p) for p in (FINDINGS | {"4.png": []}).items()]
    ),
    "min.json": lambda: json.dumps(
        [
            {"id": 1, "image": i, "found": {"choices": n}, "annotator": 1}
            for i, n in FINDINGS.items()
        ]
    ),
    "_annotations.coco.json": coco,
    "annotations.xml": cvat,
    "_classes.csv": lambda: (
        "filename, mass, nodule, Unlabeled\n"
        "1.png, 1, 0, 0\n2.png, 1, 1, 0\n3.png, 0, 1, 0\n4.png, 0, 0, 1\n"
    ),
    "_annotations.csv": lambda: (
        "filename,width,class,xmin\n"
        + "".join(
            f"{i},32,{n},{x}\n" for i, names in FINDINGS.items() for n in names for x in (1, 5)
        )
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_of_labelling_tools(name):
    write_images([*FINDINGS, "4.png"])
    Path(name).write_text(EXPORTS[name]())
    assert labels_by_image(read(name)) == EXPECTED


@pytest.mark.parametrize("packed", [False, True])
def test_roboflows_tables_are_found_beside_its_images(packed):
    for seed, side in enumerate(("train", "test")):
        write_images([*FINDINGS, "4.png"], f"images/{side}", seed)
        Path("images", side, "_classes.csv").write_text(EXPORTS["_classes.csv"]())
    dataset = read(images=shutil.make_archive("export", "zip", "images") if packed else "images")
    expected = {f"{side}/{i}": names for side in ("train", "test") for i, names in EXPECTED.items()}
    assert (labels_by_image(dataset), dataset.split_given) == (expected, True)


def test_an_image_in_several_class_folders_has_each_class():
    names = write_images(f"{folder}/{folder}{n}.png" for folder in "abc" for n in range(6))
    for name in names[:5]:
        shutil.copy(f"images/{name}", "images/b")
    dataset = read()
    assert (dataset.task, len(dataset.image), counts(dataset)["b"]) == ("multi-label", 18, 11)


def disc(number):
    rows, columns = np.mgrid[:32, :32]
    return 255 * (np.hypot(rows - 8 - number % 9, columns - 14) < 5 + number % 4).astype(np.uint8)


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/us_{n}_mask.png",
        "{label}/us_{n}_Segmentation.jpg",
        "{label}/mask_us_{n}.png",
        "masks/us_{n}.png",
        "{label}/GT/us_{n}.png",
        "{label}/us_{n}.tif",
        "{label}/us_{n}_b.png",
        "{label}/other{n}7.png",
    ],
)
def test_masks_are_neither_gold_nor_weak(pattern):
    names = write_images(f"{CLASSES[n % 2]}/us_{n}.png" for n in range(12))
    for number in range(12):
        save_picture(
            Path("images", pattern.format(label=CLASSES[number % 2], n=number)), disc(number)
        )
    dataset = read()
    assert sorted(dataset.image) == sorted(names)
    assert any(
        "masks or overlays: 12 files" in note and "keep_companions" in note
        for note in notes_of(dataset)
    )
    table = write_table(HEADER, in_turn([f"{name[:-4]}" for name in names]))
    assert read(table).labelled.all()


def test_a_class_of_photographs_named_mask_is_kept_and_so_are_masks_on_request():
    write_images(f"{folder}/{n}.png" for folder in ("mask", "no_mask") for n in range(8))
    assert counts(read()) == {"no_mask": 8, "mask": 8}
    for number in range(8):
        Image.fromarray(disc(number)).save(f"images/mask/{number}_seg.png")
    assert (len(read().image), len(read(keep_companions=True).image)) == (16, 24)


@pytest.mark.parametrize("copy", ["images/scans", "images/backup/2024"])
def test_a_nested_copy_is_left_out(copy):
    names = write_images(
        f"{s}/{c}/{s}{c}{n}.png" for s in ("train", "test") for c in "ab" for n in range(3)
    )
    shutil.move(shutil.copytree("images", "spare"), Path(copy).parent.mkdir(exist_ok=True) or copy)
    found = intake()
    assert (sorted(found.dataset.image), len(found.annotations.left_out)) == (sorted(names), 12)


def test_a_name_that_is_not_utf_8_is_refused_by_name():
    write_images(["a/1.png", "b/2.png", os.fsdecode(b"b/l\xe9sion.png")])
    with pytest.raises(StudyError, match=r"not UTF-8 text: b/l\\xe9sion.png.* Rename"):
        read()


def test_braces_in_any_path_are_text(monkeypatch):
    Path("my {work}").mkdir()
    monkeypatch.chdir("my {work}")
    names = write_images([f"{{{number}}}.png" for number in range(30)], "scans {a}")
    write_table(HEADER, in_turn(names[:20]), "gold {v2}.csv")
    write_table(["image", "malignant"], [(name, n / 30) for n, name in enumerate(names)], "{s}.csv")
    data = "images: 'scans {a}', labels: 'gold {v2}.csv', labelers: {v: {scores: '{s}.csv'}}"
    np.savez("{e}.npz", image=names, embedding=np.random.default_rng(0).random((30, 4)))
    data += ", encoders: {embeddings: '{e}.npz'}"
    Path("s.yaml").write_text(
        f"datasets: {{d: {{{data}, size: 16}}}}\ndecision: {{student: {STUDENT}}}"
    )
    launch("goldcross", "decide", "s.yaml", "--config", "resources=cache{1}")
    assert ",v,20," in Path("results/s/decision.csv").read_text()
