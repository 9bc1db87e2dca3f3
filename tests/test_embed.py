"""`goldcross.embed`, which embeds images from Python."""

import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import launch
from PIL import Image
from test_encoders import PHOTOS, write_vit

import goldcross
from goldcross.base.errors import StudyError

pytestmark = pytest.mark.usefixtures("project")


def test_embed_takes_lists_files_and_archives():
    write_vit()
    listed = [PHOTOS[2], Path(PHOTOS[0]), Image.open(PHOTOS[1]), PHOTOS[2]]
    found = goldcross.embed(listed, ["vit", Path("clip")], resources="cache")
    assert (found.shape, found.widths, found.encoders) == ((4, 136), [128, 8], ["vit", "clip"])
    assert found.names == [PHOTOS[2], PHOTOS[0], "<image 2>.png", PHOTOS[2]]
    assert pickle.loads(pickle.dumps(found)).widths == found.widths
    assert type(found[:2]) is type(found + 1) is np.ndarray
    with zipfile.ZipFile("photos.zip", "w") as archive:
        for name in reversed(PHOTOS):
            archive.write(name)
    zipped = goldcross.embed("photos.zip", "vit", resources="cache")
    assert zipped.names == PHOTOS
    np.testing.assert_allclose(zipped, found[[1, 2, 0], :128], atol=0.01)
    np.testing.assert_array_equal(goldcross.embed(PHOTOS[0], "vit", resources="cache"), zipped[:1])
    deep = Image.fromarray(np.arange(256, dtype=np.uint16).reshape(16, 16) * 16)
    assert goldcross.embed(deep, "vit", resources="cache").shape == (1, 128)
    assert not Path("resources").exists()


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ("nowhere", "does not exist"),
        ([], "is empty"),
        (["photos"], "photos is no image file"),
        ([PHOTOS[0], "broken.png"], "broken.png is damaged"),
        ([PHOTOS[0], "gold.csv"], "gold.csv is not an image"),
        (np.zeros((2, 4, 4, 3)), "item 0 is a ndarray"),
    ],
)
def test_embed_skips_no_image(images, message):
    Path("broken.png").write_text("no picture")
    with pytest.raises(StudyError, match=message):
        goldcross.embed(images, "clip")


def test_the_package_imports_no_torch():
    program = "import sys; from goldcross import embed; assert 'torch' not in sys.modules"
    launch(sys.executable, "-c", program)
