import json

import numpy as np
import PIL.Image
import pytest

import bovw_studio as bovw
from tests.small_projects import QUICK, write_stripes


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_stripes(tmp_path_factory.mktemp("api") / "stripes")


@pytest.fixture
def project(root):
    return bovw.run(root, **QUICK)


def test_the_package_offers_its_public_names_and_no_others():
    assert all(callable(getattr(bovw, name)) for name in bovw.__all__)
    assert set(bovw.__all__) <= set(dir(bovw))
    assert not hasattr(bovw, "current")


def test_results_are_plain_data(project, root):
    results = [bovw.scan(str(root)), project.results(), project.audit(), project.classify(root)]
    assert (
        json.loads(json.dumps(results, allow_nan=False))[1]["classifiers"]["pyramid"]["map"] > 0.9
    )
    assert repr(project) == "<Project of stripes, at study 1. Standard, 12 words>"


def test_single_values_and_numpy_numbers_serve_as_settings(root, tmp_path):
    bovw.run(root, classifiers="logistic", sizes=np.float32(2), words=np.int64(12)).save(
        tmp_path / "p"
    )
    settings = bovw.load(tmp_path / "p").results()["settings"]
    assert (settings["classifiers"], settings["sizes"], settings["words"]) == (
        ("logistic",),
        (2,),
        12,
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda project: project.run(word=3), "argument “word”. Did you mean “words”?"),
        (lambda project: project.run(n_estimators=3), "cannot take the argument “n_estimators”"),
        (lambda project: project.run(words="many"), "“words”. Input should be a valid integer"),
        (lambda project: project.run(sizes="2,4"), "“sizes”. Input should be a valid number"),
        (lambda project: project.audit(job=2), "Did you mean “jobs”?"),
        (lambda project: project.sweep([10.5]), "“words”. Input should be a valid integer"),
        (lambda project: project.repair(), "Give a folder"),
        (lambda project: project.edit(exclude="nothing.png"), "no image or category “nothing.png”"),
        (lambda project: project.edit(relabel={"down/down-0.png": ""}), "the name of a category"),
        (lambda project: project.explain(np.zeros((9, 9)), "down"), "must be uint8"),
        (lambda _: bovw.Project().results(), "no study yet"),
    ],
)
def test_a_wrong_keyword_or_value_gets_a_clear_error(project, call, words):
    with pytest.raises(bovw.BovwError) as refusal:
        call(project)
    assert words in str(refusal.value)


def test_a_project_refuses_a_second_dataset(project, tmp_path):
    with pytest.raises(bovw.BovwError, match="Start another"):
        project.run(write_stripes(tmp_path, count=3), **QUICK)


def test_edits_apply_to_the_next_run_and_the_earlier_study_stays(project):
    project.edit(exclude_categories="across", relabel={"down/down-0.png": "slanted"})
    sizes = project.run(**QUICK).results()["categories"]
    assert {name: sum(size.values()) for name, size in sizes.items()} == {"down": 15, "slanted": 17}
    assert len(project.select(1).results()["categories"]) == 3


def test_an_array_is_explained_like_its_file(project, root):
    path = root / "down" / "down-0.png"
    with PIL.Image.open(path) as image:
        heat = project.explain(np.array(image), "down")
    assert np.array_equal(heat, project.explain(path, "down"))


def test_a_listener_can_cancel_a_run_and_the_project_is_unchanged(project):
    progress = bovw.Progress(lambda status: "Training" in status.stage and progress.cancel())
    with pytest.raises(bovw.CancelledError):
        project.run(**QUICK, seed=77, progress=progress)
    assert list(project.studies()) == [1]
