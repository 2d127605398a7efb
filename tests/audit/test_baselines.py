import warnings
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import Base as Tag
from sklearn.ensemble import ExtraTreesClassifier

import bovw_studio as bovw
from bovw_studio.checks.artifacts.survey import survey_images
from bovw_studio.checks.baselines import blind_baselines, extra_trees
from bovw_studio.errors import SettingsError
from bovw_studio.study.designing import design_study
from bovw_studio.study.settings import Settings
from tests.audit.scenes import saved, scene
from tests.small_projects import save_image

PIXELS = {"preset": "pixels", "pixel_side": 4, "classifiers": "gaussian_nb"}


def write(root, flaw, *, in_test=True):
    """The subject is the middle's colour. `flaw` gives one category's image and its file's options."""
    for number in range(120):
        odd, part = number % 2, "train" if number < 72 else "test"
        image = scene(number, 40, 50)
        image[12:28, 15:35, odd] = 255
        image, options = flaw(image) if odd and (in_test or part == "train") else (image, {})
        save_image(image, root / part / "ab"[odd] / f"{number}.jpg", **options)
    return root


def with_camera(image):
    exif = PIL.Image.Exif()
    exif[Tag.Make], exif[Tag.Model] = "Acme", "One\0"
    return image, {"exif": exif}


def with_red_foot(image):
    image[-4:, :, 0] = 255
    return image, {}


@pytest.mark.parametrize(
    ("flaw", "name", "carriers"),
    [
        (with_camera, "file", ["camera"]),
        (lambda image: (image, {"quality": 80}), "file", ["JPEG quality"]),
        (lambda image: (image[:, :49], {}), "file", ["image width", "aspect ratio"]),
        (with_red_foot, "rim", ["the bottom edge"]),
    ],
)
def test_a_baseline_finds_a_shortcut_and_names_what_carried_it(tmp_path, flaw, name, carriers):
    audit = bovw.run(write(tmp_path / "dataset", flaw), **PIXELS).audit()
    baseline = audit["baselines"][name]
    assert [each for each, found in audit["baselines"].items() if found["is_above_chance"]] == [
        name
    ]
    assert baseline["interval"][0] > 0.8 > baseline["chance"] == 0.5
    assert (baseline["carried_by"], baseline["test_shares_it"]) == (carriers, True)
    assert audit["summary"]["level"] == "caution"


def test_it_says_where_the_test_images_do_not_share_the_shortcut(tmp_path):
    audit = bovw.run(write(tmp_path / "dataset", with_camera, in_test=False), **PIXELS).audit()
    assert audit["baselines"]["file"]["test"]["mean_class_accuracy"] == 0.5
    assert "The test images do not share this (50%)" in audit["baselines"]["file"]["sentence"]


def test_with_nothing_found_the_summary_says_what_was_not_checked_and_never_clean(tmp_path):
    summary = bovw.run(write(tmp_path / "dataset", lambda i: (i, {})), **PIXELS).audit()["summary"]
    assert (summary["level"], summary["points"]) == ("none_found", [])
    assert "Backdrops, which need the network of preset learned." in summary["not_checked"]
    assert "clean" not in str(summary).lower()


def test_the_summary_says_if_the_model_has_learned_nothing(tmp_path):
    for number in range(60):
        save_image(scene(number, 20, 20), tmp_path / "dataset" / "ab"[number % 2] / f"{number}.png")
    summary = bovw.run(tmp_path / "dataset", **PIXELS).audit()["summary"]
    assert (summary["level"], summary["points"][0]["subject"]) == ("inconclusive", "near_chance")


