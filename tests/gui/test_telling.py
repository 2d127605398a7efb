import pytest

import bovw_studio as bovw
from bovw_studio.gui.pages.audit.tree import TELLING
from tests.gui.user import captions
from tests.small_projects import QUICK, write_stripes


def open_audited(user, root, **options):
    project = bovw.run(root, **options)
    project.audit()
    project.save(root.with_suffix(".bovw"))
    user.open(root.with_suffix(".bovw"))
    return user.go("Audit")


@pytest.fixture
def page(user, tmp_path):
    root = write_stripes(tmp_path / "stripes", ("across", "<b>down", "slanted"))
    return open_audited(user, root, **QUICK)


def position_of(card, category):
    return [each.partition("\n")[0] for each in captions(card.gallery)].index(category)


def test_two_clicks_in_the_summary_make_words_a_tested_finding(user, page):
    card = page.summary.telling
    assert not card.no_matter.isEnabled()
    user.click_item(card.gallery, position_of(card, "<b>down"))
    assert "in 100% of “<b>down” images, 0% of the others" in user.reads()
    user.click(card.no_matter)
    user.settle()
    (case,) = (each for each in user.document.audit.cases if each.finding.kind == "mark")
    assert (case.finding.category, page.tree.current) == ("<b>down", case.finding.id)
    assert case.evidence.images
    assert page.detail.isVisible()


def test_one_key_puts_words_in_the_subject_until_that_is_undone(user, page):
    user.press("S")
    card, before = page.summary.telling, captions(page.summary.telling.gallery)
    assert not user.document.is_modified
    user.click_item(card.gallery, 0)
    user.press("S")
    user.settle()
    assert len(captions(card.gallery)) == len(before) - 1
    assert (card.gallery.current, card.gallery.hasFocus()) == (0, True)
    assert user.document.annotations.subject_words(user.document.study.encoded.words_key)
    user.menu("Edit", "Undo")
    assert captions(card.gallery) == before


def test_the_trees_row_lists_them_by_category_and_an_example_opens_in_inspect(user, page):
    user.click_item(page.tree, page.tree.indexOfTopLevelItem(page.tree.subjects[TELLING]))
    card = page.telling
    user.choose(card.category, "slanted")
    assert {each.partition("\n")[0] for each in captions(card.gallery)} == {"slanted"}
    user.click_item(card.gallery, 0)
    path = card.examples.tile(0).hint
    user.click_item(card.examples, 0)
    assert user.document.study.dataset.entries[user.page.rows[0]].path == path


def test_the_tree_has_room_for_its_headings_beside_the_summary(page):
    assert (
        page.tree.columnWidth(0)
        >= page.tree.fontMetrics().horizontalAdvance("Frame or padding (1)") + 50
    )


def test_a_study_of_pixels_has_no_words_to_ask_about(user, tmp_path):
    page = open_audited(user, write_stripes(tmp_path / "stripes"), preset="pixels", pixel_side=4)
    assert page.summary.isVisible()
    assert not page.summary.telling.isVisible()
    assert TELLING not in page.tree.subjects
