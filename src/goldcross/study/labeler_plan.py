"""The jobs that give one labeler's weak labels for one data set."""

import re
from pathlib import Path

from goldcross.base.catalog import LABELERS, LICENCES, pinned
from goldcross.base.errors import suggestion
from goldcross.base.files import Settings
from goldcross.base.fingerprints import fingerprint
from goldcross.core.hard_labels import NEEDS_PROBABILITIES
from goldcross.core.question import Question
from goldcross.core.thresholds import are_probabilities
from goldcross.data.index import digest, fingerprint_folder
from goldcross.encoders.formats import OPEN_CLIP, TRANSFORMERS, model_format
from goldcross.jobs.graph import Graph, Output
from goldcross.jobs.resources import embedding_demand
from goldcross.labeling.methods import label_kind
from goldcross.labeling.score_file import read_score_file
from goldcross.study.data_plan import DataPlan
from goldcross.study.file import StudyFile
from goldcross.study.student_plan import add_features
from goldcross.training.settings import Cell

_BYTES_PER_EMBEDDING = 4 * 768


class LabelerPlan:
    def __init__(
        self,
        graph: Graph,
        file: StudyFile,
        data: DataPlan,
        name: str,
        resources: Path,
        members: list["LabelerPlan"],
    ) -> None:
        self._graph, self._file, self._data, self._name = graph, file, data, name
        self._place = ("datasets", data.name, "labelers", name)
        self.labeler = data.data.labelers[name]
        self.source = "a score file"  # For the report, which names no path.
        self.licence = "ask its makers"
        self._scorer = ""  # A fingerprint of what decides the scores of the pool's images.
        self._gives_probabilities = True
        self._embeddings: Output | None = None
        self.rule = self._settings("covers", "threshold")  # How its scores become labels.
        if members:
            scored, inputs = self._plan_ensemble(members)
        else:
            scored, inputs = (
                self._plan_model(resources) if self.labeler.model else self._plan_file()
            )
        self._content: str | None = scored.get("content")
        spec = self._settings("covers") | scored | {"labels": data.labels}
        self.scores = graph.add(
            "score", f"{data.name}-{name}-#", spec, labels=data.labels, **inputs
        )

    def weak_labels(self, cell: Cell) -> tuple[Output, str]:
        """The cell's weak labels, and a fingerprint of what decides the ones that it draws."""
        kind = label_kind(str(cell.method))
        if cell.filter == "confident" and not self._gives_probabilities and kind != "probe":
            raise self._file.error((*self._place, "scores"), NEEDS_PROBABILITIES)
        rule = self.rule | {
            "filter": cell.filter,
            "projection": cell.projection or "map",
        }
        inputs = {"labels": self._data.labels, "scores": self.scores}
        if kind != "hard":
            rule["kind"] = kind
        if kind == "probe":
            inputs["features"] = self.probe_features(cell.student)
            rule |= {"features": inputs["features"], "content": self._content}
        if kind == "clean":
            inputs["features"] = add_features(self._graph, self._data, cell.student)
            rule["features"] = inputs["features"]
        if kind in ("clean", "forward"):
            rule["groups"] = self._data.groups
        fitted = self.labeler.threshold == "prevalence" or kind not in ("hard", "soft")
        fitted |= "ensemble" in rule
        gold = {"n_gold": cell.n_gold, "seed": cell.seed, "draw": cell.draw} if fitted else None
        spec = rule | {"labeler": self._name, "scores": self.scores, "gold": gold}
        output = self._graph.add("filter", f"{self._data.name}-{self._name}-#", spec, **inputs)
        on_pool = fitted or isinstance(cell.filter, float) or kind == "soft"
        code = self._graph.code["score"], self._graph.code["filter"]
        return output, fingerprint(self._scorer, rule, self._data.pool if on_pool else None, code)

    @property
    def has_embeddings(self) -> bool:
        return self._embeddings is not None

    def probe_features(self, student: str) -> Output:
        """A score file has no embeddings, so its probe reads the student's frozen features."""
        return self._embeddings or add_features(self._graph, self._data, student)

    def _settings(self, *names: str) -> Settings:
        return self.labeler.model_dump(include=set(names))

    def _plan_ensemble(self, members: list["LabelerPlan"]) -> tuple[Settings, Settings]:
        thresholds = [member.labeler.threshold for member in members]
        self.rule["ensemble"] = {"by": self.labeler.by, "thresholds": thresholds}
        named = " and ".join(f"{member._name} ({member.source})" for member in members)
        self.source = f"{named}, combined by {self.labeler.by}"
        self.licence = "; ".join(dict.fromkeys(member.licence for member in members))
        self._scorer = fingerprint([member._scorer for member in members])
        self._embeddings = next(filter(None, (member._embeddings for member in members)), None)
        inputs = {"members": [member.scores for member in members]}
        return inputs | {"content": fingerprint([member._content for member in members])}, inputs

    def _plan_file(self) -> tuple[Settings, Settings]:
        path = self._file.existing((*self._place, "scores"), str(self.labeler.scores))
        settings = self._settings("covers", "columns", "threshold")
        if dataset := self._data.dataset:
            question = Question.about(dataset, settings["covers"])
            scores = read_score_file(path, dataset, question, settings, self._data.root)
            self._gives_probabilities = are_probabilities(scores)
            self._scorer = fingerprint(scores[dataset.pool], self._gives_probabilities)
            content = fingerprint(scores)
        else:
            content = self._scorer = fingerprint(digest(path.read_bytes()), settings)
        return settings | {"content": content}, {
            "table": str(path),
            "images": self._data.root and str(self._data.root),
        }

    def _plan_model(self, resources: Path) -> tuple[Settings, Settings]:
        graph, data = self._graph, self._data
        weights, model = self._find_model(resources)
        texts = self._settings("templates", "prompts", "negative_prompts")
        classifier = graph.add("prompts", "#", texts | {"model": model}, weights=weights)
        embedder = fingerprint(model, graph.code["embed"], *data.decoding.values())
        embeddings = self._embeddings = data.add_reader(
            graph,
            "embed",
            f"{embedder}/#",
            {"model": model, "pictures": data.pictures},
            weights=weights,
            labels=data.labels,
        )
        graph.expect(embeddings, data.count * _BYTES_PER_EMBEDDING, embedding_demand(data.count))
        self._scorer = fingerprint(embedder, classifier)
        inputs = {"embeddings": embeddings, "classifier": classifier}
        return inputs, inputs

    def _find_model(self, resources: Path) -> tuple[Output | str, str]:
        model, place = str(self.labeler.model), (*self._place, "model")
        repo = LABELERS.get(model.lower(), model.removeprefix("hf-hub:"))
        folder = self._file.path.parent / Path(model).expanduser()
        if model_format(folder):
            found = self._file.existing(place, model)
            self.source = f"the local model {found.name}"
            return str(found), fingerprint_folder(found, resources)
        meant_as_folder = "/" in model and folder.parent.is_dir()
        if meant_as_folder or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo):
            raise self._file.error(
                place,
                f"'{model}' is no catalog name, Hub id (owner/name), or folder with {OPEN_CLIP} "
                f"or {TRANSFORMERS}. {suggestion(model, LABELERS)}",
            )
        spec = {"repo": repo, "revision": self.labeler.revision or pinned(repo).revision}
        self.source = f"{repo} at {spec['revision'] or 'its newest revision when fetched'}"
        self.licence = LICENCES.get(repo, self.licence)
        weights = self._graph.add("fetch_labeler", f"{Path(repo).name}-#", spec)
        self._graph.expect(weights, pinned(repo).megabytes * 10**6)
        return weights, weights["key"]
