"""Running a study: dataset → features → vectors → scorers → results."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from importlib.metadata import version
from typing import TypeVar

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Dataset, Skipped
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.identity import ByPicture
from bovw_studio.datasets.reading import helped_with
from bovw_studio.datasets.splits import placements_in
from bovw_studio.errors import ImageError
from bovw_studio.features.extractor import Extractor
from bovw_studio.features.vectors import Inputs, dimensions
from bovw_studio.models.catalogue import Classifier
from bovw_studio.storage.keys import content_key
from bovw_studio.study.design import Design
from bovw_studio.study.designing import design_study
from bovw_studio.study.estimate import check_memory, estimate_stages, estimate_training
from bovw_studio.study.measuring import measure, study_draws
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Result, Study
from bovw_studio.study.training import Trained, fit_final, grid_for, pyramid_capacity, train
from bovw_studio.version import __version__
from bovw_studio.wording import counted, describe_lost
from bovw_studio.work.memory import memory_limit
from bovw_studio.work.workers import Work

T = TypeVar("T")
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pillow")
_MOST_SURPRISES = 5
"""Beyond so many unreadable images, the fault is likelier the disk's than theirs."""


def run_study(
    dataset: Dataset,
    settings: Settings,
    work: Work,
    decisions: Decisions | None = None,
    earlier: ByPicture[int] | None = None,
) -> Study:
    """Check and split a dataset, learn its features, and train and measure each classifier.

    `decisions` apply before the split, which keeps the `earlier` places. Finished stages come from
    `work.cache`, and the result does not depend on the number of workers. Raises DatasetError where
    the images cannot carry a study.
    """

    def run(source: Dataset, work: Work) -> Study:
        design = design_edited(source, settings, decisions or Decisions(), earlier or {}, work)
        return run_design(source, design, settings, work, settings.chosen)

    return on_readable_images(dataset, run, work)


def on_readable_images(dataset: Dataset, run: Callable[[Dataset, Work], T], work: Work) -> T:
    """Check the dataset and call `run` on it, and again without any image that fails in spite of that."""
    with helped_with(dataset, work) as helped:
        source = check_dataset(dataset, helped)
        for _ in range(_MOST_SURPRISES):
            try:
                return run(source, helped)
            except ImageError as error:  # It passed the check, and then changed or failed in full.
                if error.path not in source.positions:
                    raise
                source = source.without([Skipped.after(error)]).warning(f"Left out {error}.")
        return run(source, helped)


def design_edited(
    source: Dataset, settings: Settings, decisions: Decisions, earlier: ByPicture[int], work: Work
) -> Design:
    """Apply the user's decisions and split the rest, unless this machine cannot run the study."""
    if source.entries and not work.cluster:
        check_memory(source, settings, work.jobs, memory_limit())
    edits, places = decisions.on(source), placements_in(source, earlier)
    if (dataset := edits.apply(source)).has_labels:
        settings.rules.extractor.fetch(work.progress)
    design = design_study(dataset, settings, work, source, places)
    count = len(edits) - len(edits.added)
    notes = [f"It includes {counted(count, 'edit')} to the dataset."] if count else []
    if lost := decisions.lost_in(source):
        notes.append(describe_lost(lost))
    return replace(design, notes=(*notes, *design.notes))


def run_design(
    source: Dataset, design: Design, settings: Settings, work: Work, first: Sequence[Classifier]
) -> Study:
    """Run a study whose images and split are settled, with a plan of its time."""
    work.progress.plan(estimate_stages(design.dataset, settings, first, work.jobs))
    return begin_study(source, design, settings, first, work)


def begin_study(
    source: Dataset, design: Design, settings: Settings, first: Sequence[Classifier], work: Work
) -> Study:
    """Learn the features and train the `first` classifiers. The others are left pending."""
    root, training = design.dataset.root, design.training_entries
    features = settings.rules.extractor.learn(root, training, settings.features, work)
    return _study_of(source, design, settings, first, _encode(design, features, work), work)


def run_again(
    study: Study, source: Dataset, design: Design, first: Sequence[Classifier], work: Work
) -> Study:
    """Run a design that was made from a study's. Without new pixels, it keeps the study's features."""
    settings, known = study.settings, {(e.path, e.key) for e in study.dataset.entries}
    if not all((entry.path, entry.key) in known for entry in design.dataset.entries):
        return run_design(source, design, settings, work, first)
    work.progress.plan(estimate_training(design.dataset, settings, first, work.jobs))
    return _study_of(source, design, settings, first, inputs_of(study, design, first, work), work)


def _study_of(
    source: Dataset,
    design: Design,
    settings: Settings,
    first: Sequence[Classifier],
    inputs: Inputs,
    work: Work,
) -> Study:
    return Study(
        settings,
        source,
        design,
        inputs.features,
        inputs.counts,
        train_and_measure(design, inputs, settings, work, first),
        _notes(design, inputs.features, settings, first),
        datetime.now().astimezone().isoformat(timespec="seconds"),
        {"BoVW Studio": __version__, "Python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
        inputs.embeddings,
    )


def train_pending(study: Study, work: Work) -> Study:
    """Train the classifiers that were left pending. The study is then as if run in one go."""
    if not study.pending:
        return study
    design, settings = study.design, study.settings
    work.progress.plan(estimate_training(design.dataset, settings, study.pending, work.jobs))
    inputs = inputs_of(study, design, study.pending, work)
    found = study.results | train_and_measure(design, inputs, settings, work, study.pending)
    results = {each.id: found[each.id] for each in settings.chosen} | found
    notes = _notes(design, study.features, settings, settings.chosen)
    return replace(study, results=results, notes=notes)


def inputs_of(
    study: Study, design: Design, classifiers: Sequence[Classifier], work: Work
) -> Inputs:
    """Take a design's images from a study that has them all. Only a pyramid has them encoded again."""
    if any(each.reads == "pyramid" for each in classifiers):
        return _encode(design, study.features, work)
    rows = [study.dataset.positions[entry.path] for entry in design.dataset.entries]
    embeddings = None if study.embeddings is None else study.embeddings[rows]
    return Inputs(study.features, study.counts[rows], embeddings)


def _encode(design: Design, features: Extractor, work: Work) -> Inputs:
    dataset = design.dataset
    return Inputs.of(features, *features.encode_all(dataset.root, dataset.entries, work))


def train_and_measure(
    design: Design,
    inputs: Inputs,
    settings: Settings,
    work: Work,
    classifiers: Sequence[Classifier],
) -> dict[str, Result]:
    """Train and measure these classifiers, or fetch them from the cache, by id."""
    dataset, draws = design.dataset, cache(partial(study_draws, design))
    labelled_images = dataset.images_key, dataset.labels, dataset.categories
    rules = design.split, design.background, design.max_per_side, settings.seed, settings.smoothing
    key = content_key(labelled_images, rules, design.strata, inputs.features)

    def compute(classifier: Classifier) -> Result:
        trained, scores, calibration = train(classifier, design, inputs, settings, work)
        measures = measure(scores, calibration, design, draws(), work)
        return Result(trained, scores, calibration, measures)

    results = {}
    for classifier in classifiers:
        own_key = content_key(key, classifier.id, grid_for(classifier, settings))
        result = work.cache.fetch(own_key, Result, partial(compute, classifier))
        if settings.final_fit and isinstance(result.source, Trained):
            fit = partial(fit_final, classifier, result.source, design, inputs, work)
            final = work.cache.fetch(content_key(own_key, "final"), Trained, fit)
            result = replace(result, source=final)
        results[classifier.id] = result
    return results


def _notes(
    design: Design, features: Extractor, settings: Settings, trained: Sequence[Classifier]
) -> tuple[str, ...]:
    """Return the design's notes, and a sentence for each cap or shortfall that training met."""
    training = int(design.train_counts.sum())
    notes = [*design.notes, *features.notes(settings.features, training)]
    if any(grid_for(classifier, settings) != classifier.grid for classifier in trained):
        notes.append("Tuning searched smaller grids than the paper's.")
    capped = sum(
        len(design.train_rows(category)) < (design.concerns(category) & design.split.train).sum()
        for category in design.modelled
    )
    has_binary = not all(classifier.is_multiclass for classifier in trained)
    if capped and has_binary and design.strata is None:
        notes.append(
            f"The binary models of {counted(capped, 'category', 'categories')} were capped at "
            f"{design.max_per_side:,} positives and as many negatives, drawn evenly."
        )
    if settings.final_fit:
        notes.append(
            "New images are named by a final fit to training and test images together. Every figure "
            "comes from the models that never saw the test images."
        )
    capacity = pyramid_capacity(dimensions("pyramid", features))
    if training > capacity and any(classifier.reads == "pyramid" for classifier in trained):
        notes.append(f"The pyramid model trained on {capacity:,} images, drawn evenly.")
    return tuple(notes)
