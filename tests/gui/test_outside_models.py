"""Every page serves a model that the study did not train, and says what it cannot do."""

import pytest

import bovw_studio as bovw
from tests.gui.user import column_of
from tests.small_projects import TABLE, with_scores_only


@pytest.fixture
def user(user, messy_project):
    with_scores_only(bovw.load(messy_project)).save(messy_project)
    user.open(messy_project)
    return user


def test_compare_sets_it_among_the_others(user):
    assert "My table (addition)" in column_of(user.go_to_tab("Details").classifiers, 0)
    tab = user.go_to_tab("Confusion")
    user.choose_model(TABLE.id)
    assert tab.matrix.title.text().startswith("My table")


def test_inspect_ranks_images_by_its_scores_and_says_why_there_is_no_heat_map(user):
    page = user.go("Inspect")
    user.choose_model(TABLE.id)
    scores = user.document.study.results[TABLE.id].scores[page.rows, page.categories.current]
    assert list(scores) == sorted(scores, reverse=True)
    assert "but not the model itself" in page.notice.text()
    assert [each.model for each in page.heat.heat_maps] == ["AdaBoost"]


def test_audit_leaves_it_undecided_and_keeps_the_other_verdicts(user):
    user.go("Audit")
    first = user.document.audit
    user.choose_model(TABLE.id)
    assert {case.evidence.verdict for case in user.document.audit.cases} == {"undecided"}
    assert "but not the model itself" in user.reads()
    user.choose_model(first.classifier)
    assert [case.evidence for case in user.document.audit.cases] == [
        c.evidence for c in first.cases
    ]


def test_classify_says_which_model_stands_in_and_why(user, messy_root):
    user.open(messy_root / "<b>x" / "猫3.jpg")
    user.choose_model(TABLE.id)
    assert "but not the model itself" in user.page.stand_in.text()
    assert user.page.studio.batch.predictions[0].probabilities
