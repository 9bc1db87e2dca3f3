"""Find and read a study file, keeping the line of each value for error messages."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from goldcross.base.errors import StudyError, refuse, suggestion
from goldcross.study.schema import Study
from goldcross.study.values import UnknownKeyError

Place = tuple[str | int, ...]  # The keys and list positions that lead to a value.
Lines = dict[Place, str]  # Where each value was given, such as `line 7`.


@dataclass(frozen=True)
class StudyFile:
    path: Path
    study: Study
    lines: Lines

    def error(self, place: Place, problem: object) -> StudyError:
        """An error that names the file, and the line and keys of `place`."""
        return StudyError(f"{self.path}: {_describe(self.lines, place)}{problem}")

    def require_known(self, place: Place, name: str, known: Collection[str]) -> None:
        if name not in known:
            hint = suggestion(name, known) if known else "Add it to the data set."
            raise self.error(place, f"no {place[-1]} '{name}'. {hint}")

    def existing(self, place: Place, name: str) -> Path:
        """Resolve a path that is relative to the study file. It is an error if nothing is there."""
        path = Path(os.path.realpath(self.path.parent / Path(name).expanduser()))
        if not path.exists():
            beside = [sibling.name for sibling in path.parent.glob("[!.]*")]
            hint = suggestion(path.name, beside) if beside else ""
            problem = f"{path} does not exist. Paths are relative to the study file. {hint}"
            raise self.error(place, problem.strip())
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def find_study(name: str, builtin_folder: Path) -> Path:
    """The file of the built-in study with this name, or else the file at this path."""
    builtins = _builtin_studies(builtin_folder)
    path = builtins.get(name, Path(name).expanduser())
    if not path.is_file():
        nearby = [str(other) for other in path.parent.glob("*.y*ml")]
        hint = suggestion(name, [*builtins, *nearby])
        raise StudyError(f"'{name}' is neither a study file nor a built-in study. {hint}")
    if re.search(r"[{}]|^\.+$", path.stem):
        raise StudyError(f"{path}: its name becomes a folder. Rename it, without braces.")
    return path


def _builtin_studies(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.yaml")) if path.stem != "config"}


def read_study(path: Path, builtin_folder: Path, given: dict[str, str] | None = None) -> StudyFile:
    """Read and validate a study. `given` holds keys from `--config`, which replace the file's."""
    content, lines = _read_extended(path, builtin_folder)
    if given and isinstance(content, dict):
        content |= given
        lines |= {(key,): "--config" for key in given}
    try:
        return StudyFile(path, Study.model_validate(content), lines)
    except ValidationError as error:
        # A value that fits no type of a union has several errors. Only its first is reported.
        by_place = dict(_explain(lines, problem) for problem in reversed(error.errors()))
        refuse(path, list(reversed(by_place.values())))
        raise


def _read_extended(path: Path, builtin_folder: Path) -> tuple[Any, Lines]:
    """The file's content, merged into the built-in study that it `extends`."""
    content, lines = _read_yaml(path)
    if not isinstance(content, dict) or not (name := content.get("extends")):
        return content, lines
    builtins = _builtin_studies(builtin_folder)
    if str(name) not in builtins:
        problem = f"'{name}' is no built-in study. {suggestion(str(name), builtins)}"
        raise StudyError(f"{path}: {_describe(lines, ('extends',))}{problem}")
    base, base_lines = _read_extended(builtins[name], builtin_folder)
    inherited = {place: f"from {name}.yaml, {line}" for place, line in base_lines.items()}
    return _merged(base, content), inherited | lines


def _merged(base: Any, changes: Any) -> Any:
    """Mappings merge key by key, `~` removes a key, and any other value replaces the old."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    merged = base | {key: _merged(base.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in merged.items() if value is not None or key not in base}


def _read_yaml(path: Path) -> tuple[Any, Lines]:
    lines: Lines = {}
    try:
        root = yaml.compose(path.read_bytes(), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise StudyError(
            f"{path}: line {line} is not valid YAML ({error.problem}). Indent with spaces, "
            "and put quotes round text that holds a colon, a comma or a brace."
        ) from error
    except yaml.YAMLError as error:
        raise StudyError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    return _convert(path, root, (), lines) if root else {}, lines


def _convert(path: Path, node: yaml.Node, place: Place, lines: Lines) -> Any:
    """The node as dictionaries, lists, text and None. Adds the line of each value to `lines`."""
    lines.setdefault(place, f"line {node.start_mark.line + 1}")
    if isinstance(node, yaml.SequenceNode):
        return [_convert(path, item, (*place, n), lines) for n, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value in ("", "~", "null") else node.value
    inherited, direct = dict[str, Any](), dict[str, Any]()
    for key, value in node.value:
        name, line = str(key.value), key.start_mark.line + 1
        if name == "<<" and isinstance(value, yaml.MappingNode):
            inherited |= _convert(path, value, place, lines)
            continue
        if name in direct:
            raise StudyError(f"{path}: line {line} gives '{name}' a second time. Keep one.")
        if node.flow_style and value.value == "" and not value.style:
            raise StudyError(
                f"{path}: line {line}: '{name}' has no value. Inside braces, put a space after "
                "each colon, brackets round a list, and quotes round text that holds a comma."
            )
        lines[(*place, name)] = f"line {line}"
        direct[name] = _convert(path, value, (*place, name), lines)
    return inherited | direct


def _explain(lines: Lines, problem: ErrorDetails) -> tuple[str, str]:
    """The place of one of pydantic's errors, and a message for it in the study file's terms."""
    place, cause = problem["loc"], problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKeyError):
        place = (*place, cause.name)
    if cause:
        text = str(cause)
    elif problem["type"] == "missing":
        text = f"add `{place[-1]}`."
    elif problem["input"] is None:
        text = "has no value. Give it one."
    elif problem["type"] in ("model_type", "dict_type"):
        text = (
            "must hold `key: value` lines. Check the indentation, and the space after each colon."
        )
    else:
        text = f"{problem['msg'].replace('Input should', 'must')}, but is {problem['input']!r}."
    where = _describe(lines, place)
    return where, where + text


def _describe(lines: Lines, place: Place) -> str:
    while place and place not in lines:
        place = place[:-1]
    keys = ".".join(part for part in place if isinstance(part, str))
    return f"{lines[place]} ({keys}): " if place else ""
