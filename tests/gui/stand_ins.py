"""Jobs that misbehave on purpose. They lie here so that a worker process can import them."""

import os
import signal
import threading
from contextlib import suppress

from bovw_studio.errors import CancelledError, DatasetError, WeightsError
from bovw_studio.gui.jobs import save
from bovw_studio.storage.folders import new_folder

FOR_EVER = "Going on for ever"


def endless(*arguments):
    progress = arguments[-1].progress
    progress.begin(FOR_EVER, 2)
    progress.advance()
    while not threading.Event().wait(0.005):
        progress.check()


def endless_export(*arguments):
    with new_folder(arguments[-2]) as draft:
        (draft / "first.svg").touch()
        endless(*arguments)


def save_once_cancelled(*arguments):
    with suppress(CancelledError):
        endless(*arguments)
    return save(*arguments)


def refuse(*_):
    raise DatasetError("<b>x is too small. Add images.")


def no_network(*_):
    raise WeightsError("The download failed.")


def bug(*_):
    raise ZeroDivisionError("planted on purpose")


def die(*_):
    os.kill(os.getpid(), signal.SIGTERM)


def give(value, _):
    return value
