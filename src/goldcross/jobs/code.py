"""Hash the code that a stage runs, so that an edit to it redoes that stage and no other.

Comments, docstrings and layout do not count.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from goldcross.base.fingerprints import fingerprint

PACKAGE = Path(__file__).parents[1]
# These word messages, move bytes and start jobs, but decide no result. The values in the catalog
# and in the recipes reach a job through its spec.
_INERT = (
    *("base.catalog", "base.causes", "base.errors", "base.files", "base.gpu_check"),
    *("base.gpu_slots", "base.hub", "base.logs", "base.plugins", "base.process", "base.records"),
    *("encoders.weights", "training.recipes", "jobs"),
)
# Files that a module loads by their names, so that no import statement shows them.
_LOADED_BY_NAME = {
    "report.render": "report/templates/*",
    "report.figures": "report/figures/*.py",
    "report.drawing": "report/templates/*.mplstyle",
}


@dataclass(frozen=True)
class _Statement:
    """A statement at the top level of a module."""

    code: str
    defines: set[str]
    uses: set[str]
    imports: dict[str, tuple[str, str]]  # For each name it binds, the module and the name there.


def code_hash(name: str) -> str:
    """`name` is a module within the package, such as `stages.train` or `labeling.methods.soft`."""
    return fingerprint(sorted(code for parts in reached_code(name).values() for code in parts))


def source_fingerprint() -> str:
    """Of every byte that a `code_hash` can depend on. It takes far less time than those do."""
    digest = hashlib.sha256(sys.version.encode())
    files = (PACKAGE.glob(pattern) for pattern in ("**/*.py", *_LOADED_BY_NAME.values()))
    for file in sorted(set().union(*files)):
        if file.is_file():
            digest.update(bytes(file.relative_to(PACKAGE)) + b"\0" + file.read_bytes() + b"\0")
    return digest.hexdigest()


def reached_code(name: str) -> dict[str, set[str]]:
    """By module, the code that running this module can reach.

    A library module counts as a whole. Of a stage's module, only `run`, `Spec` and what they use
    count, because its planning has its say through the spec.
    """
    found: dict[str, set[str]] = {}
    seen: set[tuple[str, str]] = set()
    waiting = [(name, "run"), (name, "Spec")]
    while waiting:
        module, wanted = waiting.pop()
        if not (path := _file_of(module)) or _is_inert(module):
            continue
        whole = not module.startswith("stages.")
        if (key := (module, "" if whole else wanted)) in seen:
            continue
        seen.add(key)
        for statement in _parse(path):
            if not whole and wanted in statement.imports and not statement.defines:
                waiting += _targets(*statement.imports[wanted])
            elif whole or wanted in statement.defines:
                found.setdefault(module, set()).add(statement.code)
                waiting += [(module, used) for used in statement.uses if not whole]
                waiting += [own for pair in statement.imports.values() for own in _targets(*pair)]
        for file in PACKAGE.glob(_LOADED_BY_NAME[module]) if module in _LOADED_BY_NAME else ():
            found[module].add(file.read_text("utf-8"))  # A figure's docstring is its caption.
            if file.suffix == ".py":
                waiting.append((f"{module}.{file.stem}".removesuffix(".__init__"), ""))
    return found


def _targets(module: str, name: str) -> list[tuple[str, str]]:
    """`from a import b` may name something in the module `a`, or the module `a.b`."""
    if not f"{module}.".startswith("goldcross."):
        return []
    inside = module.removeprefix("goldcross").lstrip(".")
    return [(inside, name), (f"{inside}.{name}".strip("."), "")]


def _is_inert(module: str) -> bool:
    return module in _INERT or module.partition(".")[0] in _INERT


@cache
def _file_of(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split("."))
    files = (stem.with_suffix(".py"), stem / "__init__.py") if module else ()
    # On macOS, the name `Question` would otherwise find the file question.py.
    return next((file for file in files if module.islower() and file.is_file()), None)


@cache
def _parse(path: Path) -> list[_Statement]:
    tree = ast.parse(path.read_bytes())
    if ast.get_docstring(tree):
        del tree.body[0]
    return [
        _describe(number, node, path)
        for number, node in enumerate(own for own in tree.body if not _is_for_type_checks(own))
    ]


def _is_for_type_checks(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


def _describe(number: int, statement: ast.stmt, path: Path) -> _Statement:
    uses, imports = set[str](), dict[str, tuple[str, str]]()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            uses.add(node.id)
        elif isinstance(node, ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.ImportFrom):
            imports |= {own.asname or own.name: (str(node.module), own.name) for own in node.names}
        elif isinstance(node, ast.Import):
            imports |= {own.asname or own.name: (own.name, "") for own in node.names}
    # In a library module, the order of the statements can matter. A stage's planning may move.
    place = "" if path.parent.name == "stages" else number
    code = f"{path.parent.name}/{path.stem} {place} {ast.unparse(statement)}"
    return _Statement(code, set(_defined_names(statement)), uses, imports)


def _defined_names(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
