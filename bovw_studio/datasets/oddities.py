"""Files that read well, yet may not be what the user meant: masks, blanks, and surplus bands."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from bovw_studio.datasets.dataset import Dataset, Skipped
from bovw_studio.datasets.decoding import ImageFacts
from bovw_studio.datasets.names import MASK_IN_NAME, in_mask_folder
from bovw_studio.wording import counted

MASK = "a mask of another image"


def with_oddities_noted(dataset: Dataset, facts: Mapping[str, ImageFacts]) -> Dataset:
    """Without masks and with a warning of blanks, unless the user has chosen otherwise."""
    masks = _masks(facts)
    blanks = [path for path, own in facts.items() if own.look == "blank" and path not in masks]
    noted = defaultdict(list)
    for path, own in facts.items():
        if own.note:
            noted[own.note].append(path)
    warnings = [f"In {_some(paths)}, there are {note}." for note, paths in noted.items()]
    skips = dataset.choices.skip_masks_and_blanks
    unused = [Skipped(path, MASK, "mask") for path in masks]
    if skips:
        unused += [Skipped(path, "blank", "blank") for path in blanks]
    if skips is None and masks:
        warnings.append(
            f"Left out as masks, which show where the subjects are: {_some(masks)}. To study them as "
            "images, change the reading (--keep-masks-and-blanks)."
        )
    if skips is None and blanks:
        warnings.append(
            f"There is nothing to see in {_some(blanks)}, which is blank. To leave out blanks, "
            "change the reading (--skip-masks-and-blanks)."
        )
    dataset = dataset.without([] if skips is False else unused).warning(*warnings)
    return _without_false_masks(dataset)


def _without_false_masks(dataset: Dataset) -> Dataset:
    """A file that is still an image of the dataset is no other's mask, whatever it is called."""
    if not any(entry.masks for entry in dataset.entries):
        return dataset
    entries = (
        replace(entry, masks=tuple(path for path in entry.masks if path not in dataset.positions))
        for entry in dataset.entries
    )
    return replace(dataset, entries=tuple(entries))


def _masks(facts: Mapping[str, ImageFacts]) -> dict[str, None]:
    """Those that are named as another image's mask, and have a mask's few tones."""
    flat = [path for path, own in facts.items() if own.look != "varied"]
    named = {path: stem for path in flat if (stem := stem_if_mask(path))}
    stems = {stem_of(path) for path in facts if path not in named} if named else set()
    return {path: None for path, stem in named.items() if stem in stems}


def stem_if_mask(path: str) -> str:
    """The stem of the image whose mask it would be."""
    if (stem := MASK_IN_NAME.sub("", stem_of(path))) != stem_of(path):
        return stem
    return stem if in_mask_folder(path) else ""


def stem_of(path: str) -> str:
    """Return a file's name without folder, suffix or case, by which a mask finds its image."""
    name = path.rpartition("/")[2]
    return (name.rpartition(".")[0] or name).casefold()


def _some(paths: Collection[str]) -> str:
    first = next(iter(paths))
    return first if len(paths) == 1 else f"{counted(len(paths), 'image')}, such as {first}"
