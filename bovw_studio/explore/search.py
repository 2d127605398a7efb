"""Finding images by a text."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bovw_studio.arrays import Array, Floats
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.errors import SettingsError
from bovw_studio.explore.naming import as_caption
from bovw_studio.features.siglip.network import embed_entries, embed_text
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, slices

_STAGE = "Indexing the images"


def fits_to_text(dataset: Dataset, new: Sequence[Entry], text: str, work: Work) -> Floats:
    """Return the cosine of an English text with each image of a dataset, and then each new one.

    The first search embeds every image.
    """
    if not any(map(str.isalnum, text)):
        raise SettingsError("Give some words to search for, such as “a dog on a beach”.")
    work.progress.begin("Reading the text")
    query = embed_text(as_caption(text.strip()))
    # One entry for them all, since opening one for each image would slow every later search.
    key, embed = (
        content_key("text search", dataset.images_key),
        partial(embed_entries, _STAGE, dataset.root),
    )
    own = work.cache.fetch(key, Array, partial(embed, dataset.entries, work))
    parts = [*(own[part] for part in slices(len(own), 4_096)), embed(new, work)]
    return np.concatenate([part @ query for part in parts])
