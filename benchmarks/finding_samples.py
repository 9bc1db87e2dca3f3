"""Lay out the sample data for the studies in benchmarks/findings, and copy those studies beside it.

python benchmarks/finding_samples.py SAMPLES FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import sample_sets

READERS = {
    "pcam": sample_sets.pcam,
    "isic": sample_sets.isic,
    "chest": sample_sets.chest,
    "pneumoniamnist": sample_sets.pneumonia,
}


def write_sets(samples: Path, folder: Path) -> None:
    for name, read in READERS.items():
        sample = read(samples)
        table = sample.save(folder / name)
        if sample.official_test is not None:  # PCam's sample names no slides, so it has no groups.
            split = np.where(sample.official_test, "test", "train")
            table = table.drop(columns="group").assign(split=split)
        table.to_csv(folder / f"{name}.csv", index=False)


def write_published_scores(samples: Path, folder: Path) -> None:
    """The scores that two chest X-ray models gave the originals of PneumoniaMNIST's images."""
    originals = sample_sets.pneumonia_rows(samples).image_id
    images = pd.read_csv(folder / "pneumoniamnist.csv").image
    for model in ("ELIXR", "KAD"):
        table = pd.read_csv(samples / f"vlm_scores/{model}_mendeleyv2.csv")
        scores = table.prediction.set_axis([Path(name).stem for name in table.image_name])
        named = pd.DataFrame({"image": images, "pneumonia": scores[originals].to_numpy()})
        named.to_csv(folder / f"{model.lower()}.csv", index=False)


if __name__ == "__main__":
    samples, folder = map(Path, sys.argv[1:])
    shutil.copytree(Path(__file__).with_name("findings"), folder, dirs_exist_ok=True)
    write_sets(samples, folder)
    write_published_scores(samples, folder)
    shutil.copytree(samples / "pcam/jpeg", folder / "pcam-jpeg", dirs_exist_ok=True)
