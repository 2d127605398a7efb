"""What a labelling tool says of each image, in the one form that all of their formats are read into."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bovw_studio.datasets.boxes import Box, crop_path
from bovw_studio.datasets.dataset import Skipped
from bovw_studio.datasets.names import tidy
from bovw_studio.datasets.tables.headings import ANNOTATION
from bovw_studio.datasets.tables.sheet import Sheet, as_text, check_size, numbered


@dataclass
class Annotated:
    """One image's tags and boxes. With neither, it is known to show none of the labels."""

    file: str
    place: str = ""
    """The file that says so, where each image has one."""
    tags: list[str] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    faults: list[Skipped] = field(default_factory=list)
    fields: Mapping[str, object] = field(default_factory=dict)
    is_assumed: bool = False
    """Whether it is taken to show nothing only because it has no file."""

    def add_box(self, label: object, edges: Iterable[object], size: Iterable[object]) -> None:
        """Add a box from its left, top, right and bottom, and the width and height of its image."""
        try:
            numbers = [float(str(each)) for each in (*edges, *(own or 0 for own in size))]
            if not (all(map(math.isfinite, numbers)) and min(numbers[4:]) >= 0):
                raise ValueError
        except (ValueError, TypeError):
            return self.add_fault("its edges are not four numbers")
        if len(numbers) != 6 or not (name := tidy(as_text(label))):
            return self.add_fault("it lacks a label or an edge")
        return self.boxes.append(Box(name, self._next, *numbers))

    def add_fault(self, reason: str) -> None:
        where = f"in {self.place}, " if self.place else ""
        self.faults.append(Skipped(crop_path(self.file, self._next), f"{where}{reason}"))

    @property
    def _next(self) -> int:
        return len(self.boxes) + len(self.faults) + 1


@dataclass(frozen=True)
class AnnotationSheet(Sheet):
    """A sheet with a row for each image, whose labels and boxes are known exactly."""

    images: Sequence[Annotated] = ()
    """In the order of the rows, which are numbered from 1."""
    faults: Sequence[Skipped] = ()
    title: str = ""
    has_tags: bool = False
    """Whether most images are labelled as a whole. Boxes then only say where the subject is."""

    @staticmethod
    def of(
        path: str,
        images: Sequence[Annotated],
        *,
        title: str = "",
        files: Sequence[str] = (),
        faults: Iterable[Skipped] = (),
    ) -> "AnnotationSheet":
        has_tags = sum(bool(e.tags) for e in images) >= sum(bool(e.boxes) for e in images) / 2
        others = [*dict.fromkeys(name for image in images for name in image.fields)]
        check_size(path, len(images) * len(others) + sum(len(image.boxes) for image in images))
        rows = ([e.file, [*_labels_of(e, has_tags)], *map(e.fields.get, others)] for e in images)
        every = [*faults, *(fault for image in images for fault in image.faults)]
        header = ["file", ANNOTATION, *others]
        return AnnotationSheet(
            path, numbered(rows), header, "", "record", files, images, every, title, has_tags
        )

    @property
    def name(self) -> str:
        return self.title or self.path

    def place(self, number: int) -> str:
        return self.images[number - 1].place or super().place(number)

    def labels(self, number: int) -> tuple[str, ...]:
        return _labels_of(self.images[number - 1], self.has_tags)


def _labels_of(image: Annotated, has_tags: bool) -> tuple[str, ...]:
    labels = map(tidy, image.tags) if has_tags else (box.label for box in image.boxes)
    return tuple(dict.fromkeys(filter(None, labels)))
