"""The menu bar."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from bovw_studio.gui import dialogs, theme
from bovw_studio.gui.pages.start import StartPage
from bovw_studio.gui.recent import recent_projects
from bovw_studio.gui.ui import menu_text
from bovw_studio.version import __version__

if TYPE_CHECKING:
    from bovw_studio.gui.workspace import Workspace

Keys = QKeySequence.StandardKey

_ABOUT = f"""BoVW Studio {__version__}

See what an image classifier really learned.

It implements "Does one size really fit all?" by Christian Hentschel and Harald Sack (2014), and a \
study of naive Bayes and logistic regression on MNIST."""


class Menus:
    """Fills the menu bar: with Open at once, and with the rest when the workspace has loaded."""

    def __init__(
        self, window: QMainWindow, start: StartPage, pages: Mapping[str, Callable[[], None]]
    ) -> None:
        """`pages` maps each page's name to the command that shows it."""
        self._start, bar = start, window.menuBar()
        self.file, self.edit, self.study, view, about = map(
            bar.addMenu, ("&File", "&Edit", "&Study", "&View", "&Help")
        )
        _add(self.file, "&Open dataset…", start.choose_folder, Keys.Open)
        _add(self.file, "Open &table or archive…", start.choose_table)
        _add(self.file, "Open &project…", start.choose_project, "Ctrl+Shift+O")
        self._recent = self.file.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        _add(self.file, "Open the &demo", start.demo_chosen.emit)
        self._before_quit = self.file.addSeparator()
        _add(self.file, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        for number, (name, show) in enumerate(pages.items(), 1):
            _add(view, name, show, f"Ctrl+{number}")
        view.addSeparator()
        looks, group = view.addMenu("&Appearance"), QActionGroup(window)
        for name in theme.APPEARANCES:
            action = group.addAction(_add(looks, name, partial(theme.set_appearance, name)))
            action.setCheckable(True)
            action.setChecked(name == theme.appearance())
        show_about = partial(dialogs.inform, window, _ABOUT)
        _add(about, "&About BoVW Studio", show_about).setMenuRole(QAction.MenuRole.AboutRole)

    def complete(self, workspace: "Workspace") -> None:
        studio, document = workspace.studio, workspace.studio.document
        self.file.insertSeparator(self._before_quit)
        export = QMenu("&Export", self.file)
        report = _add(export, "HTML &report…", studio.exporting.save_report, "Ctrl+E")
        for kind in ("png", "svg", "pdf"):
            save = partial(studio.exporting.save_everything, kind)
            _add(export, f"All figures as {kind.upper()}, and all tables…", save)
        _add(export, "A &table of the images…", studio.exporting.save_image_table)
        _add(export, "The &model, as ONNX…", studio.exporting.save_model)
        need_dataset = [
            _add(self.file, "&Save", studio.saving.save, Keys.Save),
            _add(self.file, "Save &as…", partial(studio.saving.save, choose=True), "Ctrl+Shift+S"),
        ]
        self.file.insertActions(self._before_quit, [*need_dataset, export.menuAction()])

        undo = document.undo_stack.createUndoAction(self.edit)
        redo = document.undo_stack.createRedoAction(self.edit)
        undo.setShortcut(Keys.Undo)
        redo.setShortcuts(Keys.Redo)
        self.edit.addActions([undo, redo])
        clear = _add(self.edit, "&Clear all edits", studio.editing.clear)
        forget = _add(
            self.edit, "&Forget the named selections", studio.annotating.forget_selections
        )

        run = _add(self.study, "Check this data&set", workspace.check, "Ctrl+R")
        _add(self.study, "Get the &network's weights…", studio.studying.get_weights)
        _add(self.study, "Get the network for &words…", studio.studying.get_text_network)
        need_dataset += [
            _add(self.study, "&Check the folder again", studio.opening.check_again, Keys.Refresh),
            _add(self.study, "Change the rea&ding…", studio.opening.change_reading),
            _add(self.study, "&Locate the dataset…", studio.opening.locate_dataset),
        ]
        need_study = [
            _add(self.study, "&Audit", studio.studying.audit),
            _add(self.study, "Your own &phrases…", studio.annotating.edit_phrases),
            _add(self.study, "Add &your model…", studio.adding.choose),
            _add(self.study, "Re&move this study…", studio.studying.remove_current),
        ]

        def enable() -> None:
            for action in [*need_study, *export.actions()]:
                action.setEnabled(document.study is not None)
            for action in (export.menuAction(), report):
                action.setEnabled(bool(document.study or document.contents.checked))
            run.setEnabled(document.dataset is not None)
            for action in need_dataset:
                action.setEnabled(document.root is not None)
            clear.setEnabled(bool(document.contents.decisions))
            forget.setEnabled(bool(document.study and document.annotations.selections))

        document.changed.connect(enable)
        enable()

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_projects():
            _add(self._recent, menu_text(str(path)), partial(self._start.path_chosen.emit, path))
        if self._recent.isEmpty():
            self._recent.addAction("None yet").setEnabled(False)


def _add(menu: QMenu, text: str, command: Callable[[], object], keys: Keys | str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: command())
    return action
