"""Preset learned, with the network's real weights on a few images."""

import json

import numpy as np
import onnxruntime
import pytest
from distributed import LocalCluster

import bovw_studio as bovw
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.features.dinov2 import network
from bovw_studio.features.dinov2.network import run_network, squeezed
from bovw_studio.features.networks import graph, runtime
from bovw_studio.features.networks.runtime import unit
from bovw_studio.storage.keys import content_key
from tests.audit.scenes import scene
from tests.small_projects import QUICK, current, save_image, write_stripes

pytestmark = pytest.mark.usefixtures("with_weights")
LEARNED = {"preset": "learned", "words": 16, "classifiers": ["adaboost", "chi2_svm"]}

# From the makers' implementation, in transformers: the first values of PROBE's class token.
PROBE = (np.indices((224, 224, 3)).prod(axis=0) % 251).astype(np.uint8)
CLASS_TOKEN = [-4.0616, 0.6846, -1.313, 0.0071, -0.6748, 1.698]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_stripes(tmp_path_factory.mktemp("learned") / "stripes", count=12)


@pytest.fixture(scope="module")
def project(root, with_weights):
    return bovw.run(root, **LEARNED, jobs=2)


@pytest.fixture
def passes(monkeypatch):
    """One item for each time that the network runs."""
    seen, run = [], network.run_network
    monkeypatch.setattr(network, "run_network", lambda *a: seen.append(1) or run(*a))
    return seen


def test_the_graph_gives_the_makers_tokens_and_8_bits_nearly_do():
    np.testing.assert_allclose(run_network(PROBE, 32)[0][0, :6], CLASS_TOKEN, atol=2e-3)
    square = squeezed(scene(0))
    exact, fast = (unit(run_network(square, bits)[0]) for bits in (32, runtime.best_bits()))
    assert (exact * fast).sum(axis=1).mean() > 0.9


def test_a_processor_whose_sums_saturate_gets_32_bits(monkeypatch, tmp_path):
    monkeypatch.setenv("BOVW_WEIGHTS_DIR", str(tmp_path))
    linear = graph.QuantisedLayers.linear

    def saturating(self, *arguments):
        return self.add("Min", linear(self, *arguments), np.array(113.0))

    monkeypatch.setattr(graph.QuantisedLayers, "linear", saturating)
    monkeypatch.setattr(runtime, "adds_bytes_exactly", runtime.adds_bytes_exactly.__wrapped__)
    assert runtime.best_bits() == 32


def test_every_model_names_images_and_embedding_is_the_default(project, root):
    results = project.results()
    assert list(results["classifiers"]) == ["adaboost", "chi2_svm", "pyramid", "embedding"]
    assert results["classifiers"]["embedding"]["accuracy"] > 0.9
    assert results["default_classifiers"]["classify"] == "embedding"
    assert project.classify(root / "across" / "across-0.png")[0]["label"] == "across"


def test_the_network_sees_each_image_once_on_any_number_of_workers(project, root, passes, tmp_path):
    again = bovw.run(root, **LEARNED, jobs=1, cache_dir=tmp_path)
    again.sweep([8], cache_dir=tmp_path)
    study, other = current(project).study, current(again).study
    again.run(**LEARNED, seed=1, cache_dir=tmp_path)
    assert len(passes) == len(study.dataset.entries)
    assert content_key(other.counts, other.embeddings) == content_key(
        study.counts, study.embeddings
    )


def test_a_cluster_gives_the_same_words(project, root, tmp_path):
    with LocalCluster(n_workers=1, dashboard_address=None, host="127.0.0.1") as cluster:
        remote = bovw.run(root, **LEARNED, scheduler=cluster.scheduler_address, cache_dir=tmp_path)
    np.testing.assert_array_equal(current(remote).study.counts, current(project).study.counts)


