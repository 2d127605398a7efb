import pytest

from bovw_studio.errors import SettingsError
from bovw_studio.study.presets import suggested_preset
from bovw_studio.study.settings import Settings


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("fast", {}, "no preset “fast”"),
        ("standard", {"words": 1}, "words must lie between 4 and 8,192"),
        ("standard", {"train_share": float("nan")}, "train-share must lie between"),
        ("standard", {"sizes": []}, "one to eight sizes"),
        ("standard", {"colour": "hsv"}, "no colour mode"),
        ("pixels", {"classifiers": ["knn"]}, "no classifier “knn” in preset pixels"),
        ("pixels", {"classifiers": []}, "at least one classifier"),
    ],
)
def test_a_bad_setting_is_named(preset, changes, message):
    with pytest.raises(SettingsError, match=message):
        Settings.from_preset(preset, **changes)


def test_a_misspelt_background_gets_a_suggestion(demo_study):
    with pytest.raises(SettingsError, match="Did you mean “background”"):
        Settings.from_preset(background="backgrund").background_in(demo_study.dataset)


def test_pixels_are_suggested_for_tiny_images_only(demo_study, digits_study):
    assert suggested_preset(demo_study.dataset) == "standard"
    assert suggested_preset(digits_study.dataset) == "pixels"
