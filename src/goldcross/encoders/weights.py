"""Fetch a labeler's or an encoder's model into a folder that loads with no network."""

from pathlib import Path

from goldcross.base import hub
from goldcross.base.catalog import ENCODERS, pinned
from goldcross.base.errors import StudyError, suggestion
from goldcross.base.files import Location, atomic, checksum, read_json
from goldcross.encoders.formats import (
    OPEN_CLIP,
    TEXT_TOWER,
    TRANSFORMERS,
    VOCABULARIES,
    TextTower,
    has_vocabulary,
)

# The names that each format's weights can have, in the order that we prefer them.
_WEIGHTS = {
    OPEN_CLIP: (
        "open_clip_model.safetensors",
        "open_clip_pytorch_model.safetensors",
        "open_clip_pytorch_model.bin",
    ),
    TRANSFORMERS: ("model.safetensors", "pytorch_model.bin"),
}
_TOKENIZER_CONFIG = "tokenizer_config.json"
_TOKENIZER = (
    *VOCABULARIES,
    _TOKENIZER_CONFIG,
    "merges.txt",
    "special_tokens_map.json",
    "added_tokens.json",
)
_PROCESSOR = ("preprocessor_config.json", "processor_config.json")


def fetch_labeler(repo: str, revision: str | None, output: Location) -> None:
    """`repo` is a Hub id. An encoder may also be a name that timm knows."""
    if "/" not in repo:
        repo = _repo_of_timm_name(repo)
    commit, files = hub.list_files(repo, revision)
    whole = [(m, w) for m, names in _WEIGHTS.items() for w in names if m in files and w in files]
    if not whole:
        raise StudyError(
            f"'{repo}' is neither an open_clip nor a transformers model: it needs {OPEN_CLIP} or "
            f"{TRANSFORMERS}, and its weights in one file. Choose another, or give a folder."
        )
    marker, weights = whole[0]
    with atomic(output) as folder:
        small = [name for name in (*_TOKENIZER, *_PROCESSOR) if name in files]
        hub.fetch_files(repo, commit, [marker, weights, *small], folder)
        _verify(repo, commit, folder / weights)
        (folder / "revision.txt").write_text(f"{repo}@{commit}")
        if marker == OPEN_CLIP:
            _fetch_text_tower(folder)


def _repo_of_timm_name(name: str) -> str:
    import timm

    is_known = timm.is_model(name) and timm.is_model_pretrained(name)
    config = timm.models.get_pretrained_cfg(name) if is_known else None
    if not (config and config.hf_hub_id):
        known = [*ENCODERS, *timm.list_pretrained()]
        raise StudyError(
            f"`encoders`: timm has no pretrained model '{name}'. {suggestion(name, known)}"
        )
    return str(config.hf_hub_id)


def _verify(repo: str, commit: str, weights: Path) -> None:
    model = pinned(repo)
    if model.sha256 and commit == model.revision and weights.suffix == ".bin":
        found = checksum(weights)
        if found != model.sha256:
            raise StudyError(
                f"'{repo}': {weights.name} has the sha256 {found}, not {model.sha256}. Run again."
            )


def _fetch_text_tower(folder: Path) -> None:
    """Fetch what the model borrows. Otherwise open_clip would ask the Hub at every load."""
    text = TextTower.of(folder)
    if tower := text.model_repo:
        commit, _ = hub.list_files(tower, pinned(tower).revision)
        hub.fetch_files(tower, commit, [TRANSFORMERS], folder / TEXT_TOWER)
    other = text.tokenizer_repo
    if other and not (has_vocabulary(folder) and _names_tokenizer_class(folder)):
        commit, files = hub.list_files(other, pinned(other).revision)
        # Older tokenizers, such as BERT's, state their class only through their model's config.
        names = [name for name in (*_TOKENIZER, TRANSFORMERS) if name in files]
        hub.fetch_files(other, commit, [n for n in names if not (folder / n).exists()], folder)


def _names_tokenizer_class(folder: Path) -> bool:
    config = folder / _TOKENIZER_CONFIG
    return config.exists() and "tokenizer_class" in read_json(config)
