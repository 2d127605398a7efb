"""The paper's open question: how each classifier fares as the vocabulary grows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bovw_studio.arrays import require
from bovw_studio.errors import SettingsError
from bovw_studio.evaluation.intervals import Interval
from bovw_studio.features.vectors import Inputs
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.study.pipeline import train_and_measure
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

DEFAULT_SIZES = (50, 100, 200, 500, 1_000, 2_000)


@dataclass(frozen=True)
class Sweep:
    """Each classifier's mAP, with its interval, at several sizes of the vocabulary."""

    words: tuple[int, ...]
    maps: dict[str, tuple[float, ...]]
    """For each classifier, its mAP at each number of words."""
    intervals: dict[str, tuple[Interval, ...]]

    def __post_init__(self) -> None:
        require(self.words and self.maps.keys() == self.intervals.keys(), "sweep")
        series = [*self.maps.values(), *self.intervals.values()]
        require(all(len(values) == len(self.words) for values in series), "sweep")


def run_sweep(study: Study, sizes: Sequence[int], work: Work) -> Sweep:
    """Repeat a study, on the same split, with a vocabulary of each size."""
    design, features = study.design, study.features
    settings = replace(study.settings, final_fit=False)
    if not isinstance(features, Vocabulary):
        raise SettingsError(
            f"A study of {settings.preset} has no vocabulary. Sweep a study of visual words."
        )
    if not sizes:
        raise SettingsError("Give at least one number of words to sweep.")
    words = sorted({replace(settings, words=size).words for size in sizes})
    root, training = design.dataset.root, design.training_entries
    vocabularies = features.learn_sizes(root, training, settings.features, words, work)
    encoded = features.encode_under_each(vocabularies, root, design.dataset.entries, work)
    measured = []
    for size, vocabulary, images in zip(words, vocabularies, encoded, strict=True):
        with work.progress.titled(f"{size:,} words"):
            inputs = Inputs.of(vocabulary, *images)
            results = train_and_measure(design, inputs, settings, work, settings.chosen)
        measured.append({name: result.measures for name, result in results.items()})
    return Sweep(
        tuple(words),
        {name: tuple(found[name].map for found in measured) for name in measured[0]},
        {name: tuple(found[name].map_interval for found in measured) for name in measured[0]},
    )
