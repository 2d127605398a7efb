"""Files that belong to one image and are named after it: its mask, or its file of boxes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.oddities import MASK, stem_if_mask, stem_of

_KIND_OF_FILE = re.compile(
    r"(jpeg|png)?(images?|imgs?)|segmentation(class|object)?|labels?|annotations?|masks?|[\W_]"
)
_Key = tuple[str, ...]


def images_of(
    files: Iterable[str], images: Sequence[str], stem: Callable[[str], str] = stem_of
) -> dict[str, str]:
    """Return the image that each file is named after, where that is certain.

    Many folders may each hold a 1.jpg, so the folders must match too, less words such as "images"
    and "labels". Only files in a tree of their own may match by fewer folders.
    """
    keys = {file: (*_folders(file.rpartition("/")[0]), stem(file)) for file in files}
    if not keys:
        return {}
    own = {image: (*_folders(image.rpartition("/")[0]), stem_of(image)) for image in images}
    image_folders, found = {key[:-1] for key in own.values()}, dict[str, str]()
    for start in (0, -2, -1):
        by_key, rivals = defaultdict[_Key, list[str]](list), defaultdict[_Key, set[_Key]](set)
        for image, key in own.items():
            by_key[key[start:]].append(image)
        for key in keys.values():
            rivals[key[start:]].add(key)
        for file, key in keys.items():
            is_certain = len(by_key[key[start:]]) == len(rivals[key[start:]]) == 1
            if is_certain and not (start and key[:-1] in image_folders):
                found.setdefault(file, by_key[key[start:]][0])
    return found


def with_masks(dataset: Dataset, images: Sequence[str]) -> Dataset:
    """Give each entry the files that are named as its masks. The check shows which of them are."""
    named = dict.fromkeys(filter(stem_if_mask, images))
    owners = [path for path in dataset.positions if path not in named]
    masks, found = defaultdict(list), images_of(named, owners, stem_if_mask)
    if not found:
        return dataset
    for mask, image in found.items():
        masks[image].append(mask)
    entries = tuple(replace(entry, masks=tuple(masks[entry.path])) for entry in dataset.entries)
    unlabelled = dict.fromkeys(found.keys() - dataset.positions.keys(), MASK)
    return replace(dataset, entries=entries).skipping(unlabelled)


@lru_cache(4096)
def _folders(folder: str) -> _Key:
    return tuple(filter(None, (_KIND_OF_FILE.sub("", n) for n in folder.casefold().split("/"))))
