"""What copies and groups add to a model's score, or would add under a random split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovw_studio.arrays import Bools, Bytes, Doubles, Ints
from bovw_studio.checks.groups import SOME_POINTS, Groups
from bovw_studio.checks.hidden_groups import HiddenGroups
from bovw_studio.checks.results import CheckResults
from bovw_studio.datasets.hidden_groups import sets_of
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.datasets.splits import UNUSED, Split, draw_split, group_numbers
from bovw_studio.evaluation.gaps import stratified_gap
from bovw_studio.evaluation.intervals import Interval, bootstrap_draws, gap_interval
from bovw_studio.evaluation.precision import average_precision
from bovw_studio.study.pipeline import inputs_of, train_and_measure
from bovw_studio.study.study import Result, Study
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

NEGLIGIBLE_SHARE = 0.01
"""Of the test images. Fewer cannot move the score by more than a point."""
MIN_NEW_GROUPS = 20
"""Where most test images are leaked, fewer new ones cannot show what a model does without."""


@dataclass(frozen=True)
class Inflation:
    """A model's accuracy per class with all leaks, and without them."""

    model: str
    with_leak: float
    without_leak: float
    interval: Interval
    """Of the size."""
    is_resplit: bool
    """Whether the model was trained again. If not, leaked images were set against new ones."""

    @property
    def size(self) -> float:
        return self.with_leak - self.without_leak

    @property
    def is_clear(self) -> bool:
        """Whether the leaks add some points, and by more than chance."""
        return self.size >= SOME_POINTS and self.interval[0] > 0


@dataclass(frozen=True)
class Leak:
    """Test images that have a copy in training, and the score with and without them."""

    images: int
    map_with: float
    map_without: float
    accuracy_with: float | None = None
    accuracy_without: float | None = None
    """None where no test image is left."""

    def sentence(self) -> str:
        if not self.images:
            return "No test image has a copy among the training images."
        fact = f"Training holds a copy of {counted(self.images, 'test image')}."
        change = f"mean average precision goes from {self.map_with:.3f} to {self.map_without:.3f}"
        if self.accuracy_with is not None:
            if self.accuracy_without is None:
                return f"{fact} That is all of them, so the score says nothing of new images."
            change += f", and accuracy from {self.accuracy_with:.1%} to {self.accuracy_without:.1%}"
        return f"{fact} With those left out of the test, {change}."


def measure_leak(study: Study, classifier: str, leaked: Bools) -> Leak:
    """Score a model with and without the test images that are `leaked`."""
    design, labels, result = study.design, study.dataset.labels, study.results[classifier]
    aps = []
    for category in design.tested:
        rows = design.test_rows(category)
        rows = rows[~leaked[rows]]
        if (positive := labels[rows] == category).any():
            aps.append(average_precision(result.scores[rows, category], positive))
    maps = result.measures.map, float(np.mean(aps)) if aps else result.measures.map
    if not result.measures.confusion:  # Release 1.0.0 did not name images by its binary models.
        return Leak(int(leaked.sum()), *maps)
    right = study.test_labels(classifier) == labels[design.split.test]
    rest = right[~leaked[design.split.test]]
    without = float(rest.mean()) if len(rest) else None
    return Leak(int(leaked.sum()), *maps, float(right.mean()), without)


def hidden_groups_in(checks: CheckResults) -> HiddenGroups:
    """Return the result of that check, which is empty in an audit from before it."""
    return checks.get(HiddenGroups) or HiddenGroups(())


def leaked_images(data: SplitDataset, checks: CheckResults) -> dict[str, Bools]:
    """Mark the leaked test images, by the tag of the check that knows of them."""
    causes = checks.duplicates, checks.near_copies, Groups(), hidden_groups_in(checks)
    return {each.tag: each.leaked(data) for each in causes}


def leaked_share(data: SplitDataset, leaked: Mapping[str, Bools]) -> float:
    """Return the mean share of a category's test images that leak: the most that leaks can add."""
    counts = np.bincount(data.dataset.labels, np.any([*leaked.values()], axis=0))
    return float(np.mean(counts[data.test_counts > 0] / data.test_counts[data.test_counts > 0]))


def measure_inflation(
    study: Study, classifier: str, checks: CheckResults, work: Work
) -> Inflation | None:
    """Measure what the leaks of a study's split add. None if there are none, or it cannot be told.

    Where few test images are new, a model is trained again on a split without leaks: this one if
    the study trained it, and otherwise the study's first.
    """
    design, by_cause = study.design, leaked_images(study.design, checks)
    leaked, share = np.any([*by_cause.values()], axis=0), leaked_share(design, by_cause)
    if not share or not study.results[classifier].measures.confusion:
        return None
    is_ours, groups = classifier in study.trained, _all_groups(design, checks)
    has_enough = len(np.unique(groups[design.split.test & ~leaked])) >= MIN_NEW_GROUPS
    compared = None
    if share <= 0.5 or has_enough:
        compared = _leaked_against_new(study, classifier, leaked, share, groups)
    retrains = (share > 0.5 and is_ours) or (not compared and share >= SOME_POINTS)
    if not (retrains and (split := _grouped_split(design, checks))):
        return compared
    model = classifier if is_ours else study.settings.first_model.id
    with work.progress.titled("A split without leaks"):
        honest = _retrained(study, model, split, work)
    return _between(study, model, _answers(study, model), honest, groups)


