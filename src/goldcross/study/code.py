"""Hash each stage's code, so that an edit redoes that stage. Comments and layout don't count."""

import ast
from functools import cache
from pathlib import Path

from goldcross.files import fingerprint

_PACKAGE = Path(__file__).parents[1]

# Each stage's entry modules. What they import is found from their source.
STAGES = {
    "download": ["data.builtin"],
    "images": ["data.index"],
    "labels": ["data.labels"],
    "pixels": ["data.pixels"],
    "embed": ["labeling.embed"],
    "prompts": ["labeling.prompts"],
    "score": ["labeling.scores"],
    "filter": ["labeling.weak"],
    "train": ["training.cell"],
    "collect": ["analysis.collect"],
    "assess": ["analysis.labelers"],
    "analyse": ["analysis.study"],
    "tables": ["report.tables"],
    "figures": ["report.figures"],
    "report": ["report.page"],
}
# These word messages and move bytes, and decide no result. The recipes' values are settings.
_INERT = {"errors", "files", "hub", "jobs", "labeling.weights", "training.recipes"}


def code_hashes() -> dict[str, str]:
    hashes = {stage: _hash_with_imports(modules) for stage, modules in STAGES.items()}
    templates = sorted((_PACKAGE / "report" / "templates").iterdir())
    hashes["report"] = fingerprint(
        hashes["report"], [path.read_text("utf-8") for path in templates]
    )
    return hashes


def _hash_with_imports(modules: list[str]) -> str:
    sources, waiting = {}, list(modules)
    while waiting:
        module = waiting.pop()
        if module not in sources and module not in _INERT and (parsed := _parse(module)):
            sources[module], imports = parsed
            waiting += imports
    return fingerprint(sources)


@cache
def _parse(module: str) -> tuple[str, list[str]] | None:
    """The module's code without comments and docstrings, and the modules that it may import."""
    stem = _PACKAGE.joinpath(*module.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    if not path.exists():
        return None
    tree, imports = ast.parse(path.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
        elif isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{name.name}" for name in node.names)]
        elif isinstance(node, ast.Import):
            imports += [name.name for name in node.names]
    ours = [name.removeprefix("goldcross.") for name in imports if name.startswith("goldcross.")]
    return ast.unparse(tree), ours
