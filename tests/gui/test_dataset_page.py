import PIL.Image
from PySide6.QtWidgets import QDialog

import bovw_studio as bovw
from bovw_studio.gui.widgets.pictures import Picture
from tests.gui.user import Button, captions, column_of


def test_a_messy_folder_shows_its_categories_and_what_was_skipped(user, messy_root):
    user.open(messy_root)
    page = user.page
    assert column_of(page.categories, 0) == ["All", "<b>x", "=1+1 猫 a_b$c$ 50%"]
    assert column_of(page.categories, 2) == ["14", "7", "7"]
    assert column_of(page.skipped, 0) == ["<b>x/broken.jpg"]
    user.click_item(page.categories.view, 1)
    assert page.gallery.count == 14
    assert "猫3.jpg" in captions(page.gallery)


def test_a_long_strip_has_a_thumbnail(user, messy_root):
    PIL.Image.new("RGB", (10_000, 10), "red").save(messy_root / "<b>x" / "0.png")
    user.open(messy_root)
    gallery = user.page.gallery
    user.click_item(user.page.categories.view, 1)
    assert gallery.picture(captions(gallery).index("0.png")).pixelColor(9, 1).name() == "#ff0000"


def test_before_any_study_a_double_click_enlarges_an_image_beside_the_models_view(user, messy_root):
    user.open(messy_root)
    user.click(user.page.form.unfold)
    user.type(user.page.form.numbers["max_side"], "120")
    user.click_item(user.page.gallery, 0, twice=True)
    dialog = user.page.findChild(QDialog)
    assert [each.picture.width() for each in dialog.findChildren(Picture)] == [240, 120]
    dialog.close()


def test_pixels_are_proposed_for_tiny_images(user, digits_root):
    user.open(digits_root)
    assert user.page.form.preset.currentData() == "pixels"
    assert not user.page.form.share.isEnabled()


def test_a_setting_that_makes_no_sense_is_named_before_any_work(user, messy_root):
    user.open(messy_root)
    user.click(user.page.form.unfold)
    user.type(user.page.form.sizes, "big")
    assert "must be numbers" in user.page.estimate.text()
    user.click(user.page.run_button)
    assert "must be numbers" in user.dismiss_message()


def test_other_settings_add_a_study_to_switch_to_compare_and_remove(user, messy_project):
    user.open(messy_project)
    form = user.go("Dataset").form
    user.click(form.unfold)
    user.type(form.numbers["words"], "12")
    user.tick(form.classifiers, "AdaBoost", "Nearest neighbours")
    user.click(user.page.run_button)
    user.settle()
    assert list(user.document.study.results) == ["naive_bayes", "knn", "pyramid"]
    assert user.go("Words").gallery.count == 12
    assert user.go_to_tab("Studies").maps.content.columns[1:3] == ["Study 1", "Study 2 (this)"]

    studies = user.header.studies
    user.choose(studies, 1)
    assert user.go("Words").gallery.count == 20
    user.answers = [Button.Yes]
    user.menu("Study", "Remove this study")
    assert (studies.count(), studies.currentData()) == (1, 2)


def test_edits_can_be_undone_and_apply_to_the_next_run(user, messy_project):
    user.open(messy_project)
    page, before = user.go("Dataset"), user.document.study
    user.click_item(page.categories.view, 1)
    excluded, relabelled, restored = (page.gallery.tile(at).entry for at in range(3))
    user.context_menu(page.gallery, 0, "Exclude image")
    user.answers = ["new"]
    user.context_menu(page.gallery, 1, "Relabel image")
    user.context_menu(page.gallery, 2, "Exclude image")
    user.press("Ctrl+Z")
    notes = [page.gallery.edit_note(entry) for entry in (excluded, relabelled, restored)]
    assert notes == ["excluded", "→ new", ""]
    assert "2 edits will apply" in page.summary.text()
    assert user.document.study is before

    user.click(page.run_button)
    user.settle()
    assert user.document.study.dataset.counts["<b>x"] == 12
    assert excluded.path not in user.document.study.dataset.positions


def test_a_category_is_excluded_and_included_from_its_row(user, demo_root):
    user.open(demo_root)
    table = user.page.categories
    user.context_menu(table.view, column_of(table, 0).index("car"), "Exclude category car")
    at = column_of(table, 0).index("car")
    assert column_of(table, 1)[at] == "0"
    user.context_menu(table.view, at, "Include category car")
    assert not user.document.edits


def test_an_edit_whose_picture_is_gone_is_shown_until_it_is_forgotten(user, messy_project):
    project = bovw.load(messy_project)
    project.edit(exclude="<b>x/猫3.jpg")
    project.save(messy_project)
    (messy_project.with_name("a&b") / "<b>x/猫3.jpg").unlink()
    user.open(messy_project)
    page = user.go("Dataset")
    assert "<b>x/猫3.jpg do not apply" in user.reads()
    user.click(page.forget_lost)
    user.settle()
    assert "do not apply" not in user.reads()
