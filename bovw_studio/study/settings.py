"""The settings that a user may change in a preset."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, get_args

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.errors import SettingsError
from bovw_studio.features import pixels, sift_descriptor
from bovw_studio.features.extractor import Colour, FeatureSettings
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.models.catalogue import Classifier, catalogue
from bovw_studio.study.presets import PRESETS, Preset
from bovw_studio.wording import close_match, listed

LIMITS: dict[str, tuple[float, float]] = {
    "words": (4, 8192),
    "step": (1, 64),
    "max_side": (8, sift_descriptor.MAX_SIDE),
    "pixel_side": (2, pixels.MAX_SIDE),
    "smoothing": (1e-12, 100),
    "train_share": (0.05, 0.95),
    "train_per_class": (1, 1_000_000),
    "seed": (0, 2**31 - 1),
}

NO_BACKGROUND = ""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that decides a study. Start from a preset, with `Settings.from_preset`."""

    preset: str
    classifiers: tuple[str, ...]
    words: int = 256
    step: int = 6
    """Pixels between grid points."""
    sizes: tuple[float, ...] = (2.0, 3.0, 4.5)
    """Keypoint sizes. A descriptor's bins are 1.5 times as wide."""
    colour: Colour = "words"
    max_side: int = 320
    """The working size: larger images are scaled down to it."""
    pixel_side: int = 28
    smoothing: float = 1e-9
    """Of Gaussian naive Bayes."""
    train_share: float = 0.5
    train_per_class: int | None = None
    background: str | None = None
    """The category that serves as negatives. None leaves it to the preset, and "" means none."""
    seed: int = 0
    final_fit: bool = False
    """Also fit each model to all the images, for naming new ones."""

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise SettingsError(
                    f"The setting {name.replace('_', '-')} must lie between {low:,} and {high:,}, "
                    f"and {value:,} does not."
                )
        largest = sift_descriptor.MAX_SIZE
        if not (0 < len(self.sizes) <= 8 and all(0.5 <= size <= largest for size in self.sizes)):
            raise SettingsError(f"Give one to eight sizes, each from 0.5 to {largest}.")
        _check_known("colour mode", [self.colour], get_args(Colour))
        _check_known("preset", [self.preset], PRESETS)
        _check_known("classifier", self.classifiers, self.available, f" in preset {self.preset}")
        if not self.chosen:
            raise SettingsError("Choose at least one classifier.")

    @staticmethod
    def from_preset(preset: str = "standard", **changes: Any) -> "Settings":
        """A preset's settings, with the given fields changed. A change of None is no change."""
        _check_known("preset", [preset], PRESETS)
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in changes.items()
            if value is not None
        }
        rules = PRESETS[preset]
        usual: dict[str, Any] = {"classifiers": tuple(catalogue(rules.extractor.reads))}
        return Settings(preset=preset, **usual | rules.defaults | given)

    @property
    def rules(self) -> Preset:
        return PRESETS[self.preset]

    @property
    def has_words(self) -> bool:
        """Whether the features are a vocabulary, whose words can be shown and whose size swept."""
        return issubclass(self.rules.extractor, Vocabulary)

    @property
    def available(self) -> dict[str, Classifier]:
        return catalogue(self.rules.extractor.reads)

    @property
    def chosen(self) -> list[Classifier]:
        """The classifiers to train, in the catalogue's order. The additions always are."""
        entries = self.available.values()
        return [entry for entry in entries if entry.id in self.classifiers or entry.is_addition]

    @property
    def first_model(self) -> Classifier:
        """The one that gives the first verdict: the strongest that names all categories at once."""
        return [entry for entry in self.chosen if entry.is_multiclass][-1]

    @property
    def features(self) -> FeatureSettings:
        known = vars(self.rules) | vars(self)
        return FeatureSettings(**{each.name: known[each.name] for each in fields(FeatureSettings)})

    def background_in(self, dataset: Dataset) -> str | None:
        if self.background is None:
            return dataset.likely_background if self.rules.as_published else None
        if self.background in dataset.categories:
            return self.background
        if self.background.lower() in (NO_BACKGROUND, "none"):
            return None
        raise SettingsError(
            f"There is no category “{self.background}” to serve as the background. "
            f"{close_match(self.background, dataset.categories)}Name a category, or “none”."
        )


def _check_known(what: str, names: Iterable[str], known: Iterable[str], where: str = "") -> None:
    choices = list(known)
    for name in names:
        if name not in choices:
            raise SettingsError(
                f"There is no {what} “{name}”{where}. Choose from {listed(choices, len(choices))}."
            )
