"""Time `goldcross init` on small images of patients, and on ten times as many."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from timing import GOLDCROSS, show, show_ratio, with_memory

_VIEWS = 4


def intake(options):
    seconds = {}
    for count in (options.listed // 10, options.listed):
        _write_patients(Path(f"images-{count}"), Path(f"gold-{count}.csv"), count)
        runs = []
        for _ in range(options.rounds):
            shutil.rmtree("resources", ignore_errors=True)
            Path("study.yaml").unlink(missing_ok=True)
            command = GOLDCROSS, "init", f"images-{count}", "--labels", f"gold-{count}.csv"
            runs.append(with_memory(*command))
            assert "group: code" in Path("study.yaml").read_text(), "The patients were not found."
        seconds[count], megabytes = zip(*runs, strict=True)
        show(f"{count:,} images", seconds[count], "s", 0)
        show("Its peak memory", megabytes, "MB", 0)
    show_ratio("Time at ten times the images", *reversed(seconds.values()))


def _write_patients(folder, table, count):
    """Write images and their labels. A patient's images look alike, and share a `code`."""
    rng, rows = np.random.default_rng(0), ["image,label,code"]
    folder.mkdir()
    names = rng.permutation(count)
    for patient in range(count // _VIEWS):
        base, label = rng.integers(200, size=(5, 5, 3)), "ab"[rng.integers(2)]
        for name in names[_VIEWS * patient : _VIEWS * (patient + 1)]:
            coarse = (base + rng.integers(56, size=base.shape)).astype(np.uint8)
            Image.fromarray(coarse).resize((32, 32)).save(folder / f"{name}.jpg")
            rows.append(f"{name}.jpg,{label},{patient}")
    table.write_text("\n".join(rows))
