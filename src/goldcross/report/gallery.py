"""The page that shows the user's own images, as the student sees them."""

import io
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from goldcross.analysis.frames import read_frame, select
from goldcross.base.files import Location, Settings, map_array, write_text
from goldcross.data.dataset import Dataset
from goldcross.report.render import data_url, render

_THUMBNAIL = (160, 160)
_SHOWN_OF_A_CLASS, _MOST_SHOWN, _SHOWN_UNLABELLED = 14, 280, 42


def write_gallery(spec: Settings, inputs: Settings, output: Location) -> None:
    datasets = []
    for name, labels, pixels in zip(
        spec["datasets"], inputs["labels"], inputs["pixels"], strict=True
    ):
        dataset = Dataset.load(labels)
        mistakes = {}
        if inputs.get("mistakes"):
            own = select(read_frame(inputs["mistakes"]), {"dataset": name})
            mistakes = {
                key: with_pictures(rows, dataset, pixels) for key, rows in own.groupby("labeler")
            }
        datasets.append(
            {"name": name, "sheet": _contact_sheet(dataset, pixels), "mistakes": mistakes}
        )
    write_text(output, render("images.html", {"study": spec["study"], "datasets": datasets}))


def with_pictures(rows: pd.DataFrame, dataset: Dataset, pixels: Location) -> list[dict[Any, Any]]:
    """Each row, with the name and a thumbnail of the image at its `position`."""
    array, shown = map_array(pixels), []
    for row in rows.to_dict("records"):
        picture, file = Image.fromarray(array[dataset.row[row["position"]]]), io.BytesIO()
        picture.thumbnail(_THUMBNAIL)
        picture.save(file, "png")
        name = str(dataset.image[row["position"]])
        shown.append(row | {"name": name, "picture": data_url(file.getvalue())})
    return shown


def _contact_sheet(dataset: Dataset, pixels: Location) -> list[Settings]:
    """Images are in order of their hashes, so the first of a class are a random sample."""
    each = max(1, min(_SHOWN_OF_A_CLASS, _MOST_SHOWN // len(dataset.classes)))
    sets = [(name, own, each) for name, own in zip(dataset.classes, dataset.targets.T, strict=True)]
    sets.append(("Labelled with no class", dataset.labelled & ~dataset.targets.any(axis=1), each))
    sets.append(("Unlabelled", ~dataset.labelled, _SHOWN_UNLABELLED))
    return [
        {"title": title, "count": members.sum()}
        | {
            "images": with_pictures(
                pd.DataFrame({"position": np.flatnonzero(members)[:most]}), dataset, pixels
            )
        }
        for title, members, most in sets
        if members.any()
    ]
