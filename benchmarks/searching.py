"""`goldcross search`, beside tuned PyTorch on every cell of the same grid."""

import shutil
from pathlib import Path

import pandas as pd
from cells import baseline, planned_cells
from timing import show, show_ratio, workflow

_STUDY = Path(__file__).with_name("studies") / "long-grid.yaml"


def search(options):
    """Both sides start from the weak labels. The search pays for its own features and estimate."""
    study, resources = options.study or _STUDY, options.resources or "resources"
    shutil.copy(study, "study.yaml")
    if options.images:
        Path(options.images.name).symlink_to(options.images)
    cells = planned_cells(resources=resources)
    seeds = 1 + max(cell["spec"]["cell"]["seed"] for cell in cells)
    ours, theirs = [], []
    for seed in range(min(options.rounds, seeds)):
        # A cell's time does not depend on its seed, so one seed stands for all.
        own = [cell for cell in cells if cell["spec"]["cell"]["seed"] == seed]
        theirs.append(seeds * sum(baseline(cell, "--tuned")["seconds"] for cell in own))
        for made in ("results/study/cells", "results/study/work/scouting", f"{resources}/features"):
            shutil.rmtree(made, ignore_errors=True)
        ours.append(workflow("--config", f"resources={resources}", goal="search"))
    found = pd.read_csv("results/study/search.csv")
    print(found[["dataset", "estimate", "low", "high", "cells"]].to_string(index=False))
    show_ratio(f"Against tuned on all {len(cells)} cells", theirs, ours)
    show("Time, goldcross", ours, "s", 0)
