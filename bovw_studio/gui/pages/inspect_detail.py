"""Inspect's views of the selected image: one for marking it, and one of what is known about it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from bovw_studio.arrays import Image, Mask
from bovw_studio.checks.backdrops import subject_finder
from bovw_studio.datasets.given_subjects import given_subject
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.regions import stretched
from bovw_studio.errors import BovwError, WeightsError
from bovw_studio.explain.deletion import DeletionCurve
from bovw_studio.explain.heatmaps import Explainer, HeatMap
from bovw_studio.explain.painting import outlined, spotlit
from bovw_studio.explain.words import words_at
from bovw_studio.features.dinov2.shapes import CELLS
from bovw_studio.features.learned_vocabulary import LearnedMap
from bovw_studio.features.subjects import subject_mask
from bovw_studio.features.word_map import WordMap
from bovw_studio.gui import ui
from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, button, column, holder, label, row, tip
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.pointing import PointingPicture
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.repair.review import settled_rows
from bovw_studio.report.figures.charts import deletion_chart
from bovw_studio.report.sentences import VERDICTS
from bovw_studio.study.study import Study
from bovw_studio.wording import listed

_SIDE = 900
_SIDE_PANEL = 210
_FIXED_HINT = "Test this part of every image, and do not search for the mark."
_SUBJECT_HINT = (
    "The bright part is taken for the subject, and the rest for backdrop. This is a proposal.\n\n"
    "Click a spot to move its word to the other side, in every image."
)


@dataclass(frozen=True, eq=False)
class _Shown:
    """Holds a loaded image, with its visual words if they can be had."""

    study: Study
    row: int
    image: Image
    word_map: WordMap | None
    given: Mask | None = None
    """The subject, where the dataset's boxes or masks give it."""


class MarkingView(Card):
    """Takes a box or clicked words on an image, and passes them on to the audit."""

    def __init__(self, studio: Studio) -> None:
        self.picture, self.hint = PointingPicture(), label(role="quiet", wrap=True)
        self.name = QLineEdit(placeholderText="Its name, such as ruler")
        self.name.setAccessibleName("The mark's name")
        self.fixed = ui.check_box("Same part of every image", _FIXED_HINT)
        self.search = button("Find it in every image", self._search, role="primary")
        self._controls = holder(column(self.name, self.fixed, self.search))
        side = holder(column(self.hint, self._controls, STRETCH))
        side.setFixedWidth(_SIDE_PANEL)
        super().__init__(studio, holder(row(self.picture, side, grow=self.picture)))
        self.export_button.hide()
        self.words: list[int] = []
        self._shown: _Shown | None = None
        self._parts_subject = False

        self.picture.clicked.connect(self._pick_word)
        self.picture.boxed.connect(self._keep_box)
        self.name.textChanged.connect(self._enable_search)
        self.name.returnPressed.connect(self.search.click)
        studio.document.changed.connect(self._paint)

    def show_image(self, study: Study, row: int | None, *, parts_subject: bool) -> None:
        if self._shown and self._shown.study.key != study.key:
            self.words = []
        self._shown, self._parts_subject = None, parts_subject
        self.picture.takes_boxes = not parts_subject
        self.title.setText("Subject and backdrop" if parts_subject else "Point at a mark")
        self._controls.setVisible(not parts_subject)
        self.picture.clear_box()
        self.picture.show_image(None)
        self._enable_search()
        self.tasks.cancel(self)
        if row is None:
            self.hint.setText("Choose another set of images below.")
        else:
            load = partial(_load, study, row, parts_subject)
            self.tasks.start(self, lambda _: load(), self._receive, failed=self._explain)

    def _receive(self, shown: _Shown) -> None:
        self._shown = shown
        self._paint()

    def _explain(self, error: Exception) -> None:
        if not isinstance(error, BovwError):
            raise error
        self.hint.setText(str(error))

    def _paint(self) -> None:
        shown = self._shown
        if not shown or not self.isVisible():
            return
        image, word_map = shown.image, shown.word_map
        finder = subject_finder(check_input(shown.study, self.document.annotations))
        if shown.given is not None:
            image = spotlit(image, shown.given)
            self.hint.setText(
                "The bright part is the subject, as the dataset's boxes or masks give it."
            )
        elif self._parts_subject and finder and isinstance(word_map, LearnedMap):
            patches = finder.patches(word_map.output)
            image = spotlit(image, subject_mask(patches, *image.shape[:2]))
            whole = "\n\nNo backdrop was told apart here, so all counts as subject."
            self.hint.setText(_SUBJECT_HINT + whole if patches.all() else _SUBJECT_HINT)
        else:
            hint = "Drag a box closely round a ruler, a letter or a logo."
            hint += " Or click spots to pick their words." if word_map else ""
            if self.words and word_map:
                covered = word_map.paint(np.isin(word_map.words, self.words).astype(float)) > 0
                image = outlined(image, stretched(covered, *image.shape[:2]))
                picked = listed([*map(str, self.words)])
                hint = f"Picked: word {picked}. Click one again to drop it."
            self.hint.setText(f"{hint}\n\nThe name of an earlier mark adds an example to it.")
        self.picture.show_image(image)
        self._enable_search()

    def _pick_word(self, down: float, across: float) -> None:
        shown = self._shown
        if not shown or not shown.word_map:
            return
        rows, columns = shown.word_map.image_shape
        word = words_at(shown.word_map, down * rows, across * columns)[0]
        finder = subject_finder(check_input(shown.study, self.document.annotations))
        if self._parts_subject and finder and isinstance(shown.word_map, LearnedMap):
            spot = tuple(min(int(share * CELLS), CELLS - 1) for share in (down, across))
            is_subject = finder.moved.get(word, finder.patches(shown.word_map.output)[spot])
            self.studio.annotating.move_word(word, to_subject=not is_subject)
            return
        self.words = sorted(set(self.words) ^ {word})
        self.picture.clear_box()
        self._paint()

    def _keep_box(self) -> None:
        self.words = []
        self._paint()
        self.name.setFocus()

    def _enable_search(self) -> None:
        has_mark = self._shown and (self.picture.box or self.words)
        self.search.setEnabled(bool(has_mark and self.name.text().strip()))
        self.fixed.setEnabled(not self.words)

    def _search(self) -> None:
        assert self._shown
        name, annotating = self.name.text().strip(), self.studio.annotating
        if box := self.picture.box:
            annotating.mark_box(name, self._shown.row, box, fixed=self.fixed.isChecked())
        else:
            annotating.mark_words(name, self.words)


