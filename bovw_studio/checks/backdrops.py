"""Each image parted in two: what its backdrop alone suggests, and what its subject alone does.

Every token of the network has seen the whole image, so the subject is painted out on pixels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import ClassVar

import numpy as np

from bovw_studio.arrays import Array, Bools, Doubles, Floats, Image, Ints, Mask, in_turns, require
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.detector import MIN_J_OF_A_VALUE, Trait
from bovw_studio.checks.association import Candidate
from bovw_studio.checks.baselines import (
    Baseline,
    Scoring,
    guesses,
    measure_guesses,
)
from bovw_studio.checks.check import Check, CheckInput, Effort
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.intervention import Intervention, RepairStep
from bovw_studio.checks.kind import Kind
from bovw_studio.checks.marks.pointing import check_words
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.given_subjects import given_subject
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.retouches import HIDDEN_GREY
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.errors import SettingsError
from bovw_studio.features.dinov2.network import NetworkOutput, embedding_of
from bovw_studio.features.dinov2.shapes import CELLS, EMBEDDING
from bovw_studio.features.dinov2.token_cache import reduce_tokens
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.networks.runtime import unit
from bovw_studio.features.subjects import SubjectFinder, keeping, subject_box
from bovw_studio.models.multiclass import ridge
from bovw_studio.models.problem import Problem
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

BACKDROP = Kind(
    kind="backdrop",
    title="Backdrop",
    treatment="another category's backdrop behind them",
    repair="Keeps only the subject of every image, and gives more weight to the exceptions.",
    has_baseline=True,
    may_be_subject=True,
)
PARTING = "Finding the subjects"
EMBEDDING_BACKDROPS = "Looking at backdrops"
EMBEDDING_SUBJECTS = "Looking at subjects"
MANY_WITHOUT_BACKDROP = 0.2
MIN_BACKDROP = 0.1
"""The share of an image that its subject's box must leave, for it to have a backdrop."""
MIN_LIKENESS = 0.75
"""From this likeness on, pictures are the same all over, as a field or a sheet of steel is."""
SAMPLE, SAMPLE_PER_CATEGORY = 600, 20
"""Each image that is examined costs two more passes of the network, so a sample comes first."""
LARGE_SAMPLE = 10_000
"""Where one image in a hundred is a counter-example, this holds enough of them for a verdict."""
_PENALTY = 3.0
_IMAGES_PER_CHUNK = 8


