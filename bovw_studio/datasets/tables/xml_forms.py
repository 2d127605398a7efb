"""The XML of CVAT and of Pascal VOC. A file that declares entities is refused."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from bovw_studio.datasets.boxes import around
from bovw_studio.datasets.tables.annotated import Annotated, AnnotationSheet
from bovw_studio.datasets.tables.sheet import UnreadableTableError
from bovw_studio.datasets.tables.text import decoded

MAX_BYTES = 64 * 2**20
"""A parsed tree takes about ten times as much memory as its text."""


def parse_xml(path: str, data: bytes, encoding: str) -> Element:
    """Return the root element. XML states its own encoding, unless the user has named another."""
    text = data[:MAX_BYTES].decode(errors="replace")
    if len(data) > MAX_BYTES:
        limit = f"{MAX_BYTES >> 20} MB"
        raise UnreadableTableError(f"{path} is past the limit of {limit} for XML. Split it.", text)
    try:
        return ElementTree.fromstring(
            data if encoding == "utf-8" else decoded(path, data, encoding)[0]
        )
    except DefusedXmlException as error:
        raise UnreadableTableError(
            f"{path} declares entities, which are never read.", text
        ) from error
    except (ParseError, ValueError, LookupError) as error:
        raise UnreadableTableError(
            f"{path} is not valid XML ({error}). Mend it, or choose its encoding (--encoding).",
            text,
        ) from error


def cvat_sheet(path: str, data: bytes, encoding: str) -> AnnotationSheet:
    """Read an export of "CVAT for images". Raises UnreadableTableError for any other XML."""
    images = [*map(_of_cvat, parse_xml(path, data, encoding).iterfind("image[@name]"))]
    if not any(image.tags or image.boxes for image in images):
        raise UnreadableTableError(
            f"{path} is XML with no tags or boxes of CVAT for images. Export its labels in that "
            "form, or as CSV with the columns file and label.",
            data.decode(errors="replace"),
        )
    return AnnotationSheet.of(path, images)


def of_voc(root: Element, image: Annotated) -> None:
    """Add the objects of one Pascal VOC file to its image. Their parts, such as a head, are none."""
    size = [root.findtext(f"size/{side}", "").strip() for side in ("width", "height")]
    for thing in root.iterfind("object"):
        edges = (thing.findtext(f"bndbox/{edge}") for edge in ("xmin", "ymin", "xmax", "ymax"))
        image.add_box(thing.findtext("name"), edges, size)


def _of_cvat(element: Element) -> Annotated:
    subset = element.get("subset", "default")
    fields = {} if subset == "default" else {"subset": subset}
    image = Annotated(element.attrib["name"], fields=fields)
    for shape in element.iterfind("*[@label]"):
        if shape.tag == "tag":
            image.tags.append(shape.attrib["label"])
        elif shape.tag in ("box", "polygon", "mask", "ellipse"):
            image.add_box(shape.get("label"), _turned(shape), map(element.get, ("width", "height")))
    return image


def _turned(shape: Element) -> Iterator[float]:
    """The upright box round a shape that was turned about its centre."""
    left, top, right, bottom = _edges(shape)
    angle = math.radians(float(shape.get("rotation", 0)))
    cosine, sine = abs(math.cos(angle)), abs(math.sin(angle))
    x, y, across, down = (
        (left + right) / 2,
        (top + bottom) / 2,
        (right - left) / 2,
        (bottom - top) / 2,
    )
    across, down = across * cosine + down * sine, across * sine + down * cosine
    yield from (x - across, y - down, x + across, y + down)


def _edges(shape: Element) -> Iterator[float]:
    """It is a generator, so that `add_box` is the one to meet a number that is missing."""

    def numbers(*names: str) -> list[float]:
        return [float(shape.get(name, "")) for name in names]

    match shape.tag:
        case "box":
            yield from numbers("xtl", "ytl", "xbr", "ybr")
        case "mask":
            left, top, width, height = numbers("left", "top", "width", "height")
            yield from (left, top, left + width, top + height)
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            yield from (x - across, y - down, x + across, y + down)
        case _:
            yield from around([*map(float, shape.get("points", "").replace(";", ",").split(","))])
