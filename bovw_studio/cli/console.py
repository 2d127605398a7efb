"""The terminal: results on standard output, and progress and remarks on standard error."""

import io
import json
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import rich.progress
from rich.console import Console

from bovw_studio import Progress
from bovw_studio.cli.layout import table_lines
from bovw_studio.table import Table
from bovw_studio.wording import duration

ROWS = 15
"""The most rows of a long table that are printed."""


def _console(*, stderr: bool = False) -> Console:
    """Users' text is printed as it is, never read as markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    """Print a result, wrapped between words on a terminal and left whole in a pipe."""
    _console().print(text, soft_wrap=not sys.stdout.isatty())


def remark(text: str) -> None:
    """Print to standard error, where it cannot spoil the JSON."""
    _console(stderr=True).print(text, soft_wrap=True)


class _Remarks(logging.Handler):
    """It prints the package's logged warnings as remarks."""

    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


@contextmanager
def warnings_as_remarks() -> Iterator[None]:
    """Show the package's logged warnings on standard error for the length of the block."""
    logger, handler = logging.getLogger("bovw_studio"), _Remarks(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def tolerate_any_encoding() -> None:
    """A pipe on Windows has no χ or ─, and no encoding has the bytes of a broken file name."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def print_json(data: object) -> None:
    """Print strict JSON, which any parser can read."""
    print(json.dumps(data, indent=2, allow_nan=False))


def print_table(table: Table, most: int | None = None) -> None:
    """Print a table to fit the terminal, with no more rows than `most`."""
    console = _console()
    console.print(table.title + ("" if table.rows else ": none"), style="bold")
    if table.rows:
        width = console.width if sys.stdout.isatty() else None
        lines = table_lines(replace(table, rows=table.rows[:most]), width)
        console.print("\n".join(lines), soft_wrap=True)
    if most is not None and len(table.rows) > most:
        say(f"…and {len(table.rows) - most:,} more. --json lists them all.")
    if table.caption:
        say(table.caption)
    console.print()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress as a live bar on a terminal, and as one line per stage in a log."""
    console, stages = _console(stderr=True), [""]
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description:36}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task("", total=1, left="")

    def show(status: Any) -> None:
        left = f"about {duration(status.seconds_left)} left" if status.seconds_left else ""
        bar.update(task, description=status.stage, completed=status.fraction or 0, left=left)
        if bar.disable and status.stage != stages[-1]:
            stages.append(status.stage)
            remark(status.stage)

    progress = Progress(show)

    def interrupt(*_: object) -> None:
        progress.cancel()  # Or the chunks that are running would be waited for.
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        with nullcontext() if bar.disable else bar:  # Older Rich prints a line even then.
            yield progress
    except KeyboardInterrupt:
        remark("Stopped. The same command resumes after the stages that had finished.")
        raise
    finally:
        signal.signal(signal.SIGINT, usual)
