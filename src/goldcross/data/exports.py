"""Turn the exports of labelling tools into rows: Label Studio's JSON, CVAT's XML, and COCO."""

import json
import re
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from goldcross.base.errors import StudyError
from goldcross.base.files import atomic
from goldcross.base.fingerprints import fingerprint
from goldcross.data.sources import Source, is_side_file, readable

EXPORT_SUFFIXES = (".json", ".xml")
# Roboflow and CVAT put these beside the images that they export.
_EXPORTED_TABLES = ("_classes.csv", "_annotations.csv", "_annotations.coco.json", "annotations.xml")

_Record = dict[str, Any]  # A JSON object, whose keys are the labelling tool's.


def exported_tables(source: Source) -> dict[Path, str]:
    """The tables that came with the images, each with the folder whose images it names."""
    if source.path.suffix.lower() != ".zip" or not source.path.is_file():
        found = source.matching("|".join(map(re.escape, _EXPORTED_TABLES)))
        return {path: name.rpartition("/")[0] for name, path in found.items()}
    tables = {}
    with readable(source.path), zipfile.ZipFile(source.path) as archive:
        for member in archive.namelist():
            folder, _, name = member.rpartition("/")
            if name in _EXPORTED_TABLES and not is_side_file(folder):
                copy = source.resources / "tables" / fingerprint(str(source.path.resolve()), folder)
                with atomic(copy / name) as partial:
                    partial.write_bytes(archive.read(member))
                tables[copy / name] = folder
    return tables


def read_export(path: Path, text: str) -> list[list[str]]:
    """The export as a header row and data rows, with the image in the first column."""
    try:
        records = _cvat(text) if path.suffix.lower() == ".xml" else _from_json(json.loads(text))
        names = list(dict.fromkeys(name for record in records for name in record))
        image = next((name for name in names if name.casefold().startswith("image")), names[0])
    except (ValueError, LookupError, TypeError, AttributeError, ElementTree.ParseError) as error:
        raise StudyError(
            f"{path}: is not an export that goldcross can read ({error!r}). Give Label Studio's "
            "JSON, 'CVAT for images' XML, COCO JSON, or a CSV file."
        ) from error
    names = [image, *(name for name in names if name != image)]
    return [names, *([_cell(record.get(name)) for name in names] for record in records)]


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _from_json(content: Any) -> list[_Record]:
    if isinstance(content, dict) and "categories" in content:
        return _coco(content)
    if isinstance(content, dict):
        return [{"image": image, "label": label} for image, label in content.items()]
    if any("annotations" in task and "data" in task for task in content):
        return [record for task in content for record in _label_studio(task)]
    return list(content)  # Label Studio's JSON-MIN is a table already.


def _label_studio(task: _Record) -> list[_Record]:
    """A row for each annotation. The task's `predictions` are a model's, so they are ignored."""
    records = []
    for annotation in task.get("annotations", ()):
        if not annotation.get("was_cancelled"):
            reader, answers = annotation.get("completed_by"), defaultdict(list)
            for result in annotation["result"]:
                if result["type"] in ("choices", "taxonomy") or result["type"].endswith("labels"):
                    answers[result["from_name"]].append(result["value"])
            reader = reader.get("id") if isinstance(reader, dict) else reader
            records.append(task["data"] | {"annotator": reader} | answers)
    return records or [task["data"]]


def _coco(content: _Record) -> list[_Record]:
    classes = {category["id"]: category["name"] for category in content["categories"]}
    labels = defaultdict(list)
    for annotation in content["annotations"]:
        labels[annotation["image_id"]].append(classes[annotation["category_id"]])
    return [
        {"image": image["file_name"], "label": labels.get(image["id"])}
        for image in content["images"]
    ]


def _cvat(text: str) -> list[_Record]:
    records = []
    for image in ElementTree.fromstring(text).iter("image"):
        # Tags label the whole image. An image with no tag takes the labels of its shapes.
        labels = [part.attrib["label"] for part in image.findall("tag") or image]
        record: _Record = {"image": image.attrib["name"], "label": labels or None}
        subset = image.get("subset", "default")
        records.append(record if subset == "default" else record | {"subset": subset})
    return records
