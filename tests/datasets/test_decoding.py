import io
import struct
import time
import zlib

import cv2
import numpy as np
import PIL.Image
import pillow_heif
import pytest

from benchmarks.planting import decode_bytes
from bovw_studio.datasets.decoding import decode_image, examine_file, scale_down
from bovw_studio.datasets.pixels.raster import MAX_PIXELS
from bovw_studio.errors import ImageError

ROWS, COLUMNS = np.mgrid[:48, :64]
PICTURE = np.dstack([ROWS * 5, COLUMNS * 4, 255 - ROWS - COLUMNS]).astype(np.uint8)
FORMATS = ["JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "HEIF", "PPM"]
STORED_FOR_ORIENTATION = {
    1: PICTURE,
    2: PICTURE[:, ::-1],
    3: PICTURE[::-1, ::-1],
    4: PICTURE[::-1],
    5: PICTURE.swapaxes(0, 1),
    6: np.rot90(PICTURE),
    7: PICTURE[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(PICTURE, -1),
}


def encoded(picture, kind, **options):
    if isinstance(picture, np.ndarray):
        picture = PIL.Image.fromarray(picture)
    file = io.BytesIO()
    if kind == "HEIF":  # The product has only a decoder.
        pillow_heif.from_pillow(picture).save(file, **options)
    else:
        picture.save(file, kind, **options)
    return file.getvalue()


def png_chunk(kind, content):
    checksum = zlib.crc32(kind + content)
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", checksum)


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def measured(data):
    facts = examine_file(io.BytesIO(data), "x")
    return facts.rows, facts.columns


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_gives_writable_rgb_whatever_its_extension(kind, tmp_path):
    path = tmp_path / "picture.TXT"
    path.write_bytes(encoded(PICTURE, kind))
    image = decode_image(path)
    assert difference(image, PICTURE) < 5
    assert image.dtype == np.uint8
    assert image.flags.c_contiguous
    assert image.flags.writeable


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_file_is_refused_by_name(kind):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    data = encoded(noise, kind)
    data = data[: len(data) * 2 // 3]
    with pytest.raises(ImageError, match=r"cut: .*(truncated|not a readable)"):
        decode_bytes(data, "cut")
    with pytest.raises(ImageError):
        measured(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
def test_every_exif_orientation_comes_out_upright(kind, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    data = encoded(STORED_FOR_ORIENTATION[orientation], kind, exif=exif.tobytes())
    assert difference(decode_bytes(data, "x"), PICTURE) < 5
    assert difference(decode_bytes(data, "x", 8), scale_down(PICTURE, 8)) < 5
    assert measured(data) == (48, 64)


def test_damaged_exif_spoils_nothing():
    data = encoded(PICTURE, "PNG", exif=b"Exif\0\0nonsense")
    assert np.array_equal(decode_bytes(data, "x"), PICTURE)


@pytest.mark.parametrize("extension", [".png", ".tif"])
@pytest.mark.parametrize("white", [1023, 4095, 65535])
@pytest.mark.parametrize("channels", [[2], [0, 1, 2]], ids=["grey", "colour"])
def test_deep_integers_look_like_the_same_picture_in_8_bits(extension, white, channels):
    deep = np.rint(PICTURE[..., channels[::-1]] * (white / 255)).astype(np.uint16)
    image = decode_bytes(cv2.imencode(extension, deep)[1].tobytes(), "x")
    assert (image == PICTURE[..., channels]).all()


@pytest.mark.parametrize("white", [1, 255, 4095])
@pytest.mark.parametrize("channels", [[2], [0, 1, 2]], ids=["grey", "colour"])
def test_floats_look_like_the_same_picture_in_8_bits(white, channels):
    deep = (PICTURE[..., channels[::-1]] * (white / 255)).astype(np.float32)
    data = cv2.imencode(".tif", deep, [cv2.IMWRITE_TIFF_COMPRESSION, 1])[1].tobytes()
    assert (decode_bytes(data, "x") == PICTURE[..., channels]).all()
    assert measured(data) == (48, 64)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([-2, 0, 2], [0, 128, 255]),
        ([-3, -2, -1], [0, 128, 255]),
        ([np.nan, -np.inf, 0.5, np.inf], [0, 0, 128, 255]),
        ([np.nan, np.nan], [0, 0]),
        ([0, 0], [0, 0]),
    ],
)
def test_signed_and_undefined_floats_are_shown(values, expected):
    image = decode_bytes(encoded(np.float32([values]), "TIFF"), "x")
    assert image[0, :, 0].tolist() == expected


def test_transparency_is_laid_on_white():
    pixels = np.uint8([[[9, 9, 9, 0], [0, 0, 0, 128], [9, 8, 7, 255]]])
    image = decode_bytes(encoded(pixels, "PNG"), "x")
    assert image[0].tolist() == [[255, 255, 255], [127, 127, 127], [9, 8, 7]]
    keyed = encoded(np.uint16([[0, 40000]]), "PNG", transparency=0)
    assert decode_bytes(keyed, "x")[0, :, 0].tolist() == [255, 156]


@pytest.mark.parametrize("kind", ["GIF", "PNG", "TIFF", "WEBP", "MPO"])
def test_an_animation_gives_its_first_frame(kind):
    red, blue = (PIL.Image.new("RGB", (16, 16), colour) for colour in ("red", "blue"))
    data = encoded(red, kind, save_all=True, append_images=[blue])
    assert difference(decode_bytes(data, "x"), np.asarray(red)) < 3


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF")])
def test_other_colour_spaces_become_rgb(mode, kind):
    data = encoded(PIL.Image.fromarray(PICTURE).convert(mode), kind)
    assert difference(decode_bytes(data, "x"), PICTURE) < 3
    assert measured(data) == (48, 64)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((1, 1), (1, 1)),
        ((10, 10_000), (1, 320)),
        ((200, 100), (200, 100)),
        ((2001, 1503), (320, 240)),
    ],
)
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_images_are_only_scaled_down_and_keep_a_pixel(kind, shape, expected):
    data = encoded(np.zeros(shape, np.uint8), kind)
    assert decode_bytes(data, "x", 320).shape == (*expected, 3)
    assert measured(data) == shape


def test_scaling_averages_areas():
    stripes = np.tile(np.uint8([0, 0, 0, 200])[:, None], (16, 4, 3))
    assert (scale_down(stripes, 4) == 50).all()


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_an_image_past_the_limit_is_refused_from_its_header(side):
    assert side**2 > MAX_PIXELS
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    with pytest.raises(ImageError, match="limit of 120 megapixels"):
        decode_bytes(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b""), "x")


