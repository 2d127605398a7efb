"""One subject of the audit: what it is, its images, and its measurements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox

from bovw_studio.arrays import Floats, Image, Ints
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.detector import WORKING_SIDE
from bovw_studio.checks.check import Check, FlaggedImage
from bovw_studio.checks.columns import ATTRIBUTE
from bovw_studio.checks.marks.user_marks import MARK
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.explain.painting import outlined
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.audit.tree import VERDICT_COLOURS
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD
from bovw_studio.gui.ui import STRETCH, Choice, FactList, button, column, holder, label, row
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.repair.plan import DUPLICATES
from bovw_studio.report import sentences
from bovw_studio.report.figures import audit_figures, tables
from bovw_studio.study.study import Study
from bovw_studio.table import cell_text

_THUMBNAIL, _MEAN_IMAGE = QSize(112, 88), QSize(160, 160)
_LINES = 8


class AuditDetail(Card):
    """Shows a finding or a check: its sentence, its images and the tools that suit it."""

    def __init__(self, studio: Studio) -> None:
        self.verdict, self.models = label(role="heading"), label(role="heading", wrap=True)
        self.sentence, self.facts = label(wrap=True), FactList()
        self.gallery = Gallery(studio, "Examples", _THUMBNAIL)
        self.which = Choice("Which images")
        self.measurements = QCheckBox("Measurements")
        self.expect = button("", lambda: studio.annotating.toggle_expected(self._subject))
        self.same_as_label = button(
            "It only renames the label",
            lambda: studio.annotating.expect_column(self._name),
            hint="Marks every finding about this column as expected.",
        )
        self.reject = button(
            "Not this mark",
            partial(self._correct, studio.annotating.reject),
            hint="Rejects the selected matches.",
        )
        self.accept = button(
            "It is this mark",
            partial(self._correct, studio.annotating.accept),
            hint="Accepts what is outlined in the selected images.",
        )
        self.forget = button("Remove the mark", lambda: studio.annotating.remove_mark(self._name))
        self.review = button(
            "Decide in Review", lambda: studio.document.go(Link("Review", title=self._queue))
        )
        self.explore = button("Explore", lambda: self.gallery.explore(self.title.text()))
        left = self.review, self.which, self.explore, self.reject, self.accept
        right = self.measurements, self.same_as_label, self.expect
        self._tools, tools = (*left, *right, self.forget), row(*left, STRETCH, *right)
        texts = self.models, self.sentence
        body = column(*texts, tools, self.gallery, self.facts, grow=self.gallery)
        super().__init__(studio, holder(body), self.verdict, self.forget)
        for tool in self._tools:  # All in one row, they would take the width from the tree.
            tool.hide()
        self._subject = self._name = self._queue = ""
        self._sets: list[Callable[[], None]] = []
        self._open: Callable[[int], None] = lambda _: None
        self.gallery.opened.connect(lambda at: self._open(at))
        self.gallery.selectionModel().selectionChanged.connect(self._enable_corrections)
        self.which.currentIndexChanged.connect(lambda at: self._sets[at]())
        self.measurements.toggled.connect(self.facts.setVisible)

    def show_case(self, study: Study, audit: Audit, case: Case, known: Annotations) -> None:
        finding, verdict, expected = case.finding, case.evidence.verdict, known.expected
        text = sentences.explained(audit, case) + sentences.expectation(expected, finding.id)
        self._describe(text, sentences.details(finding, case.evidence))
        self.models.setText(sentences.side_by_side(study, audit, finding))
        self.models.setVisible(bool(self.models.text()))
        self._subject, self._name = finding.id, finding.name
        self.same_as_label.setVisible(finding.kind == ATTRIBUTE.kind and finding.id not in expected)
        self.expect.setText(expect_text(finding.id in expected))
        self.expect.show()
        self.explore.setVisible(finding.kind != MARK.kind)  # A mark's own tools take the room.
        self.verdict.setText(sentences.VERDICTS[verdict])
        self.verdict.setStyleSheet(f"color: {VERDICT_COLOURS[verdict]}")
        tried = sentences.remedies_sentence(study, audit, known, finding.cause_id)
        repair, title = (
            f"Repair: {finding.definition.repair} {tried}",
            audit_figures.finding_title(finding),
        )
        self.set_content(None, repair)
        self.title.setText(title)
        self.tasks.start(
            self,
            lambda _: audit_figures.finding_montage(study, audit, finding),
            lambda montage: self.set_content(montage, repair),
        )
        example = partial(audit_figures.example, study, audit, finding)
        show = partial(self._show_examples, study, example, title)
        if finding.kind == MARK.kind:
            self._show_matches(study, audit, finding.name, show)
            return
        mean = audit.checks.survey.mean_images[study.category_number(finding.category)]
        typical = partial(
            show, finding.images, None if finding.intervention.has_exceptions else mean
        )
        sets: dict[str, Callable[[], None]] = {f"Typical images ({len(finding.images):,})": typical}
        if len(exceptions := audit.checks.exceptions(study.design, finding)):
            sets[f"Exceptions ({len(exceptions):,})"] = partial(show, exceptions)
        if finding.id in audit.counter_examples:
            images = audit_figures.counter_example_images(study, audit, finding.id)
            misleading = partial(self._show_flagged, study.dataset, images, title)
            sets[f"Where it misleads ({len(images):,})"] = misleading
        self._offer(sets)

    def show_unseen_mark(self, study: Study, audit: Audit, name: str) -> None:
        self._describe("It was found in no image. Draw a closer box round another example of it.")
        self.set_content(None)
        self.title.setText(f"Mark “{name}”")
        show = partial(self._show_examples, study, study.read, name)
        self._show_matches(study, audit, name, show)

    def show_check(self, data: SplitDataset, result: Check) -> None:
        """Show any check's table, with the images that it has flagged."""
        table, images, dataset = result.table(data), result.images(data), data.dataset
        assert table
        # What has no picture, such as a file that cannot be read, is told in words.
        told = table.rows[:_LINES] if len(images) < len(table.rows) else []
        lines = [": ".join(map(cell_text, each)) for each in told]
        self._describe("\n".join(filter(None, [table.caption, *lines])))
        self.set_content(replace(table, caption=""))

        self._show_flagged(dataset, images, result.title)
        self.explore.setVisible(bool(images and self.document.study))
        if result.tag == DUPLICATES and self.document.audit:
            self._offer_review("Copies")

    def _offer_review(self, queue: str) -> None:
        self._queue = queue
        self.review.show()

    def show_suspects(self, study: Study, audit: Audit) -> None:
        self._describe(f"{sentences.suspects_sentence(study, audit)} The surest are red.")
        self._offer_review("Suspect labels")
        self.explore.setVisible(bool(audit.suspects))
        table = tables.suspects_table(study, audit)
        self.set_content(table, "Repair: Leaves the red ones out of training.")

        def tile(at: int) -> Tile:
            suspect = audit.suspects[at]
            entry = study.dataset.entries[suspect.row]
            hint = f"{entry.path}\n{suspect.suggested}: {suspect.probability:.0%}"
            colour = BAD if suspect.is_strong else None
            return Tile(f"{entry.category} → {suspect.suggested}", hint, colour, entry)

        rows = [suspect.row for suspect in audit.suspects]
        self._show_rows(study.dataset, rows, tile, "Label suspects")

    def show_means(self, study: Study, audit: Audit) -> None:
        self._describe("Whatever stays sharp lies in the same place in most of the category.")
        montage = audit_figures.mean_images_montage(study, audit)
        self.set_content(montage)
        self._open = lambda at: self.document.go(Link("Inspect", at))
        self.gallery.picture_size = _MEAN_IMAGE
        self.gallery.show_pictures(montage.pictures, montage.captions)

    def _describe(self, text: str, facts: Sequence[tuple[str, str]] = ()) -> None:
        self.tasks.cancel(self)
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
        self.which.setVisible(len(sets) > 1)
        self._sets[0]()

    def _show_matches(
        self, study: Study, audit: Audit, name: str, show: Callable[..., None]
    ) -> None:
        seen, self._name = audit.checks.mark_matches[name], name
        self.forget.show()
        if seen.mark.fixed:
            show(study.design.evenly_shuffled)
            return
        ranked = np.argsort(-seen.scores, kind="stable")
        # An image that scores nothing has no place to accept, unless a rejection took its score.
        rejected = [each.digest in seen.mark.rejected for each in study.dataset.entries]
        near = ranked[((seen.scores > 0) | rejected)[ranked] & ~np.isin(ranked, seen.rows)]

        def outline(row: int) -> Image:
            image = study.read(row)
            return outlined(image, seen.nearest_place(row, image.shape[:2]), bold=True)

        def show_set(rows: Ints) -> None:
            self.accept.setVisible(rows is near)
            self._show_examples(study, outline, f"Mark “{name}”", rows, scores=seen.scores)

        sets = {
            f"Matches, the best first ({len(seen.rows):,})": seen.rows,
            "Matches, the weakest first": seen.rows[::-1],
            "Nearest that do not match": near,
        }
        self._offer({text: partial(show_set, rows) for text, rows in sets.items()})
        self.reject.show()
        self.gallery.opens_on_click = False  # A click selects the images to reject or accept.

    def _show_examples(
        self,
        study: Study,
        load: Callable[[int], Image],
        title: str,
        found: Ints,
        mean: Image | None = None,
        scores: Floats | None = None,
    ) -> None:
        """Fill the gallery with these rows' images, after the mean image if there is one."""
        rows, first = found.tolist(), int(mean is not None)

        def tile(at: int) -> Tile:
            if at < first:
                return Tile("Mean image", "The mean of the category's images, made square")
            entry = study.dataset.entries[rows[at - first]]
            if scores is None:
                return Tile(entry.path.rpartition("/")[2], entry.path, entry=entry)
            return Tile(f"{scores[rows[at]]:.2f} · {entry.category}", entry.path, entry=entry)

        def picture(at: int) -> Image:
            return mean if mean is not None and at < first else load(rows[at - first])

        self._open = lambda at: self.document.inspect(rows[max(0, at - first)], rows, title)
        self.gallery.show_tiles(first + len(rows), tile, picture, "There are none.")
        self._enable_corrections()

    def _enable_corrections(self) -> None:
        for each in (self.reject, self.accept):
            each.setEnabled(bool(self.gallery.selected_entries))

    def _correct(self, correct: Callable[[str, Sequence[str]], None]) -> None:
        correct(self._name, [entry.path for entry in self.gallery.selected_entries])

    def _show_flagged(self, dataset: Dataset, images: list[FlaggedImage], title: str) -> None:
        tile = partial(flagged_tile, dataset, images)
        self._show_rows(dataset, [each.row for each in images], tile, title)

    def _show_rows(
        self, dataset: Dataset, rows: list[int], tile: Callable[[int], Tile], title: str
    ) -> None:
        def load(at: int) -> Image:
            return read_image(dataset.root, dataset.entries[rows[at]], WORKING_SIDE)

        self._open = lambda at: self.document.inspect(rows[at], rows, title)
        self.gallery.show_tiles(len(rows), tile, load, "There are no pictures to show.")


def flagged_tile(dataset: Dataset, images: Sequence[FlaggedImage], at: int) -> Tile:
    """Return the tile of one of some flagged images, which is red if the flag is grave."""
    entry = dataset.entries[images[at].row]
    return Tile(images[at].caption, entry.path, BAD if images[at].is_grave else None, entry)


def expect_text(is_expected: bool) -> str:
    """Return the text of the button that makes a subject expected, or takes that back."""
    return "No longer expected" if is_expected else "This is expected…"
