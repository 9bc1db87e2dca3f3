"""One picture in every format, and one table in every kind of file."""

import io
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from test_data import INDEX, PICTURES, build, from_table, in_tmp_path, labels_of, write_folders

from goldcross.base.errors import StudyError
from goldcross.data import sources
from goldcross.data.decode import decode

__all__ = ["in_tmp_path"]
# Neither black nor white occurs, so that stretching a picture to its own range would show.
GREY = np.linspace(20, 220, 24 * 32).reshape(24, 32).round().astype(np.uint8)
DEEP = GREY.astype(np.uint16)


def encoded(image, form="png", **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def test_dim_16_bit_colour_is_refused():
    def chunk(kind, data):
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    def png(value):
        header, pixel = (
            struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0),
            struct.pack(">B3H", 0, value, 0, 0),
        )
        parts = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(pixel)) + chunk(b"IEND", b"")
        return b"\x89PNG\r\n\x1a\n" + parts

    assert decode(png(200 * 257)).getpixel((0, 0)) == (200, 0, 0)
    with pytest.raises(StudyError, match="16-bit colour"):
        decode(png(4095))


def dicom(values, photometric="MONOCHROME2", bits=16, syntax=None, **tags):
    file = pydicom.Dataset()
    file.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    file.set_pixel_data(values, photometric, bits)
    file.update(tags)
    if syntax:
        file.compress(syntax)
    file.save_as(content := io.BytesIO(), enforce_file_format=True)
    return content.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(Image.fromarray(GREY).rotate(90, expand=True), exif=exif)


def voi_table():
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [256, 1000, 12])
    table.add_new("LUTData", "US", list(range(0, 4096, 16)))
    return dicom(DEEP + 1000, VOILUTSequence=[table])


def lossless_jpeg():
    import gdcm

    Path("plain.dcm").write_bytes(dicom(DEEP * 16, bits=12))
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName("plain.dcm")
    reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName("packed.dcm")
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    writer.Write()
    return Path("packed.dcm").read_bytes()


