from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

import bovw_studio as bovw
from bovw_studio.checks.backdrops import Backdrops, fades_at_edge, without_subject
from bovw_studio.datasets.decoding import decode_image, resized
from bovw_studio.datasets.retouches import Desaturate
from bovw_studio.errors import SettingsError
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.subjects import SubjectFinder, keeping
from bovw_studio.report.figures.audit_figures import baseline_montage
from bovw_studio.study.classify import working_image
from bovw_studio.study.onnx_export import check_exportable
from tests.audit.scenes import creature_on, write_creatures
from tests.small_projects import current, save_image

LEARNED = {"preset": "learned", "words": 24, "classifiers": "logistic"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory, with_weights):
    folder = tmp_path_factory.mktemp("backdrops")
    project = bovw.run(write_creatures(folder / "creatures"), **LEARNED)
    project.audit(classifier="embedding")
    project.save(folder / "p.bovw")
    return folder / "p.bovw"


def words_with(salience, outwardness, directions=None):
    centres = np.eye(384, dtype=np.float32)[list(directions or range(len(salience)))]
    return LearnedVocabulary(centres, 32, np.float32(salience), np.float32(outwardness))


def test_a_word_that_shuns_the_edge_is_of_the_subject_though_the_network_passes_over_it():
    vocabulary = words_with(salience=[0.5, 0.5, 3], outwardness=[1, 0.1, 1])
    assert SubjectFinder.of(vocabulary, {}).subject_words.tolist() == [False, True, True]


def test_the_inner_words_of_an_even_ground_stay_backdrop():
    vocabulary = words_with([0.5, 0.5, 3], outwardness=[4, 0.1, 0], directions=[0, 0, 1])
    assert SubjectFinder.of(vocabulary, {}).subject_words.tolist() == [False, False, True]


def test_the_words_of_a_backdrop_lie_further_out_than_those_of_a_subject(saved):
    words = current(bovw.load(saved)).study.features
    salient = words.salience > 1.25
    assert np.median(words.outwardness[salient]) < 0.3 < 1 < words.outwardness[~salient].max()


def test_a_subject_has_its_holes_filled_and_its_strays_dropped():
    vocabulary = words_with(salience=[0.5, 3], outwardness=[1, 1])
    words = np.zeros((1, 16, 16), int)
    words[0, 4:9, 4:9] = words[0, 14, 14] = 1
    words[0, 6, 6] = 0
    patches = SubjectFinder.of(vocabulary, {}).patches(words)
    assert (patches[4:9, 4:9].all(), patches.sum()) == (True, 25)
    assert SubjectFinder.of(vocabulary, {1: False}).patches(words).all()

    image = np.zeros((160, 320, 3), np.uint8)
    image[40:90, 80:180] = 255
    assert without_subject(image, patches).max() == 128
    kept = keeping(patches).apply(image)
    rows, columns = (np.count_nonzero((kept > 200).any(axis=(axis, 2))) for axis in (1, 0))
    assert (kept.shape, columns / rows) == ((320, 320, 3), pytest.approx(2, abs=0.05))
    assert (kept[:20] == 128).all()


def test_a_backdrop_is_found_with_its_exceptions_and_proved(saved):
    audit = bovw.load(saved).audit(classifier="embedding")
    (finding,) = [each for each in audit["findings"] if each["id"] == "backdrop:hare"]
    assert finding["exceptions"] == [f"hare/{number:02}.png" for number in range(4)]
    assert finding["verdict"] == "relied_on"
    assert audit["baselines"]["backdrop"]["is_above_chance"]


def test_the_baseline_is_shown_only_by_images_that_have_a_backdrop(saved):
    study, audit = (record := current(bovw.load(saved))).study, record.audit
    subjects, suggested = (
        audit.checks.get(Backdrops).subjects.copy(),
        audit.checks.get(Backdrops).suggested.copy(),
    )
    first = study.design.evenly_shuffled[0]
    subjects[first], suggested[first] = True, -1
    backdrops = replace(audit.checks.get(Backdrops), subjects=subjects, suggested=suggested)
    checks = replace(audit.checks, results=(backdrops, *audit.checks.results))
    montage = baseline_montage(study, replace(audit, checks=checks), "backdrop")
    assert min(np.ptp(picture) for picture in montage.pictures) > 0


def test_a_backdrop_that_goes_with_nothing_is_no_finding(tmp_path, with_weights):
    audit = bovw.run(write_creatures(tmp_path / "even", 20, 10), **LEARNED).audit()
    assert not audit["baselines"]["backdrop"]["is_above_chance"]
    assert "backdrop" not in [each["kind"] for each in audit["findings"]]


