"""How the window responds: its start, its stalls during a run and a scroll, and its heat-maps.

    python -m benchmarks.window DATASET [--preset paper] [--seconds N]

Needs a display. With --seconds, the run is cancelled after that long.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

import PIL.Image
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from bovw_studio.gui.app import open_window, set_up

TICK_MS = 5
TRIES = 7
SECONDS_TO_BUILD = 5

_UNTIL_SHOWN = """
import os
from PySide6.QtWidgets import QApplication, QWidget
app = QApplication([])
{}
while not window.windowHandle().isExposed():
    app.processEvents()
window.repaint()
os._exit(0)
"""
STARTS = {
    "An empty Qt window appears": "window = QWidget(); window.show()",
    "The window appears": "from bovw_studio.gui.app import *; set_up(app); window = open_window()",
}


def seconds_to_start(code: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", _UNTIL_SHOWN.format(code)], check=True)
    return time.perf_counter() - began


def gaps_until(
    done: Callable[[], object], step: Callable[[], object] = lambda: ""
) -> dict[str, float]:
    """Run the event loop. For each thing that `step` returns, the longest wait for a timer."""
    loop, timer = QEventLoop(), QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    gaps, last = defaultdict(float), time.perf_counter()

    def tick() -> None:
        nonlocal last
        now, doing = time.perf_counter(), step()
        gaps[doing], last = max(gaps[doing], now - last), now
        if done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return gaps


def seconds_until(act: Callable[[], object], shown: Callable[[], object]) -> float:
    """From an action until what is `shown` has changed to something."""
    before, began = shown(), time.perf_counter()
    act()
    gaps_until(lambda: shown() and shown() is not before)
    return time.perf_counter() - began


def measure(dataset: Path, preset: str, most_seconds: float, scratch: Path) -> dict[str, float]:
    found = {
        name: median(seconds_to_start(code) for _ in range(5)) for name, code in STARTS.items()
    }
    set_up(QApplication.instance())
    window = open_window()
    tasks = window.tasks
    window.open(dataset)
    gaps_until(lambda: window.page_name == "Dataset" and tasks.idle)
    built = time.perf_counter() + SECONDS_TO_BUILD
    building = gaps_until(lambda: time.perf_counter() > built)[""]
    found["Longest stall while the other pages are built, once"] = building
    page, document = window.workspace.page("Dataset"), window.workspace.studio.document
    page.form.preset.setCurrentIndex(page.form.preset.findData(preset))

    def scroll(pixels: int) -> str:
        bar = page.gallery.verticalScrollBar()
        bar.setValue((bar.value() + pixels) % bar.maximum())
        return ""

    for pixels, manner in ((12, "scrolling"), (5_000, "dragging the scroll bar")):
        end = time.perf_counter() + 5
        gaps = gaps_until(lambda end=end: time.perf_counter() > end, lambda p=pixels: scroll(p))
        found[f"Longest stall while {manner}"] = gaps[""]

    page.run_button.click()
    began = time.perf_counter()

    def stage() -> str:
        for name, shown in (("first answer", tasks.found("study")), ("verdict", document.study)):
            if shown:
                found.setdefault(f"From Run to the {name}", time.perf_counter() - began)
        return tasks.shown.status.stage if tasks.shown and not document.study else ""

    gaps = gaps_until(lambda: document.study or time.perf_counter() > began + most_seconds, stage)
    showing = gaps.pop("", 0)
    worst = max(gaps, key=gaps.get)
    found[f"Longest stall during the run ({worst})"] = gaps[worst]
    if not document.study:
        found["Cancelling"] = seconds_until(window.status.cancel.click, lambda: tasks.idle)
    else:
        drawn = time.perf_counter() + 1
        drawing = gaps_until(lambda: time.perf_counter() > drawn)[""]
        found["Longest stall while the results appear"] = max(showing, drawing)
        found["Longest stall while the other classifiers train"] = gaps_until(lambda: tasks.idle)[
            ""
        ]
        found |= heat_maps(window, scratch)
    tasks.close()
    gaps_until(lambda: tasks.idle)
    return found


def heat_maps(window, scratch: Path) -> dict[str, float]:
    window.show_page("Inspect")
    gaps_until(lambda: window.tasks.idle)
    page, study = window.workspace.page("Inspect"), window.workspace.studio.document.study
    clicks = [lambda at=at: page.gallery.select(at) for at in range(1, TRIES + 1)]
    found = {
        "Heat-map of a clicked image": median(
            seconds_until(c, lambda: page.heat.heat_maps) for c in clicks
        )
    }
    picture, heat = (
        PIL.Image.fromarray(study.read(0)),
        window.workspace.page("Classify").detail.heat,
    )
    for title, size in (("300 px image", (300, 225)), ("12-megapixel photo", (4_000, 3_000))):
        path = scratch / f"{size[0]}.jpg"
        grain = PIL.Image.effect_noise(size, 40).convert("RGB")
        PIL.Image.blend(picture.resize(size), grain, 0.15).save(path, quality=92)
        drop = lambda path=path: window.workspace.classify([path])  # noqa: E731
        times = [seconds_until(drop, lambda: heat.heat_maps) for _ in range(TRIES)]
        found[f"Heat-map of a dropped {title}"] = median(times)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--seconds", type=float, default=float("inf"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= dict.fromkeys(
            ["BOVW_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"], scratch
        )
        app = QApplication([])
        found = measure(arguments.dataset, arguments.preset, arguments.seconds, Path(scratch))
        app.quit()
    from benchmarks.running import print_table  # Loads the libraries that the window puts off.

    print_table(
        ["", "ms"], [(title, f"{1_000 * seconds:,.0f}") for title, seconds in found.items()]
    )


if __name__ == "__main__":
    main()
