"""The tab about the user's own models: how each is set up, and how the alternatives did."""

from functools import partial

from bovw_studio.gui import ui
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.ui import STRETCH, button, column, holder, label, row, split
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.project.added_models import state_of
from bovw_studio.report.figures import external_tables
from bovw_studio.report.headline import of_own_model

_INVITATION = (
    "Drop an ONNX classifier on the window, or a table of its predictions.\n"
    "It is then compared, explained and audited like the study's own models."
)
_STATES = {
    "changed": "Its file has changed since it was added. These results are of the earlier one.",
    "gone": "The model itself is gone. Its results stay, but heat-maps and new verdicts need it.",
}


class OwnModelsTab(Tab):
    """Lets the user add, change and remove models of their own."""

    def build(self) -> None:
        adding, self._name, self.title = self.studio.adding, "", label(role="heading")
        self.add = button("Add your model…", adding.choose, role="primary")
        self.change = button("Change the set-up…", lambda: adding.change(self._name))
        self.remove = button("Remove…", lambda: adding.remove(self._name))
        self.sentence, self.warnings, self.facts = label(wrap=True), ui.Notice(), ui.FactList()
        self.caveat = label(role="quiet", wrap=True)
        self.alternatives, self.labels = TableView(self.studio), TableView(self.studio)
        about = ui.scrolling(column(self.sentence, self.warnings, self.facts, self.caveat, STRETCH))
        tables = split((self.alternatives, 330), (self.labels, 220), vertical=True)
        parts = split((about, 520), (tables, 660))
        another = button("Add another…", adding.choose)
        tools = row(self.title, self.change, self.remove, STRETCH, another)
        invitation = label(_INVITATION, "quiet", centred=True)
        empty = column(STRETCH, invitation, row(STRETCH, self.add, STRETCH), STRETCH)
        self._views = ui.stack(holder(empty), holder(column(tools, parts, grow=parts)))
        self.setLayout(column(self._views))

    def show_study(self) -> None:
        """Show the model in the header if the user added it, and else the latest that they did."""
        added = self.study.set_ups
        self.select(self.model if self.model in added else next(reversed(added), ""))

    def select(self, name: str) -> None:
        study, self._name = self.study, name
        self.title.setText(name)
        self.tasks.cancel(self)
        self._views.setCurrentIndex(bool(study.set_ups))
        if not study.set_ups:
            return
        set_up = study.set_ups[name]
        self.sentence.setText(of_own_model(study, name))
        self.facts.show_facts(external_tables.set_up_facts(study, name))
        self.caveat.setText(set_up.caveat)
        self.change.setEnabled(set_up.origin != "function")
        self.alternatives.show_table(external_tables.alternatives_table(study, name))
        self.alternatives.setVisible(len(set_up.alternatives) > 1)
        self.labels.show_table(external_tables.labels_table(study, name))
        warn = partial(self._warn, set_up.warnings)
        warn("")
        self.tasks.start(self, lambda _: state_of(study, name), warn)

    def _warn(self, warnings: tuple[str, ...], state: str) -> None:
        self.warnings.say("\n\n".join(filter(None, [_STATES.get(state), *warnings])))
