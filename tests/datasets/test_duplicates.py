import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.duplicates import find_duplicates
from tests.audit.scenes import compressed, saved, scene


@pytest.mark.parametrize(
    "alter",
    [
        np.copy,
        np.fliplr,
        np.flipud,
        lambda image: compressed(image, 35),
        lambda image: cv2.resize(image, None, fx=0.45, fy=0.45, interpolation=cv2.INTER_AREA),
        lambda image: cv2.resize(image[:, ::-1], (640, 640)),
    ],
    ids=["identical", "mirrored", "upside down", "re-encoded", "smaller", "stretched"],
)
def test_copies_are_grouped_across_categories(alter, tmp_path, work):
    originals = [scene(seed) for seed in range(8)]
    images = {"a": originals, "b": [alter(originals[2]), scene(9), alter(originals[5])]}
    assert find_duplicates(saved(tmp_path, work, images), work) == ((2, 8), (5, 10))


def test_many_copies_of_one_picture_make_one_group(tmp_path, work):
    copies = [cv2.resize(scene(0), (160 + 4 * step, 120 + 3 * step)) for step in range(30)]
    dataset = saved(tmp_path, work, {"a": copies, "b": [scene(1)]})
    assert find_duplicates(dataset, work) == (tuple(range(30)),)


def test_small_objects_on_one_backdrop_are_not_copies(tmp_path, work):
    images = [np.full((200, 200, 3), 255, np.uint8) for _ in range(12)]
    for seed, image in enumerate(images):
        image[85:115, 85:115] = scene(seed)[:30, :30]
    assert find_duplicates(saved(tmp_path, work, {"a": images[:6], "b": images[6:]}), work) == ()


def test_a_scene_in_which_something_moved_is_no_copy(tmp_path, work):
    before, after = scene(0), scene(0)
    before[60:72, 40:52] = after[60:72, 60:72] = 0
    assert find_duplicates(saved(tmp_path, work, {"a": [before], "b": [after]}), work) == ()


def test_blank_images_are_copies_only_as_identical_files(tmp_path, work):
    blanks = [np.zeros((side, side, 3), np.uint8) for side in (1, 40, 90)]
    saved(tmp_path, work, {"a": blanks, "b": [np.zeros((1, 500, 3), np.uint8)]})
    shutil.copy(tmp_path / "a" / "001.jpg", tmp_path / "b" / "copy.jpg")
    dataset = check_dataset(list_dataset(tmp_path, work.progress), work)
    assert find_duplicates(dataset, work) == ((1, 4),)


def test_a_second_search_reads_no_image(tmp_path, work):
    dataset = saved(tmp_path, work, {"a": [scene(0), scene(1)], "b": [np.fliplr(scene(1))]})
    find_duplicates(dataset, work)
    shutil.rmtree(tmp_path / "a")
    assert find_duplicates(dataset, work) == ((1, 2),)


@pytest.mark.realdata
def test_handwritten_ones_are_not_copies(real_data, work):
    listed = list_dataset(real_data / "mnist", work.progress)
    ones = tuple(entry for entry in listed.entries if entry.category in ("1", "7"))
    assert find_duplicates(check_dataset(replace(listed, entries=ones), work), work) == ()
