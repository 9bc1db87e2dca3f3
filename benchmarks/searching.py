"""Time `goldcross search` against tuned PyTorch on every cell of the same grid."""

import shutil
from pathlib import Path

import pandas as pd
from cells import baseline, planned_jobs
from timing import show, show_ratio, workflow

_STUDY = Path(__file__).with_name("studies") / "long-grid.yaml"


def search(options):
    """Both sides start from the weak labels. The search's time includes its features."""
    study, resources = options.study or _STUDY, options.resources or "resources"
    shutil.copy(study, "study.yaml")
    if options.images:
        Path(options.images.name).symlink_to(options.images)
    jobs = planned_jobs(resources=resources)
    seeds = 1 + max(job.cell.seed for job in jobs)
    ours, theirs = [], []
    for seed in range(min(options.rounds, seeds)):
        # A cell's time does not depend on its seed, so only one seed is timed in a round.
        of_seed = [job for job in jobs if job.cell.seed == seed]
        theirs.append(seeds * sum(baseline(job, "--tuned")["seconds"] for job in of_seed))
        for made in ("cells", "work/search_start"):
            shutil.rmtree(f"results/study/{made}", ignore_errors=True)
        shutil.rmtree(f"{resources}/features", ignore_errors=True)
        ours.append(workflow("--config", f"resources={resources}", goal="search"))
    found = pd.read_csv("results/study/search.csv")
    print(found[["dataset", "estimate", "low", "high", "cells"]].to_string(index=False))
    show_ratio(f"Against tuned on all {len(jobs)} cells", theirs, ours)
    show("Time, goldcross", ours, "s", 0)
