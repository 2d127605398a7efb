"""The part of an image that an artifact covers, small enough to keep for every image."""

import zlib
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bytes, Mask, require

MAX_SIDE = 320


@dataclass(frozen=True, eq=False)
class Region:
    """A mask that stretches to any image. A frame takes about 100 bytes, and wedges about 700."""

    rows: int
    columns: int
    packed: Bytes
    """One bit per pixel, deflated."""

    def __post_init__(self) -> None:
        require(0 < self.rows <= MAX_SIDE and 0 < self.columns <= MAX_SIDE, "region size")
        require(self.packed.ndim == 1 and len(self._bits()) == self._size, "region")

    @classmethod
    def of(cls, mask: Mask) -> "Region":
        rows, columns = (min(side, MAX_SIDE) for side in mask.shape)
        bits = np.packbits(stretched(mask, rows, columns), axis=1)
        return cls(rows, columns, np.frombuffer(zlib.compress(bits.tobytes()), np.uint8))

    def mask(self, rows: int, columns: int) -> Mask:
        """The region, laid over an image of this shape."""
        bits = np.frombuffer(self._bits(), np.uint8)
        own = np.unpackbits(bits.reshape(self.rows, -1), axis=1, count=self.columns)
        return stretched(own.view(bool), rows, columns)

    @property
    def area(self) -> float:
        """The share of the image that it covers."""
        return float(self.mask(self.rows, self.columns).mean())

    @property
    def _size(self) -> int:
        return self.rows * -(-self.columns // 8)

    def _bits(self) -> bytes:
        return zlib.decompressobj().decompress(self.packed.tobytes(), self._size)


def stretched(mask: Mask, rows: int, columns: int) -> Mask:
    """Resize a mask. A pixel is marked if any that it replaces was, so thin lines survive."""
    for axis, length in enumerate((rows, columns)):
        before = mask.shape[axis]
        if length < before:
            mask = np.logical_or.reduceat(mask, np.arange(length) * before // length, axis=axis)
        elif length > before:
            mask = mask.take((2 * np.arange(length) + 1) * before // (2 * length), axis=axis)
    return mask
