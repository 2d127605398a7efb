"""Which category each image's backdrop suggests, to a model that never sees its subject.

Every token of the network has seen the whole image, so the subject is painted out on pixels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Floats, Image, Ints, Mask, require, within
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.detector import MIN_J_OF_A_VALUE, Trait
from bovw_studio.checks.association import Candidate
from bovw_studio.checks.baselines import Baseline, Scoring, extra_trees, guesses, measure_guesses
from bovw_studio.checks.check import Check, CheckInput
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.intervention import Intervention, RepairStep
from bovw_studio.checks.kind import Kind
from bovw_studio.checks.marks.pointing import check_words
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.retouches import HIDDEN_GREY
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.errors import SettingsError
from bovw_studio.features.dinov2.shapes import CELLS, EMBEDDING
from bovw_studio.features.learned_vocabulary import AT_EDGE, LearnedVocabulary
from bovw_studio.features.subjects import SubjectFinder, keeping, subject_box
from bovw_studio.models.multiclass import ridge
from bovw_studio.models.problem import Problem
from bovw_studio.storage.keys import content_key
from bovw_studio.wording import listed, named
from bovw_studio.work.workers import Work, in_chunks

BACKDROP = Kind(
    kind="backdrop",
    title="Backdrop",
    treatment="another category's backdrop behind them",
    repair="Keeps only the subject of every image, and gives more weight to the exceptions.",
    advice="If what was taken for backdrop holds part of the subject, move its words in Inspect. "
    "Otherwise collect each category on other backdrops, or try cutting out the subjects.",
    # The experiment is sound, but where the subject ends is only the network's guess.
    caveat=", unless part of the subject was taken for it",
)
EMBEDDING_BACKDROPS = "Looking at backdrops"
MANY_WITHOUT_BACKDROP = 0.2
MIN_BACKDROP = 0.1
"""The share of an image that its subject's box must leave, for it to have a backdrop."""
MOST_MISSED = 2 / 3
"""Of as many of a category's images as the box alone gets wrong."""
MIN_AT_EDGE = 2 / 3
"""How telling a backdrop must be at the image's edge, as a share of how telling it is further in."""
_PENALTY = 3.0
_IMAGES_PER_CHUNK = 8


@dataclass(frozen=True)
class IsolateSubject(Intervention):
    """Keep only the subject of every image, and weigh rare backdrops as much as usual ones."""

    tag: ClassVar[str] = "isolate_subject"
    has_exceptions: ClassVar[bool] = True

    def treatment(self, given: CheckInput) -> SubjectFinder | None:
        finder = subject_finder(given)
        return finder and replace(finder, subject_words=given.result(Backdrops).subject_words)

    def steps(
        self, findings: Sequence[Finding], given: CheckInput, work: Work
    ) -> Iterator[RepairStep]:
        for row, subject in enumerate(given.result(Backdrops).subjects):
            work.progress.check()
            yield RepairStep(row, keeping(subject), BACKDROP.kind)

    def stratum(self, finding: Finding, given: CheckInput, labels: Ints) -> Bools:
        return given.result(Backdrops).exceptions(labels)

    def exceptions(self, finding: Finding, given: CheckInput) -> Ints:
        rows = super().exceptions(finding, given)  # An image with no backdrop is neither way.
        return rows[given.result(Backdrops).suggested[rows] >= 0]

    def warning(self, findings: Sequence[Finding], given: CheckInput) -> str:
        return (
            "Every image of every category loses all but what the network takes for its subject. "
            "Check that what is kept is what the label is about."
        )


