"""Time zero-shot labeling against open_clip's own loop, and then a change of prompts."""

import shutil
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from standins import write_jpegs, write_study
from timing import BASELINES, python, show, show_ratio, workflow

from goldcross.base.files import read_arrays
from goldcross.data.dataset import Dataset

_PROMPTS = ["normal lymph node", "lymph node metastasis"]


def labeling(options):
    files = _lay_out(options)
    classes = sorted({file.parent.name for file in files})

    def use_template(template):
        labeler = {"model": str(options.labeler), "templates": [template]}
        labeler["prompts"] = dict(zip(classes, _PROMPTS, strict=True))
        data = {"images": "images", "split": {"test": 0.5}, "labelers": {"vlm": labeler}}
        write_study(data, {"gold": 2, "weak": 2, "seeds": 1})

    use_template("{}")
    workflow("--until", "fetch_labeler")
    model = next(Path("resources/labelers").glob("*"), options.labeler)
    theirs, ours, again, gaps = [], [], [], []
    for _ in range(options.rounds):
        theirs.append(python(BASELINES / "label.py", model, "images", "scores.npy", *_PROMPTS))
        for made in ("results", "resources/hashes", "resources/embeddings", "resources/prompts"):
            shutil.rmtree(made, ignore_errors=True)
        use_template("{}")
        ours.append(workflow("--until", "score"))
        gaps.append(_auc_gap(files, classes))
        use_template("an image of {}")
        again.append(workflow("--until", "score"))
    show_ratio(f"Against open_clip's loop, on {len(files):,} images", theirs, ours)
    show("Time, goldcross", ours, "s", 0)
    show("Difference in AUC", gaps, digits=4)
    show("New prompts", again, "s", 1)


def _lay_out(options):
    """Put the images into a folder for each of two classes, and return their paths."""
    if not options.images:
        write_jpegs("images", options.labelled, 96, 96, kinds=options.labelled)
    else:
        found = np.array(sorted(options.images.rglob("*.jpg")))
        for file in np.random.default_rng(0).permutation(found)[: options.labelled]:
            Path("images", file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, Path("images", file.parent.name))
    return sorted(Path("images").glob("*/*"))


def _auc_gap(files, classes):
    (labels,), (scores,) = (Path("results/study/work", s).glob("*") for s in ("labels", "score"))
    dataset, ours = Dataset.load(labels), read_arrays(scores)["scores"]
    truth = [file.parent.name == classes[0] for file in files]
    column = dataset.classes.index(classes[0])
    expected = roc_auc_score(truth, np.load("scores.npy")[:, 0])
    return abs(roc_auc_score(dataset.targets[:, column], ours[:, column]) - expected)
