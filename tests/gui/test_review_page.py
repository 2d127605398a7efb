import shutil

import numpy as np
import pytest

import bovw_studio as bovw
from tests.small_projects import QUICK, save_image, stripes, write_stripes

WRONG = {f"across/wrong-{number}.png" for number in range(3)}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("review"), np.random.default_rng(1)
    root = write_stripes(folder / "data", count=20)
    for path in sorted(WRONG):
        save_image(stripes(np.pi / 3, random), root / path)
    for number in range(3):
        shutil.copy(root / f"slanted/slanted-{number}.png", root / f"slanted/twin-{number}.png")
    project = bovw.run(root, **QUICK)
    project.audit()
    project.save(folder / "p.bovw")
    return folder / "p.bovw"


@pytest.fixture
def page(user, saved):
    user.open(saved)
    return user.go("Review")


def on_show(page):
    return page.item.suspect.detail.text().partition(" · ")[2]


def test_each_key_decides_and_the_next_item_is_already_there(user, page):
    seen = []
    for key in "RXK":
        seen.append(on_show(page))
        assert not page.item.suspect.pictures[0].picture.isNull()
        user.press(key)
    edits = user.document.edits
    assert set(seen) == WRONG
    assert (edits.labels, edits.excluded, edits.kept_labels) == (
        {seen[0]: "down"},
        (seen[1],),
        (seen[2],),
    )
    user.press("U")
    assert (on_show(page), user.document.edits.kept_labels) == (seen[2], ())
    user.press("Ctrl+Z")
    assert (on_show(page), user.document.edits.excluded) == (seen[1], ())


def test_a_skipped_item_comes_again_last_and_is_no_edit(user, page):
    first, count = on_show(page), int(page.left.text().split()[0])
    user.press("S")
    assert on_show(page) != first
    assert page.left.text() == f"{count} left, 1 of them skipped"
    assert not user.document.is_modified
    for _ in range(count - 1):
        user.press("K")
    assert on_show(page) == first


def test_copies_are_decided_in_the_grid_and_the_cleaned_copy_follows(user, page, tmp_path):
    user.press("Q")
    user.settle()
    assert not page.item.differs.pictures[0].picture.isNull()
    assert not page.keys["R"].isEnabled()
    user.press("O")
    user.press("G")
    user.press("Ctrl+A")
    user.press("X")
    assert page.left.text() == "0 left"
    user.files = [tmp_path / "copy"]
    user.click(page.write_copy)
    user.settle()
    names = {path.name for path in (tmp_path / "copy/slanted").iterdir()}
    assert len(names) == 20
    assert sum(name.startswith("twin") for name in names) == 1


def test_a_saved_decision_is_not_asked_again(user, page, tmp_path):
    decided = on_show(page)
    user.press("K")
    user.files = [tmp_path / "kept.bovw"]
    user.menu("File", "Save as")
    user.settle()
    suspects = [each["path"] for each in bovw.load(tmp_path / "kept.bovw").review()["suspects"]]
    assert WRONG - set(suspects) == {decided}


def test_the_key_i_opens_the_item_in_inspect(user, page):
    path = on_show(page)
    user.press("I")
    user.settle()
    assert path.endswith(user.page.diagnostics.name.text())
    assert user.page.heat.heat_maps


def test_retrain_takes_the_decisions_and_gives_the_change_in_accuracy(user, page):
    assert not page.retrain.isEnabled()
    for key in "RRR":
        user.press(key)
    user.click(page.retrain)
    user.settle()
    study = user.document.study
    assert {study.dataset.entries[study.dataset.positions[path]].category for path in WRONG} == {
        "down"
    }
    relabelled = [study.dataset.positions[path] for path in WRONG]
    tested = np.delete(study.design.split.test, relabelled).sum()
    assert f"On the same {tested} test images" in user.reads()
    assert "points (95% interval" in user.reads()
