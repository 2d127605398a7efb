import gzip
import struct
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import file_of, is_file, read_bytes, read_image
from bovw_studio.errors import DatasetError, ImageError
from bovw_studio.work.progress import Progress

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"
DIGITS = np.arange(3 * 4 * 5, dtype=np.uint8).reshape(3, 4, 5)
NAMES = [
    "{set}-{kind}-idx{rank}-ubyte",
    "{set}-{kind}.idx{rank}-ubyte",
    "raw/{set}-{kind}-idx{rank}-ubyte.gz",
    "{set}_{kind}_idx{rank}_ubyte.GZ",
    "{set}-{kind}-idx{rank}-ubyte/{set}-{kind}.idx{rank}-ubyte",
]


def idx(values):
    values = np.asarray(values, np.uint8)
    return struct.pack(f">xxBB{values.ndim}I", 8, values.ndim, *values.shape) + values.tobytes()


def listing(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return list_dataset(root, Progress())


@given(
    images=arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=6)),
    name=st.sampled_from(NAMES),
    pack=st.sampled_from([bytes, gzip.compress]),
    test=st.sampled_from(["t10k", "test"]),
)
def test_idx_files_give_back_their_images_labels_and_split(images, name, pack, test):
    files, expected = {}, {}
    for part, prefix, values in (("train", "train", images), ("test", test, ~images)):
        file = name.format(set=prefix, kind="images", rank=3)
        files[file] = pack(idx(values))
        files[name.format(set=prefix, kind="labels", rank=1)] = pack(idx(values[:, 0, 0]))
        expected |= {f"{file}#{number}": (part, image) for number, image in enumerate(values)}
    with tempfile.TemporaryDirectory() as folder:
        dataset = listing(Path(folder), files)
        assert (set(dataset.positions), dataset.skipped) == (set(expected), ())
        for entry in dataset.entries:
            part, image = expected[entry.path]
            assert (entry.part, entry.category) == (part, str(image[0, 0]))
            assert np.array_equal(read_image(dataset.root, entry), np.dstack([image] * 3))


@given(
    victim=st.sampled_from([IMAGES, LABELS]),
    pack=st.sampled_from([bytes, gzip.compress]),
    data=st.data(),
)
def test_a_file_cut_anywhere_is_named(victim, pack, data):
    files = {IMAGES: pack(idx(DIGITS)), LABELS: pack(idx([0, 1, 2]))}
    files[victim] = files[victim][: data.draw(st.integers(0, len(files[victim]) - 1))]
    with tempfile.TemporaryDirectory() as folder, pytest.raises(DatasetError, match=victim):
        listing(Path(folder), files)


@given(position=st.integers(0, 15), flip=st.integers(1, 255))
def test_any_damage_to_the_header_is_named(position, flip):
    damaged = bytearray(idx(DIGITS))
    damaged[position] ^= flip
    with tempfile.TemporaryDirectory() as folder, pytest.raises(DatasetError, match=IMAGES):
        listing(Path(folder), {IMAGES: damaged, LABELS: idx([0, 1, 2])})


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({}, f"{IMAGES} has no file of labels"),
        ({LABELS: idx([0, 1])}, f"{IMAGES} holds 3 images, but {LABELS} holds 2 labels"),
        ({LABELS: idx(DIGITS)}, f"{LABELS}: not an IDX file of 8-bit labels"),
        ({LABELS: b"\0\0\x08\x01\xff\xff\xff\xff"}, "claims 4,294,967,295 bytes"),
        ({f"fashion/{IMAGES}": idx(DIGITS)}, "several datasets"),
    ],
)
def test_files_that_do_not_belong_together_are_named(tmp_path, others, message):
    with pytest.raises(DatasetError, match=message):
        listing(tmp_path, {IMAGES: idx(DIGITS), **others})


def test_a_packed_copy_beside_the_file_is_not_counted_twice(tmp_path):
    files = {IMAGES: idx(DIGITS), LABELS: idx([0, 1, 2])}
    files |= {f"{name}.gz": gzip.compress(content) for name, content in files.items()}
    dataset = listing(tmp_path, files)
    assert len(dataset.entries) == 3
    assert [item.path for item in dataset.skipped] == [f"{IMAGES}.gz", f"{LABELS}.gz"]


def test_an_entry_lies_in_its_idx_file(tmp_path):
    entry = listing(tmp_path, {IMAGES: idx(DIGITS), LABELS: idx([0, 1, 2])}).entries[0]
    assert (is_file(entry), read_bytes(tmp_path, entry)) == (False, None)
    assert file_of(tmp_path, entry.path) == tmp_path / IMAGES
    assert is_file(replace(entry, path="cat/photo#1"))


def test_a_replaced_file_spoils_only_the_images_that_differ(tmp_path, work):
    dataset = check_dataset(listing(tmp_path, {IMAGES: idx(DIGITS), LABELS: idx([0, 1, 2])}), work)
    same, changed, gone = dataset.entries
    (tmp_path / IMAGES).write_bytes(idx([DIGITS[0], DIGITS[2]]))
    assert read_image(tmp_path, same).shape == (same.rows, same.columns, 3) == (4, 5, 3)
    for entry in (changed, gone):
        with pytest.raises(ImageError, match="has changed"):
            read_image(tmp_path, entry)
    assert [entry.digest for entry in check_dataset(dataset, work).entries] == [
        same.digest,
        gone.digest,
    ]


@pytest.mark.realdata
def test_mnist_is_read_with_its_split(real_data, work):
    dataset = check_dataset(list_dataset(real_data / "mnist", Progress()), work)
    assert len(dataset.entries) == 70_000
    assert sum(entry.part == "test" for entry in dataset.entries) == 10_000
    first = dataset.entries[dataset.positions[f"{IMAGES}.gz#0"]]
    assert (first.category, first.rows, first.columns) == ("5", 28, 28)
