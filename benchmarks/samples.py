"""Lay out the sample data as the studies in benchmarks/studies expect it.

python benchmarks/samples.py SAMPLES FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from goldcross.data.decode import decode
from goldcross.data.draw import random_keys
from goldcross.data.index import digest
from goldcross.data.sources import Source

PCAM_CLASSES = ["normal", "metastasis"]
MALIGNANT = ["MEL", "BCC", "SCC"]
SET_ASIDE = 100  # These images train the stand-in labelers, and are left out of the studies.


def read_images(path: Path, scratch: Path) -> dict[str, bytes]:
    source = Source(path, scratch)
    return {image: content for name in source.files for image, content in source.read(name)}


def pcam(samples: Path, folder: Path) -> None:
    """Write the images of docs/pcam-sample.yaml, and a copy whose pool has 10% positives."""
    patches = read_images(samples / "pcam/jpeg", folder)
    names = sorted(patches, key=lambda name: digest(patches[name]))
    keys = random_keys(np.array([digest(patches[name]) for name in names], np.uint64), "sample")
    order = [Path(names[number]) for number in keys.argsort()]
    for split, count in (("train", 1500), ("test", 1000)):
        chosen = [path for path in order if path.parts[-3] == split][:count]
        normal, positive = ([path for path in chosen if path.parent.name == c] for c in "01")
        thinned = normal + positive[: len(normal) // 9] if split == "train" else chosen
        for name, paths in (("pcam", chosen), ("pcam-rare", thinned)):
            for path in paths:
                file = folder / name / split / PCAM_CLASSES[int(path.parent.name)] / path.name
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(patches[str(path)])


def pneumonia(samples: Path, folder: Path) -> None:
    """Write PneumoniaMNIST with its patient IDs, except the one X-ray that KAD did not score."""
    rows = pd.read_csv(samples / "medmnist/pneumoniamnist_split_info.csv")
    for model in ("ELIXR", "KAD"):
        scores = pd.read_csv(samples / f"vlm_scores/{model}_mendeleyv2.csv")
        stems = scores.image_name.map(lambda name: Path(name).stem)
        rows = rows.merge(pd.DataFrame({"image_id": stems, model: scores.prediction}))
    arrays = dict(np.load(samples / "medmnist/pneumoniamnist.npz"))
    places = list(zip(rows["split"], rows["index"], strict=True))
    np.savez(folder / "pneumonia.npz", images=[arrays[f"{s}_images"][n] for s, n in places])
    table = pd.DataFrame(
        {
            "label": [["normal", "pneumonia"][arrays[f"{s}_labels"][n, 0]] for s, n in places],
            "patient": rows.image_id.str.split("-").str[1],
            "official": rows["split"],
        }
    )
    table.to_csv(folder / "pneumonia.csv", index_label="image")
    for model in ("ELIXR", "KAD"):
        rows[model].rename("pneumonia").to_csv(folder / f"{model.lower()}.csv", index_label="image")


def calibration_sets(samples: Path, folder: Path) -> None:
    """Write tasks that share no image with the back-test. Their labelers are DenseNet probes."""
    isic = pd.read_csv(samples / "isic2019/index.csv", index_col="image").label
    nih = pd.read_csv(samples / "nih_cxr14/Data_Entry_2017_v2020.csv.gz", index_col=0)
    nih.index = nih.index.str.removesuffix(".png")
    tasks = {
        "isic2019/ISIC_2019_Training_Input.zip": {
            "lesion": isic,
            "malignant": isic.isin(MALIGNANT).map({True: "malignant", False: "benign"}),
        },
        "nih_cxr14/images_001.tar.gz": {"view": nih["View Position"]},
    }
    for archive, labelings in tasks.items():
        images = read_images(samples / archive, folder)
        names = np.random.default_rng(0).permutation(sorted(images))
        features = densenet_features([decode(images[name]) for name in names])
        stems = pd.Index([Path(name).stem for name in names], name="image")
        kept = folder / Path(archive).parent
        kept.mkdir(exist_ok=True)
        for name in names[SET_ASIDE:]:
            (kept / Path(name).name).write_bytes(images[name])
        for task, labels in labelings.items():
            labels = labels[stems].rename("label").set_axis(stems)
            labels[SET_ASIDE:].to_csv(folder / f"{task}.csv")
            for strength, per_class in (("poor", 3), ("good", SET_ASIDE)):
                in_training = (labels.groupby(labels).cumcount() < per_class).to_numpy()[:SET_ASIDE]
                probe = LogisticRegression(alpha=100, class_weight="balanced")
                probe.fit(features[:SET_ASIDE][in_training], labels[:SET_ASIDE][in_training])
                scores = pd.DataFrame(probe.predict_proba(features), stems, probe.classes_)
                scores[SET_ASIDE:].to_csv(folder / f"{task}-{strength}.csv")


@torch.no_grad()
def densenet_features(pictures: list[Image.Image]) -> np.ndarray:
    import timm

    network = timm.create_model("densenet121.tv_in1k", pretrained=True, num_classes=0).eval()
    pixels = torch.tensor(np.stack([picture.resize((128, 128)) for picture in pictures]))
    batches = (pixels.permute(0, 3, 1, 2) / 58 - 2).split(32)
    return StandardScaler().fit_transform(torch.cat([network(batch) for batch in batches]))


if __name__ == "__main__":
    samples, folder = map(Path, sys.argv[1:])
    shutil.copytree(Path(__file__).with_name("studies"), folder, dirs_exist_ok=True)
    for write in (pcam, pneumonia, calibration_sets):
        write(samples, folder)
