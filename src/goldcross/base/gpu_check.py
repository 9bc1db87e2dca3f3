"""Find out whether torch can compute on this machine's NVIDIA GPU, and explain why not."""

import platform
import warnings

import torch

from goldcross.base.errors import StudyError

USE_CPUS = "To compute on CPUs instead, add `--resources gpu=0`."


def gpu_problem(card: int | None = None) -> str | None:
    """Why torch cannot use the card (by default the current one), with the cure. None if it can."""
    # For an old driver or an unsupported card, torch gives the real cause only as a warning.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            torch.ones(1, device="cuda" if card is None else f"cuda:{card}").add(1).item()
            return None
        except torch.OutOfMemoryError:
            raise
        except (AssertionError, RuntimeError) as error:
            texts = [*(str(warning.message) for warning in caught), str(error)]
    reason = " ".join(" ".join(texts).split())
    return (
        f"torch {torch.__version__} cannot use a GPU on {platform.node()}. {_cure(reason)} "
        f"torch says: {reason[:400].rstrip('.')}."
    )


def _cure(reason: str) -> str:
    other_build = "install a build of torch for an older CUDA (see pytorch.org/get-started)"
    if not torch.version.cuda:
        return "This build of torch has no CUDA. Install one that has."
    if "too old" in reason or "insufficient" in reason:
        return (
            f"The NVIDIA driver is too old for CUDA {torch.version.cuda}. "
            f"Update the driver, or {other_build}."
        )
    if "no kernel image" in reason or "capability" in reason:
        return f"This build of torch does not support the card. Use another card, or {other_build}."
    return "Check that `nvidia-smi` lists a card there, and that CUDA_VISIBLE_DEVICES allows it."


def require_gpu(card: int | None = None) -> None:
    if problem := gpu_problem(card):
        raise StudyError(f"This run asks for a GPU, but {problem}\n{USE_CPUS}")
