"""The dialog that shows what a repair would do, before it is made."""

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from bovw_studio.gui import ui
from bovw_studio.gui.ui import Notice, column, label
from bovw_studio.gui.widgets.pictures import Strip
from bovw_studio.repair.preview import Preview
from bovw_studio.report.figures.audit_figures import preview_montage
from bovw_studio.report.sentences import trial_sentence
from bovw_studio.study.study import Study

_SIDE, _ROWS_IN_SIGHT = 160, 2.3


class PreviewDialog(ui.Dialog):
    """Lets the user go on with a repair or cancel it, having seen what it changes most."""

    def __init__(self, parent: QWidget, study: Study, preview: Preview, action: str) -> None:
        super().__init__(parent, "Before and after the repair")
        montage = preview_montage(study, preview)
        self.strip = Strip(montage.columns, -(-len(montage.pictures) // montage.columns), _SIDE)
        self.strip.show_pictures(montage.pictures, montage.captions)
        warnings = Notice()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go_on = buttons.addButton(action, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        question = label("Can each category still be told by what it should be?", "heading")
        area = ui.scrolling(column(self.strip))
        width = self.strip.width() + area.verticalScrollBar().sizeHint().width() + 8
        height = min(self.strip.height() + 8, round(_ROWS_IN_SIGHT * (_SIDE + 24)))
        area.setMinimumSize(width, height)
        pictures = [question, label(f"{montage.title}.", "quiet"), area] if preview.rows else []
        self.trial = label(trial_sentence(study, preview.trial) if preview.trial else "", wrap=True)
        buttons.setMinimumWidth(3 * _SIDE)  # On the dialog, it would let the pictures be cut off.
        self.setLayout(column(*pictures, self.trial, warnings, buttons, margin=12))
        warnings.say("\n\n".join(preview.warnings))
