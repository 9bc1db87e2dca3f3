"""What every stage's planning function is given: the study, and the graph to add its jobs to."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path

from goldcross.jobs.config import Config
from goldcross.jobs.graph import Graph, Jobs
from goldcross.study.datasets import StudyData
from goldcross.study.file import StudyFile
from goldcross.study.labelers import StudyLabeler


class Planner(Graph):
    def __init__(
        self,
        file: StudyFile,
        config: Config,
        results: Path,
        datasets: Iterable[str],
        *,
        jobs: Jobs,
        code: Mapping[str, str],
        outdated_students: list[str],
    ) -> None:
        super().__init__(jobs, code)
        self.file, self.study, self.config, self.results = file, file.study, config, results
        self.datasets = {
            name: StudyData(file, name, results, config.resources_folder)
            for name in sorted(datasets)
        }
        self.outdated_students = outdated_students  # See `runs.migration`.
        self._remembered: dict[Hashable, object] = {}

    def labeler(self, data: StudyData, name: str) -> StudyLabeler:
        def read() -> StudyLabeler:
            entry = data.entry.labelers.get(name)
            members = [self.labeler(data, own) for own in (entry and entry.combine) or ()]
            return StudyLabeler(self.file, data, name, members, self.config.resources_folder)

        return self.remember((data, name), read)

    def remember[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Call `compute` the first time that `key` is asked for, and reuse its result after."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]  # type: ignore[return-value]
