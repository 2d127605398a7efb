"""Names for the array types. Positions are (row, column) everywhere."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Bools: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
Bytes: TypeAlias = np.ndarray[Any, np.dtype[np.uint8]]
Doubles: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float32]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.int64]]

Image: TypeAlias = Bytes
"""RGB, shaped (rows, columns, 3)."""

Mask: TypeAlias = Bools
"""Shaped (rows, columns), and true on the region that it marks."""


def require(condition: object, what: str) -> None:
    """Refuse arrays that do not fit together. Compiled code trusts whatever passes."""
    if not condition:
        raise ValueError(f"inconsistent {what}")


def within(indices: Array, length: int) -> bool:
    """Return whether every index points into a sequence of this length."""
    return bool(((indices >= 0) & (indices < length)).all())


def in_turns(labels: Ints) -> Ints:
    """Return an order of the positions that takes one from each label in turn (round robin)."""
    return np.argsort(turns_within(labels), kind="stable")


def turns_within(labels: Ints) -> Ints:
    """Return, for each position, how many earlier positions have its label."""
    by_label, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    turns = np.empty(len(labels), np.int64)
    turns[by_label] = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    return turns
