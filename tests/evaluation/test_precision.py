import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from bovw_studio.evaluation.precision import average_precision, resampled_average_precision

tied = st.integers(-2, 2).map(float)
rankings = st.lists(
    st.tuples(tied | st.floats(-1e9, 1e9), st.booleans()), min_size=1, max_size=40
).filter(lambda images: any(positive for _, positive in images))


@given(rankings)
def test_average_precision_equals_scikit_learns(images):
    scores, positive = map(np.array, zip(*images, strict=True))
    expected = average_precision_score(positive, scores)
    assert average_precision(scores, positive) == pytest.approx(expected)


@given(rankings)
def test_resampled_average_precision_equals_that_of_each_sample(images):
    scores, positive = map(np.array, zip(*images, strict=True))
    random = np.random.default_rng(len(images))
    draws, rows = random.integers(0, 3, (50, 12), np.uint8), random.permutation(50)[: len(images)]
    samples = [np.repeat(np.arange(len(rows)), times) for times in draws[rows].T]
    expected = [
        average_precision(scores[drawn], positive[drawn]) if positive[drawn].any() else np.nan
        for drawn in samples
    ]
    found = resampled_average_precision(scores, positive, draws, rows)
    np.testing.assert_allclose(found, expected, rtol=1e-5)
