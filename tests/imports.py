"""Follow a file's imports through the project's own modules, without running them."""

import ast
import sys

from helpers import ROOT


def follow(path, skipped=()):
    """The project's files that `path` imports, itself included, and the libraries that they do."""
    files, libraries, waiting = set(), set(), [path]
    while waiting:
        if (file := waiting.pop()) in files:
            continue
        files.add(file)
        for name in _imported_names(file) - {"goldcross", *skipped}:
            stems = [folder.joinpath(*name.split(".")) for folder in (ROOT / "src", path.parent)]
            own = [
                f for s in stems for f in (s.with_suffix(".py"), s / "__init__.py") if f.is_file()
            ]
            waiting += own
            libraries.add(name.partition(".")[0])
    ours = {"goldcross", *(file.stem for file in files if file.parent == path.parent)}
    return files, libraries - sys.stdlib_module_names - ours


def _imported_names(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names
