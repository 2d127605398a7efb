"""The status bar: the stage, its progress, the time left, and Cancel."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from bovw_studio.gui.tasks import Tasks
from bovw_studio.gui.ui import button, holder, label, row
from bovw_studio.wording import counted, duration

_STEPS = 1_000


class TaskStatus(QStatusBar):
    """A status bar that follows the running task, and lets the user cancel it."""

    def __init__(self, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._tasks = tasks
        self.stage, self.time_left = label(), label(role="quiet")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(220, 8)
        self.stage.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.time_left.setMinimumWidth(130)
        self.cancel = button("Cancel", self.cancel_shown, hint="Stop this work (Esc)")
        self.cancel.setShortcut(Qt.Key.Key_Escape)
        parts = row(self.stage, self.bar, self.time_left, self.cancel, grow=self.stage)
        self._panel = holder(parts)
        self.setContentsMargins(8, 0, 10, 0)
        self.addPermanentWidget(self._panel)
        self.setMinimumHeight(self._panel.sizeHint().height() + 6)
        self.setSizeGripEnabled(False)
        self._panel.hide()
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        tasks.changed.connect(self._refresh)

    def cancel_shown(self) -> None:
        if task := self._tasks.shown:
            self._tasks.cancel(task.channel)
            self.showMessage(f"Cancelled: {task.request.title}", 5_000)
            self._tasks.changed.emit()

    def _refresh(self) -> None:
        task = self._tasks.shown
        self._panel.setVisible(task is not None)
        if task is None:
            self._timer.stop()
            return
        if not self._timer.isActive():
            self._timer.start()
        status = task.status
        stage = "Stopping…" if task.cancelled else status.stage
        if waiting := self._tasks.exports_waiting:
            stage += f" · {counted(waiting, 'export')} waiting"
        self.stage.setText(stage)
        self.cancel.setEnabled(not task.cancelled)
        self.bar.setMaximum(0 if status.fraction is None else _STEPS)
        self.bar.setValue(round(_STEPS * (status.fraction or 0)))
        left = status.seconds_left
        self.time_left.setText(f"about {duration(left)} left" if left else "")
