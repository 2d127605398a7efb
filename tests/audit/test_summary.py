"""What the summary says of copies, settled suspects, columns and repairs."""

import re
import shutil

import numpy as np

import bovw_studio as bovw
from tests.audit.scenes import scene
from tests.small_projects import QUICK, save_image, stripes, with_frame, write_stripes


def test_many_copies_are_counted_with_what_a_random_split_would_add(tmp_path):
    for number in range(120):  # The labels are arbitrary, so only a copy can give one away.
        for copy in range(3 if number < 32 else 1):
            save_image(scene(number, 96, 128), tmp_path / f"{'ab'[number % 2]}/{number}-{copy}.png")
    summary = bovw.run(tmp_path, words=48, sizes=[2, 4], classifiers="random_forest").audit()[
        "summary"
    ]
    (text,) = [each["text"] for each in summary["points"] if each["subject"] == "duplicates"]
    assert "96 in 32 sets of copies" in text
    honest, leaky = map(float, re.search(r"from ([\d.]+)% to ([\d.]+)%", text).groups())
    assert leaky > honest + 10


def test_a_suspect_whose_label_was_kept_does_not_come_back(tmp_path):
    root = write_stripes(tmp_path / "data", count=40)
    for number in range(2):
        shutil.move(root / f"slanted/slanted-{number}.png", root / f"down/wrong-{number}.png")
        shutil.move(root / f"down/down-{number}.png", root / f"slanted/wrong-{number}.png")
    project = bovw.run(root, **QUICK)
    assert any(each["strong"] for each in project.audit()["label_suspects"])
    project.edit(keep_labels=[each["path"] for each in project.review()["suspects"]])
    audit = project.audit()
    assert "Strongly suspect labels: 0 of 120." in audit["summary"]["checked"]
    assert audit["label_suspects"] == project.tables()["label-suspects"]["rows"] == []
    assert "wrong-0" not in project.export(tmp_path / "report", dpi=50)[-1].read_text("utf-8")


def test_a_column_that_follows_the_label_is_a_finding_under_any_heading(tmp_path):
    files = sorted(write_stripes(tmp_path).glob("*/*"))
    rows = [f"{f.parent.name}/{f.name},{f.parent.name},{len(f.parent.name)} Road" for f in files]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label,facility", *rows]))
    project = bovw.run(tmp_path, **QUICK)
    assert sum(each["name"] == "facility" for each in project.audit()["findings"]) == 3
    project.expect("attribute:facility", "It is another name for the label")
    assert "facility" not in str(project.audit()["summary"]["points"])


def test_a_repair_that_hurts_the_model_says_so_first(tmp_path):
    random = np.random.default_rng(0)
    for number in range(120):  # Only colour tells the first two apart, and the third is grey.
        tint = np.array([47, -24, 0]) * (1, -1, 0)[number % 3]
        image = stripes(0, random)[..., [1, 1, 1]] + tint
        save_image(image.clip(0, 255).astype("u1"), tmp_path / f"{'abc'[number % 3]}/{number}.png")
    summary = bovw.run(tmp_path, **QUICK).repair(findings="greyscale", rerun=True)["summary"]
    assert summary["sentence"].startswith("The repair made the model worse")
    assert (summary["points"][0]["subject"], summary["points"][0]["level"]) == ("repair", "caution")


def test_a_finding_that_the_model_does_without_is_not_repaired_unasked(tmp_path):
    random = np.random.default_rng(0)
    for number in range(80):
        image = stripes(number % 2 * np.pi / 2, random)
        save_image(
            with_frame(image, 2) if number % 2 else image,
            tmp_path / f"data/{number % 2}/{number}.png",
        )
    project = bovw.run(tmp_path / "data", **QUICK)
    project.add_model(
        lambda images: [[0, _across(each)] for each in images], name="m", labels=["0", "1"]
    )
    assert [each["verdict"] for each in project.audit(classifier="m")["findings"]] == [
        "not_relied_on"
    ]
    assert project.repair(tmp_path / "copy")["retouched"] == 0


def _across(image):
    middle = image[12:-12, 12:-12].astype(float)
    return np.abs(np.diff(middle, axis=1)).mean() - np.abs(np.diff(middle, axis=0)).mean()
