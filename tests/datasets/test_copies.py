import shutil
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.copies.comparing import Comparison
from bovw_studio.datasets.copies.graphs import best_pairs, components
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.copies.sets import form_sets
from bovw_studio.datasets.discovery import list_dataset
from tests.audit.scenes import compressed, saved, scene


def find_duplicates(dataset, work):
    return tuple(tuple(sorted(each.rows)) for each in find_lookalikes(dataset, work).copies)


def scenes_of(dataset, work):
    return find_lookalikes(dataset, work).scenes_in(dataset, dataset)


def tilted(image, degrees, **options):
    return np.array(PIL.Image.fromarray(image).rotate(degrees, PIL.Image.BILINEAR, **options))


def photo(seed):
    """Shapes with corners, as keypoints need."""
    random, image = np.random.default_rng(seed), cv2.resize(scene(seed), (280, 210))
    for _ in range(90):
        corners = random.integers(0, (280, 210)) + random.integers(-16, 16, (3, 2))
        cv2.fillPoly(image, [corners], random.integers(20, 235, 3).tolist(), cv2.LINE_AA)
    return image


def with_a_box_at(image, place):
    return cv2.rectangle(image.copy(), (place, 90), (place + 14, 104), (0, 0, 0), -1)


@pytest.mark.parametrize(
    "alter",
    [
        np.copy,
        np.fliplr,
        np.flipud,
        lambda image: compressed(image, 35),
        lambda image: cv2.resize(image, None, fx=0.45, fy=0.45, interpolation=cv2.INTER_AREA),
        lambda image: cv2.resize(image[:, ::-1], (640, 640)),
        np.rot90,
        lambda image: image[30:180, 60:270],
        lambda image: tilted(image, 11),
        lambda image: tilted(image[10:, 20:][::-1], -25, expand=True, fillcolor="white"),
        lambda image: (0.6 * image).astype(np.uint8),
        lambda image: cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB),
    ],
    ids=[
        "identical",
        "mirrored",
        "upside down",
        "re-encoded",
        "smaller",
        "stretched",
        "turned",
        "cropped",
        "tilted",
        "all at once",
        "dimmed",
        "greyed",
    ],
)
def test_copies_are_grouped_across_categories(alter, tmp_path, work):
    originals = [photo(seed) for seed in range(8)]
    images = {"a": originals, "b": [alter(originals[2]), photo(9), alter(originals[5])]}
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


def test_two_tilts_of_one_picture_are_copies_though_their_black_corners_differ(tmp_path, work):
    images = {"a": [tilted(photo(0), 9), tilted(photo(0), -6)], "b": [tilted(photo(1), 9)]}
    assert find_duplicates(saved(tmp_path, work, images), work) == ((0, 1),)


def test_another_colour_on_a_small_part_is_no_copy(tmp_path, work):
    lights = [
        cv2.circle(photo(0), (90, 90), 12, colour, -1) for colour in ((250, 40, 40), (0, 175, 0))
    ]
    assert find_duplicates(saved(tmp_path, work, {"a": lights[:1], "b": lights[1:]}), work) == ()


def test_images_with_little_contrast_are_not_copies(tmp_path, work):
    faint = [120 + photo(seed) // 32 for seed in range(6)]
    assert find_duplicates(saved(tmp_path, work, {"a": faint[:3], "b": faint[3:]}), work) == ()


def test_a_crop_does_not_chain_two_images_that_differ_outside_it(tmp_path, work):
    one, other = with_a_box_at(photo(0), 10), with_a_box_at(photo(0), 40)
    (found,) = find_duplicates(saved(tmp_path, work, {"a": [one[:, 80:], one], "b": [other]}), work)
    assert found in ((0, 1), (0, 2))


def test_one_wrong_pair_does_not_join_two_sets():
    same = Comparison("copies", np.eye(2, 3), 0.1)

    def compare(one, other, affine):
        return same if one // 3 == other // 3 else Comparison("different", affine)

    pairs = dict.fromkeys([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)], same)
    sets = form_sets(pairs, dict.fromkeys(range(6), 1), compare)
    assert [sorted(each) for each in sets] == [[0, 1, 2], [3, 4, 5]]


def test_frames_are_a_group_unless_they_are_most_of_their_category(tmp_path, work):
    def video(seed, frames):
        return [with_a_box_at(photo(seed), 30 + 25 * at)[at:, 2 * at :] for at in range(frames)]

    images = {"a": [*video(0, 3), *map(photo, range(1, 6))], "b": [*video(7, 6), photo(8)]}
    dataset = saved(tmp_path, work, images)
    assert find_duplicates(dataset, work) == ()
    scenes = scenes_of(dataset, work)
    assert (scenes.groups, scenes.alike_categories) == (((0, 1, 2),), ("b",))


@given(st.sets(st.tuples(st.integers(0, 11), st.integers(12, 20))), st.integers(0, 2))
def test_the_best_pairs_are_few_and_join_all_that_was_joined(edges, per_image):
    pairs = np.array(sorted(edges), np.int64).reshape(-1, 2)
    kept = pairs[best_pairs(pairs, pairs.prod(axis=1) % 7, 21, per_image)]
    assert len(kept) <= 21 * (per_image + 1)
    assert components(kept, 21).tolist() == components(pairs, 21).tolist()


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
