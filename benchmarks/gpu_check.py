"""Check on this machine's GPU that the fast paths are right, and measure how fast they are."""

import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from timing import CORES

from goldcross.base.gpu_check import gpu_problem

ROOT = Path(__file__).parents[1]
IS_INSTALLED = find_spec("snakemake")  # A bare GPU image can check only the training.
_TESTS = "a_gpu and not (compiled and densenet)"  # Compiling DenseNet alone takes minutes.
# The grid is far smaller than the benchmark's own, so start-up is a larger share of its time.
_GRID = "grid --gold 100 1000 --weak 8000 --test 8192 --epochs 3 --cuda eager graphs"
_EMBEDDING = "embedding --kinds png --embedded 8000 --no-predict"


def parity():
    """Print a row for each test that needs a GPU, and return whether they all passed."""
    names = "training", "cuda_graphs", *(["encoders"] if IS_INSTALLED else [])
    files = [f"tests/test_{name}.py" for name in names]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        options = "-k", _TESTS, f"--numprocesses={min(CORES, 12)}", f"--junitxml={report}"
        command = sys.executable, "-m", "pytest", *options, *files
        run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    print("parity:")
    for case in sorted(cases, key=lambda case: case.get("name")):
        outcome = next((own.tag for own in case), "passed")
        print(f"  {case.get('name').removeprefix('test_'):<90}{outcome}", flush=True)
    if run.returncode:
        print(run.stdout[-3000:], run.stderr[-3000:])
    return not run.returncode


def main():
    if problem := gpu_problem():
        sys.exit(f"Error: {problem}")
    start, passed = time.monotonic(), parity()
    for part in (_GRID, _EMBEDDING) if IS_INSTALLED else (_GRID,):
        command = sys.executable, ROOT / "benchmarks/run.py", *part.split(), "--rounds", "1"
        passed &= not subprocess.call([*command, *sys.argv[1:]])
    print(f"This took {(time.monotonic() - start) / 60:.0f} minutes.")
    sys.exit(0 if passed else "Error: a part of the check has failed. See above.")


if __name__ == "__main__":
    main()
