"""What a study's results folder remembers between runs: whose it is, and which code made it."""

import os
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import Settings, read_json
from goldcross.base.fingerprints import fingerprint
from goldcross.study.file import StudyFile

FORMAT = 1
# These are quick.
_NEVER_KEPT = {"collect", "assess", "analyse", "compare", "tables", "figures", "report", "gallery"}
_NEVER_KEPT |= {"look_alikes"}
_NEVER_KEPT |= {"weigh", "advise", "replay", "card", "export", "judge", "rank", "simulate", "scout"}


def state_file(results: Path) -> Path:
    return results / "state" / "study.json"


def next_state(
    file: StudyFile,
    results: Path,
    actual: dict[str, str],
    variant: dict[str, str],
    *,
    builtin: bool,
    keep_results: bool,
) -> Settings:
    path = state_file(results)
    saved = read_json(path) if path.exists() else {}
    # The same file is in the same place, has moved with the results, or has moved unchanged.
    places = ["built-in"] if builtin else [os.path.relpath(file.path), os.path.realpath(file.path)]
    content = fingerprint(file.study.model_dump())
    moved = saved.get("content") == content and not Path(saved["places"][-1]).exists()
    if saved and set(places).isdisjoint(saved["places"]) and not moved:
        raise StudyError(
            f"{results} holds the results of another study of this name ({saved['places'][0]}). "
            f"Rename {file.path}. If it is that study, moved and edited, delete {path}."
        )
    # A path is the same as it stands, as seen from here, or where the old one has gone.
    given = {key: [value, os.path.relpath(value)] for key, value in variant.items()}
    for key, before in saved.get("variant", {}).items():
        gone = os.path.isabs(before[0]) and not os.path.exists(before[0])
        if key != "shrink" and set(given.get(key, before)).isdisjoint(before) and not gone:
            raise StudyError(
                f"{results} holds the results of {key}={before[0]}. Rename that folder to keep "
                f"them, or delete {path} to let this run replace them."
            )
    kept = {
        stage: code
        for stage, code in saved.get("code", {}).items()
        if stage in actual.keys() - _NEVER_KEPT
        and (keep_results or saved["actual_code"][stage] == actual[stage])
    }
    return {
        "format": FORMAT,
        "places": places,
        "content": content,
        "variant": given,
        "actual_code": actual,
        "code": actual | kept,
    }
