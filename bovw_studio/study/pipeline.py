"""Running a study: dataset → vocabulary → word maps → vectors → scorers → results."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from importlib.metadata import version

import numpy as np

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.features.extraction import extract_word_maps
from bovw_studio.features.pixels import extract_pixels, learn_pixels
from bovw_studio.features.vocabulary import (
    MAX_SAMPLED_IMAGES,
    Vocabulary,
    learn_vocabulary,
    sample_patches,
)
from bovw_studio.models.catalogue import Classifier
from bovw_studio.storage.cache import content_key
from bovw_studio.study.design import Design, design_study
from bovw_studio.study.estimate import estimate_stages
from bovw_studio.study.inputs import Features, Inputs, dimensions
from bovw_studio.study.measuring import measure, study_draws
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Result, Study
from bovw_studio.study.training import grid_for, pyramid_capacity, train
from bovw_studio.version import __version__
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pillow")


def run_study(
    dataset: Dataset, settings: Settings, work: Work, edits: Edits | None = None
) -> Study:
    source = check_dataset(dataset, work)
    design = design_study((edits or Edits()).apply(source), settings, work)
    if edits:
        note = f"It includes {counted(len(edits), 'edit')} to the dataset."
        design = replace(design, notes=(note, *design.notes))
    return run_design(source, design, settings, work)


def run_design(source: Dataset, design: Design, settings: Settings, work: Work) -> Study:
    """Run a study whose images and split are settled."""
    work.progress.plan(estimate_stages(design.dataset, settings, work.jobs))
    if settings.uses_pixels:
        inputs = _pixel_inputs(design, settings, work)
    else:
        (inputs,) = word_inputs(design, settings, [settings.words], work)
    return Study(
        settings,
        source,
        design,
        inputs.features,
        inputs.counts,
        train_and_measure(design, inputs, settings, work),
        (*design.notes, *_bounds(design, inputs.features, settings)),
        datetime.now().astimezone().isoformat(timespec="seconds"),
        {"BoVW Studio": __version__, "Python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
    )


def word_inputs(
    design: Design, settings: Settings, sizes: Sequence[int], work: Work
) -> list[Inputs]:
    """The images as word maps, for a vocabulary of each size."""
    root, training = design.dataset.root, _training_entries(design)
    recipe = settings.patches, settings.rules.samples, settings.seed
    key = content_key([entry.key for entry in training], recipe)
    samples = cache(partial(sample_patches, root, training, *recipe, work))

    def learn(words: int) -> Vocabulary:
        return learn_vocabulary(samples(), words, settings.seed, work)

    vocabularies = [
        work.cache.fetch(content_key(key, words), Vocabulary, partial(learn, words))
        for words in sizes
    ]
    samples.cache_clear()
    word_maps = extract_word_maps(root, design.dataset.entries, vocabularies, work)
    return list(map(Inputs.of_words, vocabularies, word_maps))


def train_and_measure(
    design: Design, inputs: Inputs, settings: Settings, work: Work
) -> dict[str, Result]:
    dataset, draws = design.dataset, cache(partial(study_draws, design))
    labelled_images = dataset.images_key, dataset.labels, dataset.categories
    rules = design.split, design.background, design.max_per_side, settings.seed, settings.smoothing
    key = content_key(labelled_images, rules, inputs.features)

    def compute(classifier: Classifier) -> Result:
        trained = train(classifier, design, inputs, settings, work)
        multiclass = classifier.is_multiclass
        return Result(
            trained, measure(trained.scores, design, draws(), work, multiclass=multiclass)
        )

    return {
        classifier.id: work.cache.fetch(
            content_key(key, classifier.id, grid_for(classifier, settings)),
            Result,
            partial(compute, classifier),
        )
        for classifier in settings.chosen
    }


def _pixel_inputs(design: Design, settings: Settings, work: Work) -> Inputs:
    root, training = design.dataset.root, _training_entries(design)
    colour = settings.colour != "none"
    pixels = learn_pixels(root, training, settings.pixel_side, colour, work.progress)
    key = content_key(design.dataset.images_key, pixels)
    extract = partial(extract_pixels, root, design.dataset.entries, pixels, work)
    return work.cache.fetch(key, Inputs, lambda: Inputs(pixels, extract()))


def _training_entries(design: Design) -> list[Entry]:
    return [design.dataset.entries[row] for row in np.flatnonzero(design.split.train)]


def _bounds(design: Design, features: Features, settings: Settings) -> list[str]:
    """A sentence for each cap or shortfall that this study met."""
    if not isinstance(features, Vocabulary):
        return []
    training, notes = int(design.train_counts.sum()), []
    if len(features) < settings.words:
        notes.append(
            f"The images hold so few distinct patches that the vocabulary has "
            f"{counted(len(features), 'word')}, not {settings.words:,}."
        )
    if training > MAX_SAMPLED_IMAGES:
        notes.append(f"The vocabulary comes from {MAX_SAMPLED_IMAGES:,} of the training images.")
    if any(grid_for(classifier, settings) != classifier.grid for classifier in settings.chosen):
        notes.append("Tuning searched smaller grids than the paper's.")
    capped = sum(
        len(design.train_rows(category)) < (design.concerns(category) & design.split.train).sum()
        for category in design.modelled
    )
    if capped and not all(classifier.is_multiclass for classifier in settings.chosen):
        notes.append(
            f"The binary models of {counted(capped, 'category', 'categories')} were capped at "
            f"{design.max_per_side:,} positives and as many negatives, drawn evenly."
        )
    if training > (capacity := pyramid_capacity(dimensions("pyramid", features))):
        notes.append(f"The pyramid model trained on {capacity:,} images, drawn evenly.")
    return notes