def test_a_50_megapixel_photo_is_decoded_at_a_fraction_of_its_size():
    data = encoded(PIL.Image.new("L", (8660, 5774), 90), "JPEG")
    began = time.thread_time()
    assert (decode_bytes(data, "x", 320) == np.full((213, 320, 3), 90)).all()
    assert time.thread_time() - began < 1


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "missing"),
        (b"", "empty"),
        (b"<html>", "not a readable"),
        (encoded(PICTURE, "PCX"), "not a"),
    ],
    ids=["missing", "empty", "text", "other format"],
)
def test_what_is_not_an_image_gets_a_reason(content, reason, tmp_path):
    path = tmp_path / "a.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ImageError, match=reason) as caught:
        decode_image(path)
    assert caught.value.path == str(path)


@pytest.mark.realdata
def test_every_sample_image_opens_at_its_measured_size(real_data):
    files = [path for path in (real_data / "formats").rglob("*.*") if path.is_file()]
    images = [path for path in files if path.suffix not in (".txt", ".README", ".LICENSE", ".md")]
    assert len(images) > 200
    for path in images:
        assert decode_image(path).shape == (*measured(path.read_bytes()), 3), path


@pytest.mark.realdata
@pytest.mark.parametrize("number", range(9))
def test_the_sample_orientations_come_out_upright(real_data, number):
    folder = real_data / "formats" / "exif-orientation-examples"
    upright, other = (decode_image(folder / f"Landscape_{n}.jpg", 150) for n in (1, number))
    assert difference(upright, other) < 3


@pytest.mark.realdata
def test_one_picture_is_identical_in_every_lossless_format(real_data):
    folder = real_data / "formats" / "pillow"
    expected = decode_image(folder / "hopper.png")
    for name in ("hopper.bmp", "hopper.tif", "hopper_lzw.tif"):
        assert np.array_equal(decode_image(folder / name), expected)
    assert difference(decode_image(folder / "hopper.Lab.tif"), expected) < 6


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["12in16bit.tif", "16bit.MM.cropped.tif", "10ct_32bit_128.tiff"])
def test_deep_samples_are_neither_white_nor_black(real_data, name):
    image = decode_image(real_data / "formats" / "pillow" / name)
    assert np.ptp(image) >= 64
    assert image.mean() < 200