@pytest.mark.parametrize("name", ["chi2_svm", "pyramid", "embedding"])
def test_a_new_view_of_a_test_image_gets_the_studys_score(project, name):
    study = current(project).study
    row, predictor = study.design.test_rows(1)[0], study.predictor(name)
    scores = predictor.scores([predictor.encode(study.read(row))])
    np.testing.assert_allclose(scores[0], study.results[name].scores[row], atol=1e-4)
    assert Explainer(study, name, 1).explain(study.read(row)).heat.shape == (64, 80)


def test_a_region_is_hidden_on_pixels_so_no_token_knows_of_it(project):
    features, mask = current(project).study.features, np.zeros((224, 224), bool)
    mask[:56] = True
    one = scene(0, 224, 224)
    other = np.where(mask[..., None], scene(1, 224, 224), one)
    views = [features.encode(image).hiding(mask) for image in (one, other)]
    np.testing.assert_array_equal(*(view.embedding for view in views))
    np.testing.assert_array_equal(*(view.words for view in views))


def test_it_is_audited_repaired_and_exported(root, tmp_path):
    project = bovw.run(root, **LEARNED)
    (finding,) = project.audit(classifier="embedding")["findings"]
    assert "With the frame hidden, the model finds" in finding["sentence"]
    assert "embedding" in project.repair(rerun=True)["results"]["classifiers"]
    assert "words.png" in {path.name for path in project.export(tmp_path, dpi=30)}


def test_an_unrelated_picture_is_refused_with_the_reason(project, tmp_path):
    save_image(scene(0), tmp_path / "scene.png")
    (found,) = project.classify(tmp_path)
    assert (found["label"], found["note"]) == (None, "not sure: it is unlike anything in training")


def test_without_weights_a_project_shows_its_results_and_says_what_else_needs(
    project, root, tmp_path, monkeypatch
):
    project.save(tmp_path / "p.bovw")
    monkeypatch.setenv("BOVW_WEIGHTS_DIR", str(tmp_path))
    reopened = bovw.load(tmp_path / "p.bovw")
    assert reopened.results() == project.results()
    with pytest.raises(bovw.BovwError, match="bovw download dinov2-small"):
        reopened.classify(root / "down")
    assert "accuracy.png" in {path.name for path in reopened.export(tmp_path / "out", dpi=30)}


@pytest.mark.parametrize("final_fit", [False, True])
def test_the_exported_file_gives_the_apps_probabilities(root, tmp_path, final_fit):
    project = bovw.run(root, **LEARNED, final_fit=final_fit)
    session = onnxruntime.InferenceSession(project.export_model(tmp_path / "m.onnx")["path"])
    labels = json.loads(session.get_modelmeta().custom_metadata_map["labels"])
    study = current(project).study
    for row in study.design.test_rows(0)[::5]:
        image = squeezed(study.read(row)).transpose(2, 0, 1)[None] / np.float32(255)
        (found,) = project.classify(root / study.dataset.entries[row].path)
        expected = [found["probabilities"][label] for label in labels]
        np.testing.assert_allclose(session.run(None, {"image": image})[0][0], expected, atol=0.06)


def test_the_exported_file_comes_back_as_a_model_of_the_same_accuracy(root, tmp_path):
    project = bovw.run(root, **LEARNED)
    path = project.export_model(tmp_path / "m.onnx")["path"]
    back = project.add_model(path, name="back", scale="unit", channels="rgb", fit="squeeze")
    assert back["accuracy"] == project.results()["classifiers"]["embedding"]["accuracy"]


def test_a_final_fit_is_not_measured_on_the_images_that_trained_it(root, tmp_path):
    project = bovw.run(root, **LEARNED, final_fit=True)
    with pytest.raises(bovw.BovwError, match="final fit"):
        project.add_model(project.export_model(tmp_path / "m.onnx")["path"], name="back")


def test_a_model_that_cannot_be_exported_is_told_which_can(project, root, tmp_path):
    for each, name in ((project, "pyramid"), (bovw.run(root, **QUICK), None)):
        with pytest.raises(bovw.BovwError, match="Only “embedding” can, which preset learned"):
            each.export_model(tmp_path / "m.onnx", classifier=name)
