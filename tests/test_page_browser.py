"""The labelling page and its one-file form, in a real browser, from no label to a model."""

import re
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import edit, launch, start, write_clip
from loop_study import CLASSES, labels_of, opened, truth, write_loop_study
from playwright.sync_api import expect, sync_playwright

from goldcross.base.fingerprints import fingerprint

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)
HOSTILE = "=<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    assert chromium, "These tests need `chromium` or `google-chrome` on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def context(browser, tmp_path, monkeypatch):
    write_loop_study(tmp_path)
    monkeypatch.chdir(tmp_path)
    problems = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: problems.append(error.error))
        local = re.compile(r"file:|data:|blob:|http://127\.0\.0\.1:")
        context.on("request", lambda own: local.match(own.url) or problems.append(own.url))
        yield context
    assert not problems


@contextmanager
def serving(*options):
    # A shell's background job ignores Ctrl-C, and would pass that on to the server.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start("goldcross", "label", "study.yaml", "--no-browser", *options)
    try:
        lines = (re.search(r"http://\S+", line) for line in process.stdout)
        found = next(filter(None, lines), None)
        assert found, process.stderr.read()
        yield process, found[0]
    finally:
        process.kill()
        process.communicate()


def enter(context, url, who):
    page = context.new_page()
    page.goto(url)
    page.get_by_label("Your name").fill(who)
    page.keyboard.press("Enter")
    return page


def shown(page):
    expect(page.locator("#picture")).to_be_visible()
    return page.locator("#picture").get_attribute("data-id")


def press(page, key):
    """Press a key that leads to another image, and wait for that."""
    before = shown(page)
    page.keyboard.press(key)
    expect(page.locator("#picture")).not_to_have_attribute("data-id", before)
    return before


def label(page, url, count=1):
    token = url.partition("token=")[2]
    names = {fingerprint(token, path.name): path.name for path in Path("photos").iterdir()}
    for _ in range(count):
        press(page, str(1 + CLASSES.index(truth(names[shown(page)]))))


def test_label_undo_kill_resume_review_and_fit(context):
    with serving() as (server, url):
        page = enter(context, url, "Ann")
        label(page, url, 5)
        mistaken = press(page, "u")
        press(page, "z")
        assert shown(page) == mistaken
        page.reload()
        assert shown(page) == mistaken
        other = enter(context, url, "Bo")
        assert shown(other) != mistaken
        label(other, url, 3)
        label(page, url, 2)
        expect(page.locator("#score")).to_contain_text("too few labels")
        assert "secret" not in page.content()
        server.kill()
        server.wait()
        page.keyboard.press("1")
        expect(page.get_by_role("alert")).to_contain_text("goldcross has stopped")
    assert len(labels_of(opened().dataset)) == 10

    with serving() as (server, url):
        page = enter(context, url, "ann")
        expect(page.locator("#counts")).to_have_text(
            "You have answered 7. The study has 10 labels."
        )
        label(page, url, 70)
        expect(page.locator("#forecast")).to_contain_text("of the 80 labels. The next 50 should")
        auc = re.search(r"AUC is (\S+)", page.locator("#score").inner_text())[1]
        server.send_signal(signal.SIGINT)
        assert "All answers are saved" in server.communicate(timeout=60)[0]
        assert server.returncode == 0
    assert all(said == truth(image) for image, said in labels_of(opened().dataset).items())

    rows = pd.read_csv("study.labels.csv").query("label in @CLASSES")
    at_random = rows.image[rows.picked == "random"]
    printed = launch("goldcross", "fit", "study.yaml").stdout
    assert "fitted on 80 gold labels" in printed
    assert float(re.search(r"AUC is (\S+)", printed)[1]) == float(auc)
    assert set(pd.read_csv("results/study/model/held-out.csv").image) == set(at_random)
    assert (
        f"rests on the other {len(at_random)}" in launch("goldcross", "decide", "study.yaml").stdout
    )

    clearest = pd.read_csv("results/study/model/held-out.csv").nlargest(1, "malignant").image.item()
    edit(Path("study.labels.csv"), f"{clearest},malignant", f"{clearest},benign")
    with serving("--review") as (_, url):
        page = enter(context, url, "Ann")
        assert shown(page) == fingerprint(url.partition("token=")[2], clearest)
        label(page, url)
    assert labels_of(opened().dataset)[clearest] == "malignant"
    assert pd.read_csv("results/study/audit/flips.csv").eval("rho0_n + rho1_n")[0] == len(at_random)


def test_the_page_opens_on_a_sample_and_its_pool_grows(context, tmp_path):
    shutil.rmtree("photos")
    write_loop_study(tmp_path, 130)
    write_clip(tmp_path / "clip")
    edit(Path("study.yaml"), "[{embeddings: colours.npz}]", "./clip")
    with serving() as (_, url):
        label(page := enter(context, url, "Ann"), url, 70)
        expect(page.locator("#counts")).to_contain_text("70 labels")
    shards = Path("resources/embeddings").glob("*/shard-*.npz")
    assert sorted(len(np.load(path)["digests"]) for path in shards) == [32, 98]


def test_the_file_works_alone_and_its_answers_come_back(context, tmp_path):
    edit(Path("study.yaml"), "    labelers: {vendor: {scores: scores.csv}}\n", "")
    edit(Path("study.yaml"), "malignant]", f"'{HOSTILE}']\n    task: multi-label")
    printed = launch("goldcross", "next", "study.yaml", "batch.html", "--count", "4").stdout
    assert "holds patients' images" in printed
    page = enter(context, (tmp_path / "batch.html").as_uri(), "Dr. Zoë, MD")
    expect(page.locator("#classes span").nth(1)).to_have_text(HOSTILE)
    first = shown(page)
    for keys in (["1", "Enter"], ["Enter"], ["1", "Enter"], ["z"], ["u"]):
        for key in keys[:-1]:
            page.keyboard.press(key)
        press(page, keys[-1])
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#counts")).to_have_text("You have answered 3 of 4.")

    pixels = "picture.getContext('2d').getImageData(0, 0, 16, 16).data.join()"
    before, width = page.evaluate(pixels), page.locator("#picture").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("#picture").bounding_box()["width"] == pytest.approx(1.5 * width, abs=1)
    page.get_by_label("Level").fill("0")
    expect(page.locator("#level-value")).to_have_text("0")
    assert page.evaluate(pixels) != before
    page.get_by_role("button", name="Reset view").click()
    assert page.evaluate(pixels) == before

    page.get_by_role("button", name="My answers").click()
    page.get_by_role("button", name="1. benign").click()
    expect(page.locator("#picture")).to_have_attribute("data-id", first)
    page.keyboard.press("1")
    page.keyboard.press("2")
    press(page, "Enter")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save answers").click()
    download.value.save_as("answers.csv")
    assert f'"\'{HOSTILE}"' in Path("answers.csv").read_text("utf-8")
    assert "Added 3 answers" in launch("goldcross", "add", "study.yaml", "answers.csv").stdout
    images = pd.read_csv("study.batches.csv").image
    assert labels_of(opened().dataset) == {images[0]: HOSTILE, images[1]: ""}
    assert set(pd.read_csv("study.labels.csv").who) == {"Dr. Zoë, MD"}
