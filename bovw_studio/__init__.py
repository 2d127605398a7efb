"""BoVW Studio: see what an image classifier really learned.

    import bovw_studio as bovw

    report = bovw.audit("pets")
    print(report.level, report.sentence)
    report.project.save("pets.bovw")

The names in `__all__` are the whole public API. Every submodule is private.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from bovw_studio.errors import BovwError, CancelledError
from bovw_studio.version import __version__ as __version__
from bovw_studio.work.progress import Progress

if TYPE_CHECKING:
    from bovw_studio.api import Project, Report, audit, demo, download, load, run, scan

__all__ = [
    "BovwError",
    "CancelledError",
    "Progress",
    "Project",
    "Report",
    "audit",
    "demo",
    "download",
    "load",
    "run",
    "scan",
]

# ONNX Runtime sends telemetry unless this is set when it is imported. Every process of ours, a Dask
# worker too, runs this file before any module that imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    # The numerical libraries take seconds to import, and the window must not wait for them.
    if name in __all__:
        return getattr(import_module("bovw_studio.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