@dataclass(frozen=True, eq=False)
class Backdrops(Check):
    """Each image's subject, and what a model makes of the image with that painted out."""

    tag: ClassVar[str] = "backdrops"
    title: ClassVar[str] = "Backdrops"
    kinds: ClassVar[tuple[Kind, ...]] = (BACKDROP,)
    needs_features: ClassVar[bool] = True
    when_inapplicable: ClassVar[str] = "Backdrops, which need the network of preset learned."
    subject_words: Bools
    """Of the vocabulary that parted the images."""
    subjects: Bools
    """(entries, CELLS, CELLS): the patches of each image's subject."""
    suggested: Ints
    """The category that each backdrop suggests, out of fold in training. -1 where there is none."""
    baseline: Baseline | None
    """None where too few images have a backdrop."""
    unsegmented: tuple[int, ...] = ()
    """The categories whose backdrop seems to tell them only because it holds some of the subject."""

    def __post_init__(self) -> None:
        require(self.subjects.shape == (*self.suggested.shape, CELLS, CELLS), "subjects")
        require(self.subjects.any(axis=(1, 2)).all() and self.suggested.min() >= -1, "subjects")

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Backdrops | None":
        finder = subject_finder(given)
        return find_backdrops(given.data, finder, work) if finder else None

    def is_current(self, given: CheckInput) -> bool:
        finder = subject_finder(given)
        return bool(finder and np.array_equal(self.subject_words, finder.subject_words))

    def validate(self, data: SplitDataset) -> None:
        categories = len(data.dataset.categories)
        require(len(self.suggested) == len(data.dataset.entries), "backdrops")
        require(self.suggested.max() < categories, "backdrops")
        require(within(np.array(self.unsegmented), categories), "backdrops")

    def baselines(self) -> dict[str, Baseline]:
        return {BACKDROP.kind: self.baseline} if self.baseline else {}

    def describe(self, data: SplitDataset, row: int) -> Iterator[tuple[str, str]]:
        if (suggested := self.suggested[row]) >= 0:
            yield "Backdrop suggests", data.dataset.categories[suggested]

    def not_checked(self, given: CheckInput) -> Iterator[str]:
        if not self.baseline:
            yield "Backdrops, since too few images have any beside their subject."
        elif self.baseline.is_confounded:
            yield "Backdrops, since the subject's place and shape alone tell the categories as well."
        elif (lacking := (self.suggested < 0).mean()) > MANY_WITHOUT_BACKDROP:
            yield f"The backdrops of {lacking:.0%} of the images, where none was told from the subject."
        if names := listed([named(given.data.dataset.categories[at]) for at in self.unsegmented]):
            found = f"Backdrops, where part of the subject seems to be taken for one: in {names}."
            remedy = " Look in Inspect, and move those words to the subject."
            yield found if given.cut_out_by else found + remedy

    def is_mostly_unsegmented(self, categories: Sequence[str]) -> bool:
        """Say whether so many backdrops hold some subject that the rest can be told by lacking it."""
        return 2 * len(self.unsegmented) >= len(categories)

    def candidates(self, data: SplitDataset) -> Iterator[Candidate]:
        """Return one for each category that its backdrop tells, unless that may be its subject."""
        categories, baseline = data.dataset.categories, self.baseline
        if not baseline or self.is_mostly_unsegmented(categories):
            return
        for at, name in enumerate(categories):
            if _tells(baseline, name) and at not in self.unsegmented:
                phrase = "have a backdrop that suggests this category"
                trait = Trait.where(self.suggested == at, phrase, MIN_J_OF_A_VALUE)
                yield Candidate(
                    BACKDROP.kind, trait, IsolateSubject(), category=at, follows_groups=True
                )

    def exceptions(self, labels: Ints) -> Bools:
        """The images whose backdrop suggests another category than their own."""
        return (self.suggested >= 0) & (self.suggested != labels)


def subject_finder(given: CheckInput) -> SubjectFinder | None:
    """Return what parts subject from backdrop, by the learned words and the user's moves of them.

    There is none without learned words. After a repair it is the repair's, which knows whole images.
    """
    if given.cut_out_by:
        return given.cut_out_by
    if not (given.encoded and isinstance(given.encoded.features, LearnedVocabulary)):
        return None
    moved = given.annotations.moved_words.get(given.encoded.words_key, {})
    return SubjectFinder.of(given.encoded.features, moved)


def moving_words(given: CheckInput, moved: dict[int, bool]) -> Annotations:
    """Return the annotations with some words moved: true to the subject, false to the backdrop."""
    words_key = check_words(given, list(moved))
    if given.cut_out_by:
        raise SettingsError(
            "This study's images hold only their subjects. Move words in the study that it repairs, "
            "and repair that again."
        )
    return given.annotations.moving(words_key, moved)


def find_backdrops(data: SplitDataset, finder: SubjectFinder, work: Work) -> Backdrops:
    """Paint out every image's subject, and train a model on what is left."""
    root, entries = data.dataset.root, data.dataset.entries
    _, word_maps = finder.vocabulary.encode_all(root, entries, work)
    subjects = np.array([finder.patches(each.words) for each in word_maps])
    suggested, baseline = _guess_from_backdrops(data, finder, subjects, work)
    if baseline and baseline.is_confounded:
        # The shape of what is hidden tells the category, so hide the same shapes in all of them.
        evened = subjects | subjects[_of_other_categories(data)]
        again = _guess_from_backdrops(data, finder, evened, work)
        if again[1] and again[1].is_above_chance:
            suggested, baseline = again
    train = data.split.train
    words = np.array([word_maps[row].words[0] for row in np.flatnonzero(train).tolist()])
    fades = fades_at_edge(words, ~subjects[train], data.dataset.labels[train])
    unsegmented = [
        at
        for at in np.flatnonzero(fades).tolist()
        if baseline and _tells(baseline, data.dataset.categories[at])
    ]
    return Backdrops(finder.subject_words, subjects, suggested, baseline, tuple(unsegmented))


