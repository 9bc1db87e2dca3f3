import os
import shutil

import pytest
from helpers import write_clip, write_project
from hypothesis import settings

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
