"""Fetch model files from the Hugging Face Hub. Only the download rules use this module."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_download

from goldcross.base.causes import cause, certificate_cure
from goldcross.base.errors import StudyError

_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_CURE = "Check the name, the revision and the network; for a gated model, run `hf auth login`."


def list_files(repo: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit that `revision` names (by default the newest), and its files."""
    with _explained(repo):
        info = HfApi().model_info(repo, revision=revision)
    return str(info.sha), [file.rfilename for file in info.siblings or []]


def fetch_files(repo: str, commit: str, names: list[str], folder: Path) -> None:
    with _explained(repo):
        for name in names:
            hf_hub_download(repo, name, revision=commit, local_dir=folder)
    shutil.rmtree(folder / ".cache", ignore_errors=True)


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client's errors share no base class.
        cure = certificate_cure(error, _CERTIFICATE_VARIABLES) or _CURE
        raise StudyError(
            f"Could not fetch '{repo}' from the Hugging Face Hub ({cause(error)}). {cure}"
        ) from error
