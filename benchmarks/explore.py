"""How Explore responds with very many images. It needs a display.

python -m benchmarks.explore PROJECT [--images N]

The project's study is repeated until it has so many images, each with noise added to its embedding.
A time runs from the action until the window has been painted again, and is the worst of seven.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import bovw_studio as bovw
from benchmarks.running import print_table
from benchmarks.window import TRIES, gaps_until
from bovw_studio.datasets.splits import Split
from bovw_studio.gui.app import open_window, set_up
from bovw_studio.gui.preparing import prepare_contents
from bovw_studio.project.contents import Contents, Record
from bovw_studio.study.study import Study


def repeated(study: Study, count: int) -> Study:
    rows, design = np.arange(count) % len(study.dataset.entries), study.design
    dataset = replace(study.dataset, entries=tuple(study.dataset.entries[row] for row in rows))
    noise = np.random.default_rng().normal(0, 0.02, (count, study.embeddings.shape[1]))
    result = study.results["embedding"]
    return replace(
        study,
        source=dataset,
        design=replace(
            design, dataset=dataset, split=Split(design.split.folds[rows], np.arange(count))
        ),
        counts=study.counts[rows],
        embeddings=(study.embeddings[rows] + noise).astype(np.float16),
        results={"embedding": replace(result, scores=result.scores[rows])},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="with a study of preset learned")
    parser.add_argument("--images", type=int, default=100_000)
    given = parser.parse_args()
    contents = Contents(
        (Record(1, repeated(bovw.load(given.project)._record.study, given.images)),), 1
    )
    prepare_contents(contents)

    app = QApplication([])
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, tempfile.mkdtemp())
    set_up(app)
    window = open_window()
    gaps_until(lambda: window.workspace and window.tasks.idle)
    document, page = window.workspace.studio.document, window.workspace.page("Explore")
    document.reset(contents)

    began, view, figures = time.perf_counter(), page.map.view, {}
    window.show_page("Explore")
    stalls = []
    stages = {
        "The gallery appears": lambda: page.gallery.count,
        "The first dots appear": lambda: len(view.places),
        "The map is whole": lambda: window.tasks.idle,
    }
    for title, is_done in stages.items():
        stalls += gaps_until(is_done).values()
        figures[title] = time.perf_counter() - began
    figures["The longest stall until then"] = max(stalls)

    def worst(act: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
        times = []
        for _ in range(TRIES):
            page.set_choice.choose("all")
            page.set_choice.activated.emit(0)
            prepare()
            gaps_until(lambda: window.tasks.idle)
            began = time.perf_counter()
            act()
            window.repaint()
            times.append(time.perf_counter() - began)
        return max(times)

    def lasso() -> None:
        first, *others = (QPoint(x, y) for x, y in ((20, 20), (330, 30), (340, 400), (30, 420)))
        QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=first)
        for corner in others:
            QTest.mouseMove(view, corner)
        QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=others[-1])

    figures["A lasso"] = worst(lasso)
    figures["A filter"] = worst(lambda: page.filters.choose("Label", 0))
    figures["More like this"] = worst(page.buttons.like.click, lambda: page.gallery.select(5))
    print_table(
        ["", "ms"], [[title, f"{1000 * seconds:,.0f}"] for title, seconds in figures.items()]
    )
    document.reset(Contents())
    window.close()
    gaps_until(lambda: not window.isVisible())


if __name__ == "__main__":
    main()
