"""A small file for each image: YOLO's .txt, Pascal VOC's .xml, or a WebDataset's .cls or .json."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from types import MappingProxyType
from typing import NamedTuple

import yaml

from bovw_studio.datasets.boxes import around
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.companions import images_of
from bovw_studio.datasets.dataset import Skipped
from bovw_studio.datasets.files import find_file, open_file
from bovw_studio.datasets.names import part_in_path
from bovw_studio.datasets.oddities import stem_if_mask, stem_of
from bovw_studio.datasets.tables.annotated import Annotated, AnnotationSheet
from bovw_studio.datasets.tables.sheet import UnreadableTableError, as_text
from bovw_studio.datasets.tables.text import decoded
from bovw_studio.datasets.tables.xml_forms import of_voc, parse_xml
from bovw_studio.datasets.walking import Listing
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.work.progress import Progress

YAML = (".yaml", ".yml")
MAX_FILES = 1_000_000
MAX_BYTES = 4 * 2**20

_NAME_LIST = re.compile(
    r"(.*/)?((classes|class_?names|labels)\.txt|.*\.names|_darknet\.labels)", re.IGNORECASE
)
_LABEL_KEYS = ("class_name", "label", "labels", "class", "cls", "category")
_LOOKS = {
    ".txt": re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0+)?([ \t]+-?[\d.]+(e-?\d+)?){4}"),
    ".xml": re.compile(rb".*?<annotation[\s>]", re.DOTALL),
    ".cls": re.compile(rb"\s*\S"),
    ".json": re.compile(rf'\s*{{.*?"({"|".join(_LABEL_KEYS)})"\s*:'.encode(), re.DOTALL),
}
"""How each kind begins. A .txt beside an image may as well be its caption."""
_TITLES = {".txt": "the YOLO files", ".xml": "the Pascal VOC files"}
_FILES_TO_LOOK_AT = 20


class _Names(NamedTuple):
    """What a YOLO dataset's own file says of its classes."""

    path: str
    by_number: Mapping[str, str]
    has_keypoints: bool = False
    sides: Mapping[str, str] = MappingProxyType({})
    """The folder of each side of the split."""


def sidecar_sheets(
    root: Path, listing: Listing, choices: Choices, progress: Progress
) -> Iterator[AnnotationSheet]:
    """Yield a sheet for each set of such files. Its path is its file of names, or such as "*.xml"."""
    by_suffix = defaultdict(list)
    for path in listing.others:
        if not _NAME_LIST.fullmatch(path):
            by_suffix[posixpath.splitext(path)[1].lower()].append(path)
    stems = set(map(stem_of, listing.images)) if by_suffix.keys() & _LOOKS.keys() else set()
    for suffix, look in _LOOKS.items():
        named = [path for path in by_suffix[suffix] if stem_of(path) in stems]
        if suffix == ".json":  # Outside a WebDataset, such files hold all manner of things.
            named = [] if by_suffix[".cls"] else [p for p in named if _is_in_tar(root, p)]
        if not _begin_as(root, named, look):
            continue
        if len(named) > MAX_FILES:
            raise DatasetError(f"There are over {MAX_FILES:,} {suffix} files, which is the limit.")
        folders = set(map(posixpath.dirname, named))
        files = [path for path in by_suffix[suffix] if posixpath.dirname(path) in folders]
        images = [path for path in listing.images if not stem_if_mask(path)] or listing.images
        for names, own in _by_names(root, listing, files, choices):
            if choices.table in ("", names.path):
                yield _sheet(root, names, own, images, choices.encoding, progress)


def _is_in_tar(root: Path, path: str) -> bool:
    return find_file(root, path)[0].suffix.lower() == ".tar"


def _read(root: Path, path: str) -> bytes:
    try:
        with open_file(root, path) as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableTableError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise UnreadableTableError(
            f"{path} is past the limit of {MAX_BYTES >> 20} MB for one image."
        )
    return data


def _begin_as(root: Path, files: Sequence[str], look: re.Pattern[bytes]) -> bool:
    """Say whether most of the first files that hold anything are of the kind."""
    verdicts = []
    for path in files:
        with suppress(UnreadableTableError):
            if (data := _read(root, path)).strip():
                verdicts.append(bool(look.match(data)))
        if len(verdicts) == _FILES_TO_LOOK_AT:
            break
    return 2 * sum(verdicts) > len(verdicts)


def _by_names(
    root: Path, listing: Listing, files: Sequence[str], choices: Choices
) -> list[tuple[_Names, list[str]]]:
    """Give each file to the list of names above it. Raises ChoiceError where several disagree."""
    suffix = posixpath.splitext(files[0])[1].lower()
    paths = [path for path in listing.others if path.lower().endswith(YAML)]
    paths += filter(_NAME_LIST.fullmatch, listing.others)
    paths = paths if suffix in (".txt", ".cls") else []
    lists = [*filter(None, (_names_in(root, path, choices.encoding) for path in paths))]
    lists = lists or [_Names(f"*{suffix}", {})]

    @cache
    def list_for(folder: str) -> int:
        above = [
            e for e in lists if PurePosixPath(folder).is_relative_to(posixpath.dirname(e.path))
        ]
        first, *others = [e for e in above or lists if e.path == choices.table] or above or lists
        if rival := next((e for e in others if e.by_number != first.by_number), None):
            raise ChoiceError(
                f"{first.path} and {rival.path} name the classes differently. Choose the right one "
                "as the table (--table)."
            )
        return lists.index(first)

    sets = defaultdict(list)
    for file in files:
        sets[list_for(posixpath.dirname(file))].append(file)
    return [(lists[at], own) for at, own in sets.items()]


