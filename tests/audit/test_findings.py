import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest

from bovw_studio.checks.artifacts import REGION_DETECTORS
from bovw_studio.checks.artifacts.hide_region import HideRegion
from bovw_studio.checks.artifacts.marks import Regions
from bovw_studio.checks.artifacts.survey import Survey, survey_images
from bovw_studio.checks.findings import Finding, find_findings
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.demo import make_demo
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.regions import Region
from bovw_studio.project.format import SUBCLASSES
from bovw_studio.storage.archive import read_members, structure, write_archive
from tests.audit.scenes import PLANTERS, framed, saved, scene, stamped

COUNT = 20


def two_categories(change, changed=COUNT):
    return {
        "a": [change(scene(seed)) if seed < changed else scene(seed) for seed in range(COUNT)],
        "b": [scene(seed) for seed in range(COUNT, 2 * COUNT)],
    }


def audit(dataset, work):
    survey = survey_images(dataset, work)
    return survey, find_findings(survey.candidates(), dataset.labels, dataset.categories)


@pytest.mark.parametrize("kind", REGION_DETECTORS)
def test_an_artifact_on_half_of_a_small_category_is_the_only_finding(kind, tmp_path, work):
    images = two_categories(lambda image: PLANTERS[kind](image)[0], COUNT // 2)
    survey, (finding,) = audit(saved(tmp_path, work, images), work)
    assert (finding.kind, finding.category) == (kind, "a")
    assert (finding.prevalence, finding.elsewhere, finding.youden_j) == (0.5, 0, 0.5)
    assert finding.images.tolist() == list(range(COUNT // 2))
    assert finding.p_value < 0.05
    assert Regions(survey.marks).region(kind, 0) is not None
    assert Regions(survey.marks).region(kind, COUNT) is None


@pytest.mark.parametrize("kind", REGION_DETECTORS)
def test_an_erased_copy_audits_clean(kind, tmp_path, work):
    images = two_categories(lambda image: cv2.resize(PLANTERS[kind](image)[0], (500, 375)))
    survey, _ = audit(saved(tmp_path / "before", work, images), work)
    images["a"] = [
        HideRegion(kind, REGION_DETECTORS[kind].erased_by)
        .erasure(image, Regions(survey.marks).region(kind, at))
        .apply(image)
        for at, image in enumerate(images["a"])
    ]
    survey, _ = audit(saved(tmp_path / "after", work, images), work)
    assert not any(len(Regions(survey.marks).marked(masked)) for masked in REGION_DETECTORS)


def test_a_crop_takes_a_frame_within_a_frame_and_little_more():
    image, mount = framed(framed(scene(0), widths=(15, 15, 20, 20))[0], (255, 255, 255))
    crop = HideRegion("frame", "cropping").erasure(image, Region.of(mount))
    assert 0.1 <= min(crop.top, crop.left, 1 - crop.bottom, 1 - crop.right) <= 0.13
    assert (crop.bottom - crop.top) * (crop.right - crop.left) > 0.55


@pytest.mark.parametrize(
    ("kind", "change", "trait"),
    [
        ("greyscale", lambda image: image[..., 1], "are greyscale"),
        ("size", lambda image: image[:140], "are 200 × 140 pixels"),
        ("brightness", lambda image: image // 3, "have a brightness under"),
        ("blur", lambda image: cv2.GaussianBlur(image, (0, 0), 3), "have a sharpness under"),
    ],
)
def test_a_trait_without_a_mask_is_found_and_worded(kind, change, trait, tmp_path, work):
    _, findings = audit(saved(tmp_path, work, two_categories(change)), work)
    (finding,) = (f for f in findings if (f.kind, f.category) == (kind, "a"))
    assert finding.trait.startswith(trait)
    assert finding.youden_j >= 0.9


def test_a_category_in_its_own_format_is_found(tmp_path, work):
    survey, findings = audit(saved(tmp_path, work, two_categories(np.copy), {"a": "png"}), work)
    assert ("a", "are PNG files") in {(finding.category, finding.trait) for finding in findings}
    assert ("Format", "JPEG, quality 75") in survey.describe(None, COUNT)


@pytest.mark.parametrize("plant", [framed, stamped])
def test_what_all_categories_share_is_no_finding(plant, tmp_path, work):
    images = {name: [plant(i)[0] for i in own] for name, own in two_categories(np.copy).items()}
    survey, findings = audit(saved(tmp_path, work, images), work)
    assert sum(len(marks.images) for marks in survey.marks.values()) == 2 * COUNT
    assert findings == ()


def test_frames_of_different_colours_tell_categories_apart(tmp_path, work):
    images = two_categories(lambda image: framed(image)[0])
    images["b"] = [framed(image, (255, 255, 255))[0] for image in images["b"]]
    _, findings = audit(saved(tmp_path, work, images), work)
    assert [finding.trait for finding in findings] == [
        "have a black frame or padding",
        "have a white frame or padding",
    ]


def test_shuffled_labels_seldom_give_a_finding(tmp_path, work):
    dataset = saved(tmp_path, work, two_categories(lambda image: framed(image[:120] // 2)[0]))
    survey, rng = survey_images(dataset, work), np.random.default_rng(0)
    shuffles = (rng.permutation(dataset.labels) for _ in range(100))
    assert (
        sum(bool(find_findings(survey.candidates(), labels, ("a", "b"))) for labels in shuffles)
        <= 5
    )


def test_a_survey_and_its_findings_are_stored_and_read_back(tmp_path, work):
    dataset = saved(tmp_path / "images", work, two_categories(lambda i: stamped(framed(i)[0])[0]))
    survey, findings = audit(dataset, work)
    kind = tuple[Survey, tuple[Finding, ...]]
    with zipfile.ZipFile(tmp_path / "audit.zip", "w") as archive:
        write_archive(archive, (survey, findings), kind)
    with zipfile.ZipFile(tmp_path / "audit.zip") as archive:
        stored, stored_findings = structure(read_members(archive), kind, SUBCLASSES)
    assert [label for label, _ in [*stored.describe(None, 0)][:2]] == [
        "Frame or padding",
        "Watermark or stamp",
    ]
    assert [*stored.describe(None, 0)] == [*survey.describe(None, 0)]
    assert [f.trait for f in stored_findings] == [f.trait for f in findings]
    assert stored.mean_images[0, 0].max() < 20 < stored.mean_images[1, 0].min()
    with pytest.raises(ValueError, match="survey"):
        replace(stored, count=3)


def test_dots_and_strips_are_surveyed(tmp_path, work):
    shapes = [(1, 1), (1, 900), (900, 1), (2, 3), (50, 2000), (2000, 50), (48, 48), (60, 300)]
    rng = np.random.default_rng(0)
    images = {name: [rng.integers(0, 256, (*s, 3), np.uint8) for s in shapes] for name in "ab"}
    survey, findings = audit(saved(tmp_path, work, images), work)
    assert findings == ()
    assert ("Size", "900 × 1 pixels") in survey.describe(None, 1)


def test_the_demo_has_its_three_artifacts_and_nothing_else(tmp_path, work):
    make_demo(tmp_path, work, images_per_category=20)
    _, findings = audit(check_dataset(list_dataset(tmp_path, work.progress), work), work)
    assert sorted(finding.kind for finding in findings) == ["frame", "overlay", "rotation"]


@pytest.mark.realdata
def test_the_known_cases_of_caltech_are_found(real_data, work):
    rotated = {"minaret", "accordion", "cellphone", "pagoda", "trilobite"}
    least = {("rotation", name): 0.8 for name in rotated}
    least |= {("frame", "Leopards"): 0.8, ("frame", "airplanes"): 0.5}
    least |= {("greyscale", "car_side"): 0.8}
    known = {name for _, name in least}
    listed = list_dataset(real_data / "caltech101", work.progress)
    sample, taken = [], dict.fromkeys(listed.categories, 0)
    for entry in listed.entries:
        taken[entry.category] += 1
        if taken[entry.category] <= (40 if entry.category in known else 7):
            sample.append(entry)
    dataset = check_dataset(replace(listed, entries=tuple(sample)), work)

    _, findings = audit(dataset, work)

    prevalence = {(finding.kind, finding.category): finding.prevalence for finding in findings}
    assert {case for case, share in least.items() if prevalence.get(case, 0) < share} == set()
    assert set([f.category for f in findings if f.kind == "rotation"][:5]) == rotated
    assert all(finding.kind != "overlay" for finding in findings)
