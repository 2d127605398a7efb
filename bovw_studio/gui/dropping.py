"""What was dropped on the window, or pasted into it."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

# Spelled out, since the window must appear before the readers are imported.
DATASET_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xlsb", ".xls"),
    *(".ods", ".xml", ".yaml", ".yml", ".zip", ".tar", ".parquet", ".npz", ".h5", ".hdf5"),
)
OPENED_SUFFIXES = (".bovw", ".onnx", *DATASET_SUFFIXES)


def dropped_paths(data: QMimeData) -> list[Path]:
    """Return the local files and folders in a drop or a paste."""
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def dropped_images(data: QMimeData) -> Sequence[Path | QImage]:
    """Return the dropped files and folders, or else the picture itself."""
    if paths := dropped_paths(data):
        return paths
    return [QImage(data.imageData())] if data.hasImage() else []
