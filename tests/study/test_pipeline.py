import threading
from dataclasses import replace

import numpy as np
import pytest

from bovw_studio.datasets.edits import Edits
from bovw_studio.errors import CancelledError
from bovw_studio.features import sift_vocabulary, vocabulary
from bovw_studio.storage.cache import Cache
from bovw_studio.storage.keys import content_key
from bovw_studio.study import pipeline, training
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

COUNTS = {"a": 14, "b": 12, "c": 12}


def decisions(study):
    """All that training settles."""
    found = {"features": content_key(study.features), "default": study.choose_classifier(None)}
    for name, result in study.results.items():
        trained = result.source
        found[name] = trained.parameters, content_key(trained.model, result.calibration)
    return found


def outcome(study):
    scored = [(result.scores, result.measures) for result in study.results.values()]
    return decisions(study), content_key(study.design.split, study.counts, scored)


def test_every_classifier_beats_chance_on_the_demo(demo_study):
    chance = np.mean([demo_study.design.chance(at) for at in demo_study.design.tested])
    assert len(demo_study.results) == 9
    for result in demo_study.results.values():
        low, high = result.measures.map_interval
        assert chance < low < result.measures.map < high <= 1
    assert demo_study.results["pyramid"].measures.confusion.accuracy > 0.7
    assert demo_study.ties_with_best(demo_study.ranking[0])
    assert not demo_study.ties_with_best(demo_study.ranking[-1])


@pytest.mark.parametrize("fixture", ["demo_study", "digits_study"])
def test_an_image_read_again_scores_as_it_did_in_the_study(request, fixture):
    study = request.getfixturevalue(fixture)
    rows = study.design.test_rows(1)[::15]
    images = [study.features.encode(study.read(row)) for row in rows]
    for name, result in study.results.items():
        expected = result.scores[rows, 1]
        np.testing.assert_allclose(
            study.predictor(name).score(images, 1), expected, rtol=1e-4, atol=1e-4
        )


def test_the_pixel_study_shows_its_sweeps_and_keeps_the_published_smoothing(digits_study):
    bayes, logistic = (digits_study.results[name] for name in ("gaussian_nb", "logistic"))
    assert logistic.measures.confusion.accuracy > max(0.87, bayes.measures.confusion.accuracy)
    assert bayes.source.parameters[0] == {"smoothing": 1e-9}
    best = max(logistic.source.trials, key=lambda trial: trial.held_out_accuracy)
    assert (len(logistic.source.trials), logistic.source.parameters[0]) == (7, best.parameters)


def test_one_job_gives_the_same_study_as_two(demo_study, tmp_path):
    with working(jobs=1, cache_dir=tmp_path) as work:
        alone = run_study(demo_study.source, demo_study.settings, work)
    assert outcome(alone) == outcome(demo_study)


@pytest.mark.parametrize("preset", ["paper", "standard", "pixels"])
def test_test_images_decide_nothing(write_images, run, preset):
    tests = {f"test/{name}": 4 for name in COUNTS}
    root = write_images({f"train/{name}": 7 for name in COUNTS} | tests)
    before = run(root, preset)
    after = run(write_images(tests, draw=lambda _: np.full((40, 30, 3), 200)), preset)
    assert (before.counts != after.counts).any(axis=1).tolist() == after.design.split.test.tolist()
    assert decisions(after) == decisions(before)


def test_changing_the_classifiers_extracts_and_trains_nothing_again(write_images, run, monkeypatch):
    root, trained = write_images(COUNTS), []
    first = run(root, classifiers=["knn"])

    def train(classifier, *rest):
        trained.append(classifier.id)
        return training.train(classifier, *rest)

    monkeypatch.setattr(pipeline, "train", train)
    for module in (sift_vocabulary, vocabulary):
        monkeypatch.setattr(module, "read_image", lambda *_: pytest.fail("read again"))
    second = run(root, classifiers=["knn", "logistic"])
    assert trained == ["logistic"]
    assert second.results["knn"].measures.ap == first.results["knn"].measures.ap


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"words": 9},
        {"step": 4},
        {"background": "c"},
        {"train_per_class": 4},
        {"edits": Edits().relabelling(["a/0.png"], "b")},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_warm_cache_never_serves_another_studys_results(write_images, run, tmp_path, change):
    root = write_images(COUNTS)
    first = run(root, classifiers=["knn"])
    warm = run(root, classifiers=["knn"], **change)
    cold = run(root, classifiers=["knn"], work=Work(cache=Cache(tmp_path / "cold")), **change)
    assert outcome(first) != outcome(warm) == outcome(cold)


def test_a_study_is_rebuilt_from_a_damaged_cache(write_images, run, work):
    root = write_images(COUNTS)
    first = run(root, classifiers=["knn"])
    for path in work.cache.folder.rglob("*.stage"):
        path.write_bytes(path.read_bytes()[100:])
    assert outcome(run(root, classifiers=["knn"])) == outcome(first)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("preset", ["standard", "pixels"])
def test_each_stage_can_be_cancelled_and_the_next_run_resumes(write_images, run, work, preset):
    root, seen, cancelled = write_images(COUNTS), [], []
    threads = set(threading.enumerate())

    def cancel_in_a_new_stage(status):
        seen.append(status.stage)
        if status.stage not in cancelled and seen.count(status.stage) == 2:
            cancelled.append(status.stage)
            seen.append("cancel")
            progress.cancel()

    study = None
    while study is None:
        seen.clear()
        progress = Progress(cancel_in_a_new_stage)
        try:
            study = run(root, preset, replace(work, progress=progress))
        except CancelledError:
            assert seen[-1] == "cancel"
        assert set(threading.enumerate()) <= threads
    assert "cancel" not in seen
    assert {training.stage_of(entry) for entry in study.settings.chosen} < set(cancelled)
    cold = Work(cache=Cache(root.with_name("cold")))
    assert outcome(study) == outcome(run(root, preset, cold))


def test_only_the_paper_sets_categories_against_the_background(write_images, run):
    root = write_images({"a": 8, "b": 8, "background": 12})
    paper, standard = (run(root, preset, classifiers=["knn"]) for preset in ("paper", "standard"))
    assert list(paper.results["knn"].measures.ap) == ["a", "b"]
    assert (paper.design.chance(0), standard.design.chance(0)) == (4 / 10, 4 / 14)


def test_a_study_with_inconsistent_parts_is_refused(demo_study):
    with pytest.raises(ValueError, match="counts"):
        replace(demo_study, counts=demo_study.counts[1:])
    with pytest.raises(ValueError, match="results"):
        replace(demo_study, results={"unknown": demo_study.results["knn"]})


def test_visual_words_also_run_on_the_tiny_images_of_idx_files(digits_study, work):
    settings = Settings.from_preset(classifiers=["pyramid"], words=32, train_per_class=20)
    study = run_study(digits_study.source, settings, work)
    assert study.results["pyramid"].measures.confusion.accuracy > 0.7
