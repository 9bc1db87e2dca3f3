"""Hash each stage's code, so that an edit redoes that stage. Comments and layout don't count."""

import ast
from functools import cache
from pathlib import Path

from goldcross.base.fingerprints import fingerprint

_PACKAGE = Path(__file__).parents[1]
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)
# These word messages and move bytes, and decide no result. The recipes' values are settings.
_INERT = {"causes", "errors", "files", "gpu_check", "gpu_slots", "hub", "jobs", "labeling/weights"}
_INERT |= {"training/recipes", "training/spare"}


def code_hashes(scripts: Path) -> dict[str, str]:
    """By stage: its script, with all that it imports of goldcross. Downloads have none."""
    fetching = ("download", "environment", "fetch_")
    stages = (script for script in scripts.glob("*.py") if not script.stem.startswith(fetching))
    return {script.stem: code_hash(script) for script in stages}


def code_hash(script: Path) -> str:
    sources, waiting = {}, [script]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path], imports = _parse(path)
            waiting += imports
    if _PACKAGE / "report/render.py" in sources:
        sources |= {path: path.read_text("utf-8") for path in _PACKAGE.glob("report/templates/*")}
    return fingerprint(sorted(sources.values()))


@cache
def _parse(path: Path) -> tuple[str, list[Path]]:
    """The code without comments and docstrings, and the files of ours that it imports."""
    tree, names = ast.parse(path.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.ImportFrom):
            names += [str(node.module), *(f"{node.module}.{name.name}" for name in node.names)]
        elif isinstance(node, ast.Import):
            names += [name.name for name in node.names]
    ours = {"/".join(name.split(".")[1:]) for name in names if name.startswith("goldcross.")}
    files = (_PACKAGE / f"{stem}{end}" for stem in ours - _INERT for end in (".py", "/__init__.py"))
    return ast.unparse(tree), [file for file in files if file.exists()]
