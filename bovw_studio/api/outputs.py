"""Checking and writing what a script asks to be saved."""

from pathlib import Path

import numpy as np

from bovw_studio.errors import OutputError
from bovw_studio.explain.heatmaps import HeatMap
from bovw_studio.explain.painting import DEFAULT_OPACITY
from bovw_studio.report.figures.content import Drawing, Panels
from bovw_studio.storage.destinations import check_outside
from bovw_studio.storage.files import replacing
from bovw_studio.storage.folders import check_vacant
from bovw_studio.storage.real_paths import real_path

_HEAT_MAP_SUFFIXES = (".png", ".svg", ".pdf", ".npy")


def save_figure(drawing: Drawing, path: Path, dpi: int = 200) -> None:
    from bovw_studio.report.figures import saving  # matplotlib loads slowly.

    saving.save_figure(drawing, path, dpi)


def check_figure_format(path: Path) -> None:
    from bovw_studio.report.figures import saving

    saving.check_format(path.suffix.lower().lstrip("."), saving.DEFAULT_DPI)


def save_heat_map(heat_map: HeatMap, path: Path, dpi: int) -> None:
    if path.suffix.lower() not in _HEAT_MAP_SUFFIXES:
        raise OutputError(f"End {path} in .png, .svg or .pdf, or in .npy for the array.")
    if path.suffix.lower() == ".npy":
        with replacing(path) as file:
            np.save(file, heat_map.heat)
    else:
        save_figure(Panels(heat_map, DEFAULT_OPACITY), path, dpi)


def check_folders(folders: list[Path], dataset_root: Path) -> None:
    for folder in folders:
        check_outside(folder, dataset_root)
        check_vacant(folder)
    places = sorted(real_path(folder) for folder in folders)
    if len(places) == 2 and places[1].is_relative_to(places[0]):
        raise OutputError("The cleaned copy and the test images each need a folder of their own.")
