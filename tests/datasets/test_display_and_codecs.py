"""DICOM's ways to state how it is shown, and compressions that Pillow lacks."""

import io
from pathlib import Path

import numpy as np
import pydicom
import pytest

from bovw_studio.datasets.decoding import decode_file, decode_image
from tests.datasets.forms import as_dicom, as_tiff, pixels_of

GREY = pixels_of(0)
WIDE = GREY.astype(np.uint16)
WINDOW = {"WindowCenter": 40, "WindowWidth": 256}
PUBLIC = Path(pydicom.__file__).parent / "data/test_files"


def item(**tags):
    found = pydicom.Dataset()
    found.update(tags)
    return found


def by_table(kind, data):
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [4096, 0, 8])
    table.add_new("LUTData", kind, data)
    return as_dicom(16 * WIDE, VOILUTSequence=[table])


def enhanced(groups):
    rescale = item(RescaleSlope=1, RescaleIntercept=-1024)
    group = item(PixelValueTransformationSequence=[rescale], FrameVOILUTSequence=[item(**WINDOW)])
    return as_dicom(WIDE + 936, **{groups: [group]})


ENTRIES = np.arange(4096) // 16
DICOM = {
    "a table of numbers": by_table("US", ENTRIES.tolist()),
    "a table of words": by_table("OW", ENTRIES.astype("<u2").tobytes()),
    "a table of bytes": by_table("OW", ENTRIES.astype("u1").tobytes()),
    "a falling slope": as_dicom(3159 - WIDE, RescaleSlope=-1, RescaleIntercept=3071, **WINDOW),
    "shared groups": enhanced("SharedFunctionalGroupsSequence"),
    "groups by frame": enhanced("PerFrameFunctionalGroupsSequence"),
    "inverse": as_dicom(
        255 - WIDE, PresentationLUTShape="INVERSE", WindowCenter=128, WindowWidth=256
    ),
}


@pytest.mark.parametrize("way", DICOM)
def test_dicom_is_shown_as_its_tags_ask(way):
    assert np.array_equal(decode_file(io.BytesIO(DICOM[way]), way)[..., 0], GREY)


@pytest.mark.parametrize(
    ("compressed", "plain", "within"),
    [
        ("MR_small_jpeg_ls_lossless", "MR_small", 0),
        ("SC_rgb_jpeg_gdcm", "SC_rgb_rle", 0),
        ("SC_rgb_jls_lossy_line", "SC_rgb_rle", 2),
    ],
)
def test_pydicoms_public_files_decode_as_their_plain_twins_do(compressed, plain, within):
    first, second = (
        decode_image(PUBLIC / f"{name}.dcm").astype(int) for name in (compressed, plain)
    )
    assert np.abs(first - second).mean() <= within


@pytest.mark.parametrize("compression", ["zstd", "png", "jpeg2000", "jpegxl", "lerc", "lzma"])
def test_an_8_bit_tiff_is_read_in_any_compression_that_imagecodecs_has(compression):
    colour = np.dstack([*map(pixels_of, range(3))])
    assert np.array_equal(
        decode_file(io.BytesIO(as_tiff(colour, compression=compression)), "a"), colour
    )
    palette = 257 * np.arange(256, dtype=np.uint16)[::-1] * np.ones((3, 1), np.uint16)
    file = as_tiff(GREY, compression=compression, photometric="palette", colormap=palette)
    assert np.array_equal(decode_file(io.BytesIO(file), "a")[..., 0], 255 - GREY)
