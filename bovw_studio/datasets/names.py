"""What the names of folders and the labels in tables mean, however they are spelled."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from bovw_studio.datasets.dataset import Part

_PARTS: dict[Part, str] = {
    "train": "train|training",
    "validation": "val|valid|validate|validation|dev",
    "test": "test|testing|t10k|eval|evaluation|holdout",
}
_AFTER_PART = r"([\W_]*(set|data|dataset|image|img|label|split|dir|folder)s?)?[\W_\d]*"
_MASK = r"(masks?|segs?|segmentation(s|class|object)?|gt|ground[_ -]?truth|labels?|annotations?|trimaps?)"
_MASK_FOLDER = re.compile(rf"(.*[_ -])?{_MASK}", re.IGNORECASE)
MASK_IN_NAME = re.compile(rf"^{_MASK}[_. -]+|[_. -]*{_MASK}([_. -]*\d+)?$", re.IGNORECASE)
_BATCH = re.compile(
    r"(.*[\W_])?(parts?|batch|shard|chunk|fold(er)?|vol(ume)?|dis[ck]|images?|imgs?|data|upload|archive)"
    r"[\W_]*\d+",
    re.IGNORECASE,
)
_SOURCE = re.compile(
    r"(.*[\W_])?(set|day|week|session|patient|subject|case|video|scan|site|cam(era)?)[\W_]*\d+|"
    r"\d{4}[-_.]\d\d([-_.]\d\d)?",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def part_named(name: str) -> Part | None:
    """Return the side of the split that a name such as "Training" or "val2017" stands for."""
    for part, words in _PARTS.items():
        if re.fullmatch(rf"(.*[\W_\d])?({words}){_AFTER_PART}", name, re.IGNORECASE):
            return part
    return None


def part_in_path(path: str) -> Part | None:
    """Return the side of the split that the deepest such name in a path gives."""
    return next(filter(None, map(part_named, reversed(path.split("/")))), None)


def are_batches(folders: Iterable[str]) -> bool:
    """Return whether folders only divide the files up, as images_part_1 and images_part_2 do."""
    return all(map(_BATCH.fullmatch, folders))


def are_sources(folders: Collection[str]) -> bool:
    """Return whether folders say where images came from, as batches, days and patients do."""
    return are_batches(folders) or all(map(_SOURCE.fullmatch, folders))


def in_mask_folder(path: str) -> bool:
    """Return whether a file lies under a folder with a name such as "masks" or "ground_truth"."""
    return any(map(_MASK_FOLDER.fullmatch, path.split("/")[:-1]))


def tidy(name: str) -> str:
    """Drop a name's stray spaces, and compose its accents as every system but macOS does."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def plain_spelling(name: str) -> str:
    """Return what is left of a name without letter case, full-width forms and a closing full stop."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def common_spellings(
    names: Iterable[str], are_distinct: Callable[[list[str]], bool]
) -> dict[str, str]:
    """Map each name to the commonest of those that have its plain spelling."""
    alike = defaultdict(list)
    for name, _ in Counter(names).most_common():
        alike[plain_spelling(name)].append(name)
    return {
        name: name if len(spellings) == 1 or are_distinct(spellings) else spellings[0]
        for spellings in alike.values()
        for name in spellings
    }


def categories_of(labels: Sequence[str], folders: Collection[str] = ()) -> dict[str, str]:
    """Map each label to its category, as any folder spells it. Case matters only in single letters."""
    if all(re.fullmatch(r"-?\d+([.,]0+)?", label) for label in set(labels)):
        # One missing value makes pandas write a column of whole numbers as 1.0, 2.0 and so on.
        own = {label: re.split("[.,]", label)[0] for label in set(labels)}
    else:
        own = common_spellings(labels, are_distinct=lambda spellings: len(spellings[0]) == 1)
    alike = {name.casefold().lstrip("0"): name for name in folders}
    return {
        label: name if name in folders else alike.get(name.casefold().lstrip("0"), name)
        for label, name in own.items()
    }
