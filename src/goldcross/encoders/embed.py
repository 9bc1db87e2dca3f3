"""Embed a data set's images, from their original files."""

import math
from collections.abc import Iterator
from itertools import batched
from typing import Any

import numpy as np
import torch

from goldcross.base.errors import StudyError, listing
from goldcross.base.files import Location
from goldcross.base.hardware import Hardware
from goldcross.base.logs import progress
from goldcross.data.dataset import Dataset
from goldcross.data.decode import decode_rows
from goldcross.data.depth import encoder_jpeg_side
from goldcross.data.sources import Source
from goldcross.encoders.encoder import OTHER_ENCODERS, load_encoder
from goldcross.encoders.settings import EncoderSettings
from goldcross.encoders.vlm import load_model

_CPU_BATCH, _GPU_BATCH = 16, 256


def embed_rows(
    weights: Location,
    encoder: EncoderSettings | None,
    source: Source,
    dataset: Dataset,
    wanted: np.ndarray,
    hardware: Hardware,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the `wanted` rows of the data set a batch at a time, with their unit vectors.

    With `encoder`, the model sees each image stretched to a square. Without, it is a labeler's
    model, and prepares images in its own way.
    """
    model: Any = load_encoder(weights, encoder) if encoder else load_model(weights)
    (model if encoder else model.network).to(hardware.device)
    size = _CPU_BATCH if hardware.device.type == "cpu" else _GPU_BATCH
    threads = torch.get_num_threads()
    side = encoder_jpeg_side(model.side)
    pictures = decode_rows(
        source, dataset, model.preprocess, workers=threads, rows=wanted, side=side
    )
    count = math.ceil(len(wanted) / size)
    for batch in progress(batched(pictures, size, strict=False), count, "Embedding, batch"):
        rows, images = zip(*batch, strict=True)
        with torch.no_grad(), hardware.autocast():
            features = model.embed_images(images)
        vectors = torch.nn.functional.normalize(features.float()).cpu().numpy()
        if len(broken := np.array(rows)[~np.isfinite(vectors).all(axis=1)]):
            names = listing(dataset.image[np.isin(dataset.row, broken)], 3)
            raise StudyError(f"{weights}: gives NaN for {names}. {OTHER_ENCODERS}")
        yield np.array(rows), vectors
