"""Load a vision-language model from a folder, offline: in open_clip's format, or transformers'."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image
from torch import Tensor

from goldcross.errors import StudyError, listing
from goldcross.files import Location, read_json
from goldcross.jobs import no_collecting
from goldcross.labeling.formats import OPEN_CLIP, TEXT_TOWER, VOCABULARIES, model_format


@dataclass(frozen=True)
class Vlm:
    """Embeddings are not normalised."""

    network: Any  # In evaluation mode. It has a `logit_scale`, as a logarithm.
    preprocess: Callable[[Image], np.ndarray]
    embed_images: Callable[[Tensor], Tensor]  # Of a stack of what `preprocess` gives.
    embed_texts: Callable[[list[str]], Tensor]


def load_model(folder: Location) -> Vlm:
    load = _load_open_clip if model_format(folder) == OPEN_CLIP else _load_transformers
    return load(Path(folder))


def _load_open_clip(folder: Path) -> Vlm:
    with no_collecting():
        import open_clip

    with _explained(folder, "configuration is"):
        text = read_json(folder / OPEN_CLIP)["model_cfg"].get("text_cfg", {})
    options = {}
    if "hf_model_name" in text:
        tower = folder / TEXT_TOWER
        if not (tower / "config.json").exists():
            raise StudyError(f"{tower}: put the config.json of '{text['hf_model_name']}' here.")
        local = {"hf_model_name": os.fspath(tower), "hf_model_pretrained": False}
        options["text_cfg"] = text | local
    if text.get("hf_tokenizer_name"):
        _require_vocabulary(folder)
    with _explained(folder, "weights are"):
        # Unlike create_model, this raises where weights are missing.
        model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{folder}", **options)
    with _explained(folder, "tokenizer is"):
        tokenize = open_clip.get_tokenizer(f"local-dir:{folder}")
    # The last two steps make floats. Left to the device, they cost the decoding threads nothing.
    *shaping, _, normalise = preprocess.transforms
    return Vlm(
        model.eval(),
        lambda picture: np.asarray(reduce(lambda done, step: step(done), shaping, picture)),
        lambda pixels: model.encode_image(normalise(pixels.permute(0, 3, 1, 2) / 255)),
        lambda texts: model.encode_text(tokenize(texts)),
    )


def _load_transformers(folder: Path) -> Vlm:
    with no_collecting():
        import transformers

    transformers.logging.disable_progress_bar()
    offline: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    with _explained(folder, "weights are"):
        model, found = transformers.AutoModel.from_pretrained(
            folder, output_loading_info=True, dtype="float32", **offline
        )
    if not (hasattr(model, "get_image_features") and hasattr(model, "logit_scale")):
        raise StudyError(
            f"{folder}: {type(model).__name__} matches no images to texts, as CLIP does."
        )
    # transformers would only warn, and start those layers at random.
    if found["missing_keys"]:
        lacking = listing(sorted(found["missing_keys"]), 3)
        raise StudyError(f"{folder}: its weights are missing or damaged (no {lacking}).")
    _require_vocabulary(folder)
    with _explained(folder, "tokenizer or image processor is"):
        tokenize = transformers.AutoTokenizer.from_pretrained(folder, **offline)
        process = transformers.AutoImageProcessor.from_pretrained(folder, **offline)

    def embed_texts(texts: list[str]) -> Tensor:
        # PubMedCLIP's tokenizer states no length, and SigLIP reads the last position.
        length = model.config.text_config.max_position_embeddings
        tokens = tokenize(
            texts, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        )
        return model.get_text_features(**tokens).pooler_output

    return Vlm(
        model.eval(),
        lambda picture: process(picture, return_tensors="pt").pixel_values[0].numpy(),
        lambda pixels: model.get_image_features(pixel_values=pixels).pooler_output,
        embed_texts,
    )


def _require_vocabulary(folder: Path) -> None:
    """With none, transformers would read every word as unknown, in silence."""
    if not any((folder / name).exists() for name in VOCABULARIES):
        raise StudyError(f"{folder}: has no vocabulary. Add the model's tokenizer.json.")


@contextmanager
def _explained(folder: Path, part: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each library and format has errors of its own.
        reason = str(error).partition("\n")[0]
        raise StudyError(f"{folder}: its {part} missing or damaged ({reason}).") from error
