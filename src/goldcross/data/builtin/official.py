"""Find a built-in data set's label files, among its downloads or in the user's `source`."""

import filecmp
from pathlib import Path

from goldcross.base.errors import StudyError, listing
from goldcross.data.sources import Source


def find_file(source: Source, pattern: str) -> Path | None:
    """The file whose name matches, gzipped or not, or None. Several must be identical."""
    found = list(source.matching(rf"{pattern}(\.gz)?").values())
    if not all(filecmp.cmp(found[0], other, shallow=False) for other in found[1:]):
        raise StudyError(f"{source}: holds {listing(found)}, which differ. Keep one.")
    return found[0] if found else None


def require_file(source: Source, name: str) -> Path:
    if found := find_file(source, name.replace(".", r"\.")):
        return found
    if source.downloaded:
        raise StudyError(
            f"{source}: lacks {name}. Delete the folder that it was in, and run again."
        )
    raise StudyError(f"{source}: lacks {name}. Put it there, or remove `source` to download it.")
