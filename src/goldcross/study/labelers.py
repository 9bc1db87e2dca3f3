"""One of a study's labelers, as far as it is known before any job has run."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from goldcross.base.catalog import LABELERS, UNKNOWN_LICENCE, labeler_repo, pinned
from goldcross.base.errors import suggestion
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import plain
from goldcross.core.grade import Grade
from goldcross.core.thresholds import are_probabilities
from goldcross.data.index import digest, fingerprint_folder
from goldcross.encoders.formats import OPEN_CLIP, TRANSFORMERS, model_format
from goldcross.labeling.questions import question_about
from goldcross.labeling.rule import Ensemble
from goldcross.labeling.score_file import read_score_file
from goldcross.study.datasets import StudyData
from goldcross.study.file import StudyFile
from goldcross.study.schema import Labeler

# A graded labeler gives probabilities for the task's own classes, and has none of the other keys.
_GRADED_ENTRY = Labeler.model_construct(threshold="top")


@dataclass(frozen=True)
class HubModel:
    repo: str
    revision: str | None


@dataclass(frozen=True)
class LocalModel:
    folder: Path
    fingerprint: str


@dataclass(frozen=True)
class ScoreFile:
    path: Path
    fingerprint: str  # Of all its scores.
    pool_fingerprint: str  # Of the scores that training reads.
    has_probabilities: bool


class StudyLabeler:
    """It has a `model`, a `score_file`, a `grade`, or as an ensemble, `members`."""

    def __init__(
        self,
        file: StudyFile,
        data: StudyData,
        name: str,
        members: list[StudyLabeler],
        resources: Path,
    ) -> None:
        self.data, self.name, self.members = data, name, members
        graded = file.study.graded_labelers.get(name)
        self.grade = Grade(**graded.model_dump()) if graded else None
        self.entry = _GRADED_ENTRY if graded else data.entry.labelers[name]
        self.place = ("datasets", data.name, "labelers", name)
        self.rule = self.entry.rule
        self.model = self._find_model(file, resources) if self.entry.model else None
        self.score_file = self._read_scores(file) if self.entry.scores else None
        if members:
            thresholds = [member.rule.threshold for member in members]
            self.rule = replace(self.rule, ensemble=Ensemble(self.entry.by, thresholds))

    @property
    def description(self) -> str:
        """For reports and model cards, which people send on, so it names no path."""
        if self.grade:
            return f"a graded labeler ({self.grade.family})"
        if self.members:
            named = " and ".join(f"{own.name} ({own.description})" for own in self.members)
            return f"{named}, combined by {self.entry.by}"
        if isinstance(self.model, HubModel):
            revision = self.model.revision or "its newest revision when fetched"
            return f"{self.model.repo} at {revision}"
        return f"the local model {self.model.folder.name}" if self.model else "a score file"

    @property
    def licence(self) -> str:
        if isinstance(self.model, HubModel):
            return pinned(self.model.repo).licence
        return "; ".join(dict.fromkeys(own.licence for own in self.members)) or UNKNOWN_LICENCE

    @property
    def given_scores(self) -> str | None:
        """A fingerprint of the scores that the user's files give it."""
        if self.members:
            return fingerprint([member.given_scores for member in self.members])
        return self.score_file.fingerprint if self.score_file else None

    def _read_scores(self, file: StudyFile) -> ScoreFile:
        path = file.existing((*self.place, "scores"), str(self.entry.scores))
        rule, columns = self.rule, self.entry.columns
        if not (dataset := self.data.dataset):
            # The rows cannot be matched before the download, so the file's bytes stand for them.
            settings = {"covers": plain(rule.covers), "threshold": rule.threshold}
            content = fingerprint(digest(path.read_bytes()), settings | {"columns": columns})
            return ScoreFile(path, content, content, has_probabilities=True)
        scores = read_score_file(
            path,
            dataset,
            question_about(dataset, rule.covers),
            columns=columns,
            threshold=rule.threshold,
            root=self.data.image_folder,
        )
        has_probabilities = are_probabilities(scores)
        of_pool = fingerprint(scores[dataset.pool], has_probabilities)
        return ScoreFile(path, fingerprint(scores), of_pool, has_probabilities)

    def _find_model(self, file: StudyFile, resources: Path) -> HubModel | LocalModel:
        model, place = str(self.entry.model), (*self.place, "model")
        folder, repo = file.path.parent / Path(model).expanduser(), labeler_repo(model)
        if model_format(folder):
            found = file.existing(place, model)
            return LocalModel(found, fingerprint_folder(found, resources))
        meant_as_folder = "/" in model and folder.parent.is_dir()
        if meant_as_folder or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo):
            raise file.error(
                place,
                f"'{model}' is no catalog name, Hub id (owner/name), or folder with {OPEN_CLIP} "
                f"or {TRANSFORMERS}. {suggestion(model, LABELERS)}",
            )
        return HubModel(repo, self.entry.revision or pinned(repo).revision)
