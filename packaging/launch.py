"""The frozen app's entry point. Both programs share it, and each goes by its own name."""

import sys
from pathlib import Path

from bovw_studio.study import warm_up

if sys.argv[1:] == warm_up.ARGUMENTS:  # The window takes us for Python.
    from bovw_studio.study.precompile import main
elif Path(sys.executable).stem == "bovw":
    from bovw_studio.cli.app import main
else:
    from bovw_studio.gui.app import main

main()
