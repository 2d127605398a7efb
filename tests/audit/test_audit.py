import csv
import shutil

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.survey import survey_images
from bovw_studio.checks.findings import find_findings
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import SettingsError
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import run_audit
from bovw_studio.repair.ablation_images import write_test_images
from bovw_studio.repair.cleaning.cleaned_copy import write_cleaned_copy
from bovw_studio.repair.plan import choose_repair
from bovw_studio.repair.remedies import default_repair, with_trials
from bovw_studio.report.sentences import details, sentence
from bovw_studio.report.summary import summarise
from bovw_studio.work.workers import working
from tests.small_projects import QUICK, save_image, tree_digest, write_stripes

PLANTED = {("frame", "fish"), ("rotation", "house"), ("overlay", "car")}


@pytest.fixture(scope="module")
def audit(demo_study):
    with working(jobs=2) as work:
        return run_audit(demo_study, "pyramid", work)


def test_the_demo_has_its_three_planted_artifacts_and_no_others(audit):
    assert {(case.finding.kind, case.finding.category) for case in audit.cases} == PLANTED
    assert min(case.finding.prevalence for case in audit.cases) > 0.9
    assert not audit.checks.duplicates.sets


def test_the_most_harmful_finding_comes_first_with_its_sentence_and_measurements(audit):
    finding, evidence = audit.cases[0].finding, audit.cases[0].evidence
    assert (finding.category, evidence.verdict) == ("fish", "relied_on")
    assert sentence(finding, evidence).startswith(
        "100% of fish images have a black frame or padding, against 0% elsewhere. "
        "With the frame hidden, the model finds"
    )
    assert (
        "→" in dict(details(finding, evidence))["Share of them found, then with the frame hidden"]
    )


def test_the_summary_names_all_that_the_model_relies_on_in_one_clause(demo_study, audit):
    said = summarise(Contents((Record(1, demo_study, audit),), 1)).sentence
    relied_on = [case for case in audit.cases if case.evidence.verdict == "relied_on"]
    assert said.count("relies on") == 1 < len(relied_on)
    assert all(case.finding.cause.lower() in said for case in relied_on)


def test_a_cleaned_copy_is_a_dataset_without_the_artifacts(demo_study, audit, work, tmp_path):
    root, folder = demo_study.dataset.root, tmp_path / "clean"
    originals = tree_digest(root)
    repair = default_repair(with_trials(demo_study, audit, work), Annotations())
    counts = write_cleaned_copy(demo_study, audit, repair, Decisions(), folder, work)
    assert tree_digest(root) == originals

    copy = check_dataset(list_dataset(folder, work.progress), work)
    assert copy.counts == demo_study.dataset.counts
    left = find_findings(survey_images(copy, work).candidates(), copy.labels, copy.categories)
    assert not left
    with (folder / "changes.csv").open(encoding="utf-8-sig") as file:
        listed = {row["written as"] for row in csv.DictReader(file) if row["change"] != "unchanged"}
    pairs = zip(copy.entries, demo_study.dataset.entries, strict=True)
    assert listed == {new.path for new, old in pairs if new.digest != old.digest}
    assert (counts.written, counts.retouched, counts.left_out) == (
        len(copy.entries),
        len(listed),
        0,
    )


def test_test_images_are_written_as_they_are_hidden_and_planted(demo_study, audit, work, tmp_path):
    write_test_images(demo_study, audit, choose_repair(audit, ["frame"]), tmp_path, work)
    original, hidden, planted = (
        list_dataset(tmp_path / "frame-fish" / name, work.progress)
        for name in ("original", "hidden", "planted")
    )
    assert list(original.counts.values()) == demo_study.design.test_counts.tolist()
    assert hidden.positions == original.positions
    assert set(planted.categories) == set(original.categories) - {"fish"}
    before, grey, black = (
        decode_image(each.root / planted.entries[0].path, None)
        for each in (original, hidden, planted)
    )
    assert (grey[0] == 128).all()
    assert black[0].max() < 40
    assert np.array_equal(black[40:-40, 40:-40], before[40:-40, 40:-40])


def test_a_repair_is_chosen_by_kind_and_category(audit):
    chosen = choose_repair(audit, ["rotation:house", "rotation", "suspects"])
    assert chosen.summary(audit) == "corner wedges in house and suspect labels"
    with pytest.raises(SettingsError, match=r"no finding “frame:car”\. It found frame:fish"):
        choose_repair(audit, ["frame:car"])


def test_copies_that_cross_the_split_or_the_classes_are_told_apart(tmp_path):
    root = tmp_path / "dataset"
    write_stripes(root / "train", count=8, seed=1), write_stripes(root / "test", count=8, seed=2)
    shutil.copy(root / "train/down/down-0.png", root / "train/slanted/same.png")
    mirrored = decode_image(root / "train/down/down-1.png", None)[:, ::-1]
    save_image(mirrored, root / "test/down/mirrored.jpg", quality=95)

    project = bovw.run(root, **QUICK)
    found = project.audit()
    assert [
        (set(d["images"]), d["crosses_split"], d["crosses_classes"]) for d in found["duplicates"]
    ] == [
        ({"train/down/down-0.png", "train/slanted/same.png"}, False, True),
        ({"train/down/down-1.png", "test/down/mirrored.jpg"}, True, False),
    ]
    assert found["leak"]["images"] == 1

    assert project.repair(tmp_path / "clean", findings="duplicates", rerun=True)["left_out"] == 1
    # Which of two labels is right is for the user to say, so that pair stays.
    assert (tmp_path / "clean/train/slanted/same.png").is_file()
    assert (tmp_path / "clean/test/down/mirrored.jpg").is_file()
    assert not (tmp_path / "clean/train/down/down-1.png").exists()
    assert project.audit()["leak"]["images"] == 0