def _names_in(root: Path, path: str, encoding: str) -> _Names | None:
    text = decoded(path, _read(root, path), encoding)[0]
    if not path.lower().endswith(YAML):
        lines = enumerate(text.strip().splitlines())
        return _Names(path, {str(at): re.sub(rf"^{at}[\s:,]+", "", n.strip()) for at, n in lines})
    try:  # This loader keeps all values as text, or a class called "no" would be False.
        said = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        if "names" not in text:
            return None
        raise UnreadableTableError(f"{path} is not valid YAML. Mend it.") from error
    names = said.get("names") if isinstance(said, dict) else None
    pairs = (
        names.items()
        if isinstance(names, dict)
        else enumerate(names)
        if isinstance(names, list)
        else ()
    )
    by_number = {str(at): name for at, name in pairs if isinstance(name, str)}
    if not by_number:
        return None
    folders = {side: said.get(side) for side in ("train", "val", "test")}
    sides = {side: f"/{own.strip('./')}/" for side, own in folders.items() if isinstance(own, str)}
    return _Names(path, by_number, "kpt_shape" in said, sides)


def _parse(
    suffix: str, names: _Names, encoding: str, path: str, data: bytes, image: Annotated
) -> None:
    if suffix == ".xml":
        of_voc(parse_xml(path, data, encoding), image)
    elif suffix == ".cls":
        lines = map(str.strip, decoded(path, data, encoding)[0].splitlines())
        image.tags += (names.by_number.get(line, line) for line in lines)
    elif suffix == ".json":
        image.tags += _tags_in_json(path, data)
    else:
        for words in filter(None, map(str.split, decoded(path, data, encoding)[0].splitlines())):
            number = words[0].partition(".")[0].lstrip("0") or "0"
            if number.isdecimal() and (number in names.by_number or not names.by_number):
                edges = _edges(words[1:], names.has_keypoints)
                image.add_box(names.by_number.get(number, number), edges, (1, 1))
            else:
                image.add_fault(f"the class {words[0][:20]} is unknown")


def _tags_in_json(path: str, data: bytes) -> list[str]:
    try:
        said = json.loads(data)
        found: object = next((said[key] for key in _LABEL_KEYS if key in said), [])
    except (ValueError, TypeError, RecursionError) as error:
        raise UnreadableTableError(f"{path} is not a JSON object.") from error
    return [*map(as_text, found if isinstance(found, list) else [found])]


def _edges(words: Sequence[str], has_keypoints: bool) -> Iterator[float]:
    """A line holds a centre and a size, perhaps with a confidence, or else the corners of an outline."""
    numbers = [*map(float, words)]
    if len(numbers) > 5 and not has_keypoints:
        yield from around(numbers[: len(numbers) // 2 * 2])
    else:
        x, y, width, height = numbers[:4]
        yield from (x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _sheet(
    root: Path,
    names: _Names,
    files: Sequence[str],
    images: Sequence[str],
    encoding: str,
    progress: Progress,
) -> AnnotationSheet:
    suffix = posixpath.splitext(files[0])[1].lower()
    owners, found, faults, used = images_of(files, images), [], [], []
    for path in files:
        progress.check()
        image = Annotated(owners.get(path, ""), path)
        try:
            data = _read(root, path)
            if image.file:
                _parse(suffix, names, encoding, path, data, image)
                found.append(image)
                used.append(path)
            elif _LOOKS[suffix].match(data):
                faults.append(Skipped(path, "there is no one image of this name"))
        except UnreadableTableError as error:
            faults.append(Skipped(path, str(error).rstrip(".")))
    if suffix == ".txt":
        found += _without_files(images, set(owners.values()))
    for image in found:
        sides = [side for side, folder in names.sides.items() if folder in f"/{image.file}"]
        if len(sides) == 1 and not part_in_path(posixpath.dirname(image.file)):
            image.fields = {"split": sides[0]}
    title = _TITLES.get(suffix, f"the {suffix} files")
    used += [names.path] if names.by_number else []
    return AnnotationSheet.of(names.path, found, title=title, files=used, faults=faults)


def _without_files(images: Sequence[str], owners: set[str]) -> Iterator[Annotated]:
    """To YOLO, an image with no file shows nothing. A folder that mostly lacks files is unlabelled."""
    sizes, filed = (Counter(map(posixpath.dirname, paths)) for paths in (images, owners))
    for image in images:
        if image not in owners and 2 * filed[folder := posixpath.dirname(image)] >= sizes[folder]:
            yield Annotated(image, f"the missing file of {image}", is_assumed=True)
