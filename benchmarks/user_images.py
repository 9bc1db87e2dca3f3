"""Synthetic folders of the kinds that users have, with labels and a tiny model for them."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from timing import CORES

CLASSES = ["dark", "bright"]
# Each kind's width, height and suffix.
KINDS = {"png": (64, 64, "png"), "jpeg": (4000, 3000, "jpg"), "dicom": (1024, 1024, "dcm")}
_GRAIN = 24  # Noise in every pixel, which makes a 12-megapixel JPEG about 4 MB.


def write_images(folder, kind, count, seed=0):
    """Write distinct images, of which the odd ones are brighter. Return each name's label."""
    width, height, suffix = KINDS[kind]
    grain = np.random.default_rng(seed).integers(_GRAIN, size=(height, width, 1), dtype=np.uint8)
    Path(folder).mkdir(parents=True)

    def write(number):
        coarse = np.random.default_rng([seed, number]).integers(200, size=(6, 6, 3), dtype=np.uint8)
        smooth = Image.fromarray(coarse + 30 * (number % 2))
        pixels = np.asarray(smooth.resize((width, height), Image.Resampling.BILINEAR)) + grain
        path = Path(folder, f"{number:07}.{suffix}")
        if kind == "dicom":
            _write_dicom(path, pixels[..., 0].astype(np.uint16) * 16, patient=number // 2)
        else:
            Image.fromarray(pixels).save(path, quality=90)
        return path.name, CLASSES[number % 2]

    with ThreadPoolExecutor(CORES) as pool:
        return dict(pool.map(write, range(count)))


def _write_dicom(path, values, patient):
    import pydicom

    file = pydicom.Dataset()
    file.SOPClassUID, file.PatientID = pydicom.uid.SecondaryCaptureImageStorage, str(patient)
    file.set_pixel_data(values, "MONOCHROME2", 12)
    file.save_as(path, enforce_file_format=True)


def write_labels(path, labels):
    Path(path).write_text("".join(f"{a},{b}\n" for a, b in [("image", "label"), *labels]))


def write_tiny_model(folder):
    """A random open_clip model that reads 224 pixels and takes almost no time."""
    import open_clip
    from safetensors.torch import save_model

    vision = {"image_size": 224, "patch_size": 56, "width": 16, "head_width": 8, "layers": 1}
    text = {"context_length": 16, "width": 16, "heads": 2, "layers": 1}
    config = {
        "model_cfg": {"embed_dim": 768, "vision_cfg": vision, "text_cfg": text},
        "preprocess_cfg": {"resize_mode": "squash"},
    }
    Path(folder).mkdir()
    Path(folder, "open_clip_config.json").write_text(json.dumps(config))
    model = open_clip.create_model(f"local-dir:{folder}", pretrained_text=False)
    save_model(model, f"{folder}/open_clip_model.safetensors")
