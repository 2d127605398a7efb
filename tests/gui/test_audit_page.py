from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import bovw_studio as bovw
from bovw_studio.gui.pages.audit.preview import PreviewDialog
from bovw_studio.gui.widgets.pictures import Strip
from bovw_studio.project.file import open_project, save_project
from bovw_studio.report.summary import summarise
from tests.audit.scenes import write_clinics
from tests.audit.test_levels import PIXELS, write
from tests.clips import write_clips


@pytest.fixture
def page(user, messy_project):
    user.open(messy_project)
    return user.go("Audit")


def tick_only(user, page, kind):
    for subject, item in page.tree.subjects.items():
        if (item.checkState(0) == item.checkState(0).Checked) != subject.startswith(f"{kind}:"):
            box = page.tree.visualItemRect(item)
            user.click(page.tree.viewport(), QPoint(box.left() + 12, box.center().y()))


def select(user, page, subject):
    box = page.tree.visualItemRect(page.tree.subjects[subject])
    user.click(page.tree.viewport(), box.center())
    user.settle()


def confirm(user, button):
    """Press a button, and go on from the pictures of before and after."""
    user.click(button)
    user.settle()
    dialog = user.window.findChild(PreviewDialog)
    before, after, *_ = dialog.strip.pictures
    assert before != after
    shown = {caption.partition(": ")[2] for caption in dialog.strip.captions}
    assert shown == {"<b>x"}  # The one category that the repair changes.
    user.click(dialog.go_on)
    user.settle()


def test_the_page_opens_on_the_summary_whose_points_lead_to_their_details(user, page):
    summary = summarise(user.document.contents)
    assert summary.sentence in user.reads()
    assert "Backdrops, which need the network of preset learned" in user.reads()
    assert len(page.summary.findChild(Strip).pictures) == 4
    user.click(page.summary.buttons[summary.items[0].subject])
    assert page.tree.current == summary.items[0].subject
    assert not page.summary.isVisible()


def test_a_baseline_shows_what_it_saw_and_can_be_expected_until_that_is_undone(user, page):
    select(user, page, "rim")
    assert "sees only the outer tenth" in user.reads()
    assert page.baseline.gallery.picture(0).pixelColor(46, 46).getRgb()[:3] == (128, 128, 128)
    user.answers = ["<i>Frames & all"]
    user.click(page.baseline.expect)
    user.settle()
    assert "This is expected: <i>Frames & all" in user.reads()
    assert "rim" not in page.summary.buttons
    assert user.document.is_modified
    user.press("Ctrl+Z")
    assert "rim" in page.summary.buttons


def test_a_finding_shows_its_images_which_open_in_inspect(user, page):
    case = user.document.audit.cases[0]
    select(user, page, case.finding.id)
    assert case.finding.category in page.detail.sentence.text()
    assert page.detail.gallery.count == len(case.finding.images) + 1
    user.click_item(page.detail.gallery, 2)
    assert user.page.rows[user.page.gallery.current] == case.finding.images[1]


def test_arrow_keys_walk_through_every_subject(user, page):
    seen = set()
    for _ in range(2 * len(page.tree.subjects)):
        seen.add(page.tree.current)
        user.press("Down")
        user.settle()
    assert seen == page.tree.subjects.keys()


def test_cancelling_at_the_preview_repairs_nothing(user, page):
    tick_only(user, page, "frame")
    user.click(page.retrain)
    user.settle()
    QTest.keyClick(user.window.findChild(PreviewDialog), Qt.Key.Key_Escape)
    user.settle()
    assert len(user.document.contents.records) == 1


def test_with_nothing_ticked_there_is_nothing_to_repair(user, page):
    tick_only(user, page, None)
    assert not any(each.isEnabled() for each in (page.retrain, page.write_copy, page.write_tests))


def test_retraining_sets_the_repaired_study_beside_the_first(user, page):
    tick_only(user, page, "frame")
    confirm(user, page.retrain)
    record = user.document.record
    assert (record.repair_of, record.repair.findings) == (1, ("frame:<b>x",))
    assert user.page.tabs.currentWidget().maps.content.columns[1:3] == ["Before", "After"]
    assert "frame" not in [finding.kind for finding in record.audit.checks.findings]
    user.go("Audit")
    assert "Before and after" in user.reads()


def test_a_cleaned_copy_and_test_images_are_written(user, page, tmp_path):
    tick_only(user, page, "frame")
    for button, name in ((page.write_copy, "cleaned"), (page.write_tests, "tests")):
        user.files = [tmp_path / name]
        confirm(user, button) if button is page.write_copy else user.click(button)
        user.settle()
        assert user.status.startswith("Wrote")
        assert str(tmp_path / name) in user.status
        assert len([file for file in (tmp_path / name).rglob("*") if file.is_file()]) >= 14


def test_verdicts_are_given_for_another_classifier(user, page):
    other = next(
        name for name in user.document.study.results if name != user.document.audit.classifier
    )
    user.choose_model(other)
    assert user.document.audit.classifier == other


def test_an_older_audit_says_what_it_lacks_and_is_brought_up_to_date(user, messy_project):
    contents = open_project(messy_project).contents
    record = contents.current
    checks = record.audit.checks
    survey = replace(checks.survey, readings={"size": checks.survey.readings["size"]})
    results = tuple(survey if each is checks.survey else each for each in checks.results)
    older = replace(record, audit=replace(record.audit, checks=replace(checks, results=results)))
    save_project(contents.updating(older), messy_project)
    user.open(messy_project)
    page = user.go("Audit")
    assert (
        "did not check: greyscale or colour, file format, brightness and sharpness" in user.reads()
    )
    user.click(page.update_button)
    user.settle()
    assert not page.notice.isVisible()
    assert not user.document.audit.checks.missing


def opened(user, root, **options):
    bovw.audit(root, project=root.with_suffix(".bovw"), **PIXELS | options)
    user.open(root.with_suffix(".bovw"))
    return user.go("Audit")


def test_the_question_on_the_labels_changes_the_level_until_it_is_undone(user, tmp_path):
    page = opened(user, write(tmp_path / "footed", rim=0.9))
    assert page.summary.level.text() == "Take care"
    user.choose(page.summary.described, "scene")
    assert page.summary.level.text() == "None found"
    user.press("Ctrl+Z")
    assert (page.summary.level.text(), page.summary.described.currentData()) == ("Take care", None)


def test_a_baseline_shows_where_it_misleads(user, tmp_path):
    page = opened(user, write(tmp_path / "footed", rim=0.8))
    select(user, page, "rim")
    user.choose(page.baseline.which, 1)
    assert page.baseline.gallery.count == len(user.document.audit.counter_examples["rim"].rows) > 5


def test_recommended_weights_are_ticked_and_show_both_figures_beforehand(user, tmp_path):
    root = write_clinics(tmp_path / "clinics", 900)
    page = opened(user, root, pixel_side=12, classifiers="logistic")
    assert not page.summary.described.isVisible()
    user.click(page.retrain)
    user.settle()
    dialog = user.window.findChild(PreviewDialog)
    (trial,) = user.document.audit.trials.values()
    assert f"to {trial.where_misled[1]:.0%} on the {trial.misled}" in dialog.trial.text()
    user.click(dialog.go_on)
    user.settle()
    assert user.document.study.design.strata is not None


def test_hidden_groups_can_be_answered_to_be_subtypes(user, tmp_path):
    page = opened(user, write_clips(tmp_path / "clips", clips=20))
    user.click(page.summary.subtypes)
    user.settle()
    assert user.document.study.source.choices.subtypes
    assert page.summary.subtypes is None
