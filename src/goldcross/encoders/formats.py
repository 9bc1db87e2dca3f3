"""The files of a model's folder, in open_clip's format and in transformers'."""

from pathlib import Path

from goldcross.base.files import Location, Settings, read_json

# The configuration that marks each format.
OPEN_CLIP, TRANSFORMERS = "open_clip_config.json", "config.json"
TEXT_TOWER = "text_tower"
VOCABULARIES: tuple[str, ...] = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model")
VOCABULARIES += ("tokenizer.model", "sentencepiece.bpe.model")


def model_format(folder: Location) -> str | None:
    """open_clip comes first, since a config.json beside its own may be just its tokenizer's."""
    return next((mark for mark in (OPEN_CLIP, TRANSFORMERS) if Path(folder, mark).exists()), None)


def has_vocabulary(folder: Path) -> bool:
    return any((folder / name).exists() for name in VOCABULARIES)


def text_settings(folder: Path) -> Settings:
    """Of an open_clip model. One that also writes captions may have only a decoder's."""
    model = read_json(folder / OPEN_CLIP)["model_cfg"]
    return model.get("text_cfg") or model.get("multimodal_cfg") or {}
