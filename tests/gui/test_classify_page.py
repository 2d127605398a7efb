import csv
import shutil

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from bovw_studio.gui.widgets.pictures import to_qimage
from tests.gui.user import captions


@pytest.fixture
def fish(demo_root):
    return demo_root / "fish" / "fish_001.jpg"


@pytest.fixture
def clipboard(app):
    yield QApplication.clipboard()
    QApplication.clipboard().clear()


def test_a_dropped_image_gets_a_label_a_heat_map_and_its_like(user, demo_project, fish):
    user.open(demo_project)
    user.open(fish)
    detail = user.page.detail
    assert detail.label.text() == "fish"
    assert detail.heat.title.text() == "Spatial pyramid: evidence for fish"
    assert captions(detail.similar)[0] == "fish"

    runner_up = detail.choices[1][1]
    user.click(runner_up)
    user.settle()
    assert detail.heat.title.text().endswith(runner_up.text())
    user.click_item(detail.similar, 0)
    assert user.page.outcome.currentText() == "Similar images"


def test_a_folder_goes_on_past_an_unreadable_file_and_exports(
    user, messy_project, messy_root, tmp_path
):
    user.open(messy_project)
    page = user.go("Classify")
    user.open(messy_root / "<b>x")
    assert page.summary.text().startswith("15 images")
    assert page.summary.text().endswith("1 unreadable")
    user.click_item(page.gallery, captions(page.gallery).index("broken.jpg"))
    assert page.detail.label.text() == "Unreadable"

    user.files = [tmp_path / "labels.csv"]
    user.click(page.export_button)
    user.settle()
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 15
    assert sum("unreadable" in row["Note"] for row in rows) == 1
    user.click(page.clear_button)
    assert page.gallery.count == 0


def test_a_pasted_image_is_classified(user, demo_project, fish, clipboard):
    user.open(demo_project)
    page = user.go("Classify")
    user.press("Ctrl+V")
    assert "holds no image" in page.summary.text()
    clipboard.setImage(QImage(str(fish)))
    user.press("Ctrl+V")
    user.settle()
    assert captions(page.gallery) == ["fish"]


def test_another_model_classifies_the_same_images_again(user, demo_project, fish):
    user.open(demo_project)
    page = user.go("Classify")
    user.files = [[fish]]
    user.click(page.open_button)
    user.settle()
    before = page.batch.predictions[0]
    user.choose_model("naive_bayes")
    (after,) = page.batch.predictions
    assert after.probabilities != before.probabilities
    assert page.detail.heat.heat_maps[0].model == "Naive Bayes"


def test_a_drop_before_any_model_says_what_to_do_and_is_kept(user, messy_project, fish, tmp_path):
    user.open(shutil.copy(fish, tmp_path))
    assert "There is no model yet" in user.reads()
    user.open(messy_project)
    assert len(user.go("Classify").batch.predictions) == 1


def test_a_dark_digit_on_white_paper_is_read(user, digits_project, digits_study, tmp_path):
    zero = digits_study.read(int(np.flatnonzero(digits_study.dataset.labels == 0)[0]))
    paper = np.pad(255 - zero.repeat(8, 0).repeat(8, 1), [(60, 20), (30, 90), (0, 0)], "maximum")
    to_qimage(paper).save(str(tmp_path / "zero.png"))
    user.open(digits_project)
    user.open(tmp_path / "zero.png")
    assert user.page.detail.label.text() == "0"
    assert user.page.detail.heat.heat_maps[0].image.shape == (28, 28, 3)
