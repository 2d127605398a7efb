import io
import json

import cv2
import numpy as np
import PIL.Image
import pillow_heif
import pytest

import bovw_studio as bovw
from benchmarks.planting import decode_bytes
from bovw_studio.datasets.decoding import examine_file
from bovw_studio.errors import ImageError
from bovw_studio.features import pixels as pixel_features
from bovw_studio.study.classify import working_image
from tests.datasets.forms import as_dicom, as_tiff, png, put

ROWS, COLUMNS = np.mgrid[:48, :64]
GREY = np.clip(COLUMNS * 5 + ROWS - 30, 0, 255).astype(np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
DEEP = GREY.astype(np.uint16) * 16
PIXELS = {"preset": "pixels", "pixel_side": 8}


def with_corner(values, value):
    changed = values.copy()
    changed[0, 0] = value
    return changed


def scene(number):
    noise = np.random.default_rng(number).uniform(0, 1, (12, 12))
    return cv2.resize(noise, (64, 64), interpolation=cv2.INTER_LINEAR)


FOUR_BANDS = np.dstack([COLOUR, 255 - GREY[::-1] // 2 - 20])
NO_DATA = [(42113, "s", 0, "60000", True)]
FILES = {
    "planar": (
        as_tiff(np.moveaxis(COLOUR / 255, 2, 0), photometric="rgb", planarconfig="separate"),
        COLOUR,
    ),
    "float64": (as_tiff(GREY / 255), GREY),
    "big-endian BigTIFF": (as_tiff(DEEP, byteorder=">", bigtiff=True), GREY),
    "13 bands": (
        as_tiff(
            np.dstack([COLOUR] + [GREY] * 10).astype("u2") * 16,
            photometric="minisblack",
            planarconfig="contig",
        ),
        COLOUR,
    ),
    "channels as pages": (
        as_tiff(np.moveaxis(COLOUR, 2, 0), imagej=True, metadata={"axes": "CYX"}),
        COLOUR,
    ),
    "rows as pages": (as_tiff(np.dstack([COLOUR, COLOUR]) / 255, photometric="minisblack"), COLOUR),
    "min-is-white": (as_tiff(65535 - GREY.astype("u2") * 257, photometric="miniswhite"), GREY),
    "infrared called alpha": (as_tiff(FOUR_BANDS, photometric="rgb", extrasamples=[2]), COLOUR),
    "deep infrared": (
        as_tiff(FOUR_BANDS.astype("u2") * 16, photometric="rgb", extrasamples=[0]),
        COLOUR,
    ),
    "no-data tag": (
        as_tiff(np.where(GREY == 0, 60000, DEEP).astype("u2"), extratags=NO_DATA),
        GREY,
    ),
    "no-data fill": (as_tiff(np.where(GREY == 0, -3.4e38, GREY / 255).astype("f4")), GREY),
    "offset": (as_tiff(33000 + DEEP), GREY),
    "kelvins": (as_tiff(293 + GREY.astype("f4") / 25), GREY),
    "hot pixel": (as_tiff(with_corner(DEEP, 65535)), GREY),
    "turned": (as_tiff(np.rot90(DEEP), extratags=[(274, "H", 1, 6, True)]), GREY),
    "DICOM": (as_dicom(DEEP), GREY),
    "DICOM, MONOCHROME1": (as_dicom(4095 - DEEP, "MONOCHROME1"), GREY),
    "DICOM, RGB": (as_dicom(COLOUR, "RGB", 8), COLOUR),
    "DICOM, frames": (as_dicom(np.stack([DEEP, DEEP // 2])), GREY),
    "DICOM, rescaled and windowed": (
        as_dicom(
            GREY.astype("u2") + 500,
            RescaleSlope=2,
            RescaleIntercept=-1024,
            WindowCenter=[231, 0],
            WindowWidth=[256, 9],
        ),
        np.clip(2 * GREY.astype(int) - 127, 0, 255),
    ),
    "DICOM, windowed MONOCHROME1": (
        as_dicom(255 - GREY.astype("u2"), "MONOCHROME1", WindowCenter=128, WindowWidth=256),
        GREY,
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_scientific_file_shows_its_picture(kind):
    data, expected = FILES[kind]
    assert np.abs(decode_bytes(data, "x") - np.atleast_3d(expected).astype(int)).mean() < 1


def test_true_transparency_in_a_tiff_is_laid_on_white():
    alpha = np.where(COLUMNS < 32, 0, 255).astype(np.uint8)
    data = as_tiff(np.dstack([COLOUR // 2, alpha]), photometric="rgb", extrasamples=[2])
    assert (decode_bytes(data, "x") == np.where(alpha[..., None], COLOUR // 2, 255)).all()


def test_a_white_shape_on_transparency_stays_visible():
    alpha = np.where(np.hypot(ROWS - 24, COLUMNS - 32) < 15, 255, 0).astype(np.uint8)
    data = png(np.dstack([np.full_like(COLOUR, 255), alpha]))
    assert (decode_bytes(data, "x")[..., 0] == alpha).all()


def test_a_heic_is_checked_by_its_image_and_not_its_thumbnail():
    noise = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    pillow_heif.from_pillow(PIL.Image.fromarray(noise)).save(file := io.BytesIO(), thumbnails=[64])
    data = bytearray(file.getvalue())
    start = data.index(b"mdat") + 4
    data[start : start + 64] = b"\xff" * 64
    with pytest.raises(ImageError, match="damaged"):
        examine_file(io.BytesIO(data), "x")


def dim_and_bright(root, gain_in_test=1):
    files = {}
    for n in range(48):
        name, side = ("dim", "bright")[n % 2], ("train", "test")[n >= 32]
        gain = (500, 2000)[n % 2] * (gain_in_test if side == "test" else 1)
        files[f"{side}/{name}/{n}.tif"] = as_tiff((9000 + gain * scene(n)).astype("u2"))
    return put(root, files)


def test_one_range_from_the_training_images_serves_the_study_and_dropped_files(tmp_path):
    bovw.run(dim_and_bright(tmp_path / "a"), project=tmp_path / "a.bovw", **PIXELS)
    project = bovw.load(tmp_path / "a.bovw")
    study = project._record.study
    other = bovw.run(dim_and_bright(tmp_path / "b", gain_in_test=9), **PIXELS)._record.study
    assert study.dataset.rendering == other.dataset.rendering
    row = study.dataset.positions["test/dim/32.tif"]
    assert 20 < study.read(row).mean() < 45
    dropped = working_image(study, tmp_path / "a/test/dim/32.tif")
    assert np.array_equal(dropped, study.read(row))
    assert "brightness" in {finding["kind"] for finding in project.audit()["findings"]}


def test_a_repaired_deep_image_stays_deep(tmp_path):
    project = bovw.run(dim_and_bright(tmp_path / "set"), **PIXELS)
    project.repair(tmp_path / "clean", findings="brightness")
    dim, bright = (
        cv2.imread(tmp_path / "clean/train" / path, cv2.IMREAD_UNCHANGED)
        for path in ("dim/0.tif", "bright/1.tif")
    )
    assert dim.min() >= 9000
    assert dim.mean() == pytest.approx(bright.mean(), abs=100)


def test_a_patient_is_a_group_and_is_named_nowhere(tmp_path):
    files = {
        f"{'ab'[n % 2]}/{n}.dcm": as_dicom(
            (4000 * scene(n)).astype("u2"), PatientID=f"MRN77{n // 4}", PatientName="Doe^Jane"
        )
        for n in range(32)
    }
    project = bovw.run(put(tmp_path / "set", files), **PIXELS)
    rows = project.table()
    assert len({row["group"] for row in rows}) == len({(r["group"], r["split"]) for r in rows}) == 8
    said = json.dumps([rows, project.audit(), project.results(), bovw.scan(tmp_path / "set")])
    assert "MRN77" not in said
    assert "Doe" not in said


def test_a_table_of_series_does_not_part_a_patient(tmp_path):
    files = {
        f"{'ab'[n % 2]}/{n}.dcm": as_dicom((4000 * scene(n)).astype("u2"), PatientID=f"P{n // 4}")
        for n in range(16)
    }
    rows = [f"{path},{path[0]},s{n // 2}" for n, path in enumerate(files)]
    files["labels.csv"] = "\n".join(["file,label,series_id", *rows]).encode()
    assert bovw.scan(put(tmp_path, files))["groups"] == 4


def test_masks_and_blanks_are_reported_and_left_out_by_one_choice(tmp_path):
    photos = {f"{'ab'[n % 2]}/{n}.png": png((255 * scene(n)).astype("u1")) for n in range(6)}
    photos["a/0_mask.png"] = png((255 * scene(9)).astype("u1"))  # Of someone who wears one.
    mask = png(np.where(GREY > 99, 255, 0).astype("u1"))
    odd = {"a/2_mask.png": mask, "b/masks/1.png": mask, "b/empty.png": png(0 * GREY)}
    masks, blanks = bovw.scan(put(tmp_path, photos | odd))["warnings"]
    assert ("2 images" in masks, "b/empty.png" in blanks) == (True, True)
    found = bovw.scan(tmp_path, skip_masks_and_blanks=True)
    assert ({item["path"] for item in found["skipped"]}, found["warnings"]) == (set(odd), [])


def test_a_file_that_fails_after_the_check_does_not_stop_the_study(tmp_path, monkeypatch):
    read_image = pixel_features.read_image

    def failing(root, entry, side):
        if entry.path == "train/dim/2.tif":
            raise ImageError(entry.path, "the file is truncated or damaged")
        return read_image(root, entry, side)

    monkeypatch.setattr(pixel_features, "read_image", failing)
    results = bovw.run(
        dim_and_bright(tmp_path / "set"), cache_dir=tmp_path / "c", **PIXELS
    ).results()
    assert [item["path"] for item in results["skipped"]] == ["train/dim/2.tif"]
