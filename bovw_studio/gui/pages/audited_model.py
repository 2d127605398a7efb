"""The list on Audit and Review that chooses whose verdicts are on show."""

from bovw_studio.gui.commands.base import AUDIT
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.widgets.basic import Choice


class AuditedModel(Choice):
    def __init__(self, studio: Studio, hint: str) -> None:
        super().__init__("Classifier", hint=hint)
        self._studio = studio
        self.activated.connect(lambda: studio.studying.audit(self.currentData()))
        studio.tasks.changed.connect(self._follow_audit)

    def _follow_audit(self) -> None:
        """After a cancelled audit, the verdicts are still those of the earlier model."""
        if (audit := self._studio.document.audit) and not self._studio.tasks.is_busy(AUDIT):
            self.choose(audit.classifier)
