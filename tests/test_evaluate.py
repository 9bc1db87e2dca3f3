"""`evaluate` and `predict`, on a head whose encoder is an image's mean colour."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from helpers import edit, make_dataset, picture, save_picture
from onnx import parser
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from goldcross.base.files import read_json, write_json
from goldcross.cli import app
from goldcross.decision.head import HeadInputs, head_result
from goldcross.model.card import ModelCard
from goldcross.model.head_export import ExportedEncoder, export_head

CLASSES = ["benign", "malignant"]
MEAN_COLOUR = """
<ir_version: 10, opset_import: ["" : 18]>
colour (float[batch, 3, 16, 16] pixels) => (float[batch, 3] embedding) {
    pooled = GlobalAveragePool(pixels)
    embedding = Flatten(pooled)
}
"""


def colours(pictures):
    return np.mean(pictures, axis=(1, 2)) / 255


def export(folder, *, network=True, **card):
    rng, labels = np.random.default_rng(0), np.arange(120) % 2
    pictures = [picture(rng, 3 * label) for label in labels]
    head = head_result(HeadInputs(make_dataset(labels), [], colours(pictures), [3])).head
    onnx.save(parser.parse_model(MEAN_COLOUR), file := Path("encoder.onnx"))
    encoder = ExportedEncoder(file if network else None, colours(pictures[:4]))
    usual = ModelCard(CLASSES, "binary", 1, [], {}, "", "", 0.9, {"malignant": 0.3})
    export_head(head, [encoder], replace(usual, **card), pictures[:4], Path(folder))


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    """60 new images, of which the last 4 have no label."""
    monkeypatch.chdir(tmp_path)
    export("model")
    rng = np.random.default_rng(1)
    new = {f"secret{number:02}.png": picture(rng, 3 * (number % 2)) for number in range(60)}
    for name, pixels in new.items():
        save_picture(Path("new", name), pixels)
    rows = [f"{name};{CLASSES[number % 2]}" for number, name in enumerate(new)]
    Path("labels.csv").write_text("\n".join(["file;diagnosis", *rows[:56]]))
    return new


def command(line, status=0):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def predicted(line):
    return pd.read_csv(io.StringIO(command(f"predict {line}").stdout))


def test_evaluate_measures_what_the_stored_threshold_reaches():
    answer = command("evaluate model new --labels labels.csv").stdout
    assert "on 56 labelled images" in answer
    assert "4 images have no label, and were left out." in answer
    scores, truth = predicted("model new").malignant[:56], np.arange(56) % 2 == 1
    (row,) = pd.read_csv("evaluation.csv").itertuples()
    assert row.auc_low < row.auc == pytest.approx(roc_auc_score(truth, scores), abs=1e-4)
    assert row.sensitivity == pytest.approx((scores[truth] >= 0.3).mean(), abs=1e-4)
    assert row.specificity == pytest.approx((scores[~truth] < 0.3).mean(), abs=1e-4)
    assert pd.read_csv("evaluation-images.csv").malignant.tolist() == pytest.approx(scores.tolist())
    page = Path("evaluation.html").read_text()
    assert "data:image/png" in page
    assert f"{row.auc:.3f}" in page
    assert "secret" not in page


def test_class_folders_and_a_studys_own_codes_are_labels_too(pictures):
    for number, (name, pixels) in enumerate(list(pictures.items())[:56]):
        save_picture(Path("sorted", CLASSES[number % 2].title(), name), pixels)
    coded = Path("labels.csv").read_text().replace("benign", "B").replace("malignant", "M")
    Path("coded.csv").write_text(coded)
    export("coded", class_of_label={"B": "benign", "M": "malignant"})
    command("evaluate model new --labels labels.csv --output a")
    command("evaluate model sorted --output b.csv")
    command("evaluate coded new --labels coded.csv --output more/c.html")
    assert len({Path(f"{name}.csv").read_text() for name in ("a", "b", "more/c")}) == 1


def test_a_patients_images_count_for_less(pictures):
    rows = ["image,label,patient"]
    for number, (name, pixels) in enumerate(list(pictures.items())[:20]):
        for turn in range(3):  # Shuffling the rows keeps the mean colour.
            save_picture(
                Path("visits", f"{turn}{name}"), np.random.default_rng(turn).permutation(pixels)
            )
            rows.append(f"{turn}{name},{CLASSES[number % 2]},p{number}")
    Path("visits.csv").write_text("\n".join(rows))
    command("evaluate model visits --labels visits.csv --output grouped")
    command("evaluate model visits --labels visits.csv --output alone --no-groups")
    assert pd.read_csv("grouped.csv").auc_low[0] < pd.read_csv("alone.csv").auc_low[0]


def test_images_of_one_class_have_a_sensitivity_but_no_auc(pictures):
    rows = [f"{name},malignant" for name in list(pictures)[1::2]]
    Path("ill.csv").write_text("\n".join(["image,label", *rows]))
    answer = command("evaluate model new --labels ill.csv").stdout
    assert "has no score" in answer
    assert 'the sensitivity for "malignant" is' in answer


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate model new --labels odd.csv", "no class 'cyst'. Its classes are 'benign', 'mal"),
        ("evaluate model new", "no image has a label"),
        ("evaluate model new --labels gone.csv", "gone.csv: does not exist"),
        ("evaluate model gone --labels labels.csv", "gone: does not exist"),
        ("evaluate model new --labels labels.csv --output labels", "would replace it"),
        ("evaluate model new --labels lost.csv", "--skip-missing"),
        ("predict model new --embeddings labels.csv", "Leave out --embeddings"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(line, message):
    table = Path("labels.csv").read_text()
    Path("odd.csv").write_text(table.replace("benign", "cyst", 1))
    Path("lost.csv").write_text(f"{table}\nlost.png;benign")
    assert message in command(line, status=1).stderr
    assert not list(Path().glob("*.html"))


def test_predict_marks_images_that_are_unlike_the_pool():
    save_picture(Path("new/white.png"), np.full((16, 16, 3), 255, np.uint8))
    done = command("predict model new")
    table = pd.read_csv(io.StringIO(done.stdout), index_col="image")
    assert table.columns[-1] == "unlike_pool"
    assert table.unlike_pool["white.png"]
    assert table.unlike_pool.mean() < 0.1
    (line,) = done.stderr.splitlines()
    assert f"{table.unlike_pool.sum()} of 61 images" in line
    assert not command(f"predict model new/{table.unlike_pool.idxmin()}").stderr


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_an_old_format_has_no_new_column_and_no_threshold(version):
    new, stored = predicted("model new"), read_json("model/preprocessing.json")
    old = {name: stored[name] for name in ("classes", "task", "size", "mean", "std")}
    write_json("model/preprocessing.json", old | {"format": version})
    assert predicted("model new").equals(new.drop(columns="unlike_pool"))
    assert "sensitivity" not in command("evaluate model new --labels labels.csv").stdout
    assert "This model has no threshold" in Path("evaluation.html").read_text()
    edit(Path("model/preprocessing.json"), f'"format": {version}', '"format": 4')
    assert "Upgrade" in command("predict model new", status=1).stderr


def test_embeddings_that_were_computed_elsewhere(pictures):
    export("given", network=False)
    names, embeddings = list(pictures)[::-1], colours(list(pictures.values()))[::-1]
    np.savez("all.npz", image=names, embedding=embeddings)
    np.savez("narrow.npz", image=names, embedding=embeddings[:, :2])
    np.savez("some.npz", image=names[1:], embedding=embeddings[1:])
    expected = predicted("model new").malignant.tolist()
    found = predicted("given new --embeddings all.npz").malignant.tolist()
    assert found == pytest.approx(expected, abs=1e-3)
    assert (
        "AUC is" in command("evaluate given new --labels labels.csv --embeddings some.npz").stdout
    )
    for options, message in {
        "": "give --embeddings FILE.npz",
        "--embeddings narrow.npz": "have 2 dimensions, but the model takes 3",
        "--embeddings some.npz": "no row for secret59.png",
    }.items():
        assert message in command(f"predict given new {options}", status=1).stderr
