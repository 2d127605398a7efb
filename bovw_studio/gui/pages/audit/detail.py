"""One subject of the audit: what it is, its images, and its measurements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox

from bovw_studio.arrays import Floats, Image, Ints
from bovw_studio.checks.artifacts.detector import WORKING_SIDE
from bovw_studio.checks.check import Check
from bovw_studio.checks.columns import ATTRIBUTE
from bovw_studio.checks.marks.user_marks import MARK
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.audit.baseline import expect_text
from bovw_studio.gui.pages.audit.colours import VERDICT_COLOURS
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD
from bovw_studio.gui.widgets.basic import STRETCH, Choice, button, column, holder, label, row
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.fact_list import FactList
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.reliance.counter_examples import exceptions_to
from bovw_studio.repair.plan import DUPLICATES
from bovw_studio.report.figures import tables
from bovw_studio.report.figures.audit_figures import (
    example,
    finding_montage,
    finding_title,
    mean_images_montage,
)
from bovw_studio.report.sentences import (
    VERDICTS,
    details,
    exceptions_sentence,
    expectation,
    explained,
    side_by_side,
    suspects_sentence,
)
from bovw_studio.study.study import Study
from bovw_studio.table import cell_text

_THUMBNAIL, _MEAN_IMAGE = QSize(112, 88), QSize(160, 160)
_LINES = 8


class AuditDetail(Card):
    def __init__(self, studio: Studio) -> None:
        self.verdict, self.sentence, self.facts = (
            label(role="heading"),
            label(wrap=True),
            FactList(),
        )
        self.gallery = Gallery(studio, "Examples", _THUMBNAIL)
        self.which = Choice("Which images")
        self.measurements = QCheckBox("Measurements")
        self.expect = button("", lambda: studio.annotating.toggle_expected(self._subject))
        self.same_as_label = button(
            "It only renames the label",
            lambda: studio.annotating.expect_column(self._column),
            hint="Marks every finding about this column as expected.",
        )
        self.reject = button("Not this mark", self._reject, hint="Rejects the selected matches.")
        self.forget = button("Remove the mark", lambda: studio.annotating.remove_mark(self._mark))
        self.review = button(
            "Decide in Review", lambda: studio.document.go(Link("Review", title=self._queue))
        )
        self._tools = (
            self.review,
            self.which,
            self.reject,
            self.forget,
            self.measurements,
            self.same_as_label,
            self.expect,
        )
        tools = row(*self._tools[:4], STRETCH, *self._tools[4:])
        self.models = label(role="heading", wrap=True)
        body = holder(
            column(self.models, self.sentence, tools, self.gallery, self.facts, grow=self.gallery)
        )
        super().__init__(studio, body, self.verdict)
        self._subject = self._column = self._mark = self._queue = ""
        self._sets: list[Callable[[], None]] = []
        self._open: Callable[[int], None] = lambda _: None
        self.gallery.opened.connect(lambda at: self._open(at))
        self.gallery.selectionModel().selectionChanged.connect(self._enable_reject)
        self.which.currentIndexChanged.connect(lambda at: self._sets[at]())
        self.measurements.toggled.connect(self.facts.setVisible)

    def show_case(
        self, study: Study, audit: Audit, case: Case, expected: Mapping[str, str]
    ) -> None:
        finding, verdict = case.finding, case.evidence.verdict
        sentences = [explained(finding, case.evidence)]
        if finding.intervention.has_exceptions or audit.classifier in study.set_ups:
            sentences.append(exceptions_sentence(study, audit, finding))
        text = " ".join(sentences) + expectation(expected, finding.id)
        self._describe(text, details(finding, case.evidence))
        self.models.setText(side_by_side(study, audit, finding))
        self.models.setVisible(bool(self.models.text()))
        self._subject, self._column = finding.id, finding.name
        self.same_as_label.setVisible(finding.kind == ATTRIBUTE.kind and finding.id not in expected)
        self.expect.setText(expect_text(finding.id in expected))
        self.expect.show()
        self.verdict.setText(VERDICTS[verdict])
        self.verdict.setStyleSheet(f"color: {VERDICT_COLOURS[verdict]}")
        repair, title = f"Repair: {finding.definition.repair}", finding_title(finding)
        self.set_content(None, repair)
        self.title.setText(title)
        self.studio.tasks.start(
            self,
            lambda _: finding_montage(study, audit, finding),
            lambda montage: self.set_content(montage, repair),
        )
        show = partial(self._show_examples, study, partial(example, study, audit, finding), title)
        if finding.intervention.has_exceptions:
            sets = {
                "Typical images": finding.images,
                "Exceptions": exceptions_to(study, audit, finding),
            }
            self._offer(
                {f"{name} ({len(rows):,})": partial(show, rows) for name, rows in sets.items()}
            )
        elif finding.kind == MARK.kind:
            self._show_matches(study, audit, finding.name, show)
        else:
            show(
                finding.images,
                audit.checks.survey.mean_images[study.category_number(finding.category)],
            )

    def show_unseen_mark(self, study: Study, audit: Audit, name: str) -> None:
        self._describe("It was found in no image. Draw a closer box round another example of it.")
        self.set_content(None)
        self.title.setText(f"Mark “{name}”")
        self._show_matches(
            study, audit, name, partial(self._show_examples, study, study.read, name)
        )

    def show_check(self, data: SplitDataset, result: Check) -> None:
        """Show any check's table, with the images that it has flagged."""
        table, images, dataset = result.table(data), result.images(data), data.dataset
        assert table
        # What has no picture, such as a file that cannot be read, is told in words.
        lines = (
            []
            if len(images) >= len(table.rows)
            else [": ".join(map(cell_text, each)) for each in table.rows[:_LINES]]
        )
        self._describe("\n".join(filter(None, [table.caption, *lines])))
        self.set_content(replace(table, caption=""))

        def tile(at: int) -> Tile:
            entry = dataset.entries[images[at].row]
            return Tile(images[at].caption, entry.path, BAD if images[at].is_grave else None, entry)

        self._show_rows(dataset, [each.row for each in images], tile, result.title)
        if result.tag == DUPLICATES and self.studio.document.audit:
            self._offer_review("Copies")

    def _offer_review(self, queue: str) -> None:
        self._queue = queue
        self.review.show()

    def show_suspects(self, study: Study, audit: Audit) -> None:
        self._describe(f"{suspects_sentence(study, audit)} Those that it is sure of are red.")
        self._offer_review("Suspect labels")
        self.set_content(
            tables.suspects_table(study, audit), "Repair: Leaves the red ones out of training."
        )

        def tile(at: int) -> Tile:
            suspect = audit.suspects[at]
            entry = study.dataset.entries[suspect.row]
            hint = f"{entry.path}\n{suspect.suggested}: {suspect.probability:.0%}"
            return Tile(
                f"{entry.category} → {suspect.suggested}",
                hint,
                BAD if suspect.is_strong else None,
                entry,
            )

        self._show_rows(
            study.dataset, [suspect.row for suspect in audit.suspects], tile, "Label suspects"
        )

    def show_means(self, study: Study, audit: Audit) -> None:
        self._describe(
            "Whatever stays sharp in a mean image lies in the same place in most of the category."
        )
        montage = mean_images_montage(study, audit)
        self.set_content(montage)
        self._open = lambda at: self.studio.document.go(Link("Inspect", at))
        self.gallery.picture_size = _MEAN_IMAGE
        self.gallery.show_pictures(montage.pictures, montage.captions)

    def _describe(self, text: str, facts: Sequence[tuple[str, str]] = ()) -> None:
        self.studio.tasks.cancel(self)
        self.gallery.picture_size = _THUMBNAIL
        self.sentence.setText(text)
        self.verdict.clear()
        self.models.hide()
        self.gallery.opens_on_click = True
        for tool in self._tools:
            tool.hide()
        self.facts.show_facts(facts)
        self.measurements.setVisible(bool(facts))
        self.facts.setVisible(bool(facts) and self.measurements.isChecked())

    def _offer(self, sets: Mapping[str, Callable[[], None]]) -> None:
        self._sets = list(sets.values())
        self.which.offer(enumerate(sets))
        self.which.show()
        self._sets[0]()

    def _show_matches(
        self, study: Study, audit: Audit, name: str, show: Callable[..., None]
    ) -> None:
        seen, self._mark = audit.checks.mark_matches[name], name
        self.forget.show()
        if seen.mark.fixed:
            show(study.design.evenly_shuffled)
            return
        ranked = np.argsort(-seen.scores, kind="stable")
        sets = {
            f"Matches, the best first ({len(seen.rows):,})": seen.rows,
            "Matches, the weakest first": seen.rows[::-1],
            "Nearest that do not match": ranked[~np.isin(ranked, seen.rows)],
        }
        self._offer({text: partial(show, rows, scores=seen.scores) for text, rows in sets.items()})
        self.reject.show()
        self.gallery.opens_on_click = False  # A click selects the matches to reject.
        self._enable_reject()

    def _show_examples(
        self,
        study: Study,
        load: Callable[[int], Image],
        title: str,
        found: Ints,
        mean: Image | None = None,
        scores: Floats | None = None,
    ) -> None:
        """A mean image comes first."""
        rows, first = found.tolist(), int(mean is not None)

        def tile(at: int) -> Tile:
            if at < first:
                return Tile(
                    "Mean image", "The mean of the category's images, stretched to a square"
                )
            entry, name = study.dataset.entries[rows[at - first]], ""
            if scores is not None:
                name = f"{scores[rows[at]]:.2f} · {entry.category}"
            return Tile(name or entry.path.rpartition("/")[2], entry.path, entry=entry)

        def picture(at: int) -> Image:
            return mean if mean is not None and at < first else load(rows[at - first])

        self._open = lambda at: self.studio.document.inspect(rows[max(0, at - first)], rows, title)
        self.gallery.show_tiles(first + len(rows), tile, picture, "There are none.")
        self._enable_reject()

    def _enable_reject(self) -> None:
        self.reject.setEnabled(bool(self.gallery.selected_entries))

    def _reject(self) -> None:
        paths = [entry.path for entry in self.gallery.selected_entries]
        self.studio.annotating.reject(self._mark, paths)

    def _show_rows(
        self, dataset: Dataset, rows: list[int], tile: Callable[[int], Tile], title: str
    ) -> None:
        def load(at: int) -> Image:
            return read_image(dataset.root, dataset.entries[rows[at]], WORKING_SIDE)

        self._open = lambda at: self.studio.document.inspect(rows[at], rows, title)
        self.gallery.show_tiles(len(rows), tile, load, "There are no pictures to show.")
