"""What a results folder remembers between runs: whose study it holds, and which code made it."""

import os
from dataclasses import dataclass
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import intact, read_json
from goldcross.base.fingerprints import fingerprint
from goldcross.base.plugins import load_plugins
from goldcross.jobs.versions import METHOD_PREFIX
from goldcross.runs.migration import migrate_format_1
from goldcross.study.file import StudyFile

FORMAT = 2


@dataclass(frozen=True)
class State:
    format: int
    places: list[str]  # The study file's path, as a relative and as an absolute one.
    content: str  # A fingerprint of the study file.
    variant: dict[str, list[str]]  # Each variant key's value, as given and as a relative path.
    actual_code: dict[str, str]  # The identity of each stage's code at the last run.
    # The identity that the specs hold. It is an older one where the results of older code are kept.
    code: dict[str, str]
    outdated_students: list[str]  # See `runs.migration`.


def state_file(results: Path) -> Path:
    return results / "state" / "study.json"


def next_state(
    file: StudyFile,
    results: Path,
    actual_code: dict[str, str],
    variant: dict[str, str],
    *,
    builtin: bool,
    keep_results: bool,
) -> State:
    """The state that this run will save. It refuses a folder that holds another study's results."""
    places = ["built-in"] if builtin else [os.path.relpath(file.path), os.path.realpath(file.path)]
    given = {key: [value, os.path.relpath(value)] for key, value in variant.items()}
    content = fingerprint(file.study.model_dump())
    state = State(FORMAT, places, content, given, actual_code, dict(actual_code), [])
    if not (path := state_file(results)).exists():
        return state
    saved = _load(path, file)
    _require_same_study(saved, state, file, results)
    # A quick stage has no version, and is always redone by new code.
    stages = load_plugins("goldcross.stages")
    for name in saved.code.keys() & actual_code.keys():
        is_slow = name.startswith(METHOD_PREFIX) or hasattr(stages[name], "VERSION")
        if is_slow and (keep_results or saved.actual_code[name] == actual_code[name]):
            state.code[name] = saved.code[name]
    state.outdated_students.extend(saved.outdated_students)
    return state


def _load(path: Path, file: StudyFile) -> State:
    stored = read_json(path)
    with intact(path):
        if stored["format"] > FORMAT:
            raise StudyError(f"{path}: a later goldcross wrote these results. Upgrade to use them.")
        if stored["format"] == 1:
            migrated = migrate_format_1(stored["actual_code"], stored["code"], file.study)
            stored = {"variant": {}} | stored | vars(migrated)
        return State(**stored)


def _require_same_study(saved: State, now: State, file: StudyFile, results: Path) -> None:
    path = state_file(results)
    # The same file is in the same place, has moved with the results, or has moved unchanged.
    moved = saved.content == now.content and not Path(saved.places[-1]).exists()
    if set(now.places).isdisjoint(saved.places) and not moved:
        raise StudyError(
            f"{results} holds the results of another study of this name ({saved.places[0]}). "
            f"Rename {file.path}. If it is that study, moved and edited, delete {path}."
        )
    # A path is the same if it is written the same, leads to the same place, or the old one is gone.
    for key, before in saved.variant.items():
        gone = os.path.isabs(before[0]) and not os.path.exists(before[0])
        if key != "shrink" and set(now.variant.get(key, before)).isdisjoint(before) and not gone:
            raise StudyError(
                f"{results} holds the results of {key}={before[0]}. Rename that folder to keep "
                f"them, or delete {path} to let this run replace them."
            )
