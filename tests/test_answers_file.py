"""What the rows of `<study>.labels.csv` come to."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from helpers import edit, write_embeddings
from hypothesis import given
from hypothesis import strategies as st
from loop_study import give, labels_of, opened, write_loop_study

from goldcross.base.errors import StudyError
from goldcross.data.answer_words import AnswerWords, Special
from goldcross.data.draw import gold_order
from goldcross.data.names import key

A, B, C = (f"secret00{number}.png" for number in range(3))
ANSWERS = Path("study.labels.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write_loop_study(tmp_path, 24)
    monkeypatch.chdir(tmp_path)


def labels(study):
    """A running page and a new command must see the same labels."""
    live = labels_of(study.state().dataset)
    assert labels_of(opened().data.dataset) == live
    return live


def with_table(text):
    Path("gold.csv").write_text(f"image,label\n{text}\n")
    if "gold.csv" not in Path("study.yaml").read_text():
        edit(Path("study.yaml"), "photos\n", "photos\n    labels: gold.csv\n")
    return opened()


def notes():
    return " ".join(note.text for note in opened().dataset.notes)


def test_a_later_answer_replaces_unsure_erases_nothing_and_undo_goes_back():
    study = opened()
    steps = {"benign": "benign", "malignant": "malignant", "unsure": "malignant"}
    for said, left in [*steps.items(), ("undo", "malignant"), ("undo", "benign"), ("undo", None)]:
        give(study, A, said)
        assert labels(study).get(A) == left
    assert len(pd.read_csv(ANSWERS)) == 6


def test_two_people_who_disagree_are_named_and_a_third_settles_it():
    study = opened()
    give(study, A, "benign")
    give(study, A, "malignant", "Bo")
    assert labels(study) == {}
    assert study.state().outcome.conflicts == {
        A: "Ann (line 2) says benign; Bo (line 3) says malignant"
    }
    assert "study.labels.csv, lines 2 to 3" in notes() and "secret" not in notes()
    give(study, A, "malignant", "Cy")
    assert labels(study) == {A: "malignant"}
    give(study, A, "malignant", "ANN")
    assert "conflict" not in notes()


def test_an_answer_overrides_the_table_until_the_table_changes():
    edit(Path("study.yaml"), "malignant]", "malignant, other]")
    edit(Path("study.yaml"), "    labelers: {vendor: {scores: scores.csv}}\n", "")
    study = with_table(f"{A},Benign\n{B},malignant")
    before = Path("gold.csv").read_bytes()
    give(study, A, "malignant", picked="review")
    assert labels(study) == {A: "malignant", B: "malignant"}
    assert Path("gold.csv").read_bytes() == before
    assert "changed 1 label" in notes()
    assert not with_table(f"{A},malignant\n{B},malignant").state().outcome.conflicts
    study = with_table(f"{A},other\n{B},malignant")
    assert labels(study) == {B: "malignant"}
    assert "your table, since then, says other" in study.state().outcome.conflicts[A]
    give(study, A, "benign", picked="review")
    assert labels(study)[A] == "benign"
    give(study, B, "benign", picked="review")
    study = opened()
    give(study, B, "undo")
    assert labels(study)[B] == "malignant"


def test_only_a_models_picks_are_kept_out_of_the_scores_and_the_test_split():
    study = opened()
    for number, image in enumerate(sorted(study.position)):
        give(study, image, "benign", picked=["model", "random"][number % 2])
    give(study, A, "malignant", picked="review")
    dataset = opened().data.dataset
    assert sorted(dataset.image[dataset.picked]) == sorted(study.position)[::2]
    assert not dataset.picked[gold_order(dataset, 0, "stratified")[:4]].any()
    assert set(dataset.split[dataset.picked]) == {"train"} < set(dataset.split)


def test_an_answer_names_a_class_even_where_the_table_uses_that_name_for_another():
    edit(Path("study.yaml"), "[benign, malignant]", "{0: '0', 1: '0', 2: '1', 3: '1'}")
    edit(Path("study.yaml"), "    labelers: {vendor: {scores: scores.csv}}\n", "")
    study = with_table(f"{A},1\n{B},2")
    give(study, C, "1")
    assert labels(study) == {A: "0", B: "1", C: "1"}


def test_an_answer_follows_its_image_when_files_are_renamed():
    give(opened(), A, "malignant")
    Path("photos", A).rename("swap")
    Path("photos", B).rename(Path("photos", A))
    Path("swap").rename(Path("photos", B))
    assert labels(opened()) == {B: "malignant"}


def test_an_answer_whose_image_or_class_is_gone_is_never_dropped_in_silence():
    give(opened(), C, "malignant")
    edit(Path("study.yaml"), "malignant]", "cancer]")
    with pytest.raises(StudyError, match=r"line 2: 'malignant' is no class[\s\S]*map its old name"):
        opened()
    edit(Path("study.yaml"), "[benign, cancer]", "{benign: benign, malignant: cancer}")
    assert labels(opened()) == {C: "cancer"}
    Path("photos", C).unlink()
    write_embeddings(Path())
    with pytest.raises(StudyError, match=f"line 2: found no such image as '{C}'"):
        opened()
    edit(Path("study.yaml"), "spots", "moles")
    with pytest.raises(StudyError, match="line 2: is for the data set 'spots'"):
        opened()


def test_the_file_survives_a_spreadsheet_and_keeps_the_users_columns():
    study = opened()
    give(study, A, "benign", "=Zoë")
    assert ",'=Zoë," in ANSWERS.read_text("utf-8")
    table = pd.read_csv(ANSWERS).assign(remark="très bien, à revoir").iloc[:, ::-1]
    table.to_csv(ANSWERS, sep=";", encoding="cp1252", index=False, lineterminator="\r\n")
    give(study, A, "malignant", "=zoë")
    assert labels(study) == {A: "malignant"}
    assert pd.read_csv(ANSWERS).remark[0] == "très bien, à revoir"


def test_a_later_format_and_a_foreign_file_are_refused_and_kept():
    study = opened()
    give(study, A, "benign")
    edit(ANSWERS, ",1\n", ",2\n")
    with pytest.raises(StudyError, match=r"line 2: has the format '2'"):
        give(study, B, "benign")
    ANSWERS.write_text(f"image,label\n{A},benign\n")
    with pytest.raises(StudyError, match="rename a file of your own"):
        give(study, B, "benign")
    assert ANSWERS.read_text() == f"image,label\n{A},benign\n"


def test_a_full_disk_keeps_the_earlier_answers_and_says_so(monkeypatch):
    study = opened()
    give(study, A, "benign")

    def fail(_file):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(StudyError, match="No space left"):
        patch.setattr(os, "fsync", fail)
        give(study, B, "benign")
    assert labels(study) == {A: "benign"}
    give(study, C, "benign")
    assert labels(study) == {A: "benign", C: "benign"}


def test_several_writers_lose_nothing():
    def label_all(study, who):
        for image in study.position:
            give(study, image, "benign", who)

    with ThreadPoolExecutor() as pool:
        list(pool.map(label_all, [opened() for _ in range(3)], ["Ann", "Bo", "Cy"]))
    assert pd.read_csv(ANSWERS).who.value_counts().tolist() == [24] * 3


NAMES = st.sampled_from(["unsure", "None", "undo", "a, b", "a", "b", "1", "=x", "c+d", "?", "é"])


@given(st.lists(NAMES, min_size=2, unique_by=key), st.data())
def test_any_answer_reads_back_as_it_was_written(classes, data):
    words = AnswerWords((name, name) for name in classes)
    said = data.draw(st.sampled_from(Special) | st.frozensets(st.sampled_from(classes)))
    assert words.parse(words.text(said)) == said
