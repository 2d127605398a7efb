import cv2
import numpy as np
import pytest

from bovw_studio.datasets.decoding import decode_image
from bovw_studio.features.grid import grid_shape
from bovw_studio.features.sift import LENGTH, dense_sift

SIZES = [1, 2.67, 4]


def opencv_sift(image, step, size):
    rows, columns = (range(0, side, step) for side in image.shape[:2])
    points = [cv2.KeyPoint(column, row, size, 0) for row in rows for column in columns]
    planes = [cv2.SIFT.create().compute(plane, points)[1] for plane in cv2.split(image)]
    return np.array(planes).transpose(1, 0, 2).reshape(-1, LENGTH)


def share_within_one(images, size, step=6):
    gaps = [
        np.abs(dense_sift(image, step, size).reshape(-1, LENGTH) - opencv_sift(image, step, size))
        for image in images
    ]
    return np.mean(np.concatenate(gaps).max(axis=1) <= 1)


@pytest.mark.parametrize("size", SIZES)
def test_descriptors_of_drawn_images_match_opencv(demo_root, size):
    images = [decode_image(path, 640) for path in sorted(demo_root.glob("*/*_001.jpg"))[::2]]
    assert share_within_one(images, size) >= 0.99


@pytest.mark.realdata
@pytest.mark.parametrize("size", SIZES)
def test_descriptors_of_photographs_match_opencv(real_data, size):
    paths = sorted(real_data.glob("caltech101/*/*0001.jpg"))[::10]
    assert share_within_one([decode_image(path, 640) for path in paths], size) >= 0.99


@pytest.mark.parametrize(("shape", "step"), [((37, 41), 1), ((10, 900), 6), ((900, 10), 50)])
def test_odd_shapes_and_steps_match_opencv(shape, step):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 1), np.uint8)
    assert share_within_one([noise], 2, step) >= 0.99


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 50), (50, 1), (2, 50), (50, 2)])
def test_an_image_with_no_inner_pixel_has_empty_descriptors(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    descriptors = dense_sift(noise, 6, 4)
    assert descriptors.shape == (*grid_shape(*shape, 6), 3 * LENGTH)
    assert not descriptors.any()


@pytest.mark.parametrize("level", [0, 77, 255])
@pytest.mark.parametrize("side", [40, 45, 67])
def test_a_blank_image_is_flat_but_for_the_rounding_that_opencv_sees_too(level, side):
    blank = np.full((side, side, 1), level, np.uint8)
    assert share_within_one([blank], 1) == 1
    assert not dense_sift(blank, 6, 1, min_contrast=0.01).any()


def test_faint_noise_is_flat_under_a_minimum_contrast_and_an_edge_is_not():
    image = np.random.default_rng(0).integers(100, 102, (60, 60, 1), np.uint8)
    image[:, 48:] += 60
    described = dense_sift(image, 6, 2, min_contrast=1).any(axis=-1)
    assert not described[:, :5].any()
    assert described[:, 8].all()
