"""The files of a model's folder, in the formats of open_clip, transformers and timm."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldcross.base.errors import StudyError
from goldcross.base.files import Location, read_json

# The configuration that marks each format. timm's has the same name as transformers'.
OPEN_CLIP, TRANSFORMERS = "open_clip_config.json", "config.json"
TEXT_TOWER = "text_tower"
VOCABULARIES: tuple[str, ...] = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model")
VOCABULARIES += ("tokenizer.model", "sentencepiece.bpe.model")


def model_format(folder: Location) -> str | None:
    """The name of the file that marks the folder's format, or None if it holds no model.

    open_clip is tried first, since a config.json beside its own may belong to its tokenizer.
    """
    return next((mark for mark in (OPEN_CLIP, TRANSFORMERS) if Path(folder, mark).exists()), None)


def is_timm_model(folder: Path) -> bool:
    return "architecture" in _read_config(folder / TRANSFORMERS)


def stretches_images(folder: Path) -> bool:
    """Whether this is an open_clip model that prepares images just as an encoder does."""
    if model_format(folder) != OPEN_CLIP:
        return False
    config = _read_config(folder / OPEN_CLIP)
    steps = config.get("preprocess_cfg", {})
    size = config.get("model_cfg", {}).get("vision_cfg", {}).get("image_size", 224)
    is_bicubic = steps.get("interpolation", "bicubic") == "bicubic"
    return steps.get("resize_mode") == "squash" and is_bicubic and isinstance(size, int)


def _read_config(path: Path) -> Any:
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise StudyError(f"{path}: is no model's configuration ({error}). Replace it.") from error


def has_vocabulary(folder: Path) -> bool:
    return any((folder / name).exists() for name in VOCABULARIES)


@dataclass(frozen=True)
class TextTower:
    """The text side of an open_clip model, which may borrow parts from other Hub repositories."""

    model_repo: str | None
    tokenizer_repo: str | None
    config: Mapping[str, object]  # All that open_clip's configuration says about it.

    @classmethod
    def of(cls, folder: Path) -> TextTower:
        model = read_json(folder / OPEN_CLIP)["model_cfg"]
        # A model that also writes captions may describe only its decoder.
        config = model.get("text_cfg") or model.get("multimodal_cfg") or {}
        return cls(config.get("hf_model_name"), config.get("hf_tokenizer_name"), config)
