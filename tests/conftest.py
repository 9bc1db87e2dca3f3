import compileall
import fcntl
import os
import shutil
from py_compile import PycInvalidationMode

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
    """A checkout of its own, so that tests can edit the code. xdist's workers share this run."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder, printed = shared / "première étude", shared / "first-run.txt"
    with (shared / "first-run.lock").open("w") as lock, pytest.MonkeyPatch.context() as patch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not printed.exists():
            shutil.copytree(pristine, folder)
            copy_checkout(folder)
            # Bytecode that is checked by its hash stays valid in copies with new timestamps.
            by_hash = PycInvalidationMode.CHECKED_HASH
            compileall.compile_dir(folder / "src", quiet=1, invalidation_mode=by_hash)
            patch.chdir(folder)
            printed.write_text(run().stdout)
    return folder, printed.read_text()


@pytest.fixture
def finished(first_run, tmp_path, monkeypatch):
    """Each test gets a copy in another place, with new timestamps."""
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*"):
        os.utime(path, (1e9, 1e9))
    monkeypatch.chdir(tmp_path)