@dataclass(frozen=True)
class IsolateSubject(Intervention):
    """Keep only the subject of every image, and weigh rare backdrops as much as usual ones."""

    tag: ClassVar[str] = "isolate_subject"
    has_exceptions: ClassVar[bool] = True

    def treatment(self, given: CheckInput) -> SubjectFinder | None:
        finder = subject_finder(given)
        return finder and replace(finder, moved=given.result(Backdrops).moved)

    def steps(
        self, findings: Sequence[Finding], given: CheckInput, work: Work
    ) -> Iterator[RepairStep]:
        backdrops, finder = given.result(Backdrops), self.treatment(given)
        subjects = backdrops.subjects
        if finder and backdrops.sample is not None:
            subjects, _ = find_subjects(given.data, np.arange(len(subjects)), finder, work)
        for row, subject in enumerate(subjects):
            work.progress.check()
            yield RepairStep(row, keeping(subject), BACKDROP.kind)

    def warning(self, findings: Sequence[Finding], given: CheckInput) -> str:
        if any(entry.has_subject for entry in given.data.dataset.entries):
            return (
                "Every image loses all but its boxes or its mask. A new image has none, and keeps what "
                "the network takes for its subject, so it may fare worse than the test images."
            )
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
    moved: dict[int, bool]
    """The words whose side was given when the images were parted. Release 1.1.0 gave every word's."""
    subjects: Bools
    """(entries, CELLS, CELLS): the patches of each image's subject."""
    suggested: Ints
    """The category that each backdrop suggests, out of fold in training. -1 where there is none."""
    baseline: Baseline | None
    """None where too few images have a backdrop."""
    by_subject: Ints | None = None
    """The category that each subject suggests when it is cut out and enlarged, or -1.

    This model is the control: an image that it names rightly is neither too hard nor mislabelled.
    None in an audit of release 1.1.0.
    """
    likeness: float = 0.0
    """How alike a typical training image's subject and backdrop look to the network, as a cosine."""
    sample: Bools | None = None
    """The images that were examined, if not all. Each of the others counts as all subject."""

    def __post_init__(self) -> None:
        require(self.subjects.shape == (*self.suggested.shape, CELLS, CELLS), "subjects")
        require(self.subjects.any(axis=(1, 2)).all() and self.suggested.min() >= -1, "subjects")

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Backdrops | None":
        if not (finder := subject_finder(given)):
            return None
        if given.cut_out_by or given.data.dataset.choices.crop_boxes:
            # All is subject, and the model is its own control.
            none = np.full(len(given.data.dataset.entries), -1)
            return cls(finder.moved, np.ones((len(none), CELLS, CELLS), bool), none, None, none)
        return find_backdrops(given.data, given.effort, finder, work)

    @property
    def effort(self) -> Effort:
        if self.sample is None or self.by_subject is None:
            return Effort.LARGE_SAMPLE
        if self.by_subject.max() < 0:
            return Effort.SAMPLE
        is_large = self.sample.sum() >= LARGE_SAMPLE
        return Effort.LARGE_SAMPLE if is_large else Effort.CONTROLLED_SAMPLE

    def is_current(self, given: CheckInput) -> bool:
        finder = subject_finder(given)
        if finder and self.by_subject is None:
            return finder.moved.items() <= self.moved.items()
        return bool(finder and finder.moved == self.moved and self.effort >= given.effort)

    def validate(self, data: SplitDataset) -> None:
        categories = len(data.dataset.categories)
        require(len(self.suggested) == len(data.dataset.entries), "backdrops")
        require(self.suggested.max() < categories, "backdrops")
        require(self.by_subject is None or self.by_subject.shape == self.suggested.shape, "control")
        require(self.sample is None or self.sample.shape == self.suggested.shape, "sample")

    def baselines(self) -> dict[str, Baseline]:
        return {BACKDROP.kind: self.baseline} if self.baseline else {}

    def describe(self, data: SplitDataset, row: int) -> Iterator[tuple[str, str]]:
        if (suggested := self.suggested[row]) >= 0:
            yield "Backdrop suggests", data.dataset.categories[suggested]

    def checked(self, data: SplitDataset) -> Iterator[str]:
        if self.sample is not None:
            yield f"Backdrops were examined in a sample of {self.sample.sum():,} images."

    def not_checked(self, given: CheckInput) -> Iterator[str]:
        examined = self.suggested if self.sample is None else self.suggested[self.sample]
        if not self.baseline:
            yield "Backdrops, since too few images have any beside their subject."
        elif (lacking := (examined < 0).mean()) > MANY_WITHOUT_BACKDROP:
            yield f"The backdrops of {lacking:.0%} of the images, where none was told from the subject."

    def candidates(self, data: SplitDataset) -> Iterator[Candidate]:
        if self.baseline and self.baseline.is_above_chance:
            for at in range(len(data.dataset.categories)):
                phrase = "have a backdrop that suggests this category"
                trait = Trait.where(self.suggested == at, phrase, MIN_J_OF_A_VALUE)
                yield Candidate(
                    BACKDROP.kind, trait, IsolateSubject(), category=at, among=self.sample
                )


def subject_finder(given: CheckInput) -> SubjectFinder | None:
    """Return what parts subject from backdrop, by attention and by the user's moves of words.

    There is none without learned words. After a repair it is the repair's, which knows whole images.
    """
    if given.cut_out_by:
        return given.cut_out_by
    if not (given.encoded and isinstance(given.encoded.features, LearnedVocabulary)):
        return None
    moved = given.annotations.moved_words.get(given.encoded.words_key, {})
    return SubjectFinder(given.encoded.features, moved)


def moving_words(given: CheckInput, moved: dict[int, bool]) -> Annotations:
    """Return the annotations with some words moved: true to the subject, false to the backdrop."""
    words_key = check_words(given, list(moved))
    if given.cut_out_by:
        raise SettingsError(
            "This study's images hold only their subjects. Move words in the study that it repairs, "
            "and repair that again."
        )
    return given.annotations.moving(words_key, moved)


def sample_size(images: int, categories: int, effort: Effort = Effort.SAMPLE) -> int:
    """Return how many images are examined. A sample of most of them would save little."""
    least = LARGE_SAMPLE if effort == Effort.LARGE_SAMPLE else SAMPLE
    size = max(least, SAMPLE_PER_CATEGORY * categories)
    return size if 3 * size < 2 * images else images


def sample_of(data: SplitDataset, effort: Effort) -> Bools | None:
    """Draw evenly from each category and side, by digest, so that an edit barely changes the sample."""
    dataset, split = data.dataset, data.split
    rows = np.argsort([entry.digest for entry in dataset.entries], kind="stable")
    rows = rows[(split.train | split.test)[rows]]
    if (size := sample_size(len(rows), len(dataset.categories), effort)) == len(rows):
        return None
    chosen = rows[in_turns((2 * dataset.labels + split.test)[rows])[:size]]
    return np.isin(np.arange(len(dataset.entries)), chosen)


