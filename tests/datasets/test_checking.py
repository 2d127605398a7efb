import os
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from bovw_studio.datasets import checking
from bovw_studio.datasets.checking import Changes, changes_since, check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import read_bytes, read_image
from bovw_studio.errors import CancelledError, ImageError
from bovw_studio.work.progress import Progress

PATHS = ["cat/1.jpg", "cat/2.bmp", "dog/1.jpg", "dog/2.png"]


def draw(path, seed, **options):
    path.parent.mkdir(exist_ok=True)
    noise = np.random.default_rng(seed).integers(0, 256, (40, 60, 3), np.uint8)
    PIL.Image.fromarray(noise).save(path, **options)


def checked(root, work):
    return check_dataset(list_dataset(root, Progress()), work)


@pytest.fixture
def root(tmp_path):
    for seed, path in enumerate(PATHS):
        draw(tmp_path / path, seed)
    return tmp_path


@pytest.fixture
def decoded(monkeypatch):
    """The paths that checking has decoded."""
    paths, measure = [], checking.examine_file
    monkeypatch.setattr(
        checking, "examine_file", lambda f, name: paths.append(name) or measure(f, name)
    )
    return paths


def test_checking_gives_shapes_and_digests_of_content_alone(root, work):
    (root / "dog/copy.jpg").write_bytes((root / PATHS[0]).read_bytes())
    entries = checked(root, work).entries
    assert {(entry.rows, entry.columns) for entry in entries} == {(40, 60)}
    assert entries[0].digest == entries[-1].digest
    assert len({entry.digest for entry in entries}) == 4


@pytest.mark.parametrize("progressive", [False, True])
def test_bad_files_are_skipped_by_name(root, work, progressive):
    draw(root / "cat/cut.jpg", 9, progressive=progressive)
    os.truncate(root / "cat/cut.jpg", (root / "cat/cut.jpg").stat().st_size - 100)
    (root / "cat/empty.png").touch()
    dataset = checked(root, work)
    assert list(dataset.positions) == PATHS
    assert [(item.path, item.reason) for item in dataset.skipped] == [
        ("cat/cut.jpg", "the file is truncated or damaged"),
        ("cat/empty.png", "the file is empty"),
    ]


def test_only_changed_files_are_read_again(root, work, decoded):
    first = checked(root, work)
    decoded.clear()
    assert checked(root, work).entries == first.entries
    assert decoded == []
    draw(root / PATHS[2], 9)
    assert changes_since(first, check_dataset(first, work)) == Changes(changed=(PATHS[2],))
    assert decoded == [PATHS[2]]


def test_a_cancelled_check_resumes(tmp_path, work, decoded):
    for seed in range(200):
        draw(tmp_path / f"{seed}.bmp", seed)
    progress = Progress(lambda status: status.fraction and progress.cancel())
    with pytest.raises(CancelledError):
        checked(tmp_path, replace(work, progress=progress, jobs=1))
    assert len(checked(tmp_path, work).entries) == 200
    assert decoded.count("0.bmp") == 1


def test_changes_are_told_apart(root, work):
    then = checked(root, work)
    assert not changes_since(then, checked(root, work))
    draw(root / "cat/3.jpg", 8)
    draw(root / PATHS[1], 9)
    (root / PATHS[2]).unlink()
    now = checked(root, work)
    now = replace(now, entries=(*now.entries[:-1], replace(now.entries[-1], category="cat")))
    assert changes_since(then, now) == Changes(("cat/3.jpg",), *((path,) for path in PATHS[1:]))
    assert check_dataset(then, work).skipped[0].reason == "the file is missing"


@pytest.mark.parametrize("read", [read_image, read_bytes])
def test_an_image_that_changed_or_went_is_never_read_as_the_checked_one(root, work, read):
    changed, gone, *_ = checked(root, work).entries
    assert len(read(root, changed))
    draw(root / changed.path, 9)
    (root / gone.path).unlink()
    with pytest.raises(ImageError, match=r"cat/1\.jpg: the file has changed"):
        read(root, changed)
    with pytest.raises(ImageError, match=r"cat/2\.bmp: the file is missing"):
        read(root, gone)


def test_an_entry_reads_the_same_before_and_after_checking(root, work):
    before = list_dataset(root, Progress())
    images = [read_image(root, d.entries[0], 30) for d in (before, check_dataset(before, work))]
    assert images[0].shape == (20, 30, 3)
    assert np.array_equal(*images)
