"""Load an open_clip model from a folder, offline."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import open_clip

from goldcross.errors import StudyError
from goldcross.files import Location, read_json
from goldcross.labeling.weights import CONFIG, TEXT_TOWER, VOCABULARIES


def load_model(folder: Location) -> tuple[Any, Callable]:
    """The model, in evaluation mode, and its own preprocessing."""
    text = _text_config(folder)
    options = {}
    if "hf_model_name" in text:
        tower = Path(folder, TEXT_TOWER)
        if not (tower / "config.json").exists():
            raise StudyError(f"{tower}: put the config.json of '{text['hf_model_name']}' here.")
        options["text_cfg"] = text | {
            "hf_model_name": os.fspath(tower),
            "hf_model_pretrained": False,
        }
    try:
        # Unlike create_model, this raises where weights are missing.
        model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{folder}", **options)
    except Exception as error:  # Each weight format has errors of its own.
        reason = str(error).partition("\n")[0]
        raise StudyError(f"{folder}: its weights are missing or damaged ({reason}).") from error
    return model.eval(), preprocess


def load_tokenizer(folder: Location) -> Callable:
    # With no vocabulary, transformers would read every word as unknown, in silence.
    present = any(Path(folder, name).exists() for name in VOCABULARIES)
    if _text_config(folder).get("hf_tokenizer_name") and not present:
        raise StudyError(f"{folder}: has no vocabulary. Add the model's tokenizer.json.")
    return open_clip.get_tokenizer(f"local-dir:{folder}")


def _text_config(folder: Location) -> dict[str, Any]:
    return read_json(Path(folder, CONFIG))["model_cfg"].get("text_cfg", {})
