"""Fetch an open_clip model into a folder that loads with no network."""

from goldcross import hub
from goldcross.errors import StudyError
from goldcross.files import Location, atomic, read_json

CONFIG = "open_clip_config.json"
TEXT_TOWER = "text_tower"
_WEIGHTS = (
    "open_clip_model.safetensors",
    "open_clip_pytorch_model.safetensors",
    "open_clip_pytorch_model.bin",
)
VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model")
_TOKENIZER = (*VOCABULARIES, "merges.txt", "tokenizer_config.json", "special_tokens_map.json")


def fetch_labeler(repo: str, revision: str | None, output: Location) -> None:
    commit, files = hub.list_files(repo, revision)
    weights = [name for name in _WEIGHTS if name in files]
    if CONFIG not in files or not weights:
        raise StudyError(f"'{repo}' is no open_clip model: it lacks {CONFIG} or {_WEIGHTS[0]}.")
    with atomic(output) as folder:
        tokenizer = [name for name in _TOKENIZER if name in files]
        hub.fetch_files(repo, commit, [CONFIG, weights[0], *tokenizer], folder)
        (folder / "revision.txt").write_text(f"{repo}@{commit}")
        # open_clip would ask the Hub for these on every load.
        text = read_json(folder / CONFIG)["model_cfg"].get("text_cfg", {})
        if tower := text.get("hf_model_name"):
            hub.fetch_files(
                tower, hub.list_files(tower, None)[0], ["config.json"], folder / TEXT_TOWER
            )
        if not tokenizer and (other := text.get("hf_tokenizer_name")):
            commit, files = hub.list_files(other, None)
            hub.fetch_files(other, commit, [name for name in _TOKENIZER if name in files], folder)
