"""Load a network's weights from a folder, offline, with open_clip, transformers or timm."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError, listing
from goldcross.base.process import no_collecting
from goldcross.encoders.formats import TEXT_TOWER, TextTower


class _HubOptions(TypedDict):
    local_files_only: bool
    trust_remote_code: bool


OFFLINE: _HubOptions = {"local_files_only": True, "trust_remote_code": False}
_RANDOM_FILLS = {
    *(nn.init.kaiming_uniform_, nn.init.normal_, nn.init.uniform_),
    *(Tensor.erfinv_, Tensor.normal_, Tensor.uniform_),
}


class _SkipRandomWeights(TorchFunctionMode):
    """Drawing weights takes longer than loading them. Use this only with a strict load."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _RANDOM_FILLS:
            tensor = args[0] if args else kwargs["tensor"]
            if isinstance(tensor, nn.Parameter):
                return tensor
        return func(*args, **kwargs)


def load_open_clip(folder: Path) -> tuple[Any, Any]:
    """The model in evaluation mode, and its preprocessing as a torchvision `Compose`."""
    with no_collecting():
        import open_clip

    with explained(folder, "configuration is"):
        text = TextTower.of(folder)
    options = {}
    if text.model_repo:
        tower = folder / TEXT_TOWER
        if not (tower / "config.json").exists():
            raise StudyError(f"{tower}: put the config.json of '{text.model_repo}' here.")
        local = {"hf_model_name": os.fspath(tower), "hf_model_pretrained": False}
        options["text_cfg"] = {**text.config, **local}
    with explained(folder, "weights are"), _SkipRandomWeights():
        # Unlike create_model, this raises where weights are missing.
        model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{folder}", **options)
    return model.eval(), preprocess


def load_transformers(folder: Path) -> tuple[Any, set[str]]:
    """The model in evaluation mode, and the names of the weights that its file lacks."""
    with no_collecting():
        import transformers

    transformers.logging.disable_progress_bar()
    with explained(folder, "weights are"):
        model, found = transformers.AutoModel.from_pretrained(
            folder, output_loading_info=True, dtype="float32", **OFFLINE
        )
    return model.eval(), set(found["missing_keys"])


def load_timm(folder: Path, side: int | None) -> Any:
    """The model in evaluation mode. With `side`, a ViT's position embedding is resized to it."""
    with no_collecting():
        import timm

    with explained(folder, "weights are"), _SkipRandomWeights():
        # The classifier stays, because without it timm would overlook any missing weight.
        return timm.create_model(f"local-dir:{folder}", pretrained=True, img_size=side).eval()


def refuse_missing_weights(folder: Path, missing: Collection[str]) -> None:
    """transformers would only warn, and start those layers at random."""
    if missing:
        lacking = listing(sorted(missing), 3)
        raise StudyError(f"{folder}: its weights are missing or damaged (no {lacking}).")


@contextmanager
def explained(folder: Path, part: str) -> Iterator[None]:
    """Turn a failure to load a part of the model into an error that names the folder."""
    try:
        yield
    except Exception as error:  # Each library and format has errors of its own.
        raise StudyError(f"{folder}: its {part} missing or damaged ({cause(error)}).") from error
