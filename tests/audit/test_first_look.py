import shutil

import numpy as np

import bovw_studio as bovw
from bovw_studio.checks.first_look import first_look
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.study.settings import Settings
from bovw_studio.work.workers import working
from tests.datasets.forms import pixels_of, png, put


def write(root, sides):
    files = {
        f"{('train', 'test')[n >= 60]}/{'ab'[n % 2]}/{n}.png": png(pixels_of(n, side))
        for n, side in enumerate(sides)
    }
    rows = [f"{path},{n % 3}" for n, path in enumerate(files)]
    return put(root, files | {"sites.csv": "\n".join(["file,site", *rows])})


def look_at(root):
    with working(root) as work:
        dataset = check_dataset(list_dataset(root, work.progress), work)
        return first_look(dataset, Settings.from_preset(), work)


def test_sizes_that_give_the_category_away_and_a_leak_show_before_any_study(tmp_path):
    root = write(tmp_path, [24, 32] * 50)
    shutil.copy(root / "train/a/0.png", root / "test/a/again.png")
    copies, baseline = look_at(root)
    assert copies == "There is 1 set of identical files. Training holds a copy of 1 test image."
    assert "right 100% of the time, where guessing gives 50%. It goes by image width" in baseline


def test_files_that_say_nothing_accuse_nobody(tmp_path):
    copies, baseline = look_at(write(tmp_path, np.random.default_rng(0).integers(20, 40, 100)))
    assert copies.startswith("No two files are identical")
    assert baseline.endswith("not clearly better than guessing.")


def test_a_look_at_a_sample_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("bovw_studio.checks.first_look.MAX_IMAGES", 80)
    _, baseline = look_at(write(tmp_path, [24, 32] * 50))
    assert baseline.startswith("In a sample of 80 images, a model that sees only")


def test_an_audit_tells_of_each_check_as_it_finishes(tmp_path):
    counts = []
    project = bovw.run(write(tmp_path, [24, 32] * 50), preset="pixels", pixel_side=4)
    project.audit(progress=bovw.Progress(lambda status: counts.append(len(status.found))))
    assert sorted(set(counts)) == [0, 1, 2, 3, 4]
