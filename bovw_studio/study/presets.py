"""The presets: each names a feature extractor, and what it changes in the default settings."""

from dataclasses import dataclass, field
from typing import Any

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.features.extractor import Extractor
from bovw_studio.features.glyphs import TINY_SIDE
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.pixels import Pixels
from bovw_studio.features.sift_vocabulary import SiftVocabulary


@dataclass(frozen=True)
class Preset:
    """A way to run a study: its features, its default settings and its fixed rules."""

    title: str
    extractor: type[Extractor]
    description: str
    defaults: dict[str, Any] = field(default_factory=dict)
    """The settings in which it differs from the usual ones."""
    features_name: str = "SIFT words"
    as_published: bool = False
    """Full grids, a background class as the negatives, and no care for copies in the split."""
    root_sift: bool = True
    samples: int = 300_000
    """Descriptors from which the vocabulary is learned."""
    max_per_side: int = 1_000
    """The most positives, and the most negatives, that one binary model trains on."""


PRESETS = {
    "standard": Preset(
        "Standard",
        SiftVocabulary,
        "Shapes at three scales, and colour. A good classifier for your own photos.",
    ),
    "paper": Preset(
        "Paper",
        SiftVocabulary,
        "Hentschel and Sack's 2014 study, as published: 100 words of fine detail, "
        "and each category against the background class.",
        {"words": 100, "sizes": (1.0,), "colour": "rgb", "max_side": 640},
        as_published=True,
        root_sift=False,
        samples=800_000,
    ),
    "accurate": Preset(
        "Accurate",
        SiftVocabulary,
        "A denser grid, four scales and a large vocabulary. Several times slower.",
        {"words": 2048, "step": 4, "sizes": (2.0, 3.0, 4.0, 6.0)},
        samples=1_000_000,
        max_per_side=400,
    ),
    "learned": Preset(
        "Learned",
        LearnedVocabulary,
        "Words from a small pretrained network, DINOv2. Far more accurate on photos, and its model "
        "can be exported. Needs one download of 88 MB.",
        {"words": 512},
        features_name="Learned features",
        samples=100_000,
        max_per_side=400,
    ),
    "pixels": Preset(
        "Pixels",
        Pixels,
        "No visual words, only the pixels of a small square. Right for tiny images "
        "such as MNIST's digits, and a baseline for any others.",
        features_name="Pixels",
    ),
}


def suggested_preset(dataset: Dataset) -> str:
    """Pixels where a checked dataset's images are too small to hold many patches."""
    tiny = sum(0 < max(entry.rows, entry.columns) <= TINY_SIDE for entry in dataset.entries)
    return "pixels" if 2 * tiny > len(dataset.entries) else "standard"
