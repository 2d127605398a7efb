"""A cleaned copy reads back as it was written, and loses nothing on the way."""

import csv
import io
from collections import Counter

import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import example, given, settings
from hypothesis import strategies as st

import bovw_studio as bovw
from tests.datasets.forms import as_parquet, as_zip, pixels_of, png, put
from tests.small_projects import QUICK, save_image, stripes, with_frame

PIXELS = {"preset": "pixels", "pixel_side": 4, "classifiers": "gaussian_nb"}
LABELS = ["watch", "1", "a"] * 6
AWKWARD = [
    "NA",
    "a, watch",
    "1.0",
    "01",
    "Watch",
    "@eaDir",
    ".x",
    "a/b",
    "test",
    "[a]",
    "=1",
    "a;1",
]


def folders(root):
    return put(root, {f"{a}/{n}.png": png(pixels_of(n)) for n, a in enumerate(LABELS)})


def table(root):
    rows = "".join(f"{n}.png,{a},p{n // 2}\n" for n, a in enumerate(LABELS))
    images = {f"{n}.png": png(pixels_of(n)) for n in range(len(LABELS))}
    return put(root, images | {"labels.csv": f"file,label,patient\n{rows}".encode()})


def pack(root):
    records = [{"img": png(pixels_of(n)), "label": a} for n, a in enumerate(LABELS)]
    return put(root, {"a.parquet": as_parquet(records)})


@pytest.fixture(scope="module", params=[folders, table, pack])
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("round-trip")
    project = bovw.run(request.param(folder / "data"), **PIXELS)
    project.audit()
    project.save(folder / "p.bovw")
    return folder / "p.bovw"


@settings(max_examples=25)
@given(names=st.lists(st.sampled_from(AWKWARD) | st.text(max_size=5), min_size=1, max_size=3))
@example(names=AWKWARD)
def test_a_label_is_refused_at_once_or_else_read_back(saved, tmp_path_factory, names):
    project, copy = bovw.load(saved), tmp_path_factory.mktemp("copy")
    rows = project.table()
    project.edit(exclude=rows[-1]["path"])
    for row, name in zip(rows, names, strict=False):
        try:
            project.edit(relabel={row["path"]: name})
        except bovw.BovwError:
            continue
        row["label"] = name
    project.repair(copy, findings=[])
    assert bovw.scan(copy)["classes"] == Counter(row["label"] for row in rows[:-1])


@pytest.mark.parametrize("name", ["Watch", "1.0", "@eaDir", " a", ""])
def test_a_label_that_no_folder_can_hold_is_refused(tmp_path, name):
    project = bovw.run(folders(tmp_path), **PIXELS)
    with pytest.raises(bovw.BovwError):
        project.edit(relabel={"a/2.png": name})


def test_folders_with_awkward_names_outlast_a_table_of_sides(tmp_path):
    names = ["NA", "a, b", "a", "b", "1", "1.0"]
    files = {f"{names[n % 6]}/{n}.png": png(pixels_of(n)) for n in range(24)}
    files["people.json"] = (
        str([{"file": p, "patient": p} for p in files]).replace("'", '"').encode()
    )
    bovw.run(put(tmp_path / "data", files), **PIXELS).repair(tmp_path / "copy", split=True)
    assert bovw.scan(tmp_path / "copy")["classes"] == dict.fromkeys(names, 4)


def test_an_over_long_name_in_a_zip_is_shortened(tmp_path):
    files = {f"{a}/{n}.png": png(pixels_of(n)) for n, a in enumerate(LABELS)}
    files |= {f"a/{'x' * 300}.png": png(pixels_of(50)), f"{'y' * 300}/notes.md": b"Ours"}
    project = bovw.run(put(tmp_path / "data", {"a.zip": as_zip(files)}) / "a.zip", **PIXELS)
    project.repair(tmp_path / "copy")
    assert bovw.scan(tmp_path / "copy")["classes"] == {"watch": 6, "1": 6, "a": 7}


