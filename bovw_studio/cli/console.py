"""The terminal: results on standard output, and progress and remarks on standard error."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import rich.box
import rich.progress
import rich.table
from rich.console import Console

from bovw_studio.wording import duration
from bovw_studio.work.progress import Progress, Status

if TYPE_CHECKING:
    from bovw_studio.figures.content import Table

_PIPE_WIDTH = 200


def _console(*, stderr: bool = False) -> Console:
    """Users' text is printed as it is, never read as markup."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    _console().print(text, soft_wrap=True)


def remark(text: str) -> None:
    _console(stderr=True).print(text, soft_wrap=True)


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def print_table(table: "Table", most: int | None = None) -> None:
    from bovw_studio.figures.content import cell_text

    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for at, name in enumerate(table.columns):
        numeric = not any(isinstance(row[at], str) for row in table.rows)
        shown.add_column(name, justify="right" if numeric else "left", overflow="fold")
    for row in table.rows[:most]:
        shown.add_row(*map(cell_text, row))
    _console().print(f"\n{table.title}" + ("" if table.rows else ": none"), style="bold")
    if table.rows:
        _console().print(shown)
    if most is not None and len(table.rows) > most:
        say(f"…and {len(table.rows) - most:,} more. --json lists them all.")
    if table.caption:
        say(table.caption)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A live bar on a terminal, and one line per stage in a log."""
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

    def show(status: Status) -> None:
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
        with bar:
            yield progress
    finally:
        signal.signal(signal.SIGINT, usual)