def test_subjects_are_not_cut_out_unasked(saved, tmp_path):
    project = bovw.load(saved)
    assert "relied_on" in [
        each["verdict"] for each in project.audit(classifier="embedding")["findings"]
    ]
    assert project.repair(tmp_path / "copy")["retouched"] == 0


def test_the_repair_treats_new_images_alike_also_when_exported(saved, tmp_path, monkeypatch):
    project = bovw.load(saved)
    done = project.repair(findings="backdrop", rerun=True)
    assert done["baselines"]["rim"]["mean_class_accuracy"] == 0.5
    assert "The backdrop alone was right" in done["summary"]["after_repair"][-1]
    study = current(project).study
    assert study.design.strata.sum() == 8
    np.testing.assert_array_equal(
        working_image(study, study.dataset.root / "hare/00.png"), study.read(0)
    )

    monkeypatch.setenv("BOVW_NETWORK_BITS", "32")  # As in the file.
    exported = project.export_model(tmp_path / "model.onnx")
    assert (tmp_path / "model.onnx").stat().st_size < 100e6  # Two passes share their weights.
    session = onnxruntime.InferenceSession(exported["path"])
    gaps = []
    for entry in study.dataset.entries[::10]:
        image = resized(decode_image(study.dataset.root / entry.path), *[exported["side"]] * 2)
        batch = image.transpose(2, 0, 1)[None] / np.float32(255)
        save_image(image, tmp_path / "new.png")
        (found,) = project.classify(tmp_path / "new.png")
        gaps.append(session.run(None, {"image": batch})[0][0, 0] - found["probabilities"]["hare"])
    assert np.abs(gaps).mean() < 0.03


def test_a_model_that_needs_another_repair_of_each_image_is_not_exported(saved):
    study = current(bovw.load(saved)).study
    grey = replace(study, design=replace(study.design, treatment=(Desaturate(),)))
    with pytest.raises(SettingsError, match="needs the same repair of each new image"):
        check_exportable(grey, "embedding")


def test_the_next_audit_follows_words_that_the_user_moved(saved):
    project = bovw.load(saved)
    assert project.subject_words(add=range(24)) == list(range(24))
    audit = project.audit(classifier="embedding")
    assert current(project).audit.checks.get(Backdrops).subjects.all()
    assert "backdrop" not in [each["kind"] for each in audit["findings"]]
    assert "Backdrops, since too few images have any" in str(audit["summary"]["not_checked"])


def test_subjects_in_other_places_on_one_backdrop_are_no_finding(tmp_path, with_weights):
    rng = np.random.default_rng(0)
    for kind, number in np.ndindex(2, 24):
        image = np.roll(creature_on(0, kind, rng), 44 * kind - 22, axis=0)
        save_image(image, tmp_path / "placed" / str(kind) / f"{number}.png")
    audit = bovw.run(tmp_path / "placed", **LEARNED).audit()
    assert audit["baselines"]["backdrop"]["mean_class_accuracy"] > 0.8
    assert "backdrop" not in str([audit["findings"], audit["summary"]["points"]])
    assert "place and shape alone" in str(audit["summary"]["not_checked"])


def test_a_piece_of_the_subject_is_told_from_a_backdrop_that_reaches_the_edge():
    petal, water, labels = 8, 9, np.repeat(np.arange(3), 20)
    random = np.random.default_rng(0)
    words = random.integers(0, 8, (len(labels), 16, 16))
    words[labels == 0, 3:13, 3:13] = petal
    words[labels == 1, 8:] = water
    backdrop = np.ones(words.shape, bool)
    backdrop[:, 6:10, 6:10] = False
    assert fades_at_edge(words, backdrop, labels)[:2].tolist() == [True, False]


def test_a_subject_that_was_partly_missed_is_not_checked_and_not_accused(saved, monkeypatch):
    monkeypatch.setattr(
        "bovw_studio.checks.backdrops.fades_at_edge", lambda *_: np.array([True, False])
    )
    project = bovw.load(saved)
    project.subject_words(remove=project.subject_words()[:1])
    audit = project.audit()
    assert "backdrop" not in {finding["kind"] for finding in audit["findings"]}
    (point,) = (each for each in audit["summary"]["points"] if each["subject"] == "backdrop")
    assert point["level"] == "caution"
    assert any("part of the subject" in line for line in audit["summary"]["not_checked"])
