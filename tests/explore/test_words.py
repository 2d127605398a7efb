import cv2
import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.errors import WeightsError
from bovw_studio.explore import naming
from bovw_studio.explore.naming import our_phrases, telling_phrases
from bovw_studio.features.networks.weights import SIGLIP
from tests.small_projects import save_image

COLOURS = {"red": (220, 20, 20), "blue": (20, 40, 220), "green": (20, 170, 40)}


def fits(seed, lead=0.0):
    table = np.random.default_rng(seed).normal(size=(30, 200))
    table[:, 7] += lead
    return table / 50


def test_a_phrase_that_fits_better_is_given_and_no_noise_beside_it():
    assert telling_phrases(fits(0, 2), fits(1)).tolist() == [7]


def test_sets_that_are_alike_get_no_name():
    assert sum(len(telling_phrases(fits(seed), fits(seed + 100))) for seed in range(60)) <= 2


def test_a_phrase_that_is_only_less_unfit_is_no_name():
    assert not len(telling_phrases(fits(0, -3), fits(1, -6)))


def test_our_phrases_are_distinct():
    assert len(set(our_phrases())) == len(our_phrases()) > 150


def test_without_the_network_a_search_says_how_to_get_it_and_fetches_nothing(project):
    with pytest.raises(WeightsError, match="bovw download siglip-base"):
        project.search("a lamp")
    assert not SIGLIP.folder.exists()


def test_the_real_network_finds_images_and_names_them(with_text_weights, tmp_path, monkeypatch):
    monkeypatch.setattr(naming, "MOST_IMAGES", 10)
    others = ["a dog", "a beach", "food", "something green", "something blue"]
    monkeypatch.setattr(naming, "our_phrases", lambda: others)
    random, paths = np.random.default_rng(0), []
    for number in range(72):
        colour = "red" if number < 16 else "blue" if number < 56 else "green"
        image = cv2.resize(random.uniform(200, 255, (4, 4, 1)), (64, 64))[..., None].repeat(3, 2)
        cv2.circle(
            image,
            random.integers(26, 38, 2).tolist(),
            int(random.integers(18, 28)),
            COLOURS[colour],
            -1,
        )
        path = f"{'b' if colour == 'green' else 'a'}/{random.bytes(3).hex()}.{colour}.png"
        save_image(image.astype(np.uint8), tmp_path / "data" / path)
        paths.append(path)
    project = bovw.run(tmp_path / "data", preset="paper", words=10, classifiers="naive_bayes")

    assert all(".green" in each["path"] for each in project.search("A green circle!", top=10))
    assert project.describe(paths[16:56]) == ["something blue"]
    project.phrases(add="something red")
    assert project.describe(paths[:16]) == ["something red"]


def test_an_audit_names_its_slices_and_again_with_new_phrases(project, monkeypatch):
    def name(self, chosen, rest):
        return (self._phrases[-1],) if all(".odd" in each.path for each in chosen) else ()

    monkeypatch.setattr(type(SIGLIP), "is_here", True)
    monkeypatch.setattr(naming.Namer, "name", name)
    assert project.audit(classifier="mine")["slices"][0]["words"] == our_phrases()[-1:]
    project.phrases(add="  a  wall lamp ")
    title = project.audit(classifier="mine")["summary"]["slices"][0]["title"]
    assert title == "lamp, showing a wall lamp: 0%, against 100%"
