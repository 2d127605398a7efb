"""Works the window as a person does: by clicks, keys and drops."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QLabel, QLineEdit, QMessageBox

PATIENCE_MS = 300_000
"""The first test may have to compile every kernel on a slow machine."""

Button, Key = QMessageBox.StandardButton, Qt.Key
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    FIRST_ANSWERS = ()
    """For the questions that the window asks as it starts."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.answers = list(self.FIRST_ANSWERS)
        """For the coming questions: a button, or what to type."""
        self.files = []
        """For the coming file dialogs."""
        self.asked, self.unanswered = [], []
        # A question blocks the test inside a click, so only a timer can answer it.
        self.watch = QTimer(interval=10, timeout=self._answer)
        self.watch.start()

    @property
    def document(self):
        return self.window.workspace.studio.document

    @property
    def page(self):
        return self.window.workspace.page(self.window.page_name)

    @property
    def header(self):
        return self.window.workspace.header

    @property
    def status(self):
        return self.window.status.currentMessage()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Wait for every task, and for those that painting then starts."""
        quiet_turns = 0
        while quiet_turns < 2:
            quiet_turns = quiet_turns + 1 if self.window.tasks.idle else 0
            self.until(lambda: self.window.tasks.idle)
            self.qtbot.wait(5)

    def go(self, name):
        self.click(self.window.buttons[name])
        self.settle()
        return self.window.start if name == "Start" else self.page

    def go_to_tab(self, name):
        page = self.go("Compare")
        bar, tab = page.tabs.tabBar(), page.named[name]
        self.click(bar, bar.tabRect(page.tabs.indexOf(tab)).center())
        self.settle()
        return tab

    def open(self, path):
        self.drop(path)
        self.settle()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(Path(path)) for path in paths])
        actions, place = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, QPointF(600, 300)
        entering = QDragEnterEvent(place.toPoint(), actions, data, LEFT, PLAIN)
        QApplication.sendEvent(self.window, entering)
        assert entering.isAccepted()
        dropping = QDropEvent(place, actions, data, LEFT, PLAIN)
        QApplication.sendEvent(self.window, dropping)
        assert dropping.dropAction() == Qt.DropAction.CopyAction

    def click(self, widget, place=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        # A tick box answers only on its box and its text, which lie at the left.
        QTest.mouseClick(widget, LEFT, PLAIN, place or QPoint(8, widget.height() // 2))

    def click_item(self, view, row, column=0, *, twice=False):
        place = _place_of(view, row, column)
        self.click(view.viewport(), place)
        if twice:
            QTest.mouseDClick(view.viewport(), LEFT, PLAIN, place)
        self.settle()

    def click_plot(self, card, place):
        self.point_at(card, place)
        self.click(card.canvas.viewport(), place)
        self.settle()

    def point_at(self, card, place):
        view = card.canvas.viewport()
        self.qtbot.wait(20)  # pyqtgraph drops moves that come in quick succession.
        places = QPointF(place), QPointF(view.mapToGlobal(place))
        none = Qt.MouseButton.NoButton
        move = QMouseEvent(QMouseEvent.Type.MouseMove, *places, none, none, PLAIN)
        QApplication.sendEvent(view, move)

    def scroll(self, card, place, notches):
        view, none = card.canvas.viewport(), Qt.MouseButton.NoButton
        places, turn = (place, view.mapToGlobal(place)), QPoint(0, 120 * notches)
        phase = Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            view, QWheelEvent(*places, QPoint(), turn, none, PLAIN, phase, False)
        )

    def press(self, keys):
        """As in "Ctrl+S". They go wherever the keyboard's focus is."""
        active = QApplication.activeWindow()
        if not (active and active.isVisible()):  # Off screen, a closed pop-up stays active.
            self.window.activateWindow()
            self.until(self.window.isActiveWindow)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def tab_to(self, widget):
        visited = []
        while not widget.hasFocus():
            assert QApplication.focusWidget() not in visited[1:]
            visited.append(QApplication.focusWidget())
            self.press("Tab")

    def type(self, field, text):
        QTest.keySequence(field, QKeySequence.StandardKey.SelectAll)
        QTest.keyClicks(field, text)

    def choose(self, choice, value):
        """Pick from a drop-down list."""
        at = choice.findData(value)
        assert at >= 0
        self.click(choice)
        QTest.keyClick(choice.view(), Key.Key_Home)
        for _ in range(at):
            QTest.keyClick(choice.view(), Key.Key_Down)
        QTest.keyClick(choice.view(), Key.Key_Return)
        self.settle()

    def choose_model(self, name):
        self.choose(self.header.models, name)

    def tick(self, picker, *names):
        """Toggle classifiers in a picker's menu."""
        menu = picker.menu()
        menu.popup(picker.mapToGlobal(QPoint()))
        for name in names:
            self.pick(menu, name)
            assert menu.isVisible()
        QTest.keyClick(menu, Key.Key_Escape)

    def menu(self, title, *texts):
        bar = self.window.menuBar()
        self.click(bar, bar.actionGeometry(_action(bar, title)).center())
        for text in texts:
            self.until(QApplication.activePopupWidget)
            menu = QApplication.activePopupWidget()
            self.pick(menu, text)
            self.until(lambda menu=menu: QApplication.activePopupWidget() is not menu)

    def context_menu(self, view, row, text):
        place = _place_of(view, row, 0)
        QTest.mouseClick(view.viewport(), Qt.MouseButton.RightButton, PLAIN, place)
        self.settle()
        reason, target = QContextMenuEvent.Reason.Mouse, view.viewport()
        event = QContextMenuEvent(reason, place, target.mapToGlobal(place))
        QApplication.sendEvent(target, event)
        self.pick(QApplication.activePopupWidget(), text)
        self.settle()

    def export(self, card, text):
        self.click(card.export_button)
        self.pick(QApplication.activePopupWidget(), text)
        self.settle()

    def pick(self, menu, text):
        action = _action(menu, text)
        assert action.isEnabled()
        self.click(menu, menu.actionGeometry(action).center())

    def messages(self):
        return [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]

    def dismiss_message(self):
        self.until(self.messages)
        (box,) = self.messages()
        text = box.text()
        QTest.keyClick(box, Key.Key_Escape)
        self.until(lambda: not self.messages())
        return text

    def reads(self):
        """The text of every label in sight."""
        return "\n".join(
            each.text() for each in self.window.findChildren(QLabel) if each.isVisible()
        )

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        is_question = isinstance(dialog, QMessageBox) and dialog.icon() == dialog.Icon.Question
        if not (is_question or isinstance(dialog, QInputDialog)):
            return
        self.asked.append(dialog.text() if is_question else dialog.labelText())
        if not self.answers:
            self.unanswered.append(self.asked[-1])
            dialog.reject()
        elif is_question:
            answer, by_text = self.answers.pop(0), {each.text(): each for each in dialog.buttons()}
            self.click(by_text[answer] if isinstance(answer, str) else dialog.button(answer))
        else:
            field = dialog.findChild(QLineEdit)
            self.type(field, self.answers.pop(0))
            QTest.keyClick(dialog, Key.Key_Return)


def captions(gallery):
    return [gallery.tile(at).caption for at in range(gallery.count)]


def heat_maps(page):
    return [(each.model, each.method) for each in page.heat.heat_maps]


def place_of_pixel(heat_view, row, column):
    return heat_view.canvas.mapFromScene(heat_view.views[0].mapViewToScene(QPointF(column, row)))


def place_of_point(chart_view, name):
    series = next(series for series in chart_view._series() if name in series.names)
    return chart_view._position(series, series.names.index(name))


def column_of(table_view, column):
    """As shown, from the top."""
    model = table_view.model
    return [model.item(row, column).text() for row in range(model.rowCount())]


def _place_of(view, row, column):
    index = view.model().index(row, column)
    view.scrollTo(index)
    return view.visualRect(index).center()


def _action(menu, text):
    shown = {
        each.text().replace("&&", "\0").replace("&", "").replace("\0", "&"): each
        for each in menu.actions()
    }
    return next(action for name, action in shown.items() if name.startswith(text))
