"""The files of a model's folder, in open_clip's format and in transformers'."""

from pathlib import Path

from goldcross.files import Location

# The configuration that marks each format.
OPEN_CLIP, TRANSFORMERS = "open_clip_config.json", "config.json"
TEXT_TOWER = "text_tower"
VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model")


def model_format(folder: Location) -> str | None:
    return next((mark for mark in (OPEN_CLIP, TRANSFORMERS) if Path(folder, mark).exists()), None)
