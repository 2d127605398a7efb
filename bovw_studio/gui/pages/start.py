"""The first page. It imports nothing slow, so that the window can open at once."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from bovw_studio.assets import asset
from bovw_studio.datasets.downloads import SAMPLES, sample_folder
from bovw_studio.gui import dialogs
from bovw_studio.gui.dropping import DATASET_SUFFIXES
from bovw_studio.gui.recent import recent_projects
from bovw_studio.gui.ui import STRETCH, button, column, holder, label, row, tip

_STUDIES = {
    "paper": "Eight classifiers on 101 kinds of object, as Hentschel and Sack compared them.",
    "pixels": "Naive Bayes against logistic regression, on the pixels of handwritten digits.",
}


class StartPage(QWidget):
    """Offers a folder, the demo, recent projects and the sample downloads."""

    path_chosen = Signal(object)
    demo_chosen = Signal()
    sample_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.folder_button = button(
            "Open a folder…", self.choose_folder, symbol="folder-open-outline", role="primary"
        )
        self.demo_button = button(
            "Try the demo",
            self.demo_chosen.emit,
            symbol="play-circle-outline",
            hint="Draws a small synthetic dataset with planted flaws, and studies it.",
        )
        self.demo_button.setMinimumHeight(self.folder_button.sizeHint().height())
        self.recent = QListWidget()
        self.recent.setFrameShape(QListWidget.Shape.NoFrame)
        self.recent.setAccessibleName("Recent projects")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemActivated.connect(self._open_recent)
        self.recent.itemClicked.connect(self._open_recent)
        self.sample_buttons = {
            sample: button("", partial(self.sample_chosen.emit, sample), hint=sample.credit)
            for sample in SAMPLES
        }
        browse = button("Open a project…", self.choose_project)
        recent = column(row(label("Recent projects", "heading"), STRETCH, browse), self.recent)
        samples = column(label("Repeat a published study", "heading"))
        for sample, start in self.sample_buttons.items():
            about = label(_STUDIES[sample.preset], "quiet", wrap=True)
            text = column(label(sample.name), about, gap=0)
            samples.addSpacing(6)
            samples.addLayout(row(text, start, grow=text))
        samples.addStretch()
        cards = row()
        for layout in (recent, samples):
            card = holder(layout, "card", 14)
            card.setFixedHeight(190)
            cards.addWidget(card, 1)
        self.setFocusProxy(self.folder_button)
        zone = self._drop_zone()
        self.setLayout(column(zone, cards, grow=zone))

    def choose_folder(self) -> None:
        self._chosen(dialogs.choose_folder(self, "Open a dataset"))

    def choose_table(self) -> None:
        kinds = f"Datasets (*{' *'.join(DATASET_SUFFIXES)});;All files (*)"
        self._chosen(dialogs.choose_file(self, "Open a table or an archive", kinds))

    def choose_project(self) -> None:
        self._chosen(dialogs.choose_file(self, "Open a project", "BoVW projects (*.bovw)"))

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.clear()
        for path in recent_projects():
            item = QListWidgetItem(f"{path.stem}  ·  {path.parent}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
            item.setToolTip(tip(str(path)))
        if not self.recent.count():
            item = QListWidgetItem("Projects that you save show here.", self.recent)
            item.setFlags(Qt.ItemFlag.NoItemFlags)
        for sample, start in self.sample_buttons.items():
            is_here = sample_folder(sample).is_dir()
            start.setText("Run" if is_here else f"Download {sample.megabytes} MB and run")

    def _drop_zone(self) -> QWidget:
        logo = QLabel()
        logo.setPixmap(QIcon(str(asset("icon.png"))).pixmap(88))
        lines = [
            logo,
            label("See what an image classifier really learned", "title"),
            label("Drop a folder of images here, to learn whether a score on them can be trusted."),
            label("Labels come from subfolders or a table, and you can do without.", "quiet"),
        ]
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(STRETCH, self.folder_button, self.demo_button, STRETCH)
        buttons.setContentsMargins(0, 14, 0, 0)
        return holder(column(STRETCH, *lines, buttons, STRETCH), "drop", 16)

    def _open_recent(self, item: QListWidgetItem) -> None:
        name = item.data(Qt.ItemDataRole.UserRole)
        self._chosen(Path(name) if name else None)

    def _chosen(self, path: Path | None) -> None:
        if path:
            self.path_chosen.emit(path)
