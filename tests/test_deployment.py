"""Conda environments, a node with no network, and the installed package."""

import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import FROZEN_EXPERIMENT, ROOT, copy_checkout, edit, launch, result_tables

pytestmark = pytest.mark.deployment

# With a data set and weights to fetch, and a model to embed with.
FETCHED = """\
  digits:
    builtin: digits
    sample: {train: 60, test: 60}
    labelers: {vlm: {model: ./clip}}
    encoders: ./clip
experiments:
  fetched: {dataset: digits, student: resnet18.a1_in1k, gold: 10, weak: 20, seeds: 1}
  main: {dataset: spots, """


@pytest.fixture(autouse=True)
def online(monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")


@pytest.fixture
def large(tmp_path_factory):
    """A folder for environments, which is removed at once: each takes gigabytes."""
    yield (folder := tmp_path_factory.mktemp("large"))
    shutil.rmtree(folder)


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_after_preparation_a_launcher_without_torch_runs_the_study_offline(project, large):
    edit(Path("small.yaml"), "experiments:\n  main: {", FETCHED)
    edit(Path("small.yaml"), "min_steps: 150", "min_steps: 20")
    edit(Path("small.yaml"), "training:", FROZEN_EXPERIMENT)
    edit(Path("small.yaml"), "size: 16", "size: 16\n    encoders: ./clip")
    copy_checkout(project)
    usual = shutil.copytree(project, large / "usual")
    launch("conda", "env", "create", "--file", "envs/launcher.yaml", "--prefix", large / "launcher")
    python = large / "launcher/bin/python"
    assert "No module named 'torch'" in launch(python, "-c", "import torch", check=False).stderr

    options = [
        "--sdm",
        "conda",
        "--conda-prefix",
        large / "envs",
        "-c2",
        "--config",
        "study=small.yaml",
    ]
    launch(python, "-m", "snakemake", "prepare", *options)
    assert len(list(large.glob("envs/*/bin/python"))) == 4
    offline = ["unshare", "--map-root-user", "--net"]
    assert "default" not in launch(*offline, "ip", "route").stdout
    done = launch(*offline, python, "-m", "snakemake", *options)
    assert "To download: nothing" in done.stderr

    launch("snakemake", "-c2", "--config", "study=small.yaml", cwd=usual)
    assert result_tables("results/small") == result_tables(usual / "results/small")

    # The launcher has scipy, and must not stand in for a pin that is missing.
    (analysis,) = (
        path.parents[3] for path in large.glob("envs/*/lib/python3.??/site-packages/seaborn")
    )
    launch(analysis / "bin/python", "-m", "pip", "uninstall", "--yes", "scipy")
    failed = launch(python, "-m", "snakemake", "prepare", *options, check=False)
    assert "environment 'analysis' (ModuleNotFoundError: No module named 'scipy')" in failed.stderr


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_it_runs_anywhere_and_leaves_its_installation_alone(project, large, origin):
    launch(sys.executable, "-m", "venv", large / "venv")
    pip, package = large / "venv/bin/pip", f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        launch(pip, "wheel", "--no-deps", "--wheel-dir", large, ROOT)
        (package,) = large.glob("*.whl")
    launch(pip, "install", package)

    def installation():
        return {path: path.lstat().st_mtime_ns for path in (large / "venv").rglob("*")}

    before, folder = installation(), shutil.copytree(project, large / "mes études")
    path = f"PATH={os.defpath}"
    done = launch("env", path, large / "venv/bin/goldcross", "run", "tiny.yaml", cwd=folder)
    assert f"Report: {folder}/results/tiny/report.html" in done.stdout
    assert len(pd.read_csv(folder / "results/tiny/tables/cells.csv")) == 9
    for command in (["status", "tiny.yaml"], ["run", "paper", "-n", "--profile", "profiles/gpus"]):
        launch("env", path, large / "venv/bin/goldcross", *command, cwd=folder)
    assert installation() == before
