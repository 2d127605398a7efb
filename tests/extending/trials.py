"""Run by test_extending.py, on its extended copy of the package."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from bovw_studio.predictors.nearest_thumbnail import NearestThumbnail

import bovw_studio as bovw
from bovw_studio.datasets import retouches
from bovw_studio.study.outside import score_images, with_predictor
from tests.audit.scenes import scene
from tests.project.formats.remembered import SAMPLE_FILES, check_sample
from tests.small_projects import QUICK, current, save_image, with_frame, write_stripes


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("trials") / "scenes"
    flaws = {
        "plain": np.copy,
        "red": lambda image: image // np.uint8([1, 2, 3]),
        "framed": with_frame,
    }
    for at, (name, flaw) in enumerate(flaws.items()):
        for number in range(24):
            save_image(flaw(scene(100 * at + number, 72, 96)), root / name / f"{number}.png")
    return root


def reopened(project, folder):
    project.save(folder / "p.bovw")
    return bovw.load(folder / "p.bovw")


def verdicts(audit):
    return {finding["id"]: finding["verdict"] for finding in audit["findings"]}


@pytest.mark.parametrize("sample", SAMPLE_FILES, ids=lambda path: path.stem)
def test_a_sample_outlives_a_new_detector_and_renamed_classes(sample, tmp_path):
    assert not hasattr(retouches, "Desaturate")
    again = shutil.copy(sample, tmp_path / "again.bovw")
    project = bovw.load(again).select(1)
    assert {"red_cast", "tiny_images"} <= {*project.audit()["missing_checks"]}
    check_sample(sample, sample, tmp_path)
    bovw.load(again).save(again)
    check_sample(sample, again, tmp_path)


def test_the_extractor_serves_a_whole_study(root, tmp_path):
    project = bovw.run(root, preset="cells", words=16, classifiers=["adaboost", "chi2_svm"])
    project = reopened(project, tmp_path)
    assert project.results()["classifiers"]["adaboost"]["ap"]["red"] > 0.9
    assert project.classify(root / "red" / "0.png")[0]["label"] == "red"
    assert project.explain("red/0.png", "red", classifier="chi2_svm").sum() > 0
    assert project.sweep([4, 16])["words"] == [4, 16]
    assert verdicts(project.audit(classifier="chi2_svm"))["frame:framed"] == "relied_on"
    assert "words.png" in {path.name for path in project.export(tmp_path / "out", dpi=30)}


def test_the_predictor_is_compared_explained_audited_and_used(root, tmp_path, work):
    project = bovw.run(root, **QUICK)
    project.audit()
    record = current(project)
    predictor = NearestThumbnail(record.audit.checks.survey.mean_images)
    study = with_predictor(
        record.study, predictor, score_images(record.study, predictor, work), work
    )
    project._contents = project._contents.updating(replace(record, study=study))

    project = reopened(project, tmp_path)
    assert project.results()["classifiers"]["thumbnail"]["accuracy"] > 0.9
    assert project.classify(root / "red" / "0.png", classifier="thumbnail")[0]["label"] == "red"
    heat = project.explain("framed/0.png", "framed", classifier="thumbnail")
    assert heat[:6].mean() > max(0, heat[20:50, 30:60].mean())
    assert verdicts(project.audit(classifier="thumbnail"))["frame:framed"] == "relied_on"
    assert "confusion-thumbnail.csv" in {p.name for p in project.export(tmp_path / "out", dpi=30)}


def test_the_kind_of_finding_is_found_proved_and_repaired(root, tmp_path):
    project = bovw.run(root, **QUICK)
    (found,) = [each for each in project.audit()["findings"] if each["kind"] == "red_cast"]
    assert "100% of red images have a red cast" in found["sentence"]
    assert "With all images grey, the model finds" in found["sentence"]
    project = reopened(project, tmp_path)
    assert project.repair(findings="red_cast", rerun=True)["findings"] == ["red_cast:red"]
    assert "red_cast:red" not in verdicts(project.audit())


def test_the_check_reaches_the_summary_the_json_the_report_and_the_project(tmp_path):
    root = write_stripes(tmp_path / "stripes")
    save_image(np.arange(300, dtype=np.uint8).reshape(10, 10, 3), root / "down" / "small.png")
    project = reopened(bovw.audit(root, preset="standard", **QUICK).project, tmp_path)

    found = project.audit()
    assert found["tiny_images"] == [{"path": "down/small.png", "width": 10}]
    assert "Tiny images" in [each["title"] for each in found["summary"]["points"]]
    project.report(tmp_path / "r.html")
    assert "<figcaption>tiny</figcaption>" in (tmp_path / "r.html").read_text("utf-8")
