"""Read a built-in data set's labels, groups and splits from its official files."""

from goldcross.base.errors import StudyError
from goldcross.base.files import Settings
from goldcross.data.annotations import Annotations
from goldcross.data.builtin import isic2019, load_builtin, nih_cxr14, pcam
from goldcross.data.folders import read_layout
from goldcross.data.index import Index
from goldcross.data.sources import Source


def read_builtin(name: str, source: Source, index: Index, shares: Settings) -> Annotations:
    builtin = load_builtin(name)
    said = READERS[builtin.reader](source, index, shares)
    said.notes += filter(None, [builtin.caveat])
    said.labels = {image: said.labels[image] for image in index if image in said.labels}
    found = len(said.labels)
    if not source.downloaded:
        said.notes.append("It is read from files at hand, not checked against the official hashes.")
    elif found < builtin.images:
        raise StudyError(
            f"{source}: holds {found:,} of the {builtin.images:,} images, so a download has been "
            "removed. Delete the empty folder that it was in, and run again."
        )
    if found < builtin.images:
        said.notes.append(
            f"The files hold a subset: {found:,} of the official {builtin.images:,} images."
        )
    if found < len(index):
        said.notes.append(
            f"{len(index) - found:,} images have no class in the official table, and are left out."
        )
    return said


def _read_arrays(source: Source, index: Index, _shares: Settings) -> Annotations:
    """Rows of flags that are all 0, as ChestMNIST has them, get the class `none`."""
    read_layout(source, list(index), [], said := Annotations())
    return Annotations(labels={image: names or ["none"] for image, names in said.labels.items()})


READERS = {
    "arrays": _read_arrays,
    "isic2019": isic2019.read,
    "nih_cxr14": nih_cxr14.read,
    "pcam": pcam.read,
}
