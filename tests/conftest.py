import os
import shutil

import pytest
from helpers import copy_checkout, write_clip, write_project
from hypothesis import settings
from tiny_study import run

os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine")
    write_project(folder)
    write_clip(folder / "clip")
    return folder


@pytest.fixture
def project(pristine, tmp_path, monkeypatch):
    """A study that has not run, in the working folder."""
    shutil.copytree(pristine, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def first_run(pristine, tmp_path_factory):
    """A checkout of its own, so that tests can edit the code."""
    folder = tmp_path_factory.mktemp("première étude")
    shutil.copytree(pristine, folder, dirs_exist_ok=True)
    copy_checkout(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, run().stdout


@pytest.fixture
def finished(first_run, tmp_path, monkeypatch):
    """Each test gets a copy in another place, with new timestamps."""
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*"):
        os.utime(path, (1e9, 1e9))
    monkeypatch.chdir(tmp_path)
