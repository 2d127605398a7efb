"""What is left of an image for a model that must not see its subject: its file, and its rim."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL.ExifTags import Base as Tag

from bovw_studio.arrays import Bytes, Image, Ints, require, within
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import header_of
from bovw_studio.datasets.retouches import HIDDEN_GREY, Desaturate

CELLS = 10
"""Along each side of the thumbnail whose outermost cells are the rim."""
RIM = np.pad(np.zeros((CELLS - 2, CELLS - 2), bool), 1, constant_values=True)
MIDDLE = np.pad(np.ones((CELLS - 4, CELLS - 4), bool), 2)
"""As many cells as the rim has."""
TAGS = ("colour channels", "camera", "software")

Tags = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class BlindInputs:
    """Every image's rim and file tags, on which the blind baselines are trained."""

    rims: Bytes
    """(entries, cells, 3)"""
    tags: Ints
    """(entries, TAGS): indices into `texts`."""
    texts: tuple[str, ...]
    middles: Bytes | None = None
    """Shaped like the rims. None in a survey of release 1.1.0."""

    def __post_init__(self) -> None:
        require(self.rims.shape[1:] == (RIM.sum(), 3), "rims")
        require(self.middles is None or self.middles.shape == self.rims.shape, "rims")
        require(self.tags.shape == (len(self.rims), len(TAGS)), "tags")
        require(within(self.tags, len(self.texts)), "tags")

    @classmethod
    def of(cls, thumbnails: Bytes, tags: Sequence[Tags]) -> "BlindInputs":
        texts, codes = np.unique(np.array(tags), return_inverse=True)
        table = codes.reshape(-1, len(TAGS)).astype(np.int64)
        return cls(thumbnails[:, RIM], table, tuple(texts.tolist()), thumbnails[:, MIDDLE])

    def tags_of(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.tags[row]]

    def thumbnail(self, row: int) -> Image:
        """The rim round a grey middle."""
        cells = np.full((CELLS, CELLS, 3), HIDDEN_GREY, np.uint8)
        cells[RIM] = self.rims[row]
        return cells


def thumbnail_of(image: Image) -> Bytes:
    """Return the mean colours of an image's cells, shaped (CELLS, CELLS, 3)."""
    return np.asarray(cv2.resize(image, (CELLS, CELLS), interpolation=cv2.INTER_AREA), np.uint8)


def read_tags(root: Path, entry: Entry) -> Tags:
    """Read the TAGS from a file's header. A repair that rewrites every file leaves all alike."""
    with header_of(root, entry) as (_, file):
        if entry.recompressed_to or not file:
            return "", "", ""
        is_greyed = any(isinstance(step, Desaturate) for step in entry.retouches)
        mode = "L" if is_greyed else file.mode
        try:
            # Asked for EXIF that its header lacks, a PNG would be decoded whole.
            exif = {} if file.format == "PNG" and "exif" not in file.info else dict(file.getexif())
        except Exception:  # Damaged metadata is no metadata.
            exif = {}
    make, model, software = (_text(exif.get(tag)) for tag in (Tag.Make, Tag.Model, Tag.Software))
    return mode, model if model.startswith(make) else f"{make} {model}".strip(), software


def _text(value: object) -> str:
    return "".join(filter(str.isprintable, value)).strip()[:60] if isinstance(value, str) else ""