def find_backdrops(
    data: SplitDataset, effort: Effort, finder: SubjectFinder, work: Work
) -> Backdrops:
    """Train one model on the images without their subjects, and one on the subjects alone."""
    root, entries, vocabulary = data.dataset.root, data.dataset.entries, finder.vocabulary
    sample = sample_of(data, effort)
    examined = np.ones(len(entries), bool) if sample is None else sample
    rows, subjects = np.flatnonzero(examined), np.ones((len(entries), CELLS, CELLS), bool)
    likenesses = np.ones(len(entries))
    subjects[rows], likenesses[rows] = find_subjects(data, rows, finder, work)

    pairs = [(entries[row], subjects[row]) for row in rows.tolist()]
    around, alone = np.zeros((2, len(entries), EMBEDDING), np.float32)
    embed, chunks = partial(_embed, vocabulary, root, work), in_chunks(pairs, _IMAGES_PER_CHUNK)
    # The network lets go of the GIL, and a helper would only load it a second time.
    around[rows] = np.concatenate(
        [*replace(work, helpers=None).map(EMBEDDING_BACKDROPS, embed, chunks)]
    )
    if has_control := sample is None or effort > Effort.SAMPLE:
        cut_out = [replace(e, retouches=(*e.retouches, keeping(own))) for e, own in pairs]
        bits = vocabulary.bits_here
        alone[rows] = [*reduce_tokens(EMBEDDING_SUBJECTS, _embedding, root, cut_out, bits, work)]

    fit, train = partial(_linear_model, len(data.dataset.categories), work), data.split.train

    def guess(vectors: Floats, among: Bools) -> Ints:
        training, others = np.flatnonzero(among & train), np.flatnonzero(among & ~train)
        return guesses(data, fit, vectors, training, others, work)

    seen = np.asarray(around.any(axis=1))
    suggested, by_subject = guess(around, seen), guess(alone, examined & has_control)
    likeness = float(np.median(likenesses[seen & train])) if (seen & train).any() else 1.0
    baseline = measure_guesses(data, suggested)
    return Backdrops(finder.moved, subjects, suggested, baseline, by_subject, likeness, sample)


def find_subjects(
    data: SplitDataset, rows: Ints, finder: SubjectFinder, work: Work
) -> tuple[Bools, Doubles]:
    """Return each image's subject, and how like its backdrop that looks. A given one is unlike it."""
    root, entries = data.dataset.root, [data.dataset.entries[row] for row in rows.tolist()]
    bits, given = finder.vocabulary.bits_here, given_patches(root, entries, work)
    guessed = reduce_tokens(PARTING, partial(_parted, finder), root, entries, bits, work)
    parted = [
        guess if own is None else (own, 0.0) for guess, own in zip(guessed, given, strict=True)
    ]
    return np.array([patches for patches, _ in parted]), np.array([alike for _, alike in parted])


def given_patches(root: Path, entries: Sequence[Entry], work: Work) -> list[Mask | None]:
    """Return each subject that the dataset's boxes or masks give, which overrules any guess.

    An image whose mask is empty borrows another's, or having no grey box would give its label away.
    """
    found: list[Mask | None] = []
    for entry in entries:
        work.progress.check()
        found.append(given_subject(root, entry, (CELLS, CELLS)))
    others = cycle(own for own in found if own is not None and own.any())
    return [own if own is None or own.any() else next(others, None) for own in found]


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


def _parted(finder: SubjectFinder, output: NetworkOutput, _: tuple[int, ...]) -> tuple[Mask, float]:
    """An image's subject, and the cosine between the mean tokens inside and outside it."""
    patches, tokens = finder.patches(output), unit(output.tokens[1:])
    inside, outside = unit(np.array([patches.ravel(), ~patches.ravel()]) @ tokens)
    return patches, float(inside @ outside)


def _embedding(output: NetworkOutput, _: tuple[int, ...]) -> Array:
    return embedding_of(output.tokens)


def _linear_model(categories: int, work: Work, vectors: Floats, labels: Ints) -> Scoring:
    problem = Problem(vectors, labels, labels, 0, work)
    (model,) = ridge(problem, np.arange(len(labels)), [{"λ": _PENALTY}])
    missing = ((0, 0), (0, categories - problem.classes))
    return lambda others: np.pad(model.score(others, vectors), missing)
