"""Run the study of the fixture `finished`, and see what a run would redo."""

import re
from collections import Counter
from pathlib import Path

from helpers import STUDENT, launch

RESULTS = Path("results/tiny")
CELLS = RESULTS / f"cells/spots/{STUDENT}/fair"
ONE_CELL = CELLS / "vendor+merge/gold-4_weak-30_seed-0/metrics.json"


def run(*options, check=True):
    return launch("snakemake", "--config", "study=tiny.yaml", *options, "-c", "all", check=check)


def redone(*options):
    """The rules and the cells of a dry run."""
    text = run(*options, "-n").stdout
    rules = Counter(re.findall(r"^(?:local)?rule (\w+):", text, re.MULTILINE))
    cells = re.findall(rf"^    output: {CELLS}/(\S+)/metrics.json", text, re.MULTILINE)
    assert len(cells) == rules["train"]
    assert rules or "Nothing to be done" in text
    return set(rules) - {"train"}, set(cells)
