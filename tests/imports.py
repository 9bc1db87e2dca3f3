"""Follow a file's imports through the project's own modules, without running them."""

import ast
import sys
from functools import cache

from helpers import ROOT


def follow(path, skipped=(), top_level_only=lambda file: False):
    """The project's files that `path` imports, itself included, and the libraries that they do.

    Imports inside functions count too, except in the files that `top_level_only` picks.
    """
    files, libraries, waiting = set(), set(), [path]
    while waiting:
        if (file := waiting.pop()) in files:
            continue
        files.add(file)
        for name in _imported_names(file, top_level_only(file)) - {"goldcross", *skipped}:
            stems = [folder.joinpath(*name.split(".")) for folder in (ROOT / "src", path.parent)]
            own = [
                f for s in stems for f in (s.with_suffix(".py"), s / "__init__.py") if f.is_file()
            ]
            waiting += own
            libraries.add(name.partition(".")[0])
    ours = {"goldcross", *(file.stem for file in files if file.parent == path.parent)}
    return files, libraries - sys.stdlib_module_names - ours


@cache
def _imported_names(file, top_level_only):
    names = set()
    for node in _nodes(file, top_level_only):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    # Importing a module also runs the packages around it.
    return {name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1)}


def _nodes(file, top_level_only):
    for statement in ast.parse(file.read_text()).body:
        if top_level_only:
            yield statement
        elif not (isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"):
            yield from ast.walk(statement)
