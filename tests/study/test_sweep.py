import pytest

from bovw_studio.errors import SettingsError
from bovw_studio.study.sweep import run_sweep


def test_each_point_of_a_sweep_equals_a_study_of_that_size(write_images, run, work):
    root = write_images({"a": 12, "b": 12, "c": 12})
    sweep = run_sweep(run(root, classifiers=["knn"]), [20, 6, 20], work)
    assert sweep.words == (6, 20)
    for at, words in enumerate(sweep.words):
        work.cache.folder.joinpath("stages").rename(work.cache.folder / str(at))
        for name, result in run(root, classifiers=["knn"], words=words).results.items():
            assert sweep.maps[name][at] == result.measures.map
            assert sweep.intervals[name][at] == result.measures.map_interval


def test_a_sweep_that_cannot_run_is_refused(demo_study, digits_study, work):
    with pytest.raises(SettingsError, match="no vocabulary"):
        run_sweep(digits_study, [10], work)
    with pytest.raises(SettingsError, match="at least one"):
        run_sweep(demo_study, [], work)
    with pytest.raises(SettingsError, match="between"):
        run_sweep(demo_study, [1], work)
