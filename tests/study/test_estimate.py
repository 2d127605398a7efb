import pytest

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.study.estimate import estimate_stages, estimate_study
from bovw_studio.study.settings import Settings


@pytest.fixture
def dataset(demo_root, work):
    return check_dataset(list_dataset(demo_root, work.progress), work)


@pytest.mark.parametrize(
    ("preset", "seeks_copies", "is_a_range"),
    [("paper", False, False), ("standard", True, False), ("learned", True, True)],
)
def test_the_time_counts_copies_and_allows_for_a_slow_network(
    dataset, preset, seeks_copies, is_a_range
):
    settings = Settings.from_preset(preset)
    least, most = estimate_study(dataset, settings, 2)
    assert (least > sum(estimate_stages(dataset, settings, 2).values())) == seeks_copies
    assert (most > 3 * least) == is_a_range
