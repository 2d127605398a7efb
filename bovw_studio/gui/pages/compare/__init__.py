"""How the classifiers compare. Each tab is drawn only when it is looked at."""

from PySide6.QtWidgets import QTabWidget

from bovw_studio.gui.commands.base import CLASSIFIERS
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.compare import accuracy, precision, studies
from bovw_studio.gui.pages.compare.on_subject import OnSubjectTab
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.pages.compare.your_models import OwnModelsTab
from bovw_studio.gui.pages.page import Page
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import Notice, button, column
from bovw_studio.wording import counted

_TABS: dict[str, type[Tab]] = {
    "Overview": precision.OverviewTab,
    "Categories": precision.CategoriesTab,
    "Confusion": accuracy.ConfusionTab,
    "Accuracy": accuracy.AccuracyTab,
    "Attributes": accuracy.AttributesTab,
    "On the subject": OnSubjectTab,
    "Your models": OwnModelsTab,
    "Tuning": accuracy.TuningTab,
    "Details": precision.DetailsTab,
    "Vocabulary size": studies.SweepTab,
    "Studies": studies.StudiesTab,
}


class ComparePage(Page):
    """Holds the tabs that suit the study, and says if classifiers are still to come."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.tabs = QTabWidget()
        self.named = {name: kind(studio) for name, kind in _TABS.items()}
        for name, tab in self.named.items():
            self.tabs.addTab(tab, name)
        self.train = button("Train them", studio.studying.train_pending)
        self._notice = Notice(self.train)
        self.tasks.changed.connect(self._show_pending)
        self.set_body(column(self._notice, self.tabs, grow=self.tabs), focus=self.tabs)
        self.tabs.currentChanged.connect(self.refresh)

    def show_models(self) -> None:
        for at, tab in enumerate(self.named.values()):
            # After a call that changes nothing, Qt forgets to lay out the earlier changes.
            if self.tabs.isTabVisible(at) != tab.suits(self.study):
                self.tabs.setTabVisible(at, tab.suits(self.study))

    def refresh(self) -> None:
        tab = self.tabs.currentWidget()
        if isinstance(tab, Tab) and self.document.record:
            tab.catch_up(self.document.record, self.document.model)
        self._show_pending()

    def _show_pending(self) -> None:
        count = len(self.document.study.pending) if self.document.study else 0
        is_training = self.tasks.is_busy(CLASSIFIERS)
        state = "being trained, and will show here" if is_training else "not trained yet"
        text = f"This study has {counted(count, 'more classifier')}. They are {state}."
        self._notice.say(text if count else "")
        self.train.setVisible(not is_training)

    def follow(self, link: Link) -> None:
        if link.title:
            self.tabs.setCurrentWidget(self.named[link.title])
        if link.classifier and isinstance(tab := self.tabs.currentWidget(), OwnModelsTab):
            tab.select(link.classifier)
