"""The labelling page's server and its session, without a browser."""

import base64
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import edit, wait_for
from loop_study import give, inputs_of, labels_of, opened, truth, write_loop_study

from goldcross.base.fingerprints import fingerprint
from goldcross.decision.head import head_result
from goldcross.loop.queues import PickQueue, ReviewQueue
from goldcross.loop.session import Session
from goldcross.page.pictures import page_picture
from goldcross.page.server import create_app

TOKEN = "the-token"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write_loop_study(tmp_path, 80)
    monkeypatch.chdir(tmp_path)


def picks(study):
    features = np.random.default_rng(0).normal(size=(80, 8))
    return PickQueue(study, inputs_of(study), features, only_random=False)


class Page:
    def __init__(self, suspects=None):
        self.study = study = opened()
        self.session = Session(picks(study) if suspects is None else ReviewQueue(study, suspects))
        self.client = create_app(self.session, TOKEN).test_client()
        self.client.environ_base["HTTP_X_TOKEN"] = TOKEN
        self.names = {fingerprint(TOKEN, image): image for image in study.reader.index}

    def view(self, who="Ann"):
        return self.client.get(f"/view?who={who}").json

    def send(self, id, said, who="Ann"):
        return self.client.post(f"/answers?who={who}", json={"id": id, "said": said})

    def label(self, who="Ann"):
        first = self.view(who)["upcoming"][0]
        return self.send(first, [truth(self.names[first])], who).json


def test_only_the_page_with_its_token_gets_in():
    page = Page()
    client, first = page.client, page.view()["upcoming"][0]
    assert client.get(f"/?token={TOKEN}").status_code == 200
    assert client.get("/").status_code == client.get("/?token=é").status_code == 403
    refused = [{"X-Token": ""}, {"Origin": "http://localhost:1"}, {"Origin": "null"}]
    for headers in [*refused, {"Host": "example.org"}]:
        for path in ("/view?who=Ann", "/answers?who=Ann", f"/pictures/{first}"):
            assert client.get(path, headers=headers).status_code in (400, 403)
        body = {"id": first, "said": ["benign"]}
        assert client.post("/answers?who=A", json=body, headers=headers).status_code in (400, 403)
    assert not Path("study.labels.csv").exists()
    assert client.get(f"/pictures/{first}", headers={"Origin": "http://localhost"}).json["url"]
    for path in ("secret000.png", "../study.yaml", "%2e%2e%2fstudy.yaml"):
        assert client.get(f"/pictures/{path}").status_code == 404


@pytest.mark.parametrize("said", [["cancer"], ["benign", "malignant"], [], "benign", None])
def test_a_bad_answer_is_refused(said):
    page = Page()
    assert page.send(page.view()["upcoming"][0], said).status_code in (400, 409)
    assert not Path("study.labels.csv").exists()


def test_two_people_get_different_images_until_the_pool_is_labelled():
    page = Page()
    while turns := [who for who in ("Ann", "Bo") if page.view(who)["upcoming"]]:
        for who in turns:
            assert "secret" not in str(page.label(who))
    rows = pd.read_csv("study.labels.csv")
    assert len(rows) == rows.image.nunique() == 80
    assert (rows.picked == "random").sum() == 20
    assert labels_of(opened().dataset) == {image: truth(image) for image in rows.image}


def test_undo_brings_the_image_back_and_a_correction_keeps_how_it_was_picked():
    page = Page()
    page.label()
    last = page.label()["last"]
    assert page.send(last, "undo").json["upcoming"][0] == last
    assert page.send(last, "undo").json["n_gold"] == 1
    page.label()
    page = Page()
    assert page.client.get("/answers?who=ann").json[0]["id"] == last
    page.send(last, ["benign"])
    assert pd.read_csv("study.labels.csv").picked.tolist() == ["random", *["model"] * 4]


def test_the_score_appears_with_enough_labels_and_is_that_of_fit():
    page = Page()
    for count in (8, 64):
        while (view := page.label())["n_gold"] < count:
            pass
        wait_for(lambda n=count: (page.view()["score"] or {}).get("n_gold") == n, seconds=60)
        assert bool(page.view()["score"]["auc"]) == (count == 64)
    assert sum(view["class_counts"]) == 64
    assert page.view()["score"]["auc"] == vars(head_result(inputs_of(opened())).scores.auc)


def test_a_larger_sample_takes_over_and_keeps_what_people_have_in_front_of_them():
    edit(Path("study.yaml"), "decision: {", "decision: {pool: 12, ")
    page = Page()
    for _ in range(11):
        view = page.label()
    assert (len(view["upcoming"]), view["is_sample"]) == (1, True)
    page.session.switch_to(picks(opened()))
    assert page.view()["upcoming"][:1] == view["upcoming"]
    for _ in range(5):
        page.label()
    assert len(labels_of(opened().dataset)) == 16


def test_review_shows_conflicts_and_suspects_once_to_each_person():
    study = opened()
    give(study, "secret000.png", "benign")
    give(study, "secret000.png", "malignant", "Bo")
    give(study, "secret001.png", "benign", "Bo")
    page = Page(["secret001.png"])
    shown = [page.names[own] for own in page.view("Bo")["upcoming"]]
    assert shown == ["secret000.png", "secret001.png"]
    assert page.view("Bo")["last"] is None
    page.label("Bo")
    view = page.label("Bo")
    assert (view["upcoming"], view["n_conflicts"]) == ([], 0)
    assert labels_of(opened().dataset) == {image: truth(image) for image in shown}
    page = Page(["secret001.png"])
    assert [len(page.view(who)["upcoming"]) for who in ("Ann", "Bo")] == [1, 0]


def test_a_deep_image_keeps_the_values_that_its_window_hides():
    import pydicom.data

    file = pydicom.dcmread(pydicom.data.get_testdata_file("CT_small.dcm", download=False))
    file.WindowCenter, file.WindowWidth = 40, 400
    file.save_as("ct.dcm")
    deep = page_picture(Path("ct.dcm").read_bytes(), {})["deep"]
    levels = np.frombuffer(zlib.decompress(base64.b64decode(deep["levels"])), "<u2")
    hounsfield = file.pixel_array.ravel() + float(file.RescaleIntercept)
    assert (deep["low"] + deep["step"] * levels.astype(float) == hounsfield).all()
    assert deep["window"] == pytest.approx([-160, 240], abs=2)
