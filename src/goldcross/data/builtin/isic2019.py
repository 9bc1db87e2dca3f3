"""ISIC 2019 has a table of class flags and a table of lesions, but no official split."""

from goldcross.base.errors import StudyError, listing, refuse
from goldcross.data.annotations import Annotations
from goldcross.data.builtin.official import require_file
from goldcross.data.index import Index
from goldcross.data.names import FLAGS, is_missing, key
from goldcross.data.settings import LabelSettings
from goldcross.data.sources import Source
from goldcross.data.splits import stratified_split
from goldcross.data.tables import read_table

_CLASSES = ("MEL", "NV", "BCC", "AK", "BKL", "DF", "VASC", "SCC")


def read(source: Source, _index: Index, settings: LabelSettings) -> Annotations:
    """The split is made from the whole tables, so an image has the same split in any subset."""
    annotations = Annotations(labels=_labels(source))
    path = require_file(source, "ISIC_2019_Training_Metadata.csv")
    table = read_table(path, "image")
    column = table.column("lesion_id")
    lesions = {row[table.image_column]: row[column] for row in table.rows.values()}
    if absent := sorted(annotations.labels.keys() - lesions.keys()):
        raise StudyError(f"{path}: has no row for {listing(absent, 3)}. Use the whole file.")
    annotations.groups = {
        image: {f"lesion {lesion}"} for image, lesion in lesions.items() if not is_missing(lesion)
    }
    annotations.stratified_splits = stratified_split(annotations, settings.split)
    return annotations


def _labels(source: Source) -> dict[str, list[str]]:
    """An image of none of the eight classes (UNK) is left out."""
    table = read_table(require_file(source, "ISIC_2019_Training_GroundTruth.csv"), "image")
    columns = {name: table.column(name) for name in _CLASSES}
    labels, problems = dict[str, list[str]](), []
    for line, row in table.rows.items():
        flags = {name: FLAGS.get(key(row[column])) for name, column in columns.items()}
        names = [name for name, flag in flags.items() if flag]
        if None in flags.values() or len(names) > 1:
            problems.append(f"line {line}: write 1 under one class, and 0 under the others.")
        elif names and labels.setdefault(row[table.image_column], names) != names:
            problems.append(f"line {line} gives its image a second class. Keep one row.")
    refuse(table.path, problems)
    return labels
