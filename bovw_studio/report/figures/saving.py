"""Figures as files."""

import io
import logging
import threading
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.font_manager import fontManager

from bovw_studio.errors import OutputError
from bovw_studio.report.figures.content import Drawing
from bovw_studio.report.figures.drawing import draw
from bovw_studio.storage.files import replacing

FORMATS = ("png", "svg", "pdf")
DEFAULT_DPI = 200
DPI_LIMITS = (30, 1200)

# TrueType fonts come first: PDF readers complain of the way that the last three are embedded.
_OTHER_SCRIPTS = (
    *("Droid Sans Fallback", "WenQuanYi Zen Hei", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC"),
)

# It warns of each fallback font that has no bold face, whether or not the font is used.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

# matplotlib keeps its settings and its open fonts in globals.
_ONE_AT_A_TIME = threading.Lock()


def render(drawing: Drawing, file_format: str, dpi: int = DEFAULT_DPI) -> bytes:
    """Return the bytes of a PNG, SVG or PDF file. Any thread may call it."""
    check_format(file_format, dpi)
    buffer = io.BytesIO()
    with _ONE_AT_A_TIME, matplotlib.rc_context(_style()):
        draw(drawing).savefig(buffer, format=file_format, dpi=dpi)
    return buffer.getvalue()


def save_figure(drawing: Drawing, path: Path, dpi: int = DEFAULT_DPI) -> None:
    """Write a figure in the format that the path's suffix names."""
    data = render(drawing, path.suffix.lower().lstrip("."), dpi)
    with replacing(path) as file:
        file.write(data)


def check_format(file_format: str, dpi: int) -> None:
    """Raise OutputError for a format or a resolution in which no figure can be saved."""
    if file_format not in FORMATS:
        raise OutputError(f"A figure cannot be saved as “{file_format}”. Use png, svg or pdf.")
    if not DPI_LIMITS[0] <= dpi <= DPI_LIMITS[1]:
        raise OutputError("The DPI must lie between {} and {}.".format(*DPI_LIMITS))


@cache
def _style() -> Any:
    installed = set(fontManager.get_font_names())
    fallbacks = [name for name in _OTHER_SCRIPTS if name in installed]
    return {
        "font.family": ["DejaVu Sans", *fallbacks, "sans-serif"],
        "font.size": 9,
        "figure.constrained_layout.h_pad": 0.06,
        "figure.constrained_layout.w_pad": 0.08,
        "text.parse_math": False,  # A category may be called a_b$c$.
        "text.usetex": False,
        "svg.fonttype": "none",  # These two keep text as text.
        "pdf.fonttype": 42,
    }
