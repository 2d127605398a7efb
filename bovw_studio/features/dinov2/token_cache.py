"""The tokens of a dataset's images, kept on disk so that the network sees each image once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.dinov2.network import NetworkOutput, network_output, squeezed
from bovw_studio.features.dinov2.shapes import SIDE
from bovw_studio.features.networks.runtime import Bits
from bovw_studio.storage.cache import Cache
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

T = TypeVar("T")
Reduce = Callable[[NetworkOutput, tuple[int, ...]], T]
"""From an image's tokens and its shape at the working size, to the little that is kept of them."""

WORKING_SIDE = 2 * SIDE
"""At this size, an image twice as wide as it is tall still fills the network's square."""

_IMAGES_PER_CHUNK = 8
_CHUNKS_BETWEEN_TRIMS = 250


def reduce_tokens(
    stage: str, reduce: Reduce[T], root: Path, entries: Sequence[Entry], bits: Bits, work: Work
) -> Iterator[T]:
    """Reduce each entry's tokens, in order. Each thread holds those of one image at a time."""
    job = partial(_reduce_chunk, reduce, root, bits, work)
    # The network lets go of the GIL, and a helper would only load it a second time.
    chunks = replace(work, helpers=None).map(stage, job, in_chunks(entries, _IMAGES_PER_CHUNK))
    for done, results in enumerate(chunks, 1):
        if done % _CHUNKS_BETWEEN_TRIMS == 0:
            work.cache.trim()
        yield from results


def _reduce_chunk(
    reduce: Reduce[T], root: Path, bits: Bits, work: Work, chunk: Sequence[Entry]
) -> list[T]:
    results = []
    for entry in chunk:
        work.progress.check()
        results.append(reduce(*output_of_entry(root, entry, bits, work.cache)))
    return results


def output_of_entry(
    root: Path, entry: Entry, bits: Bits, cache: Cache
) -> tuple[NetworkOutput, tuple[int, ...]]:
    """Return the network's pass over an image, and the image's shape at the working size."""

    def compute() -> tuple[NetworkOutput, tuple[int, ...]]:
        image = read_image(root, entry, WORKING_SIDE)
        return network_output(squeezed(image), bits), image.shape[:2]

    key = content_key("dinov2-small output", bits, entry.key)
    return cache.fetch(key, tuple[NetworkOutput, tuple[int, ...]], compute)
