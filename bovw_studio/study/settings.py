"""The presets, and the settings that a user may change in them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, get_args

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.errors import SettingsError
from bovw_studio.features import patches, pixels
from bovw_studio.features.glyphs import TINY_SIDE
from bovw_studio.features.patches import Colour, Patches
from bovw_studio.models.catalogue import Classifier, catalogue
from bovw_studio.wording import close_match, listed

LIMITS: dict[str, tuple[float, float]] = {
    "words": (4, 8192),
    "step": (1, 64),
    "max_side": (8, patches.MAX_SIDE),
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

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise SettingsError(
                    f"The setting {name.replace('_', '-')} must lie between {low:,} and {high:,}, "
                    f"and {value:,} does not."
                )
        if not 0 < len(self.sizes) <= 8 or not all(
            0.5 <= s <= patches.MAX_SIZE for s in self.sizes
        ):
            raise SettingsError(f"Give one to eight sizes, each from 0.5 to {patches.MAX_SIZE}.")
        _check_known("colour mode", [self.colour], get_args(Colour))
        _check_known("preset", [self.preset], PRESET_NAMES)
        _check_known("classifier", self.classifiers, self.available, f" in preset {self.preset}")
        if not self.chosen:
            raise SettingsError("Choose at least one classifier.")

    @staticmethod
    def from_preset(preset: str = "standard", **changes: Any) -> "Settings":
        """A preset's settings, with the given fields changed. A change of None is no change."""
        _check_known("preset", [preset], PRESET_NAMES)
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in changes.items()
            if value is not None
        }
        return replace(PRESETS[preset].defaults, **given)

    @property
    def rules(self) -> "Preset":
        return PRESETS[self.preset]

    @property
    def uses_pixels(self) -> bool:
        return self.preset == "pixels"

    @property
    def available(self) -> dict[str, Classifier]:
        return catalogue(pixels=self.uses_pixels)

    @property
    def chosen(self) -> list[Classifier]:
        """In the catalogue's order. Every study on visual words includes the pyramid."""
        entries = self.available.values()
        return [entry for entry in entries if entry.id in self.classifiers or entry.is_addition]

    @property
    def patches(self) -> Patches:
        return Patches(self.max_side, self.step, self.sizes, self.colour, self.rules.root_sift)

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


@dataclass(frozen=True, kw_only=True)
class Preset:
    title: str
    description: str
    defaults: Settings
    as_published: bool = False
    """Full grids, a background class as the negatives, and no care for copies in the split."""
    root_sift: bool = True
    samples: int = 300_000
    """Descriptors from which the vocabulary is learned."""
    max_per_side: int = 1_000
    """The most positives, and the most negatives, that one binary model trains on."""


PRESET_NAMES = ("standard", "paper", "accurate", "pixels")

_ALL = tuple(catalogue(pixels=False))

PRESETS = {
    "standard": Preset(
        title="Standard",
        description="Shapes at three scales, and colour. A good classifier for your own photos.",
        defaults=Settings(preset="standard", classifiers=_ALL),
    ),
    "paper": Preset(
        title="Paper",
        description="Hentschel and Sack's 2014 study, as published: 100 words of fine detail, "
        "and each category against the background class.",
        defaults=Settings(
            preset="paper", classifiers=_ALL, words=100, sizes=(1.0,), colour="rgb", max_side=640
        ),
        as_published=True,
        root_sift=False,
        samples=800_000,
    ),
    "accurate": Preset(
        title="Accurate",
        description="A denser grid, four scales and a large vocabulary. Several times slower.",
        defaults=Settings(
            preset="accurate", classifiers=_ALL, words=2048, step=4, sizes=(2.0, 3.0, 4.0, 6.0)
        ),
        samples=1_000_000,
        max_per_side=400,
    ),
    "pixels": Preset(
        title="Pixels",
        description="No visual words, only the pixels of a small square. Right for tiny images "
        "such as MNIST's digits, and a baseline for any others.",
        defaults=Settings(preset="pixels", classifiers=tuple(catalogue(pixels=True))),
    ),
}


def suggested_preset(dataset: Dataset) -> str:
    """Pixels where a checked dataset's images are too small to hold many patches."""
    tiny = sum(0 < max(entry.rows, entry.columns) <= TINY_SIDE for entry in dataset.entries)
    return "pixels" if 2 * tiny > len(dataset.entries) else "standard"
