"""What is read as a class, and what is not."""

import openpyxl
import pytest
from layouts import (
    counts,
    in_tmp_path,
    in_turn,
    labels_by_image,
    notes_of,
    numbered,
    read,
    write_images,
    write_table,
)

from goldcross.base.errors import StudyError

__all__ = ["in_tmp_path"]
HEADER = ["image", "label"]
NAMES = ("effusion", "fracture", "nodule")
SETS = [["effusion"], ["fracture"], ["nodule"], ["effusion", "nodule"], ["fracture", "nodule"]] * 4


def expected(images):
    return {image: "|".join(names) for image, names in zip(images, SETS, strict=True)}


@pytest.mark.parametrize(
    "written",
    [
        str,
        lambda names: str(tuple(names)),
        lambda names: str(set(names)),
        lambda names: str(names).replace(",", ""),
        lambda names: str(names).replace("'", ""),
        lambda names: "c(" + ", ".join(f'"{name}"' for name in names) + ")",
        lambda names: str({name: name in names for name in NAMES}),
        lambda names: str({"choices": names}).replace("'", '"') if names[1:] else names[0],
        lambda names: str([{"x": 1, "rectanglelabels": [name]} for name in names]),
        lambda names: str([{"taxonomy": [["chest", name] for name in names]}]),
        *(joiner.join for joiner in ("|", "; ", ", ", " + ", "/", " & ", " and ", " ")),
    ],
)
def test_lists_in_a_cell(written):
    images = numbered(20)
    table = write_table(HEADER, zip(images, map(written, SETS), strict=True))
    assert labels_by_image(read(table)) == expected(images)
    assert labels_by_image(read(table, classes=list(NAMES))) == expected(images)  # As drafted.


@pytest.mark.parametrize(
    "classes",
    [
        ("carcinoma, NOS", "nevus, NOS"),
        ("ER+", "ER-"),
        ("no finding", "finding"),
        ("atypical", "typical", "typical", "typical", "typical"),
        ("grade 1", "grade 2", "grade 2", "grade 2", "grade 2"),
        ("3+3", "3+4", "4+3", "4+4"),
    ],
)
def test_names_that_only_resemble_lists_or_slips_stay_whole(classes):
    rows = in_turn(numbered(20), classes)
    assert labels_by_image(read(write_table(HEADER, rows))) == dict(rows)


@pytest.mark.parametrize("name", ["no_label", "Unlabeled", "to label", "unsorted", "unknown"])
def test_words_for_no_label_in_folders_and_cells(name):
    rows = in_turn([f"{number}.png" for number in range(9)], ("a", "b", name))
    write_images(f"{label}/{image}" for image, label in rows)
    assert counts(read()) == counts(read(write_table(HEADER, rows))) == {"a": 3, "b": 3}
    assert counts(read("gold.csv", classes=["a", "b", name]))[name] == 3


def with_strays(strays):
    rows = dict(in_turn(images := numbered(60), ("bénin", "malin")))
    return write_table(HEADER, (rows | {images[n]: cell for n, cell in strays.items()}).items())


def test_stray_spellings_are_joined_and_a_few_error_cells_are_unlabelled():
    dataset = read(
        with_strays(
            {0: "bénin.", 2: "Benin", 4: "**bénin**", 6: "bénin\0", 1: "#REF!", 3: "#DIV/0!"}
        )
    )
    assert counts(dataset) == {"bénin": 30, "malin": 28}
    assert any("lines 3, 5" in note for note in notes_of(dataset))


@pytest.mark.parametrize(
    ("strays", "message"),
    [
        ({5: "mallin"}, "line 7: 'mallin' is rare, and may mean 'malin'"),
        ({5: "malin (repeat)"}, "may mean 'malin'"),
        ({5: "mal"}, "may mean 'malin'"),
        ({5: "malin?"}, "line 7: 'malin\\?' mark uncertain labels"),
        ({5: "bénin/malin", 7: "bénin/malin"}, "must have exactly one label"),
        ({5: "=B2"}, "line 7: 'label' holds formulas"),
        (dict.fromkeys(range(20), "#VALUE!"), "lines 2 to 21: 'label' holds error cells"),
        ({n: str(n % 2) for n in range(20)}, "some labels are numbers"),
        ({n: f"0.{n}1" for n in range(60)}, "ids, measurements or free text"),
    ],
)
def test_doubtful_labels_are_refused_with_their_place(strays, message):
    with pytest.raises(StudyError, match=message):
        read(with_strays(strays))