def _load(study: Study, row: int, parts_subject: bool) -> _Shown:
    image = read_image(study.dataset.root, study.dataset.entries[row], _SIDE)
    finder = subject_finder(check_input(study))
    if parts_subject and finder:
        given = given_subject(study.dataset.root, study.dataset.entries[row], image.shape[:2])
        words = None if given is not None else finder.vocabulary.encode(study.read(row))
        return _Shown(study, row, image, words, given)
    with suppress(WeightsError):  # A box needs no network.
        if isinstance(encoded := study.features.encode(study.read(row)), WordMap):
            return _Shown(study, row, image, encoded)
    return _Shown(study, row, image, None)


class Diagnostics(QWidget):
    """Lists an image's facts and its category's findings, above its deletion curve."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._document, self._tasks = studio.document, studio.tasks
        self._category = 0
        self.name, self.facts = label(role="heading", wrap=True), ui.FactList()
        self.findings = label(wrap=True)
        self.to_audit = button("See the evidence", self._open_audit, symbol="shield-search")
        self.curve = ChartView(studio)
        self.curve.setFixedHeight(225)
        about = ui.scrolling(column(self.name, self.findings, self.to_audit, self.facts, STRETCH))
        self.setLayout(column(about, self.curve, grow=about))

    def describe(self, row: int | None, category: int, classifier: str) -> None:
        study, audit, self._category = self._document.study, self._document.audit, category
        assert study
        facts, name = [], study.categories[category]
        self.name.setText("" if row is None else study.dataset.entries[row].path.rpartition("/")[2])
        if row is not None:
            entry = study.dataset.entries[row]
            score = study.results[classifier].scores[row, category]
            facts = [("Label", entry.category), ("Side", study.design.side_of(row) or "unused")]
            if not np.isnan(score):
                facts.append(("Score", score_text(score)))
            used = study.attributes.used
            facts += [(each.name, each.values[each.codes[row]]) for each in used]
            if audit:
                for result in audit.checks.results:
                    facts += result.describe(study.design, row)
                suspect = next((each for each in audit.suspects if each.row == row), None)
                if suspect and row not in settled_rows(study, self._document.edits):
                    facts.append(("Looks like", suspect.suggested))
        self.facts.show_facts(facts)
        lines = _findings(study, audit, name) if audit else []
        self.to_audit.setVisible(bool(lines))
        nothing = "No finding in this category." if audit else "Not audited yet."
        self.findings.setText("\n".join(lines) or nothing)

    def check(self, explainer: Explainer | None, heat_map: HeatMap | None) -> None:
        """Draw the deletion curve of the evidence in an image, or none."""
        self._tasks.cancel(self)
        if explainer and heat_map and (view := heat_map.view):
            curve = partial(explainer.deletion_curve, view, heat_map.evidence)
            self._tasks.start(self, lambda _: curve(), partial(self._draw, explainer))
        else:
            self.curve.show_chart(None)
            why = "It needs one image, and not a mean." if heat_map else "It follows the heat-map."
            self.curve.set_content(None, f"No deletion check yet. {why}")

    def _draw(self, explainer: Explainer, curve: DeletionCurve) -> None:
        chart = deletion_chart(explainer.study.classifier(explainer.classifier), curve)
        self.curve.show_chart(chart)
        self.curve.caption.hide()
        self.curve.setToolTip(tip(chart.caption))

    def _open_audit(self) -> None:
        self._document.go(Link("Audit", self._category))


def score_text(score: float) -> str:
    """Format a score with three decimals, or with none if it is large."""
    return f"{score:.3f}" if abs(score) < 10 else f"{score:,.0f}"


def _findings(study: Study, audit: Audit, category: str) -> list[str]:
    """Describe a category's findings, naming the audited model, which need not be on show."""
    model = study.classifier(audit.classifier).name
    return [
        f"{case.finding.prevalence:.0%} of this category {case.finding.trait}. "
        f"{model}: {VERDICTS[case.evidence.verdict].lower()}."
        for case in audit.cases
        if case.finding.category == category
    ]
