import numpy as np
from sklearn.neighbors import NearestNeighbors

from bovw_studio.explore import image_map
from bovw_studio.explore.collection import Collection
from bovw_studio.explore.image_map import ReducedSpace
from bovw_studio.work.progress import Progress
from tests.explore.scenes import write_batch
from tests.small_projects import current


def test_like_images_lie_together_also_where_most_are_only_placed(project, home, monkeypatch):
    monkeypatch.setattr(image_map, "_LANDMARKS", 70)
    rows = project.map(home / "map.csv")
    places = np.array([(row["x"], row["y"]) for row in rows])
    kinds = np.array([row["label"] + str(".odd" in row["path"]) for row in rows])
    nearest = NearestNeighbors(n_neighbors=1).fit(places).kneighbors()[1][:, 0]
    assert np.mean(kinds[nearest] == kinds) > 0.95
    assert np.abs(places - 0.5).max() <= 0.5001
    assert len((home / "map.csv").read_text().splitlines()) == len(rows) + 1


def test_an_image_finds_its_like_from_within_or_without(project, home):
    own = next((home / "data/lamp").glob("*.odd.png"))
    for image in (own, next(write_batch(home / "new", ["odd"]).iterdir())):
        found = project.search(like=image, top=10)
        assert [".odd" in each["path"] for each in found] == [True] * 10
        assert found[0]["score"] > found[-1]["score"] > 0
    assert project.search(like=f"lamp/{own.name}")[0]["path"] == f"lamp/{own.name}"


def test_the_windows_quick_search_agrees_with_the_plain_one(project):
    study = current(project).study
    collection = Collection.of(study, "mine", np.zeros(180))
    rows = collection.like(np.array([7]), ReducedSpace.of(study, Progress()))
    plain = project.search(like=study.dataset.entries[7].path)
    assert [study.dataset.entries[row].path for row in rows[:20]] == [e["path"] for e in plain]
