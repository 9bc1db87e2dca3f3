"""A batch as Label Studio's tasks, and the labelling config that goes with them."""

import json
from xml.etree import ElementTree

from goldcross.base.logs import progress
from goldcross.loop.batches import Batch, item_id
from goldcross.loop.returned import ID_COLUMN
from goldcross.loop.study import OpenStudy
from goldcross.page.pictures import picture_url


def tasks_text(study: OpenStudy, batch: Batch) -> str:
    """Each task holds its picture, so Label Studio needs no access to the files."""
    scales = study.dataset.scales
    tasks = [
        {"data": {"image": picture_url(study.content(image), scales), ID_COLUMN: item_id(row)}}
        for image, row in progress(batch.items(), len(batch), "Preparing image")
    ]
    return json.dumps(tasks, indent=1) + "\n"


def config_text(study: OpenStudy) -> str:
    view, dataset, words = ElementTree.Element("View"), study.dataset, study.special_words()
    kind = "single" if dataset.exclusive else "multiple"
    choices = ElementTree.SubElement(
        view,
        "Choices",
        name="label",
        toName="image",
        choice=kind,
        required="true",
        showInline="true",
    )
    for name in [*dataset.classes, *[words["none"]] * (not dataset.exclusive), words["unsure"]]:
        # Label Studio reads $ as the start of a variable. `key` reads the wide form as a $.
        value = name.replace("$", "\N{FULLWIDTH DOLLAR SIGN}")
        ElementTree.SubElement(choices, "Choice", value=value)
    controls = dict.fromkeys(("zoomControl", "brightnessControl", "contrastControl"), "true")
    ElementTree.SubElement(view, "Image", {"name": "image", "value": "$image", **controls})
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"
