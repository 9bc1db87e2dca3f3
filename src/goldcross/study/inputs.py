"""A study's data sets and labelers, each planned once for all the goals that use it."""

from collections.abc import Iterable
from pathlib import Path

from goldcross.jobs.graph import Graph
from goldcross.study.data_plan import DataPlan
from goldcross.study.file import StudyFile
from goldcross.study.labeler_plan import LabelerPlan


class Inputs:
    def __init__(
        self, graph: Graph, file: StudyFile, names: Iterable[str], results: Path, resources: Path
    ) -> None:
        self.graph, self.file, self._resources = graph, file, resources
        self.datasets = {
            name: DataPlan(graph, file, name, results, resources) for name in sorted(names)
        }
        self._labelers: dict[tuple[str, str], LabelerPlan] = {}

    def labeler(self, dataset: str, name: str) -> LabelerPlan:
        if (dataset, name) not in self._labelers:
            data = self.datasets[dataset]
            members = [self.labeler(dataset, own) for own in data.data.labelers[name].combine or ()]
            plan = LabelerPlan(self.graph, self.file, data, name, self._resources, members)
            self._labelers[dataset, name] = plan
        return self._labelers[dataset, name]
