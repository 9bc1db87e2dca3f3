"""Embed each image once, from its original file."""

import math
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from goldcross.data.dataset import Dataset
from goldcross.data.decode import decode_rows
from goldcross.files import Location, write_arrays
from goldcross.hardware import claim_hardware
from goldcross.jobs import log, progress
from goldcross.labeling.vlm import load_model

_CPU_BATCH, _GPU_BATCH = 16, 256


def write_embeddings(
    weights: Location, source: Location, labels: Location, output: Location, *, threads: int
) -> None:
    """Write a unit vector per row. Reuse the same model's files, which lie beside `output`."""
    dataset = Dataset.load(labels)
    digests = np.unique(dataset.digest)
    vectors = _embedded_before(Path(output).parent, digests)
    missing = np.setdiff1d(np.arange(len(digests)), list(vectors))
    log.info("Embedding %d images; %d are embedded already.", len(missing), len(vectors))
    if len(missing):
        hardware = claim_hardware(threads)
        model, preprocess = load_model(weights)
        model.to(hardware.device)
        size = _CPU_BATCH if hardware.device.type == "cpu" else _GPU_BATCH
        pictures = decode_rows(source, dataset, preprocess, workers=threads, rows=missing)
        batches = iter(lambda: list(islice(pictures, size)), [])
        for batch in progress(batches, math.ceil(len(missing) / size), "Embedding, batch"):
            rows, images = zip(*batch, strict=True)
            with torch.no_grad(), hardware.autocast():
                features = model.encode_image(torch.stack(images).to(hardware.device))
            unit = torch.nn.functional.normalize(features.float()).cpu().numpy()
            vectors.update(zip(rows, unit, strict=True))
    write_arrays(
        output, digests=digests, vectors=np.stack([vectors[row] for row in sorted(vectors)])
    )


def _embedded_before(folder: Path, digests: np.ndarray) -> dict[int, np.ndarray]:
    vectors: dict[int, np.ndarray] = {}
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as earlier:
            _, rows, theirs = np.intersect1d(digests, earlier["digests"], return_indices=True)
            if not vectors.keys() >= set(rows.tolist()):
                vectors = (
                    dict(zip(rows.tolist(), earlier["vectors"][theirs], strict=True)) | vectors
                )
    return vectors
