"""The size of a leak, and the level that it gives."""

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.choices import Choices
from bovw_studio.project.file import open_project
from bovw_studio.reliance.leaks import Inflation
from bovw_studio.report.leak_items import leak_level
from tests.clips import frame, write_clips
from tests.small_projects import save_image

LEAKY = "{side}/{label}/{clip}_{at}.png"


def audited(root, **options):
    return bovw.audit(root, preset="pixels", pixel_side=6, **options)


def item_on(subject, audit):
    return next((each for each in audit["summary"]["points"] if each["subject"] == subject), None)


@pytest.mark.parametrize(
    ("size", "interval", "share", "whose", "level"),
    [
        (0.3, (0.2, 0.4), 0.9, "mine", "shortcuts"),
        (0.04, (0.01, 0.07), 0.2, "mine", "shortcuts"),
        (0.04, (-0.01, 0.09), 0.2, "mine", "caution"),  # It may be luck.
        (0.02, (0.01, 0.025), 0.2, "mine", "caution"),  # It is small.
        (0.0, (-0.08, 0.08), 0.2, "mine", "caution"),  # It cannot be told.
        (None, None, 0.2, "", "caution"),
        (0.3, (0.2, 0.4), 0.9, "another", "caution"),
        (0.005, (0.0, 0.01), 0.2, "mine", "none_found"),
        (None, None, 0.005, "", "none_found"),
    ],
)
def test_which_evidence_gives_which_level(size, interval, share, whose, level):
    inflation = interval and Inflation(whose, 0.9, 0.9 - size, interval, is_resplit=False)
    assert leak_level(inflation, share, "mine") == level


def test_a_drawn_split_keeps_clips_together_and_says_what_a_random_one_would_claim(tmp_path):
    report = audited(write_clips(tmp_path / "data", clips=20), project=tmp_path / "clips.bovw")
    audit, sides = bovw.load(tmp_path / "clips.bovw").audit(), {}
    for row in report.project.table():
        sides.setdefault(row["path"].rpartition("_")[0], set()).add(row["split"])
    assert {*map(len, sides.values())} == {1}
    (found,), item = audit["hidden_groups"], item_on("hidden_groups", audit)
    assert found["accuracy_without"] == pytest.approx(audit["score"]["mean_class_accuracy"])
    assert found["accuracy_with"] > found["accuracy_without"] + 0.2
    assert item["level"] == "caution"
    assert item["stake"] == pytest.approx(found["accuracy_with"] - found["accuracy_without"])


def test_subtypes_are_split_at_random_and_the_project_remembers_it(tmp_path):
    root, file = write_clips(tmp_path / "data", clips=20), tmp_path / "clips.bovw"
    audited(root, project=file, subtypes=True)
    audit = audited(root, project=file, seed=1).to_dict()
    assert audit["hidden_groups"] == []
    assert audit["score"]["mean_class_accuracy"] > 0.8
    contents = open_project(file).contents
    settings = contents.current.study.settings
    assert contents.placements(settings)
    assert not contents.placements(settings, Choices(subtypes=False))


def test_a_split_that_parts_every_clip_is_a_shortcut_and_its_cleaned_copy_is_not(tmp_path):
    report = audited(write_clips(tmp_path / "data", LEAKY, clips=20))
    audit = report.to_dict()
    (found,), item = audit["hidden_groups"], item_on("hidden_groups", audit)
    assert found["accuracy_with"] == pytest.approx(audit["score"]["mean_class_accuracy"])
    assert (item["level"], item["stake"] > 0.2) == ("shortcuts", True)
    report.project.repair(tmp_path / "copy", split=True)
    assert not item_on("hidden_groups", audited(tmp_path / "copy").to_dict())


def test_a_table_that_has_seen_every_clip_gets_the_figure_of_the_studys_model(tmp_path):
    root = write_clips(tmp_path / "data", LEAKY, clips=20)
    rows = [f"{path.relative_to(root)},{path.parent.name}" for path in root.glob("test/*/*")]
    (tmp_path / "mine.csv").write_text("\n".join(["path,prediction", *rows]))
    project = audited(root).project
    project.add_model(tmp_path / "mine.csv", name="mine")
    item = item_on("hidden_groups", project.audit(classifier="mine"))
    assert item["level"] == "caution"
    assert "the study's own model" in item["text"]


@pytest.mark.parametrize(("right_when_new", "level"), [(0.5, "shortcuts"), (1.0, None)])
def test_declared_groups_cost_their_share_of_the_lead_over_new_ones(
    tmp_path, right_when_new, level
):
    root, labels, answers = tmp_path / "data", ["file,label,split,patient"], ["path,prediction"]
    for number, (label, patient, at) in enumerate(np.ndindex(2, 50, 2)):
        is_new = patient >= 20  # The other 40% of the test images have their patient in training.
        save_image(frame(number, 0), root / f"{number}.png")
        name = f"{label}-{patient}-{at * is_new}"
        labels.append(f"{number}.png,{'ab'[label]},{('train', 'test')[at]},{name}")
        is_wrong = patient >= 20 + 30 * right_when_new
        answers.append(f"{number}.png,{'ab'[label ^ is_wrong]}")
    (root / "labels.csv").write_text("\n".join(labels))
    (tmp_path / "mine.csv").write_text("\n".join(answers))
    project = audited(root).project
    project.add_model(tmp_path / "mine.csv", name="mine")
    audit = project.audit(classifier="mine")
    if level:
        item = item_on("groups", audit)
        assert (item["level"], item["stake"]) == (level, pytest.approx(0.4 * 0.5))
    else:
        assert not item_on("groups", audit)
        assert any(line.startswith("A leak adds nothing") for line in audit["summary"]["checked"])


def test_preset_paper_keeps_its_random_split(tmp_path):
    root = write_clips(tmp_path)
    options = {"preset": "paper", "words": 8, "classifiers": "naive_bayes"}
    tables = (bovw.run(root, subtypes=answer, **options).table() for answer in (False, True))
    assert len({tuple(row["split"] for row in table) for table in tables}) == 1


def test_another_answer_on_subtypes_draws_the_split_anew(tmp_path):
    root, file = write_clips(tmp_path / "data", clips=20), tmp_path / "clips.bovw"
    grouped, parted, again = (
        audited(root, project=file, subtypes=answer).to_dict()["score"]["mean_class_accuracy"]
        for answer in (False, True, False)
    )
    assert parted > grouped + 0.2
    assert again == grouped


def test_the_default_repair_mends_a_split_that_parts_hidden_groups(tmp_path):
    project = audited(write_clips(tmp_path / "data", LEAKY, clips=20)).project
    assert project.repair(tmp_path / "copy")["moved"]
