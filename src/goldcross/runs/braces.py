"""Snakemake reads braces in a path as a wildcard, and has no way to escape them in an input."""

from contextlib import suppress
from pathlib import Path

from goldcross.base.fingerprints import fingerprint

_LINKS = Path(".snakemake", "goldcross", "links")


def without_braces(path: str) -> str:
    """The path, or else a link to it. The link keeps the extension, which tells the format."""
    if "{" not in path:
        return path
    target = Path(path).resolve()
    if not target.exists():  # Only the cache folder may not be there yet.
        target.mkdir(parents=True)
    link = _LINKS / fingerprint(str(target)) / target.name.replace("{", "(").replace("}", ")")
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target)
    return str(link)
