"""Tables as text: CSV as spreadsheets and people write it, and plain lists."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import takewhile

import webencodings

from bovw_studio.datasets.choices import codec_named
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.datasets.names import part_named
from bovw_studio.datasets.tables.headings import count_roles
from bovw_studio.datasets.tables.sheet import (
    Sheet,
    UnreadableTableError,
    check_size,
    numbered,
    trimmed,
)

ROWS_TO_LOOK_AT = 100

_DELIMITERS = "\t;,|"
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_WITH_SPACES = re.compile(
    rf"(\d+ +)?(.+(?:{'|'.join(map(re.escape, EXTENSIONS))}))(?: +(.*))?", re.IGNORECASE
)


def decoded(path: str, data: bytes, encoding: str) -> tuple[str, codecs.CodecInfo]:
    """Return the text and its codec: that of a byte-order mark, or else the given one."""
    given = webencodings.Encoding(encoding, codec_named(encoding))
    try:
        text, used = webencodings.decode(data, given, errors="strict")
        if "\0" in text:  # UTF-16 without a byte-order mark decodes as UTF-8, but with these.
            raise UnicodeError
    except UnicodeError as error:
        raise UnreadableTableError(
            f"{path} is not {encoding} text. Choose its encoding (--encoding), such as cp1252, or "
            'save it as "CSV UTF-8".',
            data.decode(errors="replace"),
        ) from error
    return text, used.codec_info


def delimited_sheet(path: str, text: str) -> Sheet:
    """Read CSV text, whichever of the usual delimiters it has."""
    delimiter = delimiter_of(path, text)
    check_size(path, text.count(delimiter) + text.count("\n"))
    return Sheet(path, _split(path, text, delimiter))


def listed_sheet(path: str, text: str) -> Sheet:
    """Read a .txt file, which is CSV by another name, or has spaces between its cells."""
    check_size(path, 3 * text.count("\n") + text.count(" "))
    lines = ["" if line.startswith("#") else line for line in text.splitlines()]
    first = [line for line in lines[:ROWS_TO_LOOK_AT] if line.strip()]
    if any(2 * sum(mark in line for line in first) > len(first) for mark in _DELIMITERS):
        return delimited_sheet(path, text)
    if heading := _heading_of_numbers(first):
        rows = [line.split() for line in lines]
        rows[lines.index(heading)].insert(0, "file")
        return Sheet(path, numbered(rows))
    has_header = bool(first) and count_roles(first[0].split()) > 1
    return Sheet(path, numbered(map(str.split if has_header else _words, lines)))


def delimiter_of(path: str, text: str) -> str:
    """Return the delimiter that gives the likeliest header, or else splits the most rows."""
    start = text[: 2**16]

    def fit(delimiter: str) -> tuple[int, int]:
        rows = _split(path, start, delimiter, ROWS_TO_LOOK_AT).values()
        return max(map(count_roles, rows), default=0), sum(len(cells) > 1 for cells in rows)

    return max(_DELIMITERS, key=fit)


def records(path: str, text: str, delimiter: str) -> Iterator[tuple[range, list[str]]]:
    """Yield the numbers of the lines that each row takes, from 1, and its cells."""
    lines, line = io.StringIO(text, newline=""), 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield range(line, reader.line_num + 1), cells
            line = reader.line_num + 1
    except csv.Error as error:  # A cell past the module's limit on length.
        raise UnreadableTableError(runs_on(f"line {line} of {path}"), text) from error


def runs_on(place: str) -> str:
    """Return the message for a value that an open quote has carried over several lines."""
    return f"A value on {place} runs on. Look for an open quote."


def _heading_of_numbers(lines: list[str]) -> str:
    """Return a header that has no cell for the file, as CelebA's has below its count of rows."""
    heading, *body = lines[1:] if lines[1:] and lines[0].strip().isdecimal() else lines or [""]
    width, rows = len(heading.split()), [line.split()[1:] for line in body]
    fits = all(len(row) == width and all(map(_NUMBER.fullmatch, row)) for row in rows)
    return heading if rows and fits and not heading.strip().lower().endswith(EXTENSIONS) else ""


def _split(path: str, text: str, delimiter: str, most: int | None = None) -> dict[int, list[str]]:
    rows = {}
    for lines, row in records(path, text, delimiter):
        if cells := trimmed(row):
            rows[lines.start] = cells
        if len(rows) == most:
            break
    return rows


def _words(line: str) -> list[str]:
    """A file's name may have spaces in it, and so may a label after that."""
    if match := _WITH_SPACES.fullmatch(line.strip()):
        number, file, rest = match.groups("")
        head, words = [*number.split(), file], rest.split()
    else:
        head, words = line.split()[:1], line.split()[1:]
    side = [words.pop()] if len(words) > 1 and part_named(words[-1]) else []
    numbers = len(list(takewhile(_NUMBER.fullmatch, reversed(words))))
    # One number ends a name, such as "Cessna 172". Four are a box.
    name = len(words) - (numbers if numbers in (len(words), 4) else 0)
    return [*head, *filter(None, [" ".join(words[:name])]), *words[name:], *side]
