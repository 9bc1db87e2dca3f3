"""Fetch a student's pretrained weights."""

from goldcross.base import hub
from goldcross.base.files import Location, atomic
from goldcross.training.students import weights_repo


def fetch_student(name: str, revision: str | None, output: Location) -> None:
    """Write a folder with the weights, and a note of the commit that they came from."""
    repo = str(weights_repo(name))
    commit, _ = hub.list_files(repo, revision)
    with atomic(output) as folder:
        hub.fetch_files(repo, commit, ["model.safetensors"], folder)
        (folder / "revision.txt").write_text(f"{repo}@{commit}")
