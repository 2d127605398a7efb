"""A table for people to read, free of any toolkit."""

from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | int | float | None


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of plain cells under headings, with a title and a caption."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""


def cell_text(cell: Cell) -> str:
    """Format a cell for reading. A small float gets three decimals, and None is empty."""
    if isinstance(cell, float):
        return f"{cell:.3f}" if abs(cell) < 100 else f"{cell:,.0f}"
    return f"{cell:,}" if isinstance(cell, int) else cell or ""
