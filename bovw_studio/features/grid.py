"""Where the patches of an image lie, whatever describes them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grid:
    """Layers of square patches, centred on every `step`-th pixel from the top left one."""

    step: int
    widths: tuple[int, ...]
    """Each layer's side, in pixels. A patch's heat is spread over this square."""
    reaches: tuple[int, ...]
    """The side of the square whose pixels can change a patch's word, for each layer."""

    def shape(self, rows: int, columns: int) -> tuple[int, int, int]:
        """The layers, rows and columns of patches in an image of this shape."""
        return len(self.widths), -(-rows // self.step), -(-columns // self.step)
