"""The tokens of a dataset's images, kept on disk so that the network sees each image once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.dinov2.network import Bits, NetworkOutput, network_output, squeezed
from bovw_studio.features.dinov2.shapes import SIDE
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
    def compute(entry: Entry) -> tuple[NetworkOutput, tuple[int, ...]]:
        image = read_image(root, entry, WORKING_SIDE)
        return network_output(squeezed(image), bits), image.shape[:2]

    results, kind = [], tuple[NetworkOutput, tuple[int, ...]]
    for entry in chunk:
        work.progress.check()
        key = content_key("dinov2-small output", bits, entry.key)
        results.append(reduce(*work.cache.fetch(key, kind, partial(compute, entry))))
    return results
