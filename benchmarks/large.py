"""Measure the private memory and the time that preparing a large data set takes. Linux only.

It writes synthetic data in the official layouts of PCam and ChestX-ray14, at a tenth of the size
and at full size. It then runs the workflow up to the decoded pixels. It needs 25 GB of disk.
"""

import argparse
import gzip
import io
import shutil
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from PIL import Image
from timing import GOLDCROSS, with_memory

RNG = np.random.default_rng(0)
STUDY = """\
datasets: {{d: {{builtin: {builtin}, source: files}}}}
experiments: {{e: {{gold: 10, weak: 0, seeds: 1}}}}
"""


def write_pcam(folder, count):
    for split, rows in {"train": count, "test": count // 8}.items():
        stem, labels = f"{folder}/camelyonpatch_level_2_split_{split}", np.arange(rows) % 2
        with h5py.File(f"{stem}_x.h5", "w") as file:
            patches = file.create_dataset("x", (rows, 96, 96, 3), np.uint8)
            for start in range(0, rows, 1024):
                shape = (min(1024, rows - start), 96, 96, 3)
                patches[start : start + 1024] = RNG.integers(256, size=shape, dtype=np.uint8)
        with open(f"{stem}_x.h5", "rb") as plain, gzip.open(f"{stem}_x.h5.gz", "wb", 0) as packed:
            shutil.copyfileobj(plain, packed, 1 << 20)
        Path(f"{stem}_x.h5").unlink()
        with h5py.File(f"{stem}_y.h5", "w") as file:
            file["y"] = labels.reshape(-1, 1, 1, 1).astype(np.uint8)
        slides = [f"{split}_{row % 200}" for row in range(rows)]
        pd.DataFrame({"center_tumor_patch": labels == 1, "wsi": slides}).to_csv(f"{stem}_meta.csv")


def write_chest(folder, count):
    """Write copies of one 1024-pixel PNG. Each ends in different bytes, so each is decoded."""
    png = io.BytesIO()
    Image.fromarray(RNG.integers(8, size=(1024, 1024), dtype=np.uint8)).save(png, "png")
    images = [f"{number:08}_000.png" for number in range(count)]
    with tarfile.open(folder / "images_001.tar.gz", "w:gz", compresslevel=0) as archive:
        for image in images:
            content, member = png.getvalue() + image.encode(), tarfile.TarInfo(f"images/{image}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    table = {"Image Index": images, "Finding Labels": np.resize(["No Finding", "Mass"], count)}
    pd.DataFrame(table).to_csv(folder / "Data_Entry_2017_v2020.csv", index=False)
    (folder / "test_list.txt").write_text("\n".join(images[: count // 5]))
    (folder / "train_val_list.txt").write_text("\n".join(images[count // 5 :]))


def measure(builtin, write, count, parent):
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder = Path(name)
        (folder / "files").mkdir()
        write(folder / "files", count)
        (folder / "study.yaml").write_text(STUDY.format(builtin=builtin))
        study = folder / "study.yaml"
        with chdir(folder):
            seconds, peak = with_memory(GOLDCROSS, "run", study, "--until", "pixels")
        (pixels,) = folder.glob("resources/pixels/*.npy")
        decoded = len(np.load(pixels, mmap_mode="r"))
    return {"data": builtin, "images": decoded, "seconds": round(seconds), "peak MB": round(peak)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where to write (default: the temporary folder)")
    parent = parser.parse_args().folder
    jobs = [("pcam", write_pcam, 262_144), ("nih_cxr14", write_chest, 10_000)]
    rows = [measure(name, write, n // part, parent) for name, write, n in jobs for part in (10, 1)]
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
