"""Refusing numbers that no study produces. Each stored class checks its own shapes and indices."""

from dataclasses import fields, is_dataclass

import numpy as np

from bovw_studio.arrays import require
from bovw_studio.datasets.dataset import Dataset

_LARGEST = np.float64(1e30)
_WITH_GAPS = ("scores", "readings")
"""In these fields, NaN stands for what was not computed or could not be measured."""


def check_numbers(value: object, name: str = "contents") -> None:
    """Raise ValueError for an infinite or missing number anywhere in a stored value."""
    if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        sizes = np.abs(value)
        sound = ~(sizes > _LARGEST) if name in _WITH_GAPS else sizes <= _LARGEST
        require(sound.all(), f"numbers in {name}")
    elif isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            check_numbers(item, name)
    elif is_dataclass(value) and not isinstance(value, Dataset):  # Large, and free of arrays.
        for field in fields(value):
            check_numbers(getattr(value, field.name), field.name)
