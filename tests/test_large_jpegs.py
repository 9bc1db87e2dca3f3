"""A large JPEG is decoded at reduced scale. The result must be close to a full decoding."""

import numpy as np
import pytest
from helpers import make_dataset
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from test_formats import encoded

from goldcross.base.errors import StudyError
from goldcross.data.decode import decode, squared
from goldcross.data.depth import jpeg_side
from goldcross.data.same_pixels import same_pixels


def photo(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(256, size=(12, 12, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def as_trained(content, size=96):
    return squared(decode(content, jpeg_side(size)), size)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_reduced_jpeg_is_close_to_the_whole_one(mode, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(photo(1022, 1900).convert(mode), "jpeg", exif=exif)
    assert sorted(decode(content, 224).size) == [256, 475]
    assert np.abs(as_trained(content, 224) - squared(decode(content), 224).astype(int)).mean() < 2


@pytest.mark.parametrize(("form", "side"), [("jpeg", 447), ("png", 1024)])
def test_other_pictures_keep_their_pixels(form, side):
    content = encoded(photo(side, 1024), form)
    assert np.array_equal(as_trained(content, 32), squared(decode(content), 32))


def test_a_cut_off_jpeg_is_still_refused():
    with pytest.raises(StudyError, match="damaged"):
        as_trained(encoded(photo(1024, 1024), "jpeg")[:-2000])


@given(st.lists(st.integers(0, 15), min_size=2, max_size=12), st.data())
def test_identical_pictures_are_found_and_no_others(codes, data):
    pixels = np.zeros((len(codes), 4, 4, 3), np.uint8)
    pixels[:, :, 0, 0] = [[code >> bit & 1 for bit in range(4)] for code in codes]
    cut = data.draw(st.integers(0, len(codes)))
    ours, theirs = np.split(np.arange(len(codes)), [cut])
    expected = [image for image in ours if codes[image] in codes[cut:]]
    assert same_pixels(make_dataset([0] * len(codes)), pixels, ours, theirs).tolist() == expected
