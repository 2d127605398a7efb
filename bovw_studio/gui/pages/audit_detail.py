"""One subject of the audit: what it is, its images, and its measurements."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize

from bovw_studio.arrays import Image
from bovw_studio.audit.audit import Audit, Case
from bovw_studio.audit.proofs import Verdict
from bovw_studio.audit.sentences import VERDICTS, details, sentence
from bovw_studio.figures import montages, tables
from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD, GOOD, UNSURE
from bovw_studio.gui.widgets.basic import column, holder, label
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.facts import Facts
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.study.study import Study
from bovw_studio.wording import counted

_THUMBNAIL = QSize(112, 88)

VERDICT_COLOURS: dict[Verdict, str] = {"relied_on": BAD, "not_relied_on": GOOD, "undecided": UNSURE}


class AuditDetail(Card):
    def __init__(self, studio: Studio) -> None:
        self.verdict, self.sentence, self.facts = label(role="heading"), label(wrap=True), Facts()
        self.gallery = Gallery(studio, "Examples", _THUMBNAIL)
        body = holder(column(self.sentence, self.gallery, self.facts, grow=self.gallery))
        super().__init__(studio, body, self.verdict)
        self._open: Callable[[int], Link] = lambda _: Link("Inspect")
        self.gallery.opened.connect(self._open_image)

    def show_case(self, study: Study, audit: Audit, case: Case) -> None:
        finding, verdict = case.finding, case.proof.verdict
        category, rows = study.category_number(finding.category), finding.images.tolist()
        self._describe(sentence(finding, case.proof), details(finding, case.proof))
        self.verdict.setText(VERDICTS[verdict])
        self.verdict.setStyleSheet(f"color: {VERDICT_COLOURS[verdict]}")
        repair = f"Repair: {finding.detector.repair}"
        self.set_content(None, repair)
        title = montages.finding_title(finding)
        self.title.setText(title)
        self.studio.tasks.start(
            self,
            lambda _: montages.finding_montage(study, audit, finding),
            lambda montage: self.set_content(montage, repair),
        )

        def tile(at: int) -> Tile:
            if at == 0:
                return Tile(
                    "Mean image", "The mean of the category's images, stretched to a square"
                )
            entry = study.dataset.entries[rows[at - 1]]
            return Tile(entry.path.rpartition("/")[2], entry.path, entry=entry)

        def load(at: int) -> Image:
            if at == 0:
                return audit.survey.mean_images[category]
            return montages.example(study, audit, finding, rows[at - 1])

        self._open = lambda at: Link("Inspect", category, None, rows, title, rows[max(0, at - 1)])
        self.gallery.show_tiles(len(rows) + 1, tile, load)

    def show_copies(self, study: Study, audit: Audit) -> None:
        mixed = sum(copies.crosses_classes for copies in audit.copies)
        self._describe(
            f"{counted(len(audit.copies), 'set')} of copies, with mixed labels in {mixed or 'none'}. "
            f"{audit.leak.sentence} Copies stand side by side, under one number."
        )
        self.set_content(tables.copies_table(study, audit), "Repair: Keeps one image of each set.")
        members = [
            (number, copies, row)
            for number, copies in enumerate(audit.copies, 1)
            for row in copies.rows
        ]
        test = study.design.split.test

        def tile(at: int) -> Tile:
            number, copies, row = members[at]
            entry, side = study.dataset.entries[row], "test" if test[row] else "train"
            colour = BAD if copies.crosses_classes else UNSURE if copies.crosses_split else None
            caption = f"{number} · {entry.category if copies.crosses_classes else side}"
            return Tile(caption, f"{entry.path}\n{side}", colour, entry)

        self._show_rows(study, [row for _, _, row in members], tile, "Duplicates")

    def show_suspects(self, study: Study, audit: Audit) -> None:
        strong = sum(suspect.is_strong for suspect in audit.suspects)
        self._describe(
            f"A model that had not seen them gives {counted(len(audit.suspects), 'image')} another label, "
            f"and is sure of {strong:,}, shown in red. Many are only hard. Right-click one to relabel it."
        )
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

        self._show_rows(study, [suspect.row for suspect in audit.suspects], tile, "Label suspects")

    def show_means(self, study: Study, audit: Audit) -> None:
        self._describe(
            "Whatever stays sharp in a mean image lies in the same place in most of the category."
        )
        montage = montages.mean_images_montage(study, audit)
        self.set_content(montage)
        self._open = lambda at: Link("Inspect", at)
        self.gallery.show_pictures(montage.pictures, montage.captions)

    def _describe(self, text: str, facts: Sequence[tuple[str, str]] = ()) -> None:
        self.studio.tasks.cancel(self)
        self.sentence.setText(text)
        self.verdict.clear()
        self.facts.show_facts(facts)
        self.facts.setVisible(bool(facts))

    def _show_rows(
        self, study: Study, rows: list[int], tile: Callable[[int], Tile], title: str
    ) -> None:
        labels = study.dataset.labels
        self._open = lambda at: Link("Inspect", int(labels[rows[at]]), None, rows, title, rows[at])
        self.gallery.show_tiles(
            len(rows), tile, lambda at: study.read(rows[at]), "None were found."
        )

    def _open_image(self, at: int) -> None:
        self.studio.document.go(self._open(at))
