"""Write the head and its encoders as a folder that ONNX Runtime can run. This needs no torch."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from goldcross.base.errors import StudyError
from goldcross.base.logs import log
from goldcross.core.head.model import Head
from goldcross.data.decode import squared
from goldcross.data.depth import encoder_jpeg_side
from goldcross.model.card import ModelCard
from goldcross.model.exported import ONNX_FILE, ExportedModel, Preprocessing
from goldcross.model.head_graph import write_model

# The cached embeddings may have been computed in bfloat16, so ONNX cannot match them exactly. The
# novelty is compared too, because a head with few labels gives all images similar probabilities.
_MOST_PROBABILITY_GAP, _MOST_RELATIVE_NOVELTY_GAP = 0.05, 0.2


@dataclass(frozen=True)
class ExportedEncoder:
    onnx: Path | None  # None for embeddings that were computed elsewhere.
    examples: np.ndarray  # (pictures, width): its cached embeddings of a few pictures


def export_head(
    head: Head,
    encoders: list[ExportedEncoder],
    card: ModelCard,
    pictures: list[np.ndarray],
    folder: Path,
) -> ExportedModel:
    """Write the model, and check it on the `pictures`, each uint8 of shape (height, width, 3)."""
    folder.mkdir(parents=True, exist_ok=True)
    parts = [own.onnx or own.examples.shape[1] for own in encoders]
    size = write_model(head, parts, folder / ONNX_FILE)
    given = [own.examples for own in encoders if not own.onnx]
    replace(
        Preprocessing.of(card, size, mean=[0, 0, 0], std=[1, 1, 1]),
        jpeg_side=size and encoder_jpeg_side(size),
        unusual_above=head.unusual_above,
        embedding_widths=[own.shape[1] for own in given],
    ).save(folder)

    model, cached = ExportedModel(folder), np.hstack([own.examples for own in encoders])
    pixels = np.stack([squared(Image.fromarray(own), size) for own in pictures]) if size else None
    found = model.outputs(pixels, np.hstack(given) if given else None)
    gap = np.abs(found["probabilities"] - head.probabilities(cached)).max(axis=1).mean()
    novelty = head.normaliser.novelty(cached)
    novelty_gap = np.median(np.abs(found["novelty"] - novelty) / np.maximum(novelty, 1))
    log.debug("ONNX differs by %.2g in probability, and by %.2g in novelty.", gap, novelty_gap)
    if not (gap <= _MOST_PROBABILITY_GAP and novelty_gap <= _MOST_RELATIVE_NOVELTY_GAP):
        raise StudyError(
            f"The encoders' ONNX form does not give the embeddings that the head was fitted on: "
            f"the probabilities are off by {gap:.2g}, and the novelty by {novelty_gap:.0%}. List "
            "other `encoders`, or export a small network with `--student`."
        )
    return model
