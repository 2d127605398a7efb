"""Finding where in a space of features a model's mistakes gather, beyond chance.

A ridge regression from the features to "the model was wrong" scores each image with that image's
own case left out, so no image places itself. The *region* is the run of top scores in which mistakes
are densest, by χ². The left-out scores are linear in the mistakes, so one product repeats the whole
search for each of many shuffles of them. That gives an exact p-value, which pays for the choice of size.
"""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Floats, Ints

MIN_MISTAKES = 4
MIN_IMAGES = 6
MAX_FITTED = 1_500

_RIDGE = 1.0
"""Beside features that are centred, and scaled to a mean square length of 1."""
_SHUFFLES, _MOST_SHUFFLES = 500, 10_000
_ENOUGH_RIVALS = 20
"""Once so many shuffles have done as well, the p-value is known well enough (Besag and Clifford)."""
_MOST_ALIKE = 0.25
"""The cosine above which the two halves of a region are one kind of image."""


@dataclass(frozen=True, eq=False)
class ErrorRegion:
    """Some images among which a model is often wrong."""

    members: Ints
    """The most typical first."""
    p_value: float


def find_error_region(vectors: Floats, wrong: Bools, cases: Ints, seed: int) -> ErrorRegion | None:
    """Return the likeliest region, or None where there are too few images or mistakes to seek one.

    One image stands for each of the `cases`, and places the others that share its number.
    """
    random = np.random.default_rng(seed)
    fitted = _representatives(wrong, cases, random)
    targets = wrong[fitted]
    if min(targets.sum(), (~targets).sum()) < MIN_MISTAKES or len(fitted) < 2 * MIN_IMAGES:
        return None
    centred = vectors - vectors[fitted].mean(axis=0)
    kernel = centred @ centred[fitted].T
    kernel /= max(kernel[fitted].diagonal().mean(), 1e-12)
    inverse = np.linalg.inv(kernel[fitted] + _RIDGE * np.eye(len(fitted), dtype=np.float32))
    left_out = np.eye(len(fitted), dtype=np.float32) - inverse / inverse.diagonal()[:, None]

    def strengths(mistakes: Bools) -> Floats:
        scores = (mistakes - np.float32(targets.mean())) @ left_out.T
        ranked = np.take_along_axis(mistakes, np.argsort(-scores, axis=1), axis=1)
        return _densest_start(ranked)[1]

    observed, rivals, shuffles = strengths(targets[None])[0], 0, 0
    while rivals < _ENOUGH_RIVALS and shuffles < _MOST_SHUFFLES:
        shuffled = random.permuted(np.tile(targets, (_SHUFFLES, 1)), axis=1)
        rivals, shuffles = (
            rivals + int((strengths(shuffled) >= observed).sum()),
            shuffles + _SHUFFLES,
        )

    # Leaving out a case moves the solution along that case's column of the inverse.
    solution = inverse @ (targets - targets.mean())
    scores = kernel @ solution
    place = dict(zip(cases[fitted].tolist(), range(len(fitted)), strict=True))
    rows = np.flatnonzero(np.isin(cases, cases[fitted]))
    own = np.array([place[case] for case in cases[rows].tolist()])
    scores[rows] -= (kernel[rows] * inverse[own]).sum(axis=1) * solution[own] / inverse[own, own]
    order = np.argsort(-scores, kind="stable")
    (size,), _ = _densest_start(wrong[order][None])
    return ErrorRegion(order[:size], (1 + rivals) / (1 + shuffles))


def kinds_in(members: Ints, vectors: Floats, wrong: Bools) -> list[Ints]:
    """Part a region that joins unlike kinds of image, each with mistakes of its own."""
    from sklearn.cluster import KMeans  # Every command would wait half a second for it.

    offsets = vectors[members] - np.delete(vectors, members, axis=0).mean(axis=0)
    if len(np.unique(offsets, axis=0)) < 2 * MIN_IMAGES:
        return [members]
    clusters = KMeans(2, n_init=3, random_state=0).fit(offsets)
    halves, (one, other) = (
        [members[clusters.labels_ == at] for at in (0, 1)],
        clusters.cluster_centers_,
    )
    are_alike = one @ other > _MOST_ALIKE * np.linalg.norm(one) * np.linalg.norm(other)
    are_weak = (len(each) >= MIN_IMAGES and wrong[each].sum() >= MIN_MISTAKES for each in halves)
    return halves if all(are_weak) and not are_alike else [members]


def _representatives(wrong: Bools, cases: Ints, random: np.random.Generator) -> Ints:
    """Draw one image of each case. Where those are too many, mistakes are the last to go."""
    shuffled = random.permutation(len(cases))
    rows = shuffled[np.sort(np.unique(cases[shuffled], return_index=True)[1])]
    mistakes, others = rows[wrong[rows]], rows[~wrong[rows]]
    mistakes = mistakes[: max(MAX_FITTED // 2, MAX_FITTED - len(others))]
    return np.sort(np.append(mistakes, others[: MAX_FITTED - len(mistakes)]))


def _densest_start(ranked: Bools) -> tuple[Ints, Floats]:
    """For each row, find the start of at most half its length that has most mistakes, by χ²."""
    count, share = ranked.shape[1], ranked[0].mean()
    sizes = np.arange(MIN_IMAGES, count // 2 + 1)
    excess = ranked.cumsum(axis=1, dtype=np.int32)[:, sizes - 1] - share * sizes
    strengths = excess / np.sqrt(sizes * (1 - sizes / count))
    return sizes[strengths.argmax(axis=1)], strengths.max(axis=1)
