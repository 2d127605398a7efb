"""Embedding images and texts as unit vectors, whose product says how well the two go together."""

import string
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Array, Floats, Image
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.decoding import resized
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.networks.runtime import Bits, best_bits, run, unit
from bovw_studio.features.networks.weights import PIECES, SIGLIP
from bovw_studio.storage.cache import Cache
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

WIDTH, SIDE = 768, 224

_LENGTH, _PADDING = 64, 1
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_IMAGES_PER_CHUNK = 4


def embed_entries(stage: str, root: Path, entries: Sequence[Entry], work: Work) -> Array:
    """Embed some images, as float16 shaped (images, WIDTH). The network sees each one once."""

    def compute(entry: Entry) -> Array:
        return embed_image(read_image(root, entry, 2 * SIDE)).astype(np.float16)

    def of_chunk(chunk: Sequence[Entry]) -> list[Array]:
        keys = [content_key(SIGLIP.id, each.key) for each in chunk]
        pairs = zip(keys, chunk, strict=True)
        return [work.cache.fetch(key, Array, partial(compute, each)) for key, each in pairs]

    chunks = work.map(stage, of_chunk, in_chunks(entries, _IMAGES_PER_CHUNK), local=True)
    return np.array([vector for each in chunks for vector in each]).reshape(-1, WIDTH)


def embed_texts(texts: Sequence[str], work: Work) -> Floats:
    """Embed some texts. They are kept beside the weights, since every dataset needs the same."""

    def remembered(text: str) -> Floats:
        return Cache(SIGLIP.folder).fetch(content_key(text), Floats, partial(embed_text, text))

    return np.array([*work.map("Reading the phrases", remembered, texts, local=True)])


def embed_image(image: Image) -> Floats:
    """Embed a whole image, squeezed to a square. Raises WeightsError without the weights."""
    batch = resized(image, SIDE, SIDE).transpose(2, 0, 1)[None] / np.float32(127.5) - 1
    return unit(run(SIGLIP, _image_graph, best_bits(), batch)[0].ravel())


def embed_text(text: str) -> Floats:
    """Embed an English text, of which the first 63 pieces count."""
    from sentencepiece import SentencePieceProcessor  # Most audits need none of it.

    if not SIGLIP.is_here:
        SIGLIP.verify(SIGLIP.folder)
    pieces = SentencePieceProcessor(model_proto=(SIGLIP.folder / PIECES).read_bytes())
    ids = pieces.encode(text.lower().translate(_NO_PUNCTUATION))[: _LENGTH - 1]
    batch = np.full((1, _LENGTH), _PADDING, np.float32)
    batch[0, : len(ids)] = ids
    # Unlike the images' tower, this one is too coarse in 8 bits.
    return unit(run(SIGLIP, _text_graph, 32, batch)[0].ravel())


def _image_graph(bits: Bits) -> bytes:
    from bovw_studio.features.networks.graph import LAYERS_BY_BITS, Graph
    from bovw_studio.features.siglip.graph import image_tower

    layers = LAYERS_BY_BITS[bits](Graph(), SIGLIP.load("vision_model."), WIDTH)
    outputs = {image_tower(layers, "image"): (1, 1, WIDTH)}
    return layers.add.model({"image": (1, 3, SIDE, SIDE)}, outputs).SerializeToString()


def _text_graph(bits: Bits) -> bytes:
    from bovw_studio.features.networks.graph import LAYERS_BY_BITS, Graph
    from bovw_studio.features.siglip.graph import text_tower

    layers = LAYERS_BY_BITS[bits](Graph(), SIGLIP.load("text_model."), WIDTH)
    outputs = {text_tower(layers, "ids"): (1, 1, WIDTH)}
    return layers.add.model({"ids": (1, _LENGTH)}, outputs).SerializeToString()
