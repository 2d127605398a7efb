"""The `bovw` command. Each subcommand is a call of the public API, which loads only when used."""

import atexit
import gc
import sys
from typing import Annotated

import typer
from typer import Option

from bovw_studio.cli import annotating, auditing, datasets, exploring, models, reviewing, studies
from bovw_studio.cli.console import remark, say, tolerate_any_encoding, warnings_as_remarks
from bovw_studio.errors import BovwError, ImageError
from bovw_studio.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def main() -> None:
    """Run the command line. An expected error becomes one line and the exit code 1."""
    tolerate_any_encoding()
    atexit.register(gc.freeze)  # Or Python spends half a second on garbage that is about to go.
    try:
        with warnings_as_remarks():
            try:
                app(prog_name="bovw")
            finally:
                sys.stdout.flush()
    except BovwError as error:
        remedy = ". Check the file, or choose another." if isinstance(error, ImageError) else ""
        remark(f"Error: {error}{remedy}")
        sys.exit(1)
    except OSError as error:  # Such as a link that loops, or a full disk under standard output.
        remark(f"Error: {error.filename or 'standard output'}: {error.strerror}.")
        sys.stdout = None  # Or Python flushes it again as it exits.
        sys.exit(1)


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"BoVW Studio {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """See what an image classifier really learned. `bovw-studio` opens the window."""


for _command in (
    auditing.audit,
    datasets.scan,
    studies.run,
    studies.results,
    studies.on_subject,
    models.explain,
    models.classify,
    exploring.drift,
    exploring.add_images,
    exploring.search,
    exploring.map,
    exploring.describe,
    exploring.phrases,
    exploring.name_images,
    annotating.words,
    annotating.mark,
    annotating.expect,
    annotating.subject,
    reviewing.repair,
    studies.sweep,
    studies.export,
    reviewing.review,
    reviewing.edit,
    reviewing.table,
    models.add_model,
    models.remove_model,
    studies.export_model,
    datasets.locate,
    datasets.demo,
    datasets.download,
):
    app.command()(_command)
