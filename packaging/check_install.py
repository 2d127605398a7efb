"""Install a wheel or a git address in a clean environment, and do the main job there.

python packaging/check_install.py dist/bovw_studio-*.whl
python packaging/check_install.py git+file://$PWD
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

# Runs the demo in the real window, off screen, and saves the project.
DEMO = """
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from bovw_studio.gui.app import open_window, set_up

app = QApplication([])
set_up(app)
window = open_window()


def fail(error):
    print("The window failed:", repr(error), file=sys.stderr)
    app.exit(1)


def finish_when_audited():
    document = window.workspace and window.workspace.studio.document
    if document and document.audit and window.tasks.idle:
        from bovw_studio.project.file import save_project

        save_project(document.contents, Path("demo.bovw"))
        icons = [window.windowIcon(), *(button.icon() for button in window.buttons.values())]
        app.exit(any(icon.pixmap(24).isNull() for icon in icons))


window.tasks.failed.connect(fail)
window.tasks.changed.connect(finish_when_audited)
sys.excepthook = lambda kind, error, trace: fail(error)
QTimer.singleShot(0, window.open_demo)
sys.exit(app.exec())
"""


def main(source: str) -> None:
    source = source if "://" in source else str(Path(source).resolve())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "environment", with_pip=True)
        scripts = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
        private = dict.fromkeys(
            ["BOVW_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"], name
        )
        environment = os.environ | private | {"QT_QPA_PLATFORM": "offscreen"}

        def run(program: str, *arguments: str) -> bytes:
            command = [scripts / program, *arguments]
            return subprocess.check_output(command, cwd=folder, env=environment, timeout=900)

        run("pip", "install", "--quiet", "--no-compile", source)
        run("bovw-studio", "--version")
        run("python", "-c", DEMO)
        classifiers = json.loads(run("bovw", "results", "demo.bovw", "--json"))["classifiers"]
        run("bovw", "export", "demo.bovw", "-o", "figures", "--dpi", "50")
        report = (folder / "figures" / "report.html").read_text("utf-8")
        if not all(f"{found['map']:.3f}" in report for found in classifiers.values()):
            sys.exit("The report lacks the study's results.")
        verdict = json.loads(run("bovw", "audit", "demo.bovw", "--json"))["summary"]["level"]
        print(f"The install ran the demo with {len(classifiers)} models, and found {verdict}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
