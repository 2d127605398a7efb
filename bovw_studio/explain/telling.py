"""What gives each category away: the visual words that its images have and the others lack.

This is a ranking for a person to look through, and no test. It uses the training images alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Floats, Image, Ints, Mask
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.marks.word_amounts import word_amounts
from bovw_studio.datasets.regions import stretched
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.explain.painting import outlined
from bovw_studio.explain.words import where_it_falls
from bovw_studio.features.encoded_dataset import EncodedDataset
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.sift_vocabulary import SiftVocabulary
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.study.study import Study
from bovw_studio.wording import named
from bovw_studio.work.workers import Work

TITLE = "What gives each category away"
PER_CATEGORY = 8
EXAMPLES = 6

_ALIKE = 0.03
"""Words are merged while they are, on average, as near as this share of all pairs of words."""
_MOST_SALIENCE = 1.5
"""The network heaps attention on a few patches in the corners, which show nothing."""
_MIN_GAP, _MIN_RATIO, _MIN_GROUPS = 0.05, 1.5, 3
_SMALLEST_CROP = 0.35
"""As a share of the image's shorter side."""
_CROP_SIDE = 224


@dataclass(frozen=True)
class TellingWords:
    """Some like words that go with one category."""

    category: str
    words: tuple[int, ...]
    """The commonest first."""
    prevalence: float
    """The share of the category's training images that have them. A group counts once."""
    elsewhere: float
    """The same for all other training images."""
    rows: tuple[int, ...]
    """Some of the category's images that have them, each from another group."""

    @property
    def figure(self) -> str:
        own = f"{self.prevalence:.0%} of {named(self.category)} images"
        return f"in {own}, {self.elsewhere:.0%} of the others"

    @property
    def brief_figure(self) -> str:
        return f"{self.prevalence:.0%} vs {self.elsewhere:.0%}"


def telling_words(data: SplitDataset, encoded: EncodedDataset, work: Work) -> list[TellingWords]:
    """List every category's most telling words, then every category's second, and so on.

    They are ranked by Youden's J. Learned words are also weighted by the network's attention,
    which puts things that a person can name ahead of plain texture.
    """
    vocabulary, train = encoded.features, data.split.train
    if not isinstance(vocabulary, Vocabulary):
        return []
    shares, categories = vocabulary.examples(encoded.counts), data.dataset.categories
    labels, totals = data.dataset.labels, shares[train].sum(axis=0)
    groups = np.unique(data.split.groups * len(categories) + labels, return_inverse=True)[1]
    weights = train / np.bincount(groups, train).clip(min=1)[groups]
    sizes, sets = np.bincount(labels, weights), list(_like_words(vocabulary))
    hits = np.empty((len(sets), len(categories)))
    for counts, words in zip(hits, sets, strict=True):
        work.progress.check()
        counts[:] = np.bincount(labels, weights * word_amounts(shares, words.tolist(), train)[1])
    own = hits / sizes.clip(min=1)
    others = (hits.sum(axis=1, keepdims=True) - hits) / (sizes.sum() - sizes)
    stands_out = (own >= _MIN_RATIO * others) & (own - others >= _MIN_GAP)
    stands_out &= hits.round(6) >= _MIN_GROUPS
    salience = np.array([_salience(vocabulary, words, totals) for words in sets])
    scores = (own - others) * salience[:, None] * stands_out

    def described(at: int, label: int) -> TellingWords:
        words = sorted(sets[at].tolist(), key=lambda word: -totals[word])
        amounts, has_them = word_amounts(shares, words, train)
        rows = _typical(np.flatnonzero(train & has_them & (labels == label)), amounts, groups)
        figures = float(own[at, label]), float(others[at, label])
        return TellingWords(categories[label], tuple(words), *figures, rows)

    return [
        described(at, label)
        for turn in np.argsort(-scores, axis=0, kind="stable")[:PER_CATEGORY].tolist()
        for label, at in sorted(enumerate(turn), key=lambda pair: -scores[pair[1], pair[0]])
        if scores[at, label] > 0
    ]


def unanswered(found: Sequence[TellingWords], known: Annotations, key: str) -> list[TellingWords]:
    """Leave out the words that the user has put in the subject or in a mark, by their `words_key`."""
    answered = known.subject_words(key)
    answered.update(*(mark.words for mark in known.marks.values() if mark.words_key == key))
    return [each for each in found if not answered.issuperset(each.words)]


def open_questions(study: Study, known: Annotations, work: Work) -> list[TellingWords]:
    """List a study's telling words that the user has yet to answer for."""
    found = telling_words(study.design, study.encoded, work)
    return unanswered(found, known, study.encoded.words_key)


def in_context(study: Study, words: Sequence[int], row: int) -> Image:
    """Crop an image round the largest patch of these words, and outline all of them."""
    image = study.read(row)
    mask = where_it_falls(study, image, words)
    window = _window_on(mask)
    crop = np.asarray(cv2.resize(image[window], (_CROP_SIDE, _CROP_SIDE)), np.uint8)
    return outlined(crop, stretched(mask[window], _CROP_SIDE, _CROP_SIDE), bold=True, tint=0)


def _like_words(vocabulary: Vocabulary) -> Iterator[Ints]:
    """Part the words into sets with like centres. Shapes and colours are never alike."""
    if isinstance(vocabulary, LearnedVocabulary):
        yield from _clusters(vocabulary.centres)
    elif isinstance(vocabulary, SiftVocabulary):
        yield from _clusters(vocabulary.shapes.centres)
        if vocabulary.colours:
            first = len(vocabulary.shapes)
            yield from (first + each for each in _clusters(vocabulary.colours.centres))
    else:
        yield from np.arange(len(vocabulary))[:, None]


def _clusters(centres: Floats) -> list[Ints]:
    from scipy.cluster.hierarchy import fcluster, linkage  # They are slow to import.
    from scipy.spatial.distance import pdist

    if len(centres) < 2:
        return [np.arange(len(centres))]
    distances = pdist(centres)
    numbers = fcluster(linkage(distances, "average"), np.quantile(distances, _ALIKE), "distance")
    return [np.flatnonzero(numbers == each) for each in np.unique(numbers)]


def _salience(vocabulary: Vocabulary, words: Ints, totals: Floats) -> float:
    if not isinstance(vocabulary, LearnedVocabulary):
        return 1
    mean = vocabulary.salience[words] @ totals[words] / (totals[words].sum() or 1)
    return min(_MOST_SALIENCE, float(mean))


def _typical(rows: Ints, amounts: Floats, groups: Ints) -> tuple[int, ...]:
    """Choose images with a middling amount, as those with the most are often oddities."""
    rows = rows[np.argsort(np.abs(amounts[rows] - np.median(amounts[rows])), kind="stable")]
    firsts = np.sort(np.unique(groups[rows], return_index=True)[1])
    return tuple(rows[firsts[:EXAMPLES]].tolist())


def _window_on(mask: Mask) -> tuple[slice, ...]:
    """A square within the image, with room round the mask's largest part."""
    shape, parts = np.array(mask.shape), cv2.connectedComponentsWithStats(mask.view(np.uint8))[2]
    # The first part is all that is not marked, and it stands in where nothing is.
    left, top, wide, high, _ = max(parts[1:], key=lambda part: part[-1], default=parts[0])
    side = int(np.ceil(np.clip(1.5 * max(wide, high), _SMALLEST_CROP * min(shape), min(shape))))
    corner = np.clip([top + (high - side) // 2, left + (wide - side) // 2], 0, shape - side)
    return tuple(slice(start, start + side) for start in corner)
