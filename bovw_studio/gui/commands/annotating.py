"""Telling the audit what the user knows. Each step is kept in the project, and can be undone."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QInputDialog

from bovw_studio.checks.annotations import Annotations, Described
from bovw_studio.checks.backdrops import moving_words
from bovw_studio.checks.columns import ATTRIBUTE
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.pointing import correcting, name_for_words, with_example, with_words
from bovw_studio.datasets.reading import read_image
from bovw_studio.gui.commands.base import Commands
from bovw_studio.gui.document import Link
from bovw_studio.report.explore_sentences import named_selections
from bovw_studio.wording import counted


class Annotating(Commands):
    """Records marks, backdrop words and expected findings, and audits again if need be."""

    def mark_box(
        self, name: str, row: int, box: tuple[float, float, float, float], *, fixed: bool
    ) -> None:
        """Seek a mark like the one in a box: top, bottom, left and right, as shares of an image."""
        dataset, opened = self.document.given.data.dataset, self.document.times_reset
        root, entry = dataset.root, dataset.entries[row]

        def add(example: Example) -> None:
            if self.document.times_reset == opened:
                self._seek(name, with_example(self.document.given, name, example, fixed=fixed))

        self.tasks.start(self, lambda _: Example.of(entry.path, read_image(root, entry), box), add)

    def mark_words(self, name: str, words: Sequence[int]) -> None:
        self._seek(name, with_words(self.document.given, name, words))

    def test_words(self, words: Sequence[int]) -> None:
        """Say that some words should not matter, which makes them a mark."""
        self.mark_words(name_for_words(self.document.annotations, words), words)

    def keep_in_subject(self, words: Sequence[int]) -> None:
        assert self.document.study
        key = self.document.study.encoded.words_key
        known = self.document.annotations.moving(key, dict.fromkeys(words, True))
        self.document.annotate("Put words in the subject", known)

    def reject(self, name: str, paths: Sequence[str]) -> None:
        known = correcting(self.document.given, name, reject=paths)
        self.document.annotate(f"Reject {counted(len(paths), 'match', 'matches')}", known)
        self.studio.studying.audit()

    def accept(self, name: str, paths: Sequence[str]) -> None:
        known = correcting(self.document.given, name, accept=paths)
        self.document.annotate(f"Accept {counted(len(paths), 'match', 'matches')}", known)
        self.studio.studying.audit()

    def remove_mark(self, name: str) -> None:
        self.document.annotate("Remove a mark", self.document.annotations.with_mark(name, None))
        self.studio.studying.audit()

    def move_word(self, word: int, *, to_subject: bool) -> None:
        known = moving_words(self.document.given, {word: to_subject})
        self.document.annotate(f"Move word {word}", known)
        side = "subject" if to_subject else "backdrop"
        self.say(f"Word {word} is now {side} in every image. Update the audit when done.")

    def describe_labels(self, described: Described | None) -> None:
        known = replace(self.document.annotations, labels_describe=described)
        self.document.annotate("Say what the labels describe", known)

    def name_images(self, digests: Sequence[str]) -> None:
        """Ask for a name for some images, and test them as an attribute."""
        prompt = "What do these images have in common? The audit will test it as an attribute."
        name, accepted = QInputDialog.getText(self.window, "Name and test", prompt)
        if accepted:
            known = self.document.annotations.with_selection(name.strip(), digests)
            self.document.annotate("Name a selection", known)
            self.studio.studying.audit(then=lambda: self._show_selection(name.strip()))

    def forget_selections(self) -> None:
        self.document.annotate(
            "Forget selections", replace(self.document.annotations, selections={})
        )
        self.studio.studying.audit()

    def _show_selection(self, name: str) -> None:
        findings = self.document.audit.checks.findings if self.document.audit else ()
        if any((each.kind, each.name) == (ATTRIBUTE.kind, name) for each in findings):
            self.document.go(Link("Audit", title=name))
        elif study := self.document.study:
            self.say(
                named_selections(study, self.document.model, self.document.annotations).get(
                    name, ""
                )
            )

    def edit_phrases(self) -> None:
        known = self.document.annotations
        prompt = "Your phrases for naming images, one on a line. Each completes “a photo of”."
        text, accepted = QInputDialog.getMultiLineText(
            self.window, "Phrases", prompt, "\n".join(known.phrases)
        )
        if accepted:
            self.document.annotate("Change the phrases", known.with_phrases(text.splitlines()))
            self.studio.studying.find_words()

    def toggle_expected(self, subject: str) -> None:
        known = self.document.annotations
        if subject in known.expected:
            self.document.annotate("Stop expecting", known.expecting([subject], None))
            return
        prompt = "Why is this no fault? For example: zebras are black and white."
        reason, accepted = QInputDialog.getText(self.window, "Expected", prompt)
        if accepted and reason.strip():
            known = self.document.annotations.expecting([subject], reason.strip())
            self.document.annotate("Expect", known)
        elif accepted:
            self.say("Nothing was changed, as no reason was given.")

    def expect_column(self, name: str) -> None:
        assert self.document.audit
        found = self.document.audit.checks.findings
        findings = [each.id for each in found if (each.kind, each.name) == (ATTRIBUTE.kind, name)]
        known = self.document.annotations.expecting(findings, "It is another name for the label")
        self.document.annotate("Expect", known)

    def _seek(self, name: str, known: Annotations) -> None:
        self.document.annotate("Point at a mark", known)
        self.studio.studying.audit(then=lambda: self.document.go(Link("Audit", title=name)))