def measure_random_split(study: Study, checks: CheckResults, work: Work) -> Inflation | None:
    """Train the study's first model again, with copies and hidden groups dealt out image by image.

    All other images stay where they are. None where the split is not one that kept the sets
    together, or where they are too few to matter.
    """
    design, labels = study.design, study.dataset.labels
    sets = [*_copies(checks), *sets_of(hidden_groups_in(checks).groupings)]
    rows = np.unique([row for each in sets for row in each]).astype(np.int64)
    is_ours = not (design.is_given or study.settings.rules.as_published)
    is_few = len(rows) <= 2 * NEGLIGIBLE_SHARE * len(labels)
    if not is_ours or (is_few and not hidden_groups_in(checks).groupings):
        return None
    folds, random = design.split.folds.copy(), np.random.default_rng(study.settings.seed)
    for label in np.unique(labels[rows]):
        own = rows[labels[rows] == label]
        folds[own] = random.permutation(folds[own])
    split, model = Split(folds, design.split.groups), study.settings.first_model.id
    with work.progress.titled("A random split"):
        leaky = _retrained(study, model, split, work)
    return _between(study, model, leaky, _answers(study, model), split.groups)


@dataclass(frozen=True, eq=False)
class _Answers:
    """For each image of a study, whether it tested a model, and whether that named it rightly."""

    tested: Bools
    right: Bools


def _answers(study: Study, model: str) -> _Answers:
    return _answers_of(study.results[model], study.design.split, study.dataset.labels)


def _answers_of(result: Result, split: Split, labels: Ints) -> _Answers:
    right = np.zeros(len(labels), bool)
    right[split.test] = result.labels(split.test) == labels[split.test]
    return _Answers(split.test, right)


def _retrained(study: Study, model: str, split: Split, work: Work) -> _Answers:
    design, settings = replace(study.design, split=split), replace(study.settings, final_fit=False)
    classifiers = [settings.available[model]]
    inputs = inputs_of(study, design, classifiers, work)
    results = train_and_measure(design, inputs, settings, work, classifiers)
    return _answers_of(results[model], split, study.dataset.labels)


def _copies(checks: CheckResults) -> list[Sequence[int]]:
    return [each.rows for each in (*checks.duplicates.sets, *checks.near_copies.sets)]


def _all_groups(data: SplitDataset, checks: CheckResults) -> Ints:
    """The split of preset `paper` knows of no copies and no hidden groups."""
    hidden = sets_of(hidden_groups_in(checks).groupings)
    return group_numbers(data.dataset, [*_copies(checks), *hidden])


def _grouped_split(data: SplitDataset, checks: CheckResults) -> Split | None:
    """Draw a split of the same shares with no leak, unless some category's groups are too few."""
    entries = tuple(replace(entry, part=None) for entry in data.dataset.entries)
    drawn = draw_split(
        replace(data.dataset, entries=entries),
        seed=data.seed,
        train_share=1 - float(data.split.test.mean()),
        copies=_copies(checks),
        hidden=sets_of(hidden_groups_in(checks).groupings),
    )
    split = drawn.without(np.flatnonzero(data.split.folds == UNUSED))
    new = SplitDataset(data.dataset, split, data.seed)
    is_whole = new.train_counts.all() and new.test_counts[data.test_counts > 0].all()
    left = {HiddenGroups.tag: hidden_groups_in(checks).leaked(new)}
    return split if is_whole and leaked_share(new, left) < SOME_POINTS else None


def _between(
    study: Study, model: str, leaky: _Answers, honest: _Answers, groups: Ints
) -> Inflation:
    """Compare two splits. One bootstrap over all groups pairs the images that test in both."""
    labels = study.dataset.labels
    draws = np.insert(bootstrap_draws(labels, groups, study.design.seed), 0, 1, axis=1)
    with_leak, without = (_per_class(each, labels, draws) for each in (leaky, honest))
    sizes = with_leak - without
    interval = gap_interval(float(sizes[0]), sizes[1:])
    return Inflation(model, float(with_leak[0]), float(without[0]), interval, True)


def _leaked_against_new(
    study: Study, model: str, leaked: Bools, share: float, groups: Ints
) -> Inflation | None:
    """Multiply the `share` of leaked test images by their lead over new ones of their category."""
    test, labels = study.design.split.test, study.dataset.labels
    right = study.test_labels(model) == labels[test]
    if not (lead := stratified_gap(right, ~leaked[test], labels[test], groups[test])):
        return None
    score, (low, high) = study.accuracies[model].per_class, lead.interval()
    without = float(np.clip(score - share * lead.value, 0, 1))
    return Inflation(model, score, without, (share * low, share * high), False)


def _per_class(answers: _Answers, labels: Ints, draws: Bytes) -> Doubles:
    """The accuracy in each column of `draws`, as a mean over the categories that it holds."""
    right, tested = (
        np.array([draws[chosen & (labels == label)].sum(axis=0) for label in np.unique(labels)])
        for chosen in (answers.right, answers.tested)
    )
    return np.asarray(
        (right / tested.clip(min=1)).sum(axis=0) / np.count_nonzero(tested, axis=0).clip(min=1)
    )
