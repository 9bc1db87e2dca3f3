"""The benchmark `grid` must run on a GPU image that has few libraries. No timing is tested."""

import os
import sys

import pytest
from helpers import ROOT, STUDENT, start

ABSENT = ["snakemake", "pydantic", "open_clip", "transformers", "typer", "pydicom", "onnxruntime"]


@pytest.mark.slow
def test_the_grid_runs_with_torch_timm_and_the_scientific_stack(tmp_path, monkeypatch):
    hiding = f"import sys\nsys.modules.update(dict.fromkeys({ABSENT}))"
    (tmp_path / "sitecustomize.py").write_text(hiding)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT / "src")]))
    sizes = "--size 16 --gold 20 --weak 20 --test 40 --steps 12 --epochs 1 --rounds 1 --cuda eager"
    run = start(sys.executable, ROOT / "benchmarks/run.py", "--student", STUDENT, *sizes.split())
    printed, errors = run.communicate()
    assert run.returncode == 0, errors
    assert "without Snakemake. A round: 2 cells, 24 steps, 40 test images" in printed
    assert "Against tuned" in printed
