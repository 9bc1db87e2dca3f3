"""Embed each image once, from its original file."""

import math
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from goldcross.base.errors import StudyError, listing
from goldcross.base.files import Location, intact, write_arrays
from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.base.logs import log, progress
from goldcross.data.dataset import Dataset
from goldcross.data.decode import decode_rows
from goldcross.data.sources import Source
from goldcross.encoders.encoder import OTHER_ENCODERS, load_encoder
from goldcross.encoders.settings import EncoderSettings
from goldcross.encoders.vlm import load_model

_CPU_BATCH, _GPU_BATCH = 16, 256


def write_embeddings(
    weights: Location,
    source: Source,
    dataset: Dataset,
    output: Location,
    *,
    threads: int,
    encoder: EncoderSettings | None = None,
    gpu_mb: int = 0,
    checkpoint_minutes: float = math.inf,
) -> None:
    """Write a unit vector for each distinct image, in the order of `dataset.row`.

    With `encoder`, the model sees each image stretched to a square. Without, it is a labeler's
    model, and prepares images in its own way.

    The other files in the folder of `output` come from the same model. An image that one of them
    holds is not embedded again.
    """
    digests = np.unique(dataset.digest)
    vectors, done = np.empty((0, 0), np.float32), np.zeros(len(digests), bool)

    def keep(rows: np.ndarray, found: np.ndarray) -> None:
        nonlocal vectors
        if not vectors.size:
            vectors = np.empty((len(digests), found.shape[1]), np.float32)
        vectors[rows], done[rows] = found, True

    checkpoint = Path(output).with_suffix(".checkpoint")
    for path in [*sorted(checkpoint.parent.glob("*.npz")), *filter(Path.exists, [checkpoint])]:
        with intact(path), np.load(path) as earlier:
            _, rows, earlier_rows = np.intersect1d(digests, earlier["digests"], return_indices=True)
            if (new := ~done[rows]).any():
                keep(rows[new], earlier["vectors"][earlier_rows[new]])
    log.info("Embedding %d images; %d are embedded already.", (~done).sum(), done.sum())
    if not done.all():
        hardware, saved = claim_hardware(threads, gpu_mb=gpu_mb), time.monotonic()
        wanted = np.flatnonzero(~done)
        for rows, found in _embed(weights, encoder, source, dataset, wanted, hardware):
            if len(broken := rows[~np.isfinite(found).all(axis=1)]):
                names = listing(dataset.image[np.isin(dataset.row, broken)], 3)
                raise StudyError(f"{weights}: gives NaN for {names}. {OTHER_ENCODERS}")
            keep(rows, found)
            if time.monotonic() - saved >= 60 * checkpoint_minutes:
                write_arrays(checkpoint, digests=digests[done], vectors=vectors[done])
                saved = time.monotonic()
    write_arrays(output, digests=digests, vectors=vectors)
    checkpoint.unlink(missing_ok=True)


def _embed(
    weights: Location,
    encoder: EncoderSettings | None,
    source: Source,
    dataset: Dataset,
    wanted: np.ndarray,
    hardware: Hardware,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    model: Any = load_encoder(weights, encoder) if encoder else load_model(weights)
    (model if encoder else model.network).to(hardware.device)
    size = _CPU_BATCH if hardware.device.type == "cpu" else _GPU_BATCH
    threads = torch.get_num_threads()
    pictures = decode_rows(source, dataset, model.preprocess, workers=threads, rows=wanted)
    batches = iter(lambda: list(islice(pictures, size)), [])
    for batch in progress(batches, math.ceil(len(wanted) / size), "Embedding, batch"):
        rows, images = zip(*batch, strict=True)
        with torch.no_grad(), hardware.autocast():
            features = model.embed_images(images)
        yield np.array(rows), torch.nn.functional.normalize(features.float()).cpu().numpy()
