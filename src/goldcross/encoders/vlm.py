"""Load a vision-language model from a folder, offline: in open_clip's format, or transformers'."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError
from goldcross.base.files import Location
from goldcross.encoders.formats import OPEN_CLIP, TextTower, has_vocabulary, model_format
from goldcross.encoders.loading import (
    OFFLINE,
    explained,
    load_open_clip,
    load_transformers,
    refuse_missing_weights,
)

# One image as the network takes it. A NaFlex model takes patches, their mask and their grid.
Prepared = dict[str, np.ndarray]


@dataclass(frozen=True)
class Vlm:
    """A vision-language model. The embeddings that it returns are not yet of unit length."""

    network: Any  # In evaluation mode. It has a `logit_scale`, as a logarithm.
    preprocess: Callable[[Image.Image], Prepared]
    embed_stacks: Callable[..., Tensor]  # Takes a stack of each of those arrays, by its name.
    embed_texts: Callable[[list[str]], Tensor]

    @property
    def side(self) -> int:
        """The side of a square with as many pixels as the network reads."""
        prepared = self.preprocess(Image.new("RGB", (64, 64)))
        return math.isqrt(max(array.size for array in prepared.values()) // 3)

    def embed_images(self, images: Sequence[Prepared]) -> Tensor:
        stacks = {name: np.stack([image[name] for image in images]) for name in images[0]}
        device = self.network.logit_scale.device
        return self.embed_stacks(**{n: torch.from_numpy(s).to(device) for n, s in stacks.items()})


def load_model(folder: Location) -> Vlm:
    load = _load_open_clip if model_format(folder) == OPEN_CLIP else _load_transformers
    return load(Path(folder))


@torch.no_grad()
def try_model(model: Vlm, folder: Location) -> None:
    """Refuse a model that loads, but cannot compare a batch of images with texts."""
    pictures = [Image.new("RGB", shape, "gray") for shape in ((64, 64), (96, 48))]
    try:
        images = model.embed_images([model.preprocess(picture) for picture in pictures])
        texts = model.embed_texts(["a photo", "a much longer text"])
        if not (images @ texts.T).reshape(2, 2).isfinite().all():
            raise ValueError("its embeddings are not finite")
    except Exception as error:  # Each architecture fails in its own way.
        raise StudyError(
            f"{folder}: the model loads, but fails on a trial batch ({cause(error)}). "
            "Choose another labeler, or give its scores as a file."
        ) from error


def _load_open_clip(folder: Path) -> Vlm:
    model, preprocess = load_open_clip(folder)
    import open_clip

    if TextTower.of(folder).tokenizer_repo:
        _require_vocabulary(folder)
    _require_matching(folder, model, "encode_image")
    with explained(folder, "tokenizer is"):
        tokenize = open_clip.get_tokenizer(f"local-dir:{folder}")
    # The last two steps make floats. Left to the device, they cost the decoding threads nothing.
    *shaping, _, normalise = preprocess.transforms
    return Vlm(
        model,
        lambda picture: {"pixels": np.asarray(reduce(lambda x, step: step(x), shaping, picture))},
        lambda pixels: model.encode_image(normalise(pixels.permute(0, 3, 1, 2) / 255)),
        lambda texts: model.encode_text(tokenize(texts)),
    )


def _load_transformers(folder: Path) -> Vlm:
    model, missing = load_transformers(folder)
    import transformers

    _require_matching(folder, model, "get_image_features")
    refuse_missing_weights(folder, missing)
    _require_vocabulary(folder)
    with explained(folder, "tokenizer or image processor is"):
        tokenize = transformers.AutoTokenizer.from_pretrained(folder, **OFFLINE)
        process = transformers.AutoImageProcessor.from_pretrained(folder, **OFFLINE)

    def embed_texts(texts: list[str]) -> Tensor:
        # PubMedCLIP's tokenizer states no length, and SigLIP reads the last position.
        length = model.config.text_config.max_position_embeddings
        tokens = tokenize(
            texts, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        )
        embeddings: Tensor = model.get_text_features(**tokens).pooler_output
        return embeddings

    def preprocess(picture: Image.Image) -> Prepared:
        return {name: one[0].numpy() for name, one in process(picture, return_tensors="pt").items()}

    return Vlm(
        model,
        preprocess,
        lambda **stacks: model.get_image_features(**stacks).pooler_output,
        embed_texts,
    )


def _require_matching(folder: Path, model: object, image_method: str) -> None:
    if not (hasattr(model, image_method) and hasattr(model, "logit_scale")):
        raise StudyError(
            f"{folder}: {type(model).__name__} matches no images to texts, as CLIP does. "
            "Choose another labeler."
        )


def _require_vocabulary(folder: Path) -> None:
    """Without a vocabulary, transformers would silently read every word as unknown."""
    if not has_vocabulary(folder):
        raise StudyError(f"{folder}: has no vocabulary. Add the model's tokenizer.json.")
