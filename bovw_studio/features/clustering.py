"""k-means over many descriptors: settle on a subset, then polish on them all."""

from functools import partial

import numpy as np

from bovw_studio.arrays import Array, Bytes, Doubles, Floats, Ints
from bovw_studio.features.codebook import Codebook, embed, root_sift
from bovw_studio.work.kernels import kernel
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, slices

PROJECTED_DIMENSIONS = 64
SUBSET = 60_000
SUBSET_PASSES = 20
FULL_PASSES = 3
DIRECTION_PASSES = 12

_CHUNK = 5_000
_BLOCK = 500


def learn_codebook(
    descriptors: Bytes, words: int, *, root: bool, seed: int, work: Work, stage: str
) -> Codebook:
    """Cluster descriptors into `words` words, or fewer where too few of them are distinct."""
    random = np.random.default_rng(seed)
    subset = descriptors[random.permutation(len(descriptors))[: max(SUBSET, 40 * words)]]
    work.progress.begin(stage, SUBSET_PASSES * len(subset) + FULL_PASSES * len(descriptors))
    projection = _principal_axes(root_sift(subset[:SUBSET])) if root else None
    candidates = embed(subset[: max(5_000, 5 * words)], projection).astype(np.float32)
    codebook = Codebook(_kmeans_plus_plus(candidates, words, random, work.progress), projection)
    for points in [subset] * SUBSET_PASSES + [descriptors] * FULL_PASSES:
        codebook = _lloyd_step(codebook, points, work)
    return codebook


def learn_directions(points: Floats, words: int, seed: int, work: Work, stage: str) -> Floats:
    """Spherical k-means on vectors of unit length, whose range the integer search cannot hold."""
    random, chunks = np.random.default_rng(seed), slices(len(points), _CHUNK)
    work.progress.begin(stage, DIRECTION_PASSES)
    candidates = points[random.permutation(len(points))[: max(5_000, 5 * words)]]
    centres = _kmeans_plus_plus(candidates, words, random, work.progress)

    def gather(chunk: slice) -> Doubles:
        sums, counts = np.zeros(centres.shape), np.zeros(len(centres), np.int64)
        _add_to_words(points[chunk], (points[chunk] @ centres.T).argmax(axis=1), sums, counts)
        return sums

    for _ in range(DIRECTION_PASSES):
        sums = sum(work.spread(gather, chunks), np.zeros(1))
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        centres = np.where(lengths > 0, sums / lengths.clip(min=1e-12), centres).astype(np.float32)
        work.progress.advance()
    return centres


def _principal_axes(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    return np.ascontiguousarray(axes[:, -PROJECTED_DIMENSIONS:], np.float32)


def _kmeans_plus_plus(
    points: Floats, words: int, random: np.random.Generator, progress: Progress
) -> Floats:
    """k-means++: draw each centre with odds of its squared distance from the earlier ones."""
    squares = np.square(points).sum(axis=1)
    chosen = [0]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < words:
        progress.check()
        lengths = squares + squares[chosen[-1]]
        to_newest = lengths - 2 * (points @ points[chosen[-1]])
        # What is left between equal points is rounding.
        gaps = np.minimum(gaps, np.where(to_newest > 1e-5 * lengths, to_newest, 0))
        if not gaps.any():
            break
        chosen.append(int(random.choice(len(points), p=gaps / gaps.sum())))
    return points[chosen]


def _lloyd_step(codebook: Codebook, descriptors: Bytes, work: Work) -> Codebook:
    """One pass of Lloyd's algorithm. A word that nothing chose stays where it is."""
    sums, counts = np.zeros(codebook.centres.shape), np.zeros(len(codebook), np.int64)
    chunks = [descriptors[chunk] for chunk in slices(len(descriptors), _CHUNK)]
    for chunk_sums, chunk_counts in work.spread(partial(_gather, codebook), chunks):
        sums += chunk_sums
        counts += chunk_counts
        work.progress.advance(int(chunk_counts.sum()))
    means = np.where(counts[:, None], sums / np.maximum(counts, 1)[:, None], codebook.centres)
    return Codebook(means.astype(np.float32), codebook.projection)


def _gather(codebook: Codebook, descriptors: Bytes) -> tuple[Doubles, Ints]:
    sums, counts = np.zeros(codebook.centres.shape), np.zeros(len(codebook), np.int64)
    for block in slices(len(descriptors), _BLOCK):
        points = embed(descriptors[block], codebook.projection)
        _add_to_words(points, codebook.nearest(points), sums, counts)
    return sums, counts


@kernel
def _add_to_words(points: Array, words: Ints, sums: Doubles, counts: Ints) -> None:
    for row in range(len(points)):
        word = words[row]
        counts[word] += 1
        for column in range(points.shape[1]):
            sums[word, column] += points[row, column]
