"""The identity of each stage's code, which is a part of the spec of each of its jobs.

A stage that is slow, or whose output decides a cell's, has a `VERSION`. versions.json records the
hash that its code had when that version was last checked against the stage's golden output. Code
that matches the record is known by its version, so an upgrade that keeps the version redoes
nothing. All other code is known by its hash, so a researcher's own edit redoes the stage.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from goldcross.base.files import read_json
from goldcross.base.plugins import load_plugins
from goldcross.jobs.code import code_hash

RECORD_FILE = Path(__file__).with_name("versions.json")
METHOD_PREFIX = "method "


@dataclass(frozen=True)
class Code:
    """The code of one stage or one method, as it is now."""

    hash: str
    version: int | None


def version_name(version: int) -> str:
    return f"version {version}"


def current_code(known_hashes: Mapping[str, str] | None = None) -> dict[str, Code]:
    """By the stage's name, or by `method NAME`. Downloads do not depend on code, and have none."""
    found, known = {}, known_hashes or {}
    for package, prefix in (("stages", ""), ("labeling.methods", METHOD_PREFIX)):
        for name, module in load_plugins(f"goldcross.{package}").items():
            if getattr(module, "DEPENDS_ON_CODE", True):
                own_hash = known.get(prefix + name) or code_hash(f"{package}.{name}")
                found[prefix + name] = Code(own_hash, getattr(module, "VERSION", None))
    return found


def identities(code: dict[str, Code]) -> dict[str, str]:
    record = read_json(RECORD_FILE)
    return {
        name: version_name(own.version)
        if own.version and record.get(name) == {"version": own.version, "hash": own.hash}
        else own.hash
        for name, own in code.items()
    }
