"""The names of arms and of noise controls, for headings, legends and file names."""

import pandas as pd

from goldcross.analysis.frames import ARM, Arm
from goldcross.analysis.noise import STEPS

# A title or a file name leaves out a setting that has this value.
_USUAL = {"filter": "none", "projection": "map", "control": "none", "draw": "stratified"}
_USUAL |= {"method": "merge", "recipe": "fair"}

# The weak labels that each control trains on.
CONTROLS = {
    "": "gold only",
    "none": "labeler's labels",
    "random": "random flips",
    "oracle": "true labels",
    "projected": "true answers, projected",
    "classwise": "flips at each class's rate",
    "entrywise": "entry flips at the labeler's rate",
    "entrywise-projected": "entry flips at the projected rate",
}
# The kind of noise that each control adds to the one before it.
_ADDED_NOISE = {
    "projected": "coarser classes",
    "random": "the error rate",
    "classwise": "uneven errors between classes",
    "none": "errors that depend on the image",
}


def arm_title(arm: Arm) -> str:
    """Such as `moles: resnet18, labeler siglip, method soft`."""
    unusual = [f"{key} {arm[key]}" for key, usual in _USUAL.items() if arm[key] not in (usual, "")]
    source = f"labeler {arm['labeler']}" if arm["labeler"] else CONTROLS[arm["control"]]
    return ", ".join([f"{arm['dataset']}: {arm['student']}", source, *unusual])


def arm_slug(arm: Arm) -> str:
    """The arm's part of a file name, such as `moles+resnet18+siglip+soft`."""
    return "+".join(arm[key] for key in ARM if arm[key] not in (_USUAL.get(key), ""))


def step_title(row: pd.Series) -> str:
    """What causes the change in AUC that a row of the table `noise` reports."""
    if not row.against:
        return ""
    if row.control not in _ADDED_NOISE:
        return f"{CONTROLS[row.control]}, minus the labeler's labels"
    steps = STEPS[STEPS.index(row.against) + 1 : STEPS.index(row.control) + 1]
    # A labeler that answers the task's own question loses nothing to coarser classes.
    return ", ".join(_ADDED_NOISE[step] for step in steps if step != "projected" or row.projects)
