import shutil

import pytest

import bovw_studio as bovw
from bovw_studio.errors import DatasetError, ImageError
from tests.small_projects import write_stripes


@pytest.fixture
def project(home):
    return bovw.load(home / "stripes.bovw").select(1)


def test_added_changed_and_removed_files_are_noticed(project, home):
    folder = home / "stripes" / "down"
    (folder / "down-2.png").rename(folder / "new.png")
    shutil.copy(folder / "down-4.png", folder / "down-3.png")
    assert project.changes() == {
        "added": ["down/new.png"],
        "changed": ["down/down-3.png"],
        "removed": ["down/down-2.png"],
        "relabelled": [],
    }


def test_no_heat_map_is_drawn_on_a_changed_image(project, home, tmp_path):
    write_stripes(home / "stripes", seed=1)
    with pytest.raises(ImageError, match="has changed"):
        project.explain("down/down-3.png", "down")
    files = project.export(tmp_path / "out", format="svg")
    assert not [path for path in files if path.name.startswith(("heat-map", "words"))]
    assert "48 images changed" in files[-1].read_text("utf-8")


@pytest.mark.parametrize(
    "work",
    [
        lambda project: project.audit(classifier="knn"),
        lambda project: project.sweep([4]),
        lambda project: project.repair(rerun=True),
    ],
    ids=["audit", "sweep", "repair"],
)
def test_work_on_the_images_is_refused_once_one_is_gone(project, home, work):
    (home / "stripes" / "down" / "down-2.png").unlink()
    with pytest.raises(DatasetError, match=r"1 image removed\. Run it again"):
        work(project)


def test_without_its_dataset_a_project_shows_results_classifies_and_exports(project, home):
    image = shutil.copy(home / "stripes" / "down" / "down-3.png", home)
    results, labels = project.results(), project.classify(image)
    project.save(home / "stripes.bovw")
    shutil.rmtree(home / "stripes")

    project = bovw.load(home / "stripes.bovw")
    assert project.results() == results
    assert project.classify(image) == labels
    assert project.explain(image, "down").shape == (64, 80)
    files = project.export(home / "out", format="svg")
    assert {"map.svg", "sweep.svg", "findings.csv"} <= {path.name for path in files}
    assert "The dataset could not be read" in files[-1].read_text("utf-8")
    with pytest.raises(DatasetError, match=r"no longer at .* locate"):
        project.run()
