import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.repair.cleaning.image_changes import without_leaks

IMAGES = st.tuples(
    st.sampled_from(["train", "validation", "test"]), st.integers(0, 2), st.integers(0, 9)
)


@given(st.lists(IMAGES, min_size=1))
def test_each_group_ends_on_one_of_its_own_sides(images):
    sides, labels, groups = zip(*images, strict=True)
    found = without_leaks(sides, np.array(labels), np.array(groups))
    for group in set(groups):
        (side,) = {new for new, own in zip(found, groups, strict=True) if own == group}
        assert (side, group) in zip(sides, groups, strict=True)


def test_the_test_side_keeps_its_share_where_every_patient_leaks():
    rows = np.arange(200)
    found = without_leaks(
        ["test" if row % 5 == 0 else "train" for row in rows], rows // 100, rows // 5
    )
    assert (found[:100].count("test"), found[100:].count("test")) == (20, 20)
