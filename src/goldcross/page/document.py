"""The labelling page as one HTML document, which loads nothing else."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path

import jinja2

from goldcross.base.errors import StudyError
from goldcross.base.files import byte_size
from goldcross.base.fingerprints import fingerprint
from goldcross.base.logs import progress
from goldcross.loop.batches import Batch, item_id
from goldcross.loop.study import OpenStudy
from goldcross.page.pictures import page_picture

_ASSETS = Path(__file__).with_name("assets")
_MOST_BYTES = 400 * 10**6  # Browsers fail on a document of about 500 MB.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
)


def page_text(
    study: OpenStudy,
    store: str,
    settings: Mapping[str, object],
    pictures: Mapping[str, object] = {},
) -> str:
    """`store` names the script that keeps the answers: `server.js` or `file.js`."""
    script = "\n".join(
        (_ASSETS / own).read_text("utf-8") for own in (store, "viewer.js", "page.js")
    )
    dataset = study.dataset
    return _TEMPLATES.get_template("page.html").render(
        script=script,
        # The browser runs no other script, whatever a class's name may hold.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        is_file=bool(pictures),
        settings={"classes": dataset.classes, "exclusive": dataset.exclusive, **settings},
        pictures=pictures,
    )


def batch_page(study: OpenStudy, batch: Batch) -> str:
    """A page that holds the batch's images, and needs no goldcross."""
    pictures, size = {}, 0
    for image, row in progress(batch.items(), len(batch), "Preparing image"):
        pictures[item_id(row)] = own = page_picture(study.content(image), study.dataset.scales)
        size += len(own["url"]) + len(own["deep"]["levels"] if own["deep"] else "")
        if size > _MOST_BYTES:
            raise StudyError(
                f"A page cannot hold more than {byte_size(_MOST_BYTES)}, which is about "
                f"{len(pictures) - 1} of these images. Lower --count."
            )
    settings = {"ids": list(pictures), "batch": fingerprint(list(pictures))[:8]}
    return page_text(study, "file.js", settings | {"words": study.special_words()}, pictures)
