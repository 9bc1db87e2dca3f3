"""One intensity scale for a set, DICOM as its standard has it, and what older models keep."""

import io
from pathlib import Path

import numpy as np
import onnx
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import CLASSES, in_tmp_path, notes_of, read, smooth
from PIL import Image
from test_formats import DEEP, GREY, dicom, encoded

from goldcross.base.errors import StudyError
from goldcross.base.files import write_json
from goldcross.data.decode import decode
from goldcross.data.depth import DeepImage, shared_scale
from goldcross.data.pixels import write_pixels
from goldcross.data.sources import Source
from goldcross.model.exported import ExportedModel

__all__ = ["in_tmp_path"]
CIRCLE = np.hypot(*(np.mgrid[:24, :32] - [[[12]], [[16]]])) < 11


def item(**tags):
    (made := pydicom.Dataset()).update(tags)
    return made


def lookup(entries, first=0, bits=8, kind="US"):
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries), first, bits])
    table.add_new("LUTData", kind, entries.tolist() if kind == "US" else entries.tobytes())
    return [table]


def padded(photometric="MONOCHROME2", values=DEEP * 8):
    file = pydicom.dcmread(io.BytesIO(dicom(np.where(CIRCLE, values, 0).astype("i2"), photometric)))
    file.PixelData = np.where(CIRCLE, values.astype("i2"), -32768).astype("i2").tobytes()
    file.add_new("PixelPaddingValue", "SS", -32768)
    file.save_as(content := io.BytesIO())
    return content.getvalue()


def without_preamble(implicit):
    file = pydicom.dcmread(io.BytesIO(dicom(GREY, bits=8)))
    del file.file_meta
    file.preamble = None
    file.save_as(content := io.BytesIO(), implicit_vr=implicit, little_endian=True)
    return content.getvalue()


def enhanced():
    rescale = item(PixelValueTransformationSequence=[item(RescaleSlope=2, RescaleIntercept=-1024)])
    window = item(FrameVOILUTSequence=[item(WindowCenter=231, WindowWidth=511)])
    groups = {
        "SharedFunctionalGroupsSequence": [rescale],
        "PerFrameFunctionalGroupsSequence": [window],
    }
    return dicom(GREY.astype(np.int16) + 500, **groups)


def with_preview(marked):
    preview = Image.fromarray(GREY).resize((8, 6))
    preview.encoderinfo = {"tiffinfo": {254: 1}} if marked else {}
    return encoded(Image.fromarray(GREY), "tiff", save_all=True, append_images=[preview])


