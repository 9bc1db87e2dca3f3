"""ChestX-ray14: a table of findings and patients, and the official test list."""

from goldcross.base.errors import StudyError, listing, refuse
from goldcross.data.annotations import Annotations
from goldcross.data.builtin.official import find_file, require_file
from goldcross.data.index import Index
from goldcross.data.names import is_missing
from goldcross.data.settings import LabelSettings
from goldcross.data.sources import Source
from goldcross.data.tables import read_table, read_text

_LISTS = {"train": "train_val_list.txt", "test": "test_list.txt"}


def read(source: Source, index: Index, _settings: LabelSettings) -> Annotations:
    annotations = _findings(source)
    for split, name in _LISTS.items():
        images = read_text(require_file(source, name)).split()
        if both := sorted(annotations.splits.keys() & set(images)):
            raise StudyError(f"{source}: {listing(both, 3)} are in both lists. Keep one each.")
        annotations.splits |= dict.fromkeys(images, split)
    if unlisted := sorted(index.keys() & annotations.labels.keys() - annotations.splits.keys()):
        raise StudyError(
            f"{source}: neither {' nor '.join(_LISTS.values())} names {listing(unlisted, 3)}. "
            "Use the whole lists."
        )
    return annotations


def _findings(source: Source) -> Annotations:
    newest = find_file(source, r"Data_Entry_2017_v2020\.csv")
    older = None if newest else find_file(source, r"Data_Entry_2017\.csv")
    table = read_table(older or require_file(source, "Data_Entry_2017_v2020.csv"), "Image Index")
    findings, annotations, problems = table.column("Finding Labels"), Annotations(), []
    for line, row in table.rows.items():
        image, names = row[table.image_column], [name.strip() for name in row[findings].split("|")]
        if is_missing(row[findings]) or annotations.labels.setdefault(image, names) != names:
            problems.append(f"line {line}: give '{image}' one row, with findings or No Finding.")
        # Take the patient from the file name, as copies of the table pad that column differently.
        annotations.groups[image] = {f"patient {image.partition('_')[0]}"}
    refuse(table.path, problems)
    if older:
        annotations.add_note(
            "Labels are from the 2017 table, which the 2020 one corrects in places."
        )
    return annotations
