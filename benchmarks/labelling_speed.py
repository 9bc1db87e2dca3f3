"""Time `goldcross next` and the labelling page, on a synthetic pool whose embeddings are given.

python benchmarks/labelling_speed.py FOLDER --images 100000

FOLDER keeps the images for the next run. The page is timed in Chromium, which must be on the PATH.
"""

import argparse
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright
from timing import GOLDCROSS, show, timed, with_memory

STUDY = """\
datasets:
  pool:
    images: pool
    classes: [benign, malignant]
    size: 16
    encoders: [{embeddings: embeddings.npz}]
decision: {student: test_resnet.untrained, pool: POOL}
"""
WIDTH, PRESSES, SECONDS_PER_ANSWER = 2688, 200, 0.25  # The width is that of the default encoders.
# The milliseconds from a key press to the frame that has the next image.
PRESS = """(key) => new Promise((done) => {
  const start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => done(performance.now() - start));
  }).observe(document.getElementById("picture"), { attributeFilter: ["data-id"] });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def write_pool(count):
    rng, names = np.random.default_rng(0), [f"{number}.jpg" for number in range(count)]
    Path("pool").mkdir()
    for name in names:
        Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8)).save(f"pool/{name}")
    factors = rng.standard_normal((count, 64), np.float32)
    factors[:, 0] += 2 * (np.arange(count) % 2)
    embedding = factors @ rng.standard_normal((64, WIDTH), np.float32)
    np.savez("embeddings.npz", image=names, embedding=embedding)


def time_the_page():
    started = time.perf_counter()
    command = [GOLDCROSS, "label", "study.yaml", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
            show("label, until the page opens", [time.perf_counter() - started], "s", 1)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page()
                page.goto(url)
                page.get_by_label("Your name").fill("Ann")
                page.keyboard.press("Enter")
                page.wait_for_selector("#picture:visible")
                times = []
                for number in range(PRESSES):
                    time.sleep(SECONDS_PER_ANSWER)
                    times.append(page.evaluate(PRESS, "12"[number % 2]))
        finally:
            server.kill()
    for share in (50, 95):
        show(
            f"Key press to next image, {share}th percentile", [np.percentile(times, share)], "ms", 0
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--labels", type=int, default=1000)
    parser.add_argument("--pool", default="all", help="The study's `decision.pool`.")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    os.chdir(options.folder)
    if not Path("pool").exists():
        write_pool(options.images)
    Path("study.yaml").write_text(STUDY.replace("POOL", options.pool))
    for path in Path().glob("*.csv"):
        path.unlink()
    timed(GOLDCROSS, "next", "study.yaml", "first.csv", "--count", options.labels)
    sheet = pd.read_csv("first.csv")
    numbers = sheet.image.str.removesuffix(".jpg").astype(int)
    sheet.assign(label=np.where(numbers % 2, "malignant", "benign")).to_csv(
        "first.csv", index=False
    )
    show("add", [timed(GOLDCROSS, "add", "study.yaml", "first.csv")], "s", 1)
    timed(GOLDCROSS, "next", "study.yaml", "second.csv")  # The labels may have doubled the sample.
    rounds = [with_memory(GOLDCROSS, "next", "study.yaml", f"{n}.csv") for n in range(3)]
    show("next, for 50 images", [seconds for seconds, _ in rounds], "s", 1)
    show("Its memory", [megabytes for _, megabytes in rounds], "MB", 0)
    time_the_page()


if __name__ == "__main__":
    main()
