"""A large JPEG is decoded at reduced scale. That may move no pixel far, and hide no leak."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import SHARED, make_dataset, needs_samples
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from test_formats import encoded

from goldcross.data.copies import copies
from goldcross.data.decode import decode, squared
from goldcross.data.depth import jpeg_side
from goldcross.data.index import digest
from goldcross.data.pixels import write_pixels
from goldcross.data.sources import Source
from goldcross.errors import StudyError
from goldcross.model import predictions


def photo(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(256, size=(12, 12, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def as_trained(content, size=96):
    return squared(decode(content, jpeg_side(size)), size)


def found_copies(files, of, size=96):
    """The names, among `files`, of the pictures that `of` holds too."""
    every = files | of
    dataset = replace(make_dataset([0] * len(every)), image=np.array(list(every)))
    pixels = np.stack([as_trained(content, size) for content in every.values()])
    ours, theirs = np.split(np.arange(len(every)), [len(files)])
    return dataset.image[copies(dataset, pixels, ours, theirs)].tolist()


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


def test_predict_prepares_a_jpeg_as_its_model_was_trained(tmp_path):
    content, seen = encoded(photo(1024, 1024), "jpeg"), []
    (file := tmp_path / "one.jpg").write_bytes(content)
    one = {"image": np.array([file.name]), "digest": np.array([digest(content)], np.uint64)}
    replace(make_dataset([0]), **one).save(tmp_path / "labels.npz")
    files = tmp_path / "labels.npz", tmp_path / "pixels.npy"
    write_pixels(Source(file, tmp_path), *files, size=96, workers=1)

    class Model:
        def probabilities(self, pixels):
            seen.append(pixels[0])
            return np.ones((1, 1))

    for stored in ({"jpeg_side": jpeg_side(96)}, {}):  # A model of 0.3.0 has no such key.
        Model.settings = {"size": 96} | stored
        predictions._predict(Model(), file)
    assert np.array_equal(seen[0], np.load(files[1])[0])
    assert np.array_equal(seen[1], squared(Image.open(file), 96))
    assert not np.array_equal(*seen)


@pytest.mark.parametrize("size", [8, 100, 224])
def test_a_jpeg_and_its_lossless_form_are_one_picture(size):
    jpegs = {f"{seed}.JPG": encoded(photo(1022, 900, seed), "jpeg") for seed in range(3)}
    pngs = {"1.png": encoded(Image.open(io.BytesIO(jpegs["1.JPG"])), compress_level=0)}
    pngs["other.png"] = encoded(photo(64, 64, 9))
    assert found_copies(jpegs, pngs, size) == ["1.JPG"]
    assert found_copies(pngs, jpegs, size) == ["1.png"]


@given(st.lists(st.integers(0, 15), min_size=2, max_size=12), st.data())
def test_identical_pictures_are_found_and_no_others(codes, data):
    pixels = np.zeros((len(codes), 4, 4, 3), np.uint8)
    pixels[:, :, 0, 0] = [[code >> bit & 1 for bit in range(4)] for code in codes]
    cut = data.draw(st.integers(0, len(codes)))
    ours, theirs = np.split(np.arange(len(codes)), [cut])
    expected = [image for image in ours if codes[image] in codes[cut:]]
    assert copies(make_dataset([0] * len(codes)), pixels, ours, theirs).tolist() == expected


@needs_samples
@pytest.mark.parametrize(
    "archive", ["isic2019/ISIC_2019_Training_Input.zip", "nih_cxr14/images_001.tar.gz"]
)
def test_real_pictures_are_told_apart_and_found_again(tmp_path, archive):
    contents = [content for _, content in Source(SHARED / archive, tmp_path).read("")][:400]
    pictures = [decode(content) for content in contents]
    jpegs = {f"{n}.jpg": encoded(one, "jpeg", quality=90) for n, one in enumerate(pictures[:210])}
    bmps = {f"{n}.bmp": encoded(pictures[n], "bmp") for n in range(200, len(pictures))}
    assert [int(Path(name).stem) for name in found_copies(jpegs, bmps)] == list(range(200, 210))