RAMP = np.arange(4096, dtype=np.uint16) >> 4
FORMS = {
    "long lookup": lambda: dicom(DEEP * 16 + 7, bits=12, VOILUTSequence=lookup(RAMP)),
    "lookup in words": lambda: dicom(DEEP * 16, bits=12, VOILUTSequence=lookup(RAMP, kind="OW")),
    "lookup from below zero": lambda: dicom(
        DEEP * 16, RescaleSlope=1, RescaleIntercept=-1000, VOILUTSequence=lookup(RAMP, -1000)
    ),
    "small slope and window": lambda: dicom(
        DEEP, RescaleSlope="1e-5", RescaleIntercept=0, WindowCenter=0.001275, WindowWidth=0.00255
    ),
    "empty tags": lambda: dicom(
        GREY, bits=8, RescaleSlope=None, VOILUTFunction="", WindowCenter=128, WindowWidth=256
    ),
    "stale window": lambda: dicom(DEEP * 16, bits=12, WindowCenter=40, WindowWidth=80),
    "empty window": lambda: dicom(GREY, bits=8, WindowCenter=None, WindowWidth=None),
    "no preamble": lambda: without_preamble(implicit=True),
    "no preamble, explicit": lambda: without_preamble(implicit=False),
    "enhanced": enhanced,
    "tiff preview": lambda: with_preview(marked=True),
    "unmarked tiff preview": lambda: with_preview(marked=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_shows_the_same_picture(form):
    assert np.abs(np.asarray(decode(FORMS[form]()), int) - GREY[..., None]).max() <= 1


def test_a_small_slope_keeps_its_grey_levels():
    shown = np.asarray(decode(dicom(DEEP * 16, RescaleSlope="1e-6", RescaleIntercept=0)))[..., 0]
    assert len(np.unique(shown)) == len(np.unique(GREY))


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_padding_is_black_and_takes_no_part_in_the_scale(photometric):
    shown = np.asarray(decode(padded(photometric)), int)[..., 0]
    expected = GREY if photometric == "MONOCHROME2" else 255 - GREY
    assert np.abs(shown - np.where(CIRCLE, expected, 0)).max() <= 1


@given(st.lists(st.floats(0.3, 1), min_size=2, max_size=6), st.floats(1e-4, 6e4), st.floats(-2, 2))
def test_a_set_keeps_the_order_of_its_images_brightness(gains, top, offset):
    images = [DeepImage(top * (gain * GREY / 220 + offset)) for gain in sorted(gains)]
    scale = shared_scale(np.array([image.extent() for image in images]))
    shown = [image.to_bytes(*scale) for image in images]
    assert (np.diff([one.mean() for one in shown]) >= 0).all()
    assert np.ptp(shown[-1]) >= 28


def test_a_set_that_mixes_bit_depths_is_named():
    for number in range(12):
        Path("images", CLASSES[number % 2]).mkdir(parents=True, exist_ok=True)
        values = smooth(np.random.default_rng(number))[..., 0].astype(np.uint16)
        path = f"images/{CLASSES[number % 2]}/{number}.png"
        Image.fromarray(values * (257 if number < 3 else 4)).save(path)
    assert any("9 images span fewer than 8 grey levels" in note for note in notes_of(read()))


def model(folder, **settings):
    """A folder like an exported model's. Only its preparation of images is tested here."""
    tensor = onnx.helper.make_tensor_value_info
    node = onnx.helper.make_node("Identity", ["pixels"], ["probabilities"])
    graph = onnx.helper.make_graph(
        [node], "g", [tensor("pixels", 1, None)], [tensor("probabilities", 1, None)]
    )
    usual = {"classes": CLASSES, "task": "binary", "size": 32, "jpeg_side": 224}
    usual |= {"mean": [0.5] * 3, "std": [0.25] * 3}
    write_json(Path(folder, "preprocessing.json"), usual | settings)
    options = {"ir_version": 10, "opset_imports": [onnx.helper.make_opsetid("", 18)]}
    onnx.save(onnx.helper.make_model(graph, **options), Path(folder, "model.onnx"))
    return ExportedModel(Path(folder))


def test_a_dim_class_stays_dim_in_training_and_in_predict_despite_a_hot_pixel():
    rng = np.random.default_rng(0)
    for number in range(12):
        values = smooth(rng)[..., 0].astype(np.uint16) * 8 * (1 + number % 2)
        values[0, 0] = 65535 if number == 3 else values[0, 0]
        Path("images", CLASSES[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(values).save(f"images/{CLASSES[number % 2]}/{number}.png")
    dataset = read()
    write_pixels(Source("images", "cache"), dataset, "pixels.npy", size=32, workers=1)
    pixels = np.load("pixels.npy")[dataset.row]
    dim, bright = (pixels[members].mean() for members in dataset.targets.T)
    assert (dataset.scales, bright / dim) == ({"integer": (0, 4095)}, pytest.approx(2, abs=0.3))

    exported = model("model", format=2, intensity_scales=dataset.scales)
    assert np.array_equal(
        exported.prepare(Path("images", dataset.image[0]).read_bytes()), pixels[0]
    )
    for other_units in (DEEP * 257, GREY / np.float32(255)):
        with pytest.raises(StudyError, match="the model was trained on 0 to 4095"):
            exported.prepare(other_units)


@pytest.mark.parametrize(
    ("content", "mean"),  # As release 0.4.0 prepared them.
    [
        (lambda: DEEP * 8, 139.0957),
        (lambda: DEEP + 30_000, 132.0410),
        (padded, 121.5938),
        (FORMS["long lookup"], 7.5195),
        (enhanced, 219.5850),
    ],
)
def test_a_model_of_format_1_keeps_its_own_scaling(content, mean):
    assert model("model", format=1).prepare(content()).mean() == pytest.approx(mean, abs=1e-3)


def test_a_model_with_no_jpeg_side_gets_whole_jpegs():
    content = encoded(Image.fromarray(smooth(np.random.default_rng(0), 1024)), "jpeg")
    whole = np.asarray(Image.open(io.BytesIO(content)).resize((32, 32), Image.Resampling.BICUBIC))
    assert np.array_equal(model("a", format=1, jpeg_side=None).prepare(content), whole)
    assert not np.array_equal(model("b", format=1).prepare(content), whole)
