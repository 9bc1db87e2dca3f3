"""How a study that is compared with the paper differs from the built-in study `paper`."""

from pathlib import Path

from goldcross.base.catalog import labeler_repo
from goldcross.base.errors import listing
from goldcross.data.builtin import load_builtin
from goldcross.study.file import StudyFile
from goldcross.study.schema import Data, Experiment, Labeler, Study

# The comparison with the paper needs one value of each of these axes per experiment, except for the
# axes that `_VARIED` lists for that experiment.
_SINGLE = ("dataset", "labeler", "student", "recipe", "draw", "method", "filter", "projection")
_VARIED = {"students": ["student"], "filter": ["student", "filter"], "second_labeler": ["labeler"]}


def departures_from_paper(file: StudyFile, paper: Study, counts: dict[str, int]) -> list[str]:
    """A short phrase for each kind of difference. The list is empty for an exact reproduction.

    `counts` holds each data set's number of images.
    """
    study, found = file.study, dict[str, list[str]]()

    if not study.experiments.keys() & paper.experiments.keys():
        problem = f"no experiment has a name of the paper's: {listing(paper.experiments)}."
        raise file.error(("compare",), problem)

    def note(kind: str, names: list[str]) -> None:
        if names:
            found.setdefault(kind, []).extend(names)

    for name, theirs in paper.experiments.items():
        if ours := study.experiments.get(name):
            _require_single_values(file, name, ours)
            dataset, data = _dataset(study, ours)
            paper_data = _dataset(paper, theirs)[1]
            if data.builtin != paper_data.builtin:
                note("other data", [data.builtin or dataset])
            elif (
                data.sample != paper_data.sample
                or counts[dataset] < load_builtin(str(data.builtin)).images
            ):
                note("a sample of the data", [dataset])
            if data.builtin == paper_data.builtin:
                settings = ("classes", "task", "split", "size", "augment")
                note("other settings of the data", _differing(data, paper_data, settings))
            models, paper_models = _labelers(data, ours), _labelers(paper_data, theirs)
            if list(map(_repo, models)) != list(map(_repo, paper_models)):
                note("another labeler", [Path(m.model or "a score file").name for m in models])
            labeler_keys = ("templates", "prompts", "covers", "threshold", "revision")
            for model in models if data.builtin == paper_data.builtin else ():
                note(
                    "other settings of the labeler",
                    _differing(model, paper_models[0], labeler_keys),
                )
            if any(model.covers != models[0].covers for model in models):
                problem = "its labelers must answer one question. Give them the same `covers`."
                raise file.error(("experiments", name), problem)
            axes = tuple(Experiment.model_fields.keys() - {"dataset", "labeler", "recipe"})
            note("another recipe", ours.recipe if ours.recipe != theirs.recipe else [])
            note("another grid", _differing(ours, theirs, axes))
    note(
        "experiments left out",
        [name for name in paper.experiments if name not in study.experiments],
    )
    note("another grid", ["shrunk"] if study.shrink else [])
    note("other training", list(study.training.model_dump(exclude_none=True)))
    return [f"{kind} ({listing(sorted(set(names)))})" for kind, names in found.items()]


def _require_single_values(file: StudyFile, name: str, experiment: Experiment) -> None:
    values = experiment.model_dump() | {"dataset": experiment.dataset or file.study.datasets}
    values["labeler"] = experiment.labeler or _dataset(file.study, experiment)[1].default_labelers
    for axis in _SINGLE:
        if axis not in _VARIED.get(name, ()) and len(set(values[axis])) > 1:
            raise file.error(
                ("experiments", name, axis),
                f"the paper's experiment '{name}' has one {axis}. Give one, and put the others "
                "in an experiment of another name.",
            )


def _dataset(study: Study, experiment: Experiment) -> tuple[str, Data]:
    name = next(iter(experiment.dataset or study.datasets))
    return name, study.datasets[name]


def _labelers(data: Data, experiment: Experiment) -> list[Labeler]:
    return [data.labelers[name] for name in experiment.labeler or data.default_labelers]


def _repo(labeler: Labeler) -> str:
    return labeler_repo(str(labeler.model))


def _differing(ours: object, theirs: object, settings: tuple[str, ...]) -> list[str]:
    return [name for name in settings if getattr(ours, name) != getattr(theirs, name)]
