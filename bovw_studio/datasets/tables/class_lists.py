"""A list of images for each label, such as cat.txt and dog.txt, or Pascal VOC's cat_train.txt."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bovw_studio.datasets.names import are_sources, part_named
from bovw_studio.datasets.tables.annotated import Annotated, AnnotationSheet
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.frame import TRAIN_AND_VALIDATION, Frame, headed

_NO_LABEL = re.compile(r"(all|list|files?|images?|filenames?|[\W_\d])*", re.IGNORECASE)


def as_class_lists(frames: Sequence[Frame], index: FileIndex) -> list[Frame]:
    """Label the rows of each list by the list's name, if the tables are nothing but such lists."""
    names = {frame: _label_of(frame) for frame in frames}
    labels = set(filter(None, names.values()))
    flagged = [frame for frame in frames if frame.columns[1:]]
    are_flags = all(len(f.columns) == 2 and {*f.columns[1]} <= {"1", "0", "-1"} for f in flagged)
    # Lists of two classes as 0 and 1 would each name other images.
    listings = Counter(file for frame in flagged for file in frame.columns[0])
    overlap = not flagged or 2 * len(listings) <= listings.total()
    if len(labels) < 2 or are_sources(labels) or not (are_flags and overlap):
        return list(frames)
    return [_labelled(frame, name, index) if name else frame for frame, name in names.items()]


def _label_of(frame: Frame) -> str:
    stem = frame.sheet.tab or posixpath.splitext(posixpath.basename(frame.sheet.path))[0]
    first, _, last = TRAIN_AND_VALIDATION.sub("train", stem).rpartition("_")
    name = first if part_named(last) else stem
    return "" if _NO_LABEL.fullmatch(name) or (name == stem and part_named(stem)) else name


def _labelled(frame: Frame, label: str, index: FileIndex) -> Frame:
    """Pascal VOC writes -1 for an image without the label, and 0 where it is there but hard to see."""
    flags = frame.columns[1] if frame.columns[1:] else ["1"] * len(frame.lines)
    lacking = "-1" if "-1" in flags else "0"
    images = [
        Annotated(file, frame.sheet.place(line), [] if flag == lacking else [label])
        for line, file, flag in zip(frame.lines, frame.columns[0], flags, strict=True)
    ]
    return replace(headed(AnnotationSheet.of(frame.sheet.path, images), index), file=0)
