"""The frozen app's entry point. Both programs share it, and each goes by its own name."""

import os
import sys
from pathlib import Path

from bovw_studio.work import worker

os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "kernel_cache.BySource"

given = sys.argv[1:]
if given[: len(worker.ARGUMENTS)] == worker.ARGUMENTS:  # The window takes us for Python.
    worker.main(given[len(worker.ARGUMENTS) :])
elif Path(sys.executable).stem == "bovw":
    from bovw_studio.cli.app import main

    main()
else:
    from bovw_studio.gui.app import main

    main()