@pytest.mark.parametrize(("cell", "cause"), [("=C2&D2", "formulas"), ("#REF!", "error cells")])
def test_a_workbooks_formulas_and_errors(cell, cause):
    book = openpyxl.Workbook()
    for line, (image, label) in enumerate([HEADER, *in_turn(numbered(12))], 1):
        book.active.append([image, label if line < 10 else cell])
    book.save("gold.xlsx")
    with pytest.raises(StudyError, match=f"lines 10 to 13: 'label' holds {cause}"):
        read("gold.xlsx")


@pytest.mark.parametrize(("yes", "no"), [("YES", "NO"), ("1.0", "0.0"), ("x", ""), ("1", "")])
@pytest.mark.parametrize(("header", "sides"), [("Set Id", ("val", "test")), ("is_test", "01")])
def test_flag_columns_among_others_and_a_split_of_any_name(yes, no, header, sides):
    images = numbered(20)
    rows = [
        (image, "FM"[n % 2], 40 + n, *(yes if name in own else no for name in NAMES), sides[n > 14])
        for n, (image, own) in enumerate(zip(images, SETS, strict=True))
    ]
    dataset = read(write_table(["Path", "Sex", "Age", *NAMES, header], rows))
    assert (labels_by_image(dataset), len(dataset.labelled_in("test"))) == (expected(images), 5)


def test_flags_beside_another_column_of_classes_are_ambiguous():
    rows = [
        (image, label, n % 2, n // 6 % 2) for n, (image, label) in enumerate(in_turn(numbered()))
    ]
    with pytest.raises(StudyError, match="cannot tell which"):
        read(write_table(["image", "Urteil", "smoker", "biopsy"], rows))


def test_a_class_may_be_one_word_of_a_folders_name():
    parts = ((n, ("HAND", "WRIST")[n % 3 == 0], ("negative", "positive")[n % 2]) for n in range(12))
    write_images(f"XR_{part}/patient{n}/study1_{label}/1.png" for n, part, label in parts)
    with pytest.raises(StudyError, match="cannot tell which folder"):
        read()
    assert counts(read(classes=["negative", "positive"])) == {"negative": 6, "positive": 6}


def test_a_split_column_that_cannot_be_read_is_named():
    rows = [(*row, number % 5) for number, row in enumerate(in_turn(numbered()))]
    assert any(
        "'fold' is not used" in n for n in notes_of(read(write_table([*HEADER, "fold"], rows)))
    )


@pytest.mark.parametrize(
    ("uncertain", "label"), [("absent", "a"), ("present", "a|b"), ("unlabelled", None)]
)
def test_uncertain_flags_need_a_choice(uncertain, label):
    flags = [(1, -1), (0, 1), (1, 1), (1, 0)]
    write_table(["image", "a", "b"], [(i, *own) for i, own in zip(numbered(4), flags, strict=True)])
    for columns in ({}, {"label": "b"}):
        with pytest.raises(StudyError, match=r"line 2: 1 flags are uncertain.*`uncertain: absent`"):
            read("gold.csv", columns=columns)
    assert labels_by_image(read("gold.csv", uncertain=uncertain)).get("img_01.png") == label


def test_one_row_for_each_finding():
    pairs = list(zip(images := numbered(20), SETS, strict=True))
    write_table(HEADER, [(image, name) for image, own in pairs for name in own])
    long = [(image, name, int(name in own)) for image, own in pairs for name in NAMES]
    write_table([*HEADER, "seen"], long, "long.csv")
    assert (
        labels_by_image(read("gold.csv")) == labels_by_image(read("long.csv")) == expected(images)
    )


def test_a_column_named_for_a_reader_may_hold_the_labels():
    rows = in_turn(numbered(6))
    assert labels_by_image(read(write_table(["image", "expert"], rows))) == dict(rows)
    with pytest.raises(StudyError, match="cannot tell which of expert, resident"):
        read(write_table(["image", "expert", "resident"], [(*row, row[1]) for row in rows]))


def test_readers_vote_in_rows_or_in_columns():
    votes = dict(zip(numbered(4), ["aab", "bbb", "abc", "cac"], strict=True))
    rows = [(image, vote, f"R{n}") for image, own in votes.items() for n, vote in enumerate(own)]
    write_table(
        ["image", "reader1", "reader2", "reader3"], [(i, *v) for i, v in votes.items()], "w.csv"
    )
    majority = {"img_01.png": "a", "img_02.png": "b", "img_04.png": "c"}
    assert labels_by_image(read(write_table([*HEADER, "rad_id"], rows))) == majority
    assert labels_by_image(read("w.csv")) == majority
    with pytest.raises(StudyError, match="reader: NAME"):
        read(write_table([*HEADER, "Wer"], rows))
    assert labels_by_image(read("gold.csv", columns={"reader": "Wer"})) == majority
