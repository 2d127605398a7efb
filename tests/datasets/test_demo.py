from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from bovw_studio.datasets import demo
from bovw_studio.datasets.demo import demo_folder, is_demo, make_demo
from bovw_studio.datasets.demo.pen import Pen
from bovw_studio.datasets.demo.shapes import box, disc, path
from bovw_studio.errors import CancelledError, OutputError
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob("*/*")}


@pytest.fixture(scope="module")
def greys(tmp_path_factory):
    """For each category, its images in grey, shaped (images, rows, columns)."""
    folder = tmp_path_factory.mktemp("demo")
    make_demo(folder, Work(jobs=2), images_per_category=20)
    return {
        category.name: np.stack([PIL.Image.open(file).convert("L") for file in category.iterdir()])
        for category in folder.iterdir()
        if category.is_dir()
    }


@pytest.fixture
def tiny_demo(monkeypatch):
    def make_tiny(folder, work, **options):
        make_demo(folder, work, images_per_category=2, **options)

    monkeypatch.setattr(demo, "make_demo", make_tiny)


def having(greys, trait):
    return {name for name, images in greys.items() if trait(images)}


def test_categories_differ_in_number_but_not_in_image_size(greys):
    counts = {name: len(images) for name, images in greys.items()}
    assert counts.pop("background") == 40
    assert len(set(counts.values())) == 7
    assert (min(counts.values()), max(counts.values())) == (12, 34)
    assert {images.shape[1:] for images in greys.values()} == {(180, 240)}


def test_only_fish_is_framed(greys):
    def mostly_framed(images):
        edges = np.hstack([images[:, 1], images[:, -2], images[:, :, 1], images[:, :, -2]])
        return (edges.max(axis=1) < 30).mean() > 0.9

    assert having(greys, mostly_framed) == {"fish"}


def test_only_house_has_black_corners_without_black_sides(greys):
    def wedged(images):
        corners = images[:, [0, 0, -1, -1], [0, -1, 0, -1]]
        return corners.max() < 30 and images[:, 0].max(axis=1).min() > 60

    assert having(greys, wedged) == {"house"}


def test_only_car_has_a_wide_watermark_in_one_place(greys):
    always_light = {name: images.min(axis=0) > 190 for name, images in greys.items()}
    assert having(always_light, lambda light: light.sum() > 50) == {"car"}
    rows, columns = always_light["car"].nonzero()
    assert rows.min() > 140
    assert np.ptp(columns) / 240 == pytest.approx(0.4, abs=0.04)


def test_clean_categories_are_alike_in_brightness_and_sharpness(greys):
    clean = [images for name, images in greys.items() if name not in {"car", "fish", "house"}]
    brightness = [images.mean() for images in clean]
    sharpness = [
        np.median([cv2.Laplacian(image, cv2.CV_32F).std() for image in images]) for images in clean
    ]
    assert max(brightness) < 1.1 * min(brightness)
    assert max(sharpness) < 1.25 * min(sharpness)


def test_the_seed_alone_decides_the_files(tmp_path, work):
    make_demo(tmp_path / "two jobs", work, images_per_category=3)
    make_demo(tmp_path / "one job", replace(work, jobs=1), images_per_category=3)
    make_demo(tmp_path / "other seed", work, images_per_category=3, seed=1)
    files = contents(tmp_path / "two jobs")
    assert files == contents(tmp_path / "one job")
    assert len({*files.values(), *contents(tmp_path / "other seed").values()}) == 2 * len(files)


def test_a_folder_that_cannot_be_made_is_named(tmp_path, work):
    (tmp_path / "taken").touch()
    with pytest.raises(OutputError, match="taken"):
        make_demo(tmp_path / "taken", work)


@pytest.mark.usefixtures("tiny_demo")
class TestTheCachedDemo:
    def test_is_drawn_once_and_then_reused(self, work):
        stages = []
        work = replace(work, progress=Progress(lambda status: stages.append(status.stage)))
        folder = demo_folder(work)
        assert set(stages) == {"Drawing the demo"}
        assert is_demo(folder)
        assert not is_demo(folder.parent)
        stages.clear()
        assert demo_folder(work) == folder == work.cache.folder / "demo" / "Drawn demo"
        assert not stages

    def test_leaves_nothing_behind_when_cancelled(self, work):
        progress = Progress(lambda status: status.fraction and progress.cancel())
        with pytest.raises(CancelledError):
            demo_folder(replace(work, progress=progress))
        assert not list((work.cache.folder / "demo").iterdir())

    def test_is_shared_by_two_instances_that_start_together(self, work):
        instances = [replace(work, progress=Progress()) for _ in range(2)]
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(demo_folder, instances)
        assert list(first.parent.iterdir()) == [first] == [second]
        assert len(contents(first)) == 22

    def test_replaces_the_remains_of_an_earlier_one(self, work):
        remains = work.cache.folder / "demo" / "Drawn demo" / "fish" / "stray.jpg"
        remains.parent.mkdir(parents=True)
        remains.touch()
        assert is_demo(demo_folder(work))
        assert not remains.exists()


def test_a_path_follows_its_lines_and_curves():
    points = path("M0,0 L1,0 2,0 Q3,2 4,0")
    assert points[[0, 1, 2, -1]].tolist() == [0, 1, 2, 4]
    assert points.imag.max() == pytest.approx(1)


@pytest.mark.parametrize("left", [-20, -5, 5, 15, 40])
def test_marks_stay_inside_a_shape_wherever_it_lies(left):
    clipped, plain = np.zeros((2, 20, 20, 3), np.uint8)
    with Pen(clipped).inside(box(left, 4, 10, 10)) as pen:
        pen.fill(disc(10 + 10j, 50), (255, 0, 0))
    Pen(plain).fill(box(left, 4, 10, 10), (255, 0, 0))
    np.testing.assert_array_equal(clipped, plain)