def test_masks_are_not_studied_and_go_into_the_copy_with_their_images(tmp_path):
    random, root = np.random.default_rng(0), tmp_path / "data"
    for n in range(12):
        save_image(stripes(n % 2, random), root / f"{'ab'[n % 2]}/{n}.png")
        mask = np.pad(np.full((20 + n, 30), 255, np.uint8), 20)
        save_image(mask, root / f"{'ab'[n % 2]}/{n}_mask.png")
    project = bovw.run(root, **PIXELS)
    assert len(project.table()) == 12
    project.edit(exclude="a/0.png")
    project.repair(tmp_path / "copy", findings=[])
    assert len([*(tmp_path / "copy").glob("*/*_mask.png")]) == 11
    assert bovw.scan(tmp_path / "copy")["classes"] == {"a": 5, "b": 6}


def framed(root, write):
    random = np.random.default_rng(0)
    for n in range(32):
        image = stripes(n % 2, random)
        (root / "ab"[n % 2]).mkdir(parents=True, exist_ok=True)
        write(root / f"{'ab'[n % 2]}/{n}", with_frame(image) if n % 2 else image, random)
    return bovw.run(root, **QUICK)


def test_a_crop_keeps_deep_values(tmp_path):
    def write(path, image, random):
        deep = image[..., 0].astype(np.uint16) * 16
        tifffile.imwrite(
            f"{path}.tif", deep + (deep > 0) * random.integers(16, size=deep.shape, dtype="u2")
        )

    framed(tmp_path / "data", write).repair(tmp_path / "copy", findings="frame")
    before, after = (tifffile.imread(tmp_path / each / "b/1.tif") for each in ("data", "copy"))
    assert after.min() > 0
    assert len(np.unique(after)) > 256
    assert np.isin(after, before).all()


def test_an_image_without_a_frame_keeps_its_whole_view(tmp_path):
    def write(path, image, _):
        if path.parent.name == "a":
            image[:3, :3] = 255, 0, 0
        save_image(image, path.with_suffix(".png"))

    framed(tmp_path / "data", write).repair(tmp_path / "copy", findings="frame")
    with PIL.Image.open(tmp_path / "copy/a/0.png") as picture:
        red, green, _ = picture.getpixel((0, 0))
    assert red > 200 > 50 > green


def test_a_crop_keeps_transparency(tmp_path):
    def write(path, image, _):
        alpha = np.full(image.shape[:2], 255, np.uint8)
        alpha[28:36, 36:44] = 0
        PIL.Image.fromarray(np.dstack([image, alpha])).save(f"{path}.png")

    framed(tmp_path / "data", write).repair(tmp_path / "copy", findings="frame")
    with PIL.Image.open(tmp_path / "copy/b/1.png") as picture:
        assert picture.convert("RGBA").getpixel((40, 32))[3] == 0


def test_a_repair_that_would_drop_bands_is_refused(tmp_path):
    def write(path, image, _):
        bands = np.dstack([image, image[..., :2]])
        tifffile.imwrite(f"{path}.tif", bands, photometric="minisblack", planarconfig="contig")

    with pytest.raises(bovw.BovwError, match="5 bands"):
        framed(tmp_path / "data", write).repair(tmp_path / "copy", findings="frame")
    assert not (tmp_path / "copy").exists()


def test_an_image_that_is_new_since_the_study_does_not_go_in_unrepaired(tmp_path):
    project = framed(
        tmp_path / "data", lambda path, image, _: save_image(image, path.with_suffix(".png"))
    )
    save_image(with_frame(stripes(1, np.random.default_rng(9))), tmp_path / "data/b/new.png")
    with pytest.raises(bovw.BovwError, match="Run the study again"):
        project.repair(tmp_path / "copy", findings="frame")


def test_a_repair_is_refused_once_the_labels_on_disk_have_changed(tmp_path):
    project, file = bovw.run(table(tmp_path), **PIXELS), tmp_path / "labels.csv"
    file.write_text(file.read_text().replace("0.png,watch", "0.png,a"))
    with pytest.raises(bovw.BovwError, match="relabelled"):
        project.repair(rerun=True)


def test_the_default_copy_mends_a_split_that_parts_patients(tmp_path):
    rows = "".join(
        f"{n}.png,{a},p{n // 2},{'test' if n % 4 == 3 or n > 11 else 'train'}\n"
        for n, a in enumerate(LABELS)
    )
    put(table(tmp_path / "data"), {"labels.csv": f"file,label,patient,split\n{rows}".encode()})
    bovw.run(tmp_path / "data", **PIXELS).repair(tmp_path / "copy")
    written = [*csv.DictReader(io.StringIO((tmp_path / "copy/labels.csv").read_text()))]
    assert len({(row["patient"], row["split"]) for row in written}) == 9
