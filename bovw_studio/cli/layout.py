"""Fitting a table to the width of a terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from bovw_studio.table import Table, cell_text

_GAP = 2
_NARROWEST_TEXT = 28
"""Longer text is wrapped before a column is moved to another block."""


def table_lines(table: Table, width: int | None) -> Iterator[str]:
    """Columns that do not fit continue in a block below. Without a width, a row is one line."""
    cells = [[cell_text(cell) for cell in row] for row in table.rows]
    longest = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    least, tidy, natural = zip(*map(_useful_widths, table.columns, longest), strict=True)
    numeric = [
        not any(isinstance(c, str) for c in column) for column in zip(*table.rows, strict=True)
    ]
    room = width or sum(natural) + _GAP * len(natural)
    for number, block in enumerate(_blocks(least, room)):
        if number:
            yield ""
        widths = [least[at] for at in block]
        for goals in (tidy, natural):
            widths = _widened(widths, [goals[at] for at in block], room)
        right = [numeric[at] for at in block]
        yield from _row([table.columns[at] for at in block], widths, right)
        yield (" " * _GAP).join("─" * each for each in widths)
        for row in cells:
            yield from _row([row[at] for at in block], widths, right)


def _useful_widths(heading: str, longest: int) -> tuple[int, int, int]:
    """The least that a column needs, what puts its heading on two lines, and what wraps nothing."""
    words = heading.split()
    least = max(1, min(longest, _NARROWEST_TEXT), *map(cell_len, words))
    halves = [(" ".join(words[:at]), " ".join(words[at:])) for at in range(len(words) + 1)]
    two_lines = min(max(map(cell_len, pair)) for pair in halves)
    return least, max(least, two_lines), max(least, longest, cell_len(heading))


def _blocks(widths: Sequence[int], room: int) -> list[list[int]]:
    """The columns of each block. All begin with the first, which names the rows."""
    blocks = [[0]]
    for at in range(1, len(widths)):
        if len(blocks[-1]) > 1 and sum(widths[c] + _GAP for c in blocks[-1]) + widths[at] > room:
            blocks.append([0])
        blocks[-1].append(at)
    return blocks


def _widened(widths: list[int], goals: list[int], room: int) -> list[int]:
    """Spare room goes first to the columns that are nearest to their goal."""
    widths, spare = list(widths), max(0, room - sum(widths) - _GAP * (len(widths) - 1))
    for at in sorted(range(len(widths)), key=lambda at: goals[at] - widths[at]):
        extra = min(spare, goals[at] - widths[at])
        widths[at] += extra
        spare -= extra
    return widths


def _row(cells: list[str], widths: list[int], right: list[bool]) -> Iterator[str]:
    for line in zip_longest(*map(_wrapped, cells, widths), fillvalue=""):
        yield (" " * _GAP).join(map(_padded, line, widths, right)).rstrip()


def _wrapped(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(Console(), width, overflow="fold")]


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding
