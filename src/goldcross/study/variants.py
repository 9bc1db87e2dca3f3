"""The settings that change a whole study: `labeler`, `shrink` and `source`."""

import os
import re
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from goldcross.data.builtin import load_builtin
from goldcross.data.sources import Source
from goldcross.study.file import StudyFile
from goldcross.study.schema import Data, Decision, Experiment, Sample


@dataclass(frozen=True)
class Variant:
    """The values of these settings in `--config`. Each replaces the study file's."""

    labeler: str | None = None  # A model that replaces the study's models.
    shrink: str | None = None  # The most images to keep of each split.
    source: str | None = None  # A folder that holds the files of the built-in data sets.

    def given(self) -> dict[str, str]:
        """The settings that are set. Paths become absolute, from the working folder."""
        given = {key: str(value) for key, value in asdict(self).items() if value is not None}
        for key, value in given.items():
            if key == "source" or (key == "labeler" and os.path.isdir(os.path.expanduser(value))):
                given[key] = os.path.realpath(os.path.expanduser(value))
        return given


VARIANT_KEYS = tuple(field.name for field in fields(Variant))


def results_folder(study: str, variant: Variant) -> Path:
    """The folder for a study's results, such as `results/paper+shrink-400`.

    Each variant has a separate folder. Otherwise its cells would replace those of the study.
    """
    patterns = {"labeler": "{}", "shrink": "shrink-{}", "source": "source"}
    suffixes = [patterns[key].format(as_name(value)) for key, value in variant.given().items()]
    return Path("results", "+".join([Path(study).stem, *suffixes]))


def as_name(model: str) -> str:
    """A name for a model or a path that is safe as a folder name and as a key."""
    return re.sub(r"[^a-z0-9_]+", "-", Path(model).name.lower()).strip("-_")[:60] or "model"


def apply_variants(file: StudyFile) -> None:
    """Rewrite the study's data sets and experiments in place, as its variant settings ask.

    `shrink` only limits the samples here. The label counts are reduced when the cells are listed.
    """
    study = file.study
    if study.labeler:
        _swap_labeler(file, study.labeler)
    if study.source:
        _find_sources(file, file.existing(("source",), study.source).resolve())
    if study.shrink:
        limits = {"train": study.shrink, "validation": study.shrink // 4, "test": study.shrink}
        for data in study.datasets.values():
            stated = data.sample.model_dump(exclude_none=True)
            data.sample = Sample(**{s: min(n, stated.get(s, n)) for s, n in limits.items()})


def _swap_labeler(file: StudyFile, model: str) -> None:
    """Replace each data set's models by this one, which takes the first one's prompts."""
    name, replaced = as_name(model), set[str]()
    for dataset, data in file.study.datasets.items():
        if models := {old: labeler for old, labeler in data.labelers.items() if labeler.model}:
            first = next(iter(models.values()))
            others = {old: labeler for old, labeler in data.labelers.items() if old not in models}
            if name in others:
                raise file.error(("labeler",), f"'{name}' is a score file. Give a model.")
            for ensemble in (other for other, labeler in others.items() if labeler.combine):
                if models.keys() & set(others[ensemble].combine or ()):
                    problem = f"it would replace a member of '{ensemble}'. Edit that `model`."
                    raise file.error(("labeler",), problem)
            swapped = first.model_copy(update={"model": model, "revision": None})
            data.labelers = {name: swapped} | others
            replaced |= models.keys()
            file.lines["datasets", dataset, "labelers", name, "model"] = file.lines["labeler",]
    if not replaced:
        raise file.error(("labeler",), "the study has no model to replace. Add one to `labelers`.")
    sections: list[Experiment | Decision] = [*file.study.experiments.values(), file.study.decision]
    for section in sections:
        if section.labeler:
            section.labeler = [name if old in replaced else old for old in section.labeler]


def _find_sources(file: StudyFile, folder: Path) -> None:
    """Set the `source` of each built-in data set that the folder holds. Others are downloaded."""

    def find_source(data: Data) -> str | None:
        subfolder = folder / str(data.builtin)
        if subfolder.is_dir():
            return str(subfolder)
        layout = load_builtin(str(data.builtin)).layout
        return str(folder) if Source(folder, folder, layout).files else None

    builtins = [data for data in file.study.datasets.values() if data.builtin]
    for data in builtins:
        data.source = data.source or find_source(data)
    if not any(data.source for data in builtins):
        problem = f"{folder} holds none of the study's built-in data sets, in their official files."
        raise file.error(("source",), problem)
