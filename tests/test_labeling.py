from dataclasses import replace

import numpy as np
import pytest
from helpers import make_dataset
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from goldcross.base.errors import StudyError
from goldcross.data.draw import draw_cell
from goldcross.labeling.labeler import Labeler
from goldcross.labeling.questions import question_about
from goldcross.labeling.rule import LabelRule
from goldcross.labeling.score_file import read_score_file

NO_GOLD = np.empty(0, int)


def pair(positive):
    return np.column_stack([1 - np.array(positive), positive])


def label(scores, dataset=None, gold=NO_GOLD, threshold="top", keep="none"):
    dataset = dataset or make_dataset(np.resize(range(scores.shape[1]), len(scores)))
    return Labeler(dataset, LabelRule(None, threshold, keep), scores).answers(gold)


def collapse_warning(scores, dataset, threshold="top"):
    return Labeler(dataset, LabelRule(None, threshold), scores).collapse_warning(NO_GOLD)


def read_scores(tmp_path, text, classes=("normal", "ill"), threshold="top", **columns):
    dataset = make_dataset([0, 1], classes=list(classes))
    path, question = tmp_path / "scores.csv", question_about(dataset, None)
    path.write_text(text)
    return read_score_file(path, dataset, question, columns=columns, threshold=threshold, root=None)


def test_a_minus_sign_tells_classes_apart(tmp_path):
    assert read_scores(tmp_path, "image,1\n0,0.25\n1,0.9", ["-1", "1"]) == pytest.approx(
        pair([0.25, 0.9])
    )


def test_a_number_as_threshold_cuts_the_users_own_score(tmp_path):
    scores = read_scores(tmp_path, "image,normal,ill\n0,0,0\n1,0.4,0.6", threshold=0.5)
    assert scores[:, 1].tolist() == [0, 0.6]
    with pytest.raises(StudyError, match="positive class, 'ill', which has no column"):
        read_scores(tmp_path, "image,normal\n0,0\n1,0.4", threshold=0.2)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("image,ill\n0,0.25\n1,0.9\nother,0.5", {}),
        ("file;Normal\n1.png;0,1\n0.png;0,75", {}),
        ("image,ill,normal\n0,25%,75%\n1,9e-1,.1", {}),
        ("scan,truth,p\n0,1,0.25\n1,0,0.9", {"image": "scan", "ill": "p"}),
    ],
)
def test_score_files_read_the_same(tmp_path, text, columns):
    assert read_scores(tmp_path, text, **columns) == pytest.approx(pair([0.25, 0.9]))


def test_two_columns_that_are_no_probabilities_rank_by_their_difference(tmp_path):
    scores = read_scores(tmp_path, "image,normal,ill\n0,0.30,0.31\n1,0.1,0.2")
    assert scores[:, 1] == pytest.approx([0.01, 0.1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,score\n0,1\n1,0", "no column is named normal, ill"),
        ("image,ill\n0,0.5", r"no row for 1\.png"),
        ("image,ill\n0,0.5\n1,", "line 3: '' is not a score"),
        ("image,ill\n0,0.5\n1,0.2\n0,0.6", "lines 2 and 4 disagree"),
    ],
)
def test_doubtful_score_files_are_refused(tmp_path, text, message):
    with pytest.raises(StudyError, match=message):
        read_scores(tmp_path, text)


def test_thresholds():
    scores = pair([0.01, 0.02, 0.03, 0.6])
    assert label(scores)[0][:, 1].tolist() == [0, 0, 0, 1]
    assert label(scores, threshold=0.02)[0][:, 1].tolist() == [0, 1, 1, 1]
    assert label(scores, threshold="prevalence")[0][:, 1].tolist() == [0, 0, 1, 1]
    assert label(pair([0, 0, 0, 1.0]), threshold="prevalence")[0][:, 1].tolist() == [0, 0, 0, 1]


@given(st.integers(0, 1000), st.integers(2, 6))
def test_prevalence_matches_the_gold_shares(seed, classes):
    rng = np.random.default_rng(seed)
    dataset = make_dataset([*range(classes), *rng.integers(classes, size=500)])
    scores = softmax(
        rng.normal(size=(len(dataset.image), classes)) + 3 * np.arange(classes), axis=1
    )
    hard, _ = label(scores, dataset, np.arange(20), "prevalence")
    assert (hard.sum(axis=1) == 1).all()
    assert hard.mean(axis=0) == pytest.approx(dataset.targets[:20].mean(axis=0), abs=0.02)


def test_prevalence_reads_only_the_cells_own_gold_labels():
    dataset, scores = make_dataset([0, 1] * 50), pair(np.linspace(0, 0.1, 100))
    drawn, others = draw_cell(dataset, n_gold=10, n_weak="all", seed=0, draw="random")

    def positives(images):
        targets = dataset.targets.copy()
        targets[images] = [False, True]
        labeler = Labeler(replace(dataset, targets=targets), LabelRule(None, "prevalence"), scores)
        return labeler.label(None, drawn).targets[:, 1].sum()

    assert positives(others) == positives(NO_GOLD) == 10 * dataset.targets[drawn, 1].sum()
    assert positives(drawn) == 100


def test_confidence_filters():
    scores = pair([0.01, 0.03, 0.04, 0.2, 0.69, 0.7])
    assert label(scores, keep="confident")[1][:, 0].tolist() == [1, 1, 0, 0, 0, 1]
    assert label(scores, keep=0.5)[1][:, 0].tolist() == [1, 1, 0, 0, 0, 1]
    three = np.array([[0.7, 0.2, 0.1], [0.6, 0.39, 0.01], [0.1, 0.1, 0.8]])
    assert label(three, keep="confident")[1][:, 0].tolist() == [1, 0, 1]
    findings = make_dataset([[1, 0]], task="multi-label")
    assert label(np.array([[0.9, 0.4]]), findings, keep="confident")[1].tolist() == [[1, 0]]
    with pytest.raises(StudyError, match="needs probabilities"):
        label(scores * 100, keep="confident")


def test_weak_labels_that_collapse_are_named():
    dataset, scores = make_dataset([0, 1] * 20), pair(np.linspace(0, 0.13, 40))
    assert "100% of the weak labels are 'c0'" in collapse_warning(scores, dataset)
    assert collapse_warning(scores, dataset, "prevalence") is None


@pytest.mark.parametrize("task", ["binary", "multi-label"])
def test_a_labeler_that_never_finds_a_rare_class_is_named(task):
    dataset = make_dataset([0] * 38 + [1] * 2, task=task)
    assert "against 95% of the gold" in collapse_warning(pair(np.full(40, 0.1)), dataset)


def test_projections():
    dataset = make_dataset([0, 1, 2], classes=["MEL", "NV", "BCC"])
    question = question_about(dataset, [("malignant", ["mel", "bcc"]), ("benign", ["nv"])])
    assert question_about(dataset, [("fine", ["nv"]), ("bad", ["mel", "bcc"])]).answers[1] == "bad"
    perfect = question.truth(dataset.targets)
    assert question.answers == ["benign", "malignant"]
    assert question.project(perfect, "map").tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]
    assert question.project(perfect, "tile").tolist() == [[1, 1, 1], [0, 0, 0], [1, 1, 1]]
    with pytest.raises(StudyError, match="Add BCC"):
        question_about(dataset, [("malignant", ["MEL"]), ("benign", ["NV"])])