def test_what_is_expected_leaves_the_summary_and_stays_in_the_project(tmp_path):
    project = bovw.run(write(tmp_path / "dataset", with_camera), **PIXELS)
    with pytest.raises(SettingsError, match="Audit the study first"):
        project.expect("file", "One camera each")
    project.audit()
    with pytest.raises(SettingsError, match="Give a reason"):
        project.expect("file", " ")
    project.expect("file", "One camera each")
    project.save(tmp_path / "p.bovw")

    project = bovw.load(tmp_path / "p.bovw").run(**PIXELS, seed=1)
    audit = project.audit()
    assert (audit["summary"]["level"], audit["baselines"]["file"]["expected"]) == (
        "none_found",
        "One camera each",
    )
    project.expect("file", None)
    assert project.audit()["summary"]["level"] == "caution"


def test_after_a_repair_the_baselines_say_how_much_is_left(tmp_path):
    def flaw(image):
        return with_red_foot(image)[0], {"quality": 30}

    done = bovw.run(write(tmp_path / "dataset", flaw), **PIXELS).repair(
        findings="encoding", rerun=True
    )
    *_, file, rim = done["summary"]["after_repair"]
    assert "was right 100% of the time, and now 50%" in file
    assert rim.endswith("of its gain over guessing is left.")
    assert done["summary"]["level"] == "caution"


def test_patients_who_each_have_a_size_of_their_own_are_no_shortcut(tmp_path, work):
    images = {
        c: [scene(n, 20 + 2 * (n // 8) + at, 30) for n in range(80)] for at, c in enumerate("ab")
    }
    dataset = saved(tmp_path, work, images)
    entries = tuple(replace(entry, group=str(entry.rows)) for entry in dataset.entries)
    survey = survey_images(dataset, work)

    def is_above_chance(dataset):
        design = design_study(dataset, Settings.from_preset("paper"), work)
        return blind_baselines(design, survey, work)["file"].is_above_chance

    assert is_above_chance(dataset)
    assert not is_above_chance(replace(dataset, entries=entries))


def test_labels_that_mean_nothing_give_no_baseline_above_chance(tmp_path, work):
    dataset = saved(tmp_path, work, {"a": [scene(n, 20 + n % 7, 30) for n in range(80)]})
    survey, rng = survey_images(dataset, work), np.random.default_rng(0)
    for _ in range(5):
        names = rng.permutation([*"aaab" * 20]).tolist()
        entries = tuple(replace(e, category=n) for e, n in zip(dataset.entries, names, strict=True))
        design = design_study(
            replace(dataset, entries=entries), Settings.from_preset("paper"), work
        )
        baselines = blind_baselines(design, survey, work)
        assert [each.is_above_chance for each in baselines.values()] == [False, False]


@pytest.mark.parametrize("patients", [20, 8])
def test_a_perfect_baseline_on_a_few_patients_is_never_passed_over(tmp_path, patients):
    for number in range(80):
        patient = number % patients
        image, options = scene(number, 40, 50), with_camera(None)[1] if patient % 2 else {}
        save_image(
            image, tmp_path / "d" / "ab"[patient % 2] / str(patient) / f"{number}.jpg", **options
        )
    summary = bovw.run(tmp_path / "d", **PIXELS, groups_from_subfolders=True).audit()["summary"]
    assert [each["subject"] for each in summary["points"][:2]] == ["too_few", "file"]


def test_the_forest_is_scikit_learns_and_leaves_the_warning_filters_alone(demo_study, monkeypatch):
    design, vectors = demo_study.design, demo_study.counts.astype(np.float32)
    rows = np.flatnonzero(design.split.train & (design.dataset.labels > 0))[5:]
    training = vectors[rows], design.dataset.labels[rows]
    reference = ExtraTreesClassifier(
        8, min_samples_leaf=2, class_weight="balanced", random_state=design.seed
    )
    expected = reference.fit(*training).predict_proba(vectors)
    monkeypatch.delattr(warnings, "resetwarnings")
    scores = extra_trees(design, *training, trees=8)(vectors)
    assert not scores[:, 0].any()
    np.testing.assert_allclose(scores[:, 1:], expected, atol=1e-6)