def _guess_from_backdrops(
    data: SplitDataset, finder: SubjectFinder, hidden: Bools, work: Work
) -> tuple[Ints, Baseline | None]:
    """Guess each image's category with the box round its `hidden` patches painted out."""
    root, entries = data.dataset.root, data.dataset.entries
    embed = partial(_embed, finder.vocabulary, root, work)
    chunks = in_chunks(list(zip(entries, hidden, strict=True)), _IMAGES_PER_CHUNK)
    vectors = np.concatenate(list(work.map(EMBEDDING_BACKDROPS, embed, chunks)), dtype=np.float32)
    seen, train = vectors.any(axis=1), data.split.train
    rows, others = np.flatnonzero(seen & train), np.flatnonzero(seen & ~train)
    fit = partial(_linear_model, len(data.dataset.categories), work)
    suggested = guesses(data, fit, vectors, rows, others, work)
    baseline = measure_guesses(data, suggested)
    # A wide box on one category and a tall box on another would tell them apart on any backdrop.
    boxes = np.array(list(map(_box_numbers, hidden)), np.float32)
    by_box = guesses(data, partial(extra_trees, data), boxes, rows, others, work)
    control = measure_guesses(data, by_box)
    if baseline and control:
        baseline = replace(baseline, control=control.held_out)
    return suggested, baseline


def _of_other_categories(data: SplitDataset) -> Ints:
    """For each image, a training image of another category."""
    labels, rows = data.dataset.labels, data.evenly_shuffled
    random, partners = np.random.default_rng(data.seed), np.empty_like(labels)
    for category in range(len(data.dataset.categories)):
        own = labels == category
        partners[own] = random.choice(rows[labels[rows] != category], own.sum())
    return partners


def fades_at_edge(words: Array, backdrop: Bools, labels: Ints) -> Bools:
    """For each category, whether the words that tell its backdrops keep away from the image's edge.

    A street or a lake goes on to the edge. Petals or a handle that were taken for backdrop do not.
    `words` and `backdrop` are (images, CELLS, CELLS).
    """
    cells = np.broadcast_arrays(AT_EDGE.astype(np.int64), labels[:, None, None], words)
    counts = np.zeros((2, labels.max() + 1, int(words.max()) + 1))
    np.add.at(counts, tuple(each[backdrop] for each in cells), 1)

    def shares(table: Array, axis: int) -> Array:
        return table / table.sum(axis, keepdims=True).clip(min=1e-12)

    # How far a word raises a category's probability above an even share.
    telling = shares(shares(counts.sum(axis=0), 1), 0) - 1 / counts.shape[1]
    further_in, edge = (shares(counts, 2) * telling).sum(axis=2)
    return edge < MIN_AT_EDGE * further_in


def _tells(baseline: Baseline, category: str) -> bool:
    """Whether the baseline knows the category clearly better than its control does."""
    by_box = baseline.control.per_category if baseline.control else {}
    missed = 1 - baseline.held_out.per_category.get(category, 0)
    return baseline.is_above_chance and missed <= MOST_MISSED * (1 - by_box.get(category, 0))


def _box_numbers(subject: Mask) -> list[float]:
    left, top, columns, rows = cv2.boundingRect(subject_box(subject, CELLS, CELLS).astype(np.uint8))
    return [left, top, left + columns, top + rows, columns, rows, columns * rows, columns / rows]


def without_subject(image: Image, subject: Mask) -> Image:
    """Return the image with the box round its subject painted grey."""
    box = subject_box(subject, *image.shape[:2])
    return np.where(box[..., None], np.uint8(HIDDEN_GREY), image)


def _embed(
    vocabulary: LearnedVocabulary, root: Path, work: Work, chunk: Sequence[tuple[Entry, Mask]]
) -> Array:
    """Embed backdrops, cached by each box, so that moving a word repeats only what it changes."""

    def compute(entry: Entry, subject: Mask) -> Array:
        image = without_subject(read_image(root, entry, vocabulary.max_side), subject)
        return vocabulary.encode(image).embedding

    embeddings = np.zeros((len(chunk), EMBEDDING), np.float16)
    for embedding, (entry, subject) in zip(embeddings, chunk, strict=True):
        work.progress.check()
        box = subject_box(subject, CELLS, CELLS)
        if box.mean() <= 1 - MIN_BACKDROP:
            key = content_key("backdrop", vocabulary.bits, entry.key, box)
            embedding[:] = work.cache.fetch(key, Array, partial(compute, entry, subject))
    return embeddings


def _linear_model(categories: int, work: Work, vectors: Floats, labels: Ints) -> Scoring:
    problem = Problem(vectors, labels, labels, 0, work)
    (model,) = ridge(problem, np.arange(len(labels)), [{"λ": _PENALTY}])
    missing = ((0, 0), (0, categories - problem.classes))
    return lambda others: np.pad(model.score(others, vectors), missing)
