import numpy as np
import pytest

from bovw_studio.evaluation.confusion import Confusion

CONFUSION = Confusion.of(np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 1, 0, 2]), 3)


def test_a_category_without_test_images_does_not_count_in_the_mean():
    assert CONFUSION.accuracy == pytest.approx(3 / 6)
    assert CONFUSION.mean_class_accuracy == pytest.approx((3 / 4 + 0) / 2)


def test_confused_pairs_add_both_ways_and_leave_out_clean_pairs():
    assert CONFUSION.confused_pairs(5) == [(0, 1, 2), (1, 2, 1)]
