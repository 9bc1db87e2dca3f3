"""The sample sets that the head is measured on, read from the folder of sample data."""

import io
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import load_digits

from goldcross.data.builtin import load_builtin


@dataclass(frozen=True)
class SampleSet:
    builtin: str  # The built-in data set whose prompts the labeler is given.
    pictures: list[Image.Image]
    targets: np.ndarray  # (images, classes) bool
    classes: list[str]
    groups: np.ndarray
    official_test: np.ndarray | None = None  # Without one, each draw splits the groups anew.

    def save(self, folder: Path) -> pd.DataFrame:
        """Write the pictures, and return a table with each one's file, label and group."""
        folder.mkdir(parents=True, exist_ok=True)
        names = [f"{number}.png" for number in range(len(self.pictures))]
        for picture, name in zip(self.pictures, names, strict=True):
            # These are the bytes that `goldcross.embed` makes, so its embeddings are found.
            picture.save(folder / name, exif=picture.getexif().tobytes(), compress_level=1)
        labels = ["|".join(np.array(self.classes)[row]) for row in self.targets]
        return pd.DataFrame({"image": names, "label": labels, "group": self.groups})


def _picture(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content)).convert("RGB")


def _one_hot(labels, classes) -> np.ndarray:
    return np.asarray(labels)[:, None] == np.asarray(classes)


def pcam(samples: Path) -> SampleSet:
    """2,000 patches of the official training split, and 1,000 of the test split."""
    rng, pictures, labels = np.random.default_rng(0), [], []
    for split, count in (("train", 2000), ("test", 1000)):
        with zipfile.ZipFile(samples / f"pcam/jpeg/pcam_{split}_jpeg.zip") as archive:
            names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
            for name in rng.permutation(names)[:count].tolist():
                pictures.append(_picture(archive.read(name)))
                labels.append(int(Path(name).parent.name))
    numbers = np.arange(len(labels))
    classes = ["normal", "metastasis"]
    return SampleSet("pcam", pictures, _one_hot(labels, [0, 1]), classes, numbers, numbers >= 2000)


def isic(samples: Path) -> SampleSet:
    folder = samples / "isic2019"
    labels = pd.read_csv(folder / "index.csv", index_col="image").label
    lesions = pd.read_csv(folder / "ISIC_2019_Training_Metadata.csv", index_col="image").lesion_id
    groups = lesions[labels.index].fillna(labels.index.to_series()).to_numpy(str)
    with zipfile.ZipFile(folder / "ISIC_2019_Training_Input.zip") as archive:
        names = (f"ISIC_2019_Training_Input/{image}.jpg" for image in labels.index)
        pictures = [_picture(archive.read(name)) for name in names]
    classes = load_builtin("isic2019").settings["classes"]
    return SampleSet("isic2019", pictures, _one_hot(labels, classes), classes, groups)


def chest(samples: Path) -> SampleSet:
    folder = samples / "nih_cxr14"
    findings = pd.read_csv(folder / "index.csv", index_col="image").finding_labels
    with tarfile.open(folder / "images_001.tar.gz") as archive:
        files = {
            Path(own.name).name: archive.extractfile(own).read() for own in archive if own.isfile()
        }
    classes = load_builtin("nih_cxr14").settings["classes"]
    targets = findings.str.replace("_", " ").str.get_dummies("|")[classes].to_numpy(bool)
    patients = findings.index.str[:8].to_numpy(str)
    pictures = [_picture(files[image]) for image in findings.index]
    return SampleSet("nih_cxr14", pictures, targets, classes, patients)


def pneumonia_rows(samples: Path) -> pd.DataFrame:
    """1,200 images of the official training split, which names their patients."""
    rows = pd.read_csv(samples / "medmnist/pneumoniamnist_split_info.csv").query("split == 'train'")
    return rows.sample(1200, random_state=0)


def pneumonia(samples: Path) -> SampleSet:
    rows = pneumonia_rows(samples)
    with np.load(samples / "medmnist/pneumoniamnist.npz") as arrays:
        images, labels = (arrays[f"train_{name}"][rows["index"]] for name in ("images", "labels"))
    pictures = [Image.fromarray(image).convert("RGB") for image in images]
    patients = rows.image_id.str.split("-").str[1].to_numpy(str)
    targets = _one_hot(labels[:, 0], [0, 1])
    return SampleSet("pneumoniamnist", pictures, targets, ["normal", "pneumonia"], patients)


def digits(_samples: Path) -> SampleSet:
    """1,000 of scikit-learn's digits."""
    loaded, chosen = load_digits(), np.random.default_rng(0).permutation(1797)[:1000]
    images = np.round(loaded.images[chosen] * (255 / 16)).astype(np.uint8)
    pictures = [Image.fromarray(image).convert("RGB") for image in images]
    targets = _one_hot(loaded.target[chosen], range(10))
    return SampleSet("digits", pictures, targets, list("0123456789"), chosen)


READERS: dict[str, Callable[[Path], SampleSet]] = {
    "PCam": pcam,
    "ISIC": isic,
    "ChestX-ray14": chest,
    "PneumoniaMNIST": pneumonia,
    "digits": digits,
}
