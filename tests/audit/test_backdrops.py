from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

import bovw_studio as bovw
from bovw_studio.checks import backdrops as backdrops_check
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.backdrops import Backdrops, without_subject
from bovw_studio.checks.check import Effort
from bovw_studio.datasets.decoding import decode_image, resized
from bovw_studio.datasets.retouches import Desaturate
from bovw_studio.errors import SettingsError
from bovw_studio.evaluation.gaps import Gap
from bovw_studio.features.dinov2.network import NetworkOutput
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.subjects import SubjectFinder, keeping, tidied
from bovw_studio.reliance.repair_trial import RepairTrial
from bovw_studio.repair.remedies import default_repair, remedies
from bovw_studio.report.figures.audit_figures import baseline_montage
from bovw_studio.study.classify import working_image
from bovw_studio.study.onnx_export import check_exportable
from tests.audit.scenes import write_creatures
from tests.datasets.forms import as_csv
from tests.small_projects import current, save_image

LEARNED = {"preset": "learned", "words": 24, "classifiers": "logistic"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory, with_weights):
    folder = tmp_path_factory.mktemp("backdrops")
    project = bovw.run(write_creatures(folder / "creatures"), **LEARNED)
    project.audit(classifier="embedding")
    project.save(folder / "p.bovw")
    return folder / "p.bovw"


def output_with(attention):
    """Each patch is one of two words, by whether it is attended to at all."""
    words = np.append(0, attention.ravel() > 0).astype(int)
    return NetworkOutput(127 * np.eye(384, dtype=np.int8)[words], attention.ravel())


WORDS = LearnedVocabulary(np.eye(2, 384, dtype=np.float32), 32, np.float32([0, 3]))


def test_attention_is_shared_among_like_patches_and_a_moved_word_overrules_it():
    attention = np.zeros((16, 16), np.float32)
    attention[4:9, 4:9], attention[4, 4] = 0.01, 250  # The network looks at the eye alone.
    output = output_with(attention)
    np.testing.assert_array_equal(SubjectFinder(WORDS, {}).patches(output), attention > 0)
    assert SubjectFinder(WORDS, {0: True}).patches(output).all()
    assert SubjectFinder(WORDS, {0: True, 1: False}).subject_words.tolist() == [True, False]


def test_a_subject_has_its_holes_filled_and_its_strays_dropped():
    salient = np.zeros((16, 16), bool)
    salient[4:9, 4:9] = salient[14, 14] = True
    salient[6, 6] = False
    patches = tidied(salient)
    assert (patches[4:9, 4:9].all(), patches.sum()) == (True, 25)
    assert tidied(np.zeros_like(salient)).all()

    image = np.zeros((160, 320, 3), np.uint8)
    image[40:90, 80:180] = 255
    assert without_subject(image, patches).max() == 128
    kept = keeping(patches).apply(image)
    rows, columns = (np.count_nonzero((kept > 200).any(axis=(axis, 2))) for axis in (1, 0))
    assert (kept.shape, columns / rows) == ((320, 320, 3), pytest.approx(2, abs=0.05))
    assert (kept[:20] == 128).all()


def test_a_backdrop_is_found_with_its_exceptions(saved):
    audit = bovw.load(saved).audit(classifier="embedding")
    (finding,) = [each for each in audit["findings"] if each["id"] == "backdrop:hare"]
    assert finding["exceptions"] == [f"hare/{number:02}.png" for number in range(4)]
    assert audit["baselines"]["backdrop"]["counter_examples"]["images"] == 8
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


def test_cutting_out_subjects_may_be_recommended_and_is_never_the_default(saved):
    audit = current(bovw.load(saved)).audit
    verdicts = audit.verdicts["embedding"]
    gap = Gap(1, 100, 0.2, 30)
    convicting = replace(verdicts.counter_examples["backdrop"], plain=gap, controlled=gap)
    audit = replace(
        audit,
        verdicts={"embedding": replace(verdicts, counter_examples={"backdrop": convicting})},
        trials={"backdrop": RepairTrial("embedding", 30, (0.2, 0.9), (0.9, 0.9), 21, 0)},
    )
    assert [each.id for each in remedies(audit, Annotations()) if each.is_recommended] == [
        "backdrop"
    ]
    assert not default_repair(audit, Annotations()).findings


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


def test_a_sample_may_clear_a_model_and_every_image_is_examined_to_convict_one(saved, monkeypatch):
    def examined(project):
        return current(project).audit.checks.get(Backdrops)

    whole = bovw.load(saved)
    monkeypatch.setattr(backdrops_check, "SAMPLE", 40)
    monkeypatch.setattr(backdrops_check, "SAMPLE_PER_CATEGORY", 1)
    project = bovw.run(current(whole).study.source.root, **LEARNED)
    study = current(project).study
    sample = backdrops_check.sample_of(study.design, Effort.SAMPLE)
    strata = (2 * study.dataset.labels + study.design.split.test)[sample]
    assert sample.sum() == 40
    assert np.ptp(np.bincount(strata)) <= 1

    with monkeypatch.context() as patch:
        patch.setattr("bovw_studio.reliance.audit.sample_leaves_doubt", lambda *_: False)
        project.audit(classifier="embedding")
    assert np.array_equal(examined(project).suggested >= 0, sample)
    assert examined(project).by_subject.max() == -1
    assert {f.category for f in current(project).audit.checks.findings if f.kind == "backdrop"}

    suggested = np.array(study.categories)[examined(whole).suggested]
    table = saved.with_name("cheat.csv")
    table.write_text(
        as_csv([("file", "prediction"), *zip(study.dataset.positions, suggested, strict=True)])
    )
    project.add_model(table, name="cheat")
    with monkeypatch.context() as patch:
        patch.setattr(backdrops_check, "LARGE_SAMPLE", 48)
        project.audit(classifier="cheat")
        assert examined(project).effort == Effort.LARGE_SAMPLE
    assert examined(project).sample.sum() == 48
    assert examined(project).sample[sample].all()

    project.add_model(table, name="cheat2")
    project.audit(classifier="cheat2")
    assert examined(project).sample is None
    assert np.array_equal(examined(project).suggested, examined(whole).suggested)
