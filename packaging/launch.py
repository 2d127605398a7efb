"""The frozen app's entry point. Both programs share it, and each goes by its own name."""

import sys
from pathlib import Path

if Path(sys.executable).stem == "bovw":
    from bovw_studio.cli.app import main
else:
    from bovw_studio.gui.app import main

main()
