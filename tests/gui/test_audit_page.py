from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint

from bovw_studio.audit.audit import Case
from bovw_studio.project.file import open_project, save_project


@pytest.fixture
def page(user, messy_project):
    user.open(messy_project)
    return user.go("Audit")


def tick_only(user, page, kind):
    for subject, item in page.items.items():
        wanted = isinstance(subject, Case) and subject.finding.kind == kind
        if (item.checkState(0) == item.checkState(0).Checked) != wanted:
            box = page.tree.visualItemRect(item)
            user.click(page.tree.viewport(), QPoint(box.left() + 12, box.center().y()))


def test_a_finding_shows_its_images_which_open_in_inspect(user, page):
    case = next(iter(page.items))
    assert case.finding.category in page.detail.sentence.text()
    assert page.detail.gallery.count == len(case.finding.images) + 1
    user.click_item(page.detail.gallery, 2, twice=True)
    assert user.page.rows[user.page.gallery.current] == case.finding.images[1]


def test_arrow_keys_walk_through_every_subject(user, page):
    titles = set()
    for _ in range(2 * len(page.items)):
        titles.add(page.detail.title.text())
        user.press("Down")
        user.settle()
    assert len(titles) == len(page.items)


def test_with_nothing_ticked_there_is_nothing_to_repair(user, page):
    tick_only(user, page, None)
    assert not any(each.isEnabled() for each in (page.retrain, page.write_copy, page.write_tests))


def test_retraining_sets_the_repaired_study_beside_the_first(user, page):
    tick_only(user, page, "frame")
    user.click(page.retrain)
    user.settle()
    record = user.document.record
    assert (record.repair_of, record.repair.findings) == (1, ("frame:<b>x",))
    assert user.page.tabs.currentWidget().maps.content.columns[1:3] == ["Before repair", "After"]
    assert "frame" not in record.audit.by_kind()


def test_a_cleaned_copy_and_test_images_are_written(user, page, tmp_path):
    tick_only(user, page, "frame")
    for button, name in ((page.write_copy, "cleaned"), (page.write_tests, "tests")):
        user.files = [tmp_path / name]
        user.click(button)
        user.settle()
        assert user.status == f"Wrote {tmp_path / name}"
        assert len([file for file in (tmp_path / name).rglob("*") if file.is_file()]) >= 14


def test_verdicts_are_given_for_another_classifier(user, page):
    other = next(
        name for name in user.document.study.results if name != user.document.audit.classifier
    )
    user.choose(page.classifier, other)
    assert user.document.audit.classifier == other


def test_an_older_audit_says_what_it_lacks_and_is_brought_up_to_date(user, messy_project):
    contents = open_project(messy_project).contents
    record = contents.current
    survey = replace(record.audit.survey, readings={"size": record.audit.survey.readings["size"]})
    older = replace(record, audit=replace(record.audit, survey=survey))
    save_project(contents.updating(older), messy_project)
    user.open(messy_project)
    page = user.go("Audit")
    assert (
        "did not check: greyscale or colour, file format, brightness and sharpness" in user.reads()
    )
    user.click(page.update_button)
    user.settle()
    assert not page.notice.isVisible()
    assert not user.document.audit.missing_checks
