"""Every row of the table of levels in docs/reference/audit.md, on a dataset that is made to show it."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import bovw_studio as bovw
from tests.audit.scenes import write_clinics, write_creatures
from tests.clips import write_clips
from tests.small_projects import QUICK, current, save_image, write_stripes

MANUAL = (Path(__file__).parents[2] / "docs/reference/audit.md").read_text("utf-8")
ROWS = re.findall(r"^\| `(shortcuts|inconclusive|caution|none_found)` \| (.+?) \|", MANUAL, re.M)
PIXELS = {"preset": "pixels", "pixel_side": 8, "classifiers": "gaussian_nb"}


def write(root, count=200, *, subject=90, rim=0.0, tint=0, wrong=0):
    """Mottled pictures whose middle is darker in category b, by `subject`.

    A share `rim` of b's have a red foot, and `tint` colours all of b's. `wrong` labels are flipped.
    """
    random = np.random.default_rng(0)
    for number in range(count):
        odd = number % 2
        image = cv2.resize(random.uniform(70, 150, (8, 8, 3)), (40, 40)) + random.normal(
            0, 15, (40, 40, 1)
        )
        image[12:28, 12:28] += 40 - odd * subject
        image[-4:, :, 0] += 100 * odd * (random.random() < rim)
        image += odd * tint * np.array([1, -0.5, 0])
        folder = "ab"[odd ^ (number < wrong)]
        save_image(
            image.clip(0, 255).astype(np.uint8), root / folder / f"{random.bytes(4).hex()}.png"
        )
    return root


def audit_of(root, **options):
    return bovw.audit(root, **PIXELS | options).to_dict()


def of_creatures(root, follows_ground):
    """A table of predictions, which is right on the subject or else goes by the ground."""
    project = bovw.audit(write_creatures(root / "data", 70, 18), words=24).project
    rows = ["path,prediction"]
    for path in sorted((root / "data").glob("*/*")):
        kind = (path.parent.name == "hound") ^ (follows_ground and int(path.stem) < 18)
        rows.append(f"{path.parent.name}/{path.name},{('hare', 'hound')[kind]}")
    (root / "mine.csv").write_text("\n".join(rows))
    project.add_model(root / "mine.csv", name="mine")
    return project.audit(classifier="mine")


def framed(root, model):
    project = bovw.run(write_stripes(root, ("framed", "plain"), 40), **QUICK)
    project.add_model(model, name="mine", labels=["framed", "plain"], keep_order=True)
    return project.audit(classifier="mine")


def across(image):
    middle = image[12:-12, 12:-12].astype(float)
    return np.sign(np.abs(np.diff(middle, axis=1)).mean() - np.abs(np.diff(middle, axis=0)).mean())


def with_frame_weighing(weight):
    return lambda images: [[weight * (i[0].mean() < 9) - 1, across(i)] for i in images]


def with_conflicts(root):
    for path in sorted(write(root).glob("a/*"))[:3]:
        shutil.copy(path, root / "b" / path.name)
    return audit_of(root)


def out_of_date(root):
    project = bovw.audit(write(root), **PIXELS).project
    record = current(project)
    results = tuple(each for each in record.audit.checks.results if each.tag != "shifts")
    older = replace(record.audit, checks=replace(record.audit.checks, results=results))
    project._contents = project._contents.updating(replace(record, audit=older))
    return project.audit(classifier=older.classifier)


def shifted(root):
    write(root / "train")
    for path in sorted(write(root / "test", 300).glob("*/*")):
        cv2.imwrite(str(path), cv2.resize(cv2.imread(str(path))[::-1], (48, 48)))
        if (root / "train" / path.parent.name / path.name).exists():
            path.unlink()
    return audit_of(root)


def with_swapped_labels(root):
    project = bovw.audit(write(root), **PIXELS).project
    project.add_model(
        lambda images: [[i[12:28, 12:28].mean(), 105] for i in images],
        name="mine",
        labels=["b", "a"],
    )
    return project.audit(classifier="gaussian_nb")


CASES = {
    "Counter-examples convict": ("backdrop", lambda root: of_creatures(root, True)),
    "An experiment changes answers": (
        "frame:framed",
        lambda root: framed(root, lambda images: [[i[0].mean() < 9, 0.5] for i in images]),
    ),
    "A leak adds to the score": (
        "hidden_groups",
        lambda root: audit_of(write_clips(root, "{side}/{label}/{clip}_{at}.png", clips=20)),
    ),
    "Near chance": ("near_chance", lambda root: audit_of(write(root, subject=0))),
    "Too few images": ("too_few", lambda root: audit_of(write(root, 30))),
    "A baseline gives the label away": ("rim", lambda root: audit_of(write(root, rim=0.9))),
    "A finding gives the label away": (
        "frame:framed",
        lambda root: framed(root, with_frame_weighing(1.5)),
    ),
    "Copies or groups need work": ("duplicates", with_conflicts),
    "Labels need work": ("suspects", lambda root: audit_of(write(root, wrong=14))),
    "The test images differ": ("shifts", shifted),
    "A model of yours needs work": ("label_order", with_swapped_labels),
    "The audit is out of date": (None, out_of_date),
    "Ordinary context": (None, lambda root: audit_of(write(root, rim=0.4))),
    "The rim is part of the subject": (
        None,
        lambda root: audit_of(write(root, subject=30, tint=25)),
    ),
    "Nothing at all": (None, lambda root: audit_of(write(root))),
}


def test_the_table_has_these_rows_and_no_others():
    assert [evidence for _, evidence in ROWS] == list(CASES)


@pytest.mark.parametrize(("level", "evidence"), ROWS)
def test_the_evidence_gives_its_level(request, tmp_path, level, evidence):
    subject, audit = CASES[evidence]
    if subject == "backdrop":
        request.getfixturevalue("with_weights")
    summary = audit(tmp_path)["summary"]
    subjects = [each["subject"] for each in summary["points"] if each["level"] == level]
    assert summary["level"] == level
    assert subject in subjects if subject else not subjects


def test_an_honest_table_is_not_convicted_by_the_backdrop(tmp_path, with_weights):
    audit = of_creatures(tmp_path, False)
    assert audit["baselines"]["backdrop"]["counter_examples"]["accuracy"] == 1
    assert audit["summary"]["level"] != "shortcuts"


def test_the_users_word_on_the_labels_overrules_the_transfer_and_is_kept(tmp_path):
    tinted, file = write(tmp_path / "tinted", subject=30, tint=25), tmp_path / "p.bovw"
    assert audit_of(tinted)["baselines"]["rim"]["transfer"] > 0.8
    audit_of(tinted, labels_describe="object", project=file)
    assert bovw.load(file).audit()["summary"]["points"][0]["subject"] == "rim"

    project = bovw.audit(write(tmp_path / "footed", rim=0.9), **PIXELS).project
    assert project.audit()["baselines"]["rim"]["transfer"] < 0.2
    assert project.audit(labels_describe="scene")["summary"]["level"] == "none_found"


def test_a_weak_models_own_mistakes_are_not_suspect_labels(tmp_path):
    audit = audit_of(write(tmp_path, 400, subject=12))
    assert len(audit["label_suspects"]) > 20
    assert audit["summary"]["level"] == "none_found"


def test_the_summary_opens_with_the_accuracy_where_the_cue_misleads(tmp_path):
    audit = audit_of(write_clinics(tmp_path / "clinics", 200), pixel_side=12)
    first = audit["summary"]["points"][0]["subject"]
    (found,) = (each["counter_examples"] for each in audit["findings"] if each["id"] == first)
    score = audit["score"]["mean_class_accuracy"]
    opening = f"{score:.0%} overall, but {found['accuracy']:.0%} on the {found['images']} images"
    assert audit["summary"]["sentence"].startswith(opening)
