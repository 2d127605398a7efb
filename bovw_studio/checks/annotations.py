"""What the user has told the audit. It belongs to the project, and serves each of its studies."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from bovw_studio.arrays import require
from bovw_studio.checks.marks.example import Example
from bovw_studio.errors import SettingsError

MAX_NAME = 40

Described = Literal["object", "scene"]
"""What a label is about: a thing in the picture, or the whole picture."""


@dataclass(frozen=True, eq=False)
class UserMark:
    """Something that the user pointed at: by boxes round it, or by its visual words."""

    examples: tuple[Example, ...] = ()
    fixed: bool = False
    """Whether it is the same part of every image, and so is not sought."""
    words: tuple[int, ...] = ()
    words_key: str = ""
    """Of the study whose words these are."""
    rejected: tuple[str, ...] = ()
    """The digests of images that were wrongly matched."""
    accepted: tuple[str, ...] = ()
    """The digests of images that have it, though they scored too low."""

    def __post_init__(self) -> None:
        require(bool(self.examples) != bool(self.words) and min(self.words or [0]) >= 0, "mark")
        require(self.examples or not self.fixed, "mark")


@dataclass(frozen=True)
class Annotations:
    """The user's marks, the findings that they expect, and the words that they have moved."""

    marks: dict[str, UserMark] = field(default_factory=dict)
    """By name."""
    expected: dict[str, str] = field(default_factory=dict)
    """The reason why a finding or a baseline is no fault, by its id."""
    moved_words: dict[str, dict[int, bool]] = field(default_factory=dict)
    """By a study's `words_key`: the words that were moved to the subject (true) or the backdrop."""
    labels_describe: Described | None = None
    """None leaves it to the audit to measure whether the rim is part of the subject."""
    selections: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The digests of some images that are tested as an attribute, by the name that they were given."""
    phrases: tuple[str, ...] = ()
    """The user's own, with which slices, findings and selections may be named too."""

    def with_selection(self, name: str, digests: Iterable[str]) -> "Annotations":
        """Return a copy with these images under this name, or with none, without the name."""
        if not (name.strip() == name and name.isprintable() and 0 < len(name) <= MAX_NAME):
            raise SettingsError(f"Give the images a name of 1 to {MAX_NAME} characters.")
        named = self.selections | {name: tuple(sorted(set(digests)))}
        return replace(self, selections={each: kept for each, kept in named.items() if kept})

    def with_phrases(self, phrases: Iterable[str]) -> "Annotations":
        tidied = (" ".join(each.split()) for each in phrases)
        return replace(self, phrases=tuple(dict.fromkeys(filter(None, tidied))))

    def with_mark(self, name: str, mark: UserMark | None) -> "Annotations":
        """Return a copy with this mark under this name, or with None, without the mark."""
        marks = self.marks | {name: mark}
        return replace(self, marks={each: kept for each, kept in marks.items() if kept})

    def expecting(self, subjects: Iterable[str], reason: str | None) -> "Annotations":
        """Return a copy in which these ids are expected, or with None, are no longer so."""
        reasons = self.expected | dict.fromkeys(subjects, reason)
        return replace(self, expected={each: kept for each, kept in reasons.items() if kept})

    def subject_words(self, words_key: str) -> set[int]:
        """Return the words that the user has put in the subject."""
        return {word for word, is_in in self.moved_words.get(words_key, {}).items() if is_in}

    def moving(self, words_key: str, moved: dict[int, bool]) -> "Annotations":
        words = self.moved_words.get(words_key, {}) | moved
        return replace(self, moved_words=self.moved_words | {words_key: words})