CT = {"RescaleSlope": 2, "RescaleIntercept": -1024, "WindowCenter": [231, 0]}
CT["WindowWidth"] = [511, 9]
FORMS = {
    "bmp": lambda: encoded(Image.fromarray(GREY), "bmp"),
    "jpeg": lambda: encoded(Image.fromarray(GREY), "jpeg", quality=100),
    "palette": lambda: encoded(Image.fromarray(GREY).convert("P")),
    "alpha": lambda: encoded(Image.fromarray(GREY).convert("RGBA")),
    "exif": turned,
    "16 bits": lambda: encoded(Image.fromarray(DEEP * 257)),
    "16-bit tiff": lambda: encoded(Image.fromarray(DEEP * 256), "tiff"),
    "float tiff": lambda: encoded(Image.fromarray(GREY / np.float32(255)), "tiff"),
    "array": lambda: GREY[..., None],
    "array of integers": lambda: GREY.astype(int),
    "dicom": lambda: dicom(GREY, bits=8),
    "dicom, 12 bits": lambda: dicom(DEEP * 16, bits=12),
    "dicom, colour": lambda: dicom(np.dstack([GREY] * 3), "RGB", 8),
    "dicom, inverted": lambda: dicom(4095 - DEEP * 16, "MONOCHROME1", 12),
    "dicom, windowed": lambda: dicom(GREY.astype(np.int16) + 500, **CT),
    "dicom, both": lambda: dicom(755 - GREY.astype(np.int16), "MONOCHROME1", **CT),
    "dicom, lookup": voi_table,
    "dicom, rle": lambda: dicom(DEEP * 257, syntax=pydicom.uid.RLELossless),
    "dicom, lossless jpeg": lossless_jpeg,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_pixels(form):
    assert np.abs(np.asarray(decode(FORMS[form]()), int) - GREY[..., None]).max() <= 1


@given(st.integers(-40_000, 90_000), st.integers(1, 200))
def test_deep_pixels_keep_their_order_and_contrast(offset, step):
    shown = np.asarray(decode(GREY.astype(int) * step + offset))[..., 0].ravel()
    assert (np.diff(shown.astype(int)) >= 0).all()
    assert len(set(shown)) >= 32


def test_12_bits_in_a_16_bit_file_fill_the_range():
    whole = np.arange(256, dtype=np.uint16).reshape(16, 16)
    shown = np.asarray(decode(encoded(Image.fromarray(whole * 16 + whole // 16))))
    assert np.array_equal(shown[..., 0], whole)


def test_slides_volumes_and_large_files_are_refused_by_name(monkeypatch):
    write_folders()
    image = Image.fromarray(GREY)
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 10**6)
    refused = {
        "a.SVS": (b"?", "is a whole-slide image"),
        "b.nii.gz": (b"?", "is a 3-D volume"),
        "c.tif": (encoded(image, "tiff", save_all=True, append_images=[image]), "holds several"),
        "d.dcm": (dicom(np.stack([DEEP] * 3)), "is a DICOM volume"),
        "e.png": (bytes(10**6 + 1), "is larger than 1 MB"),
        "f.png": (encoded(Image.new("1", (9000, 9000))), "has more than 80,000,000 pixels"),
        "g.dcm": (dicom(DEEP)[:-99], "is a DICOM file that cannot be read"),
    }
    for name, (content, _) in refused.items():
        Path("photos/0", name).write_bytes(content)
    with pytest.raises(StudyError) as error:
        build("photos")
    for name, (_, problem) in refused.items():
        assert f"0/{name} {problem}" in str(error.value)


def test_all_problems_of_images_and_table_come_in_one_message():
    write_folders()
    Path("photos/1/0.png").write_bytes(encoded(Image.fromarray(GREY)))
    Path("photos/1/cut.png").write_bytes(encoded(Image.fromarray(PICTURES[0]))[:300])
    Path("gold.csv").write_text("image,label\n0,a\n1,a\n1,b\ngone,b\n")
    with pytest.raises(StudyError) as error:
        build("photos", table="gold.csv")
    for problem in ("'0' could be", "lines 3 and 4 disagree", "named 'gone'", "cut.png is damaged"):
        assert problem in str(error.value)


def test_dicom_files_need_no_extension_and_keep_their_patients_together():
    for number in range(6):
        path = Path("scans", "ab"[number % 2], f"1.2.840.{number}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dicom(DEEP + number, PatientID=f"P{number // 2}"))
    for stray in ("DICOMDIR", "Thumbs.db", ".DS_Store", "~$gold.xlsx"):
        Path("scans", stray).write_text("?")
    assert sorted(build("scans").group) == [f"dicom patient P{n // 2}" for n in range(6)]
    assert len(set(build("scans", columns={"group": []}).group)) == 6


def test_no_archive_member_is_written_anywhere(tmp_path):
    names = ["../../outside/0.png", f"{tmp_path}/outside/1.png"]
    with zipfile.ZipFile("x.zip", "w") as zipped, tarfile.open("x.tar", "w") as tarred:
        for name, pixels in zip(names, PICTURES, strict=False):
            zipped.writestr(name, content := encoded(Image.fromarray(pixels)))
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tarred.addfile(member, io.BytesIO(content))
    Path("gold.csv").write_text("image,label\n0,../x\n1,/y\n")
    for archive in ("x.zip", "x.tar"):
        assert build(archive, table="gold.csv").labelled.all()
    assert not list(tmp_path.parents[1].rglob("outside"))


def write_workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbook_reads_as_its_csv():
    rows = [["Our labels"], [], [None, "Image", "Label"], [None, 1, "Benign"], [None, 10, None]]
    book = write_workbook([["Notes", "none"]], [*rows, [None, 2, "malignant "]])
    book.worksheets[2].merge_cells("A1:C1")
    book.worksheets[2].merge_cells("C4:C5")
    book.save("gold.XLSX")
    assert labels_of(build("photos", INDEX, "gold.XLSX")) == ["benign", "malignant", "benign", None]


def test_a_workbook_with_two_tables_or_none_is_explained():
    write_workbook(*[[["image", "label"], ["001", "a"]]] * 2).save("gold.xlsx")
    with pytest.raises(StudyError, match="'Sheet1', 'Sheet2' each list images"):
        build("photos", INDEX, "gold.xlsx")
    Path("gold.xlsx").write_text("image,label")
    with pytest.raises(StudyError, match="cannot be read as a workbook"):
        build("photos", INDEX, "gold.xlsx")


def test_lost_zeros_are_put_back_only_where_that_is_certain():
    with pytest.raises(StudyError, match="no image is named '1'"):
        from_table("image,label\n1,a\n02,b\n", {"001.png": 1, "02.png": 2})
    exact = from_table("image,label\n01,a\n1,b\n", {"01.png": 1, "1.png": 2})
    assert labels_of(exact) == ["a", "b"]


def test_a_later_batch_adds_labels_and_groups_but_overrules_none():
    first = "file,dx,Pt\n001,0,7\n002,1,8\n"
    settings = {"columns": {"group": ["Pt"]}, "classes": [("0", "benign"), ("1", "malignant")]}
    Path("more.csv").write_text("image,label,Pt\nb/010.jpg,Malignant,7\nb/é.png,,\n")
    dataset = from_table(first, more=["more.csv"], **settings)
    assert labels_of(dataset) == ["benign", "malignant", "malignant", None]
    assert dataset.group[0] == dataset.group[2]
    Path("more.csv").write_text("image,label\n001,1\n")
    with pytest.raises(StudyError, match=r"more\.csv: line 2 and earlier labels disagree"):
        from_table(first, more=["more.csv"], **settings)
