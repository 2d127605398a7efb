"""The nodes that find and enlarge a subject, against the code that the app runs."""

from functools import cache

import cv2
import numpy as np
import onnxruntime
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bovw_studio.features import subjects
from bovw_studio.features.dinov2.shapes import CELLS, INPUT
from bovw_studio.features.networks.graph import Graph
from bovw_studio.features.subject_graph import INPUT_SIDE, enlarged, tidied
from bovw_studio.features.subjects import keeping

SNAKE = np.zeros((CELLS, CELLS), bool)
SNAKE[::2] = SNAKE[1::4, -1] = SNAKE[3::4, 0] = True


def session_of(add, outputs, side):
    model = add.model({INPUT: (1, 3, side, side)}, outputs)
    return onnxruntime.InferenceSession(model.SerializeToString())


@cache
def tidying():
    add = Graph()
    patches = add("Reshape", add("Gather", INPUT, np.array(0), axis=1), np.array([1, -1]))
    return session_of(add, {tidied(add, patches): (1, CELLS**2)}, CELLS)


def scattered(seed, share):
    return np.random.default_rng(seed).random((CELLS, CELLS)) < share


@given(st.builds(scattered, st.integers(0, 1_000), st.floats(0, 1)))
@example(SNAKE)
@example(~SNAKE)
def test_holes_and_strays_are_tidied_alike(mask):
    (found,) = tidying().run(None, {INPUT: np.tile(np.float32(mask), (1, 3, 1, 1))})
    np.testing.assert_array_equal(found.reshape(mask.shape), subjects.tidied(mask))


@pytest.mark.parametrize("box", [np.s_[3:6, 4:12], np.s_[:9, 13:], np.s_[:, :]])
def test_the_subject_is_cut_out_and_enlarged_alike(box):
    patches, add = np.zeros((CELLS, CELLS), bool), Graph()
    patches[box] = True
    blots = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    image = cv2.resize(blots, (INPUT_SIDE, INPUT_SIDE))
    batch = image.transpose(2, 0, 1)[None] / np.float32(255)
    session = session_of(add, {enlarged(add, INPUT, np.float32(patches)): batch.shape}, INPUT_SIDE)
    ((found,),) = session.run(None, {INPUT: batch})
    assert np.abs(255 * found.transpose(1, 2, 0) - keeping(patches).apply(image)).mean() < 1.5
