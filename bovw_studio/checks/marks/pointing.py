"""Adding to the user's marks, and correcting their matches."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from bovw_studio.checks.annotations import Annotations, UserMark
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.user_marks import obstacle_in
from bovw_studio.errors import SettingsError
from bovw_studio.features.vocabulary import Vocabulary


def with_example(given: CheckInput, name: str, example: Example, *, fixed: bool) -> Annotations:
    """Return the annotations with a new mark, or with one more example of the mark of this name."""
    if example.obstacle and not fixed:
        raise SettingsError(f"That cannot be sought: {example.obstacle}. Draw it round the mark.")
    if why := obstacle_in(given, mark := UserMark((example,), fixed)):
        raise SettingsError(
            f"That cannot be tested: {why}. Mark it in the study before the repair."
        )
    earlier = _same_sort(given, name, mark)
    others = [e for e in earlier.examples if (e.path, e.box) != (example.path, example.box)]
    shown = _digests(given, [example.path])
    rejected = tuple(digest for digest in earlier.rejected if digest not in shown)
    mark = replace(earlier, examples=(*others, example), rejected=rejected)
    return given.annotations.with_mark(name, mark)


def with_words(given: CheckInput, name: str, words: Sequence[int]) -> Annotations:
    """Return the annotations with a new mark, or with more words for the mark of this name."""
    key = check_words(given, words)
    mark = _same_sort(given, name, UserMark(words=tuple(words), words_key=key))
    every = tuple(sorted({*mark.words, *words}))
    return given.annotations.with_mark(name, replace(mark, words=every))


def name_for_words(known: Annotations, words: Sequence[int]) -> str:
    """Make up a name that no mark has yet, from the first of its words."""
    stem = f"words like {words[0]}" if words[1:] else f"word {words[0]}"
    names = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in known.marks)


def correcting(
    given: CheckInput, name: str, *, reject: Sequence[str] = (), accept: Sequence[str] = ()
) -> Annotations:
    """Return the annotations with these images noted as wrong matches, and as missed ones."""
    mark = given.annotations.marks[name]
    if mark.fixed:
        raise SettingsError(f"“{name}” is the same part of every image, so no match can be wrong.")
    wrong, missed = _digests(given, reject), _digests(given, accept)
    if wrong & missed:
        raise SettingsError("An image cannot be both rejected and accepted.")
    rejected = tuple(sorted({*mark.rejected, *wrong} - missed))
    accepted = tuple(sorted({*mark.accepted, *missed} - wrong))
    return given.annotations.with_mark(name, replace(mark, rejected=rejected, accepted=accepted))


def check_words(given: CheckInput, words: Sequence[int]) -> str:
    """Refuse words that the vocabulary lacks, and return the key that names it."""
    if not (given.encoded and isinstance(given.encoded.features, Vocabulary)):
        raise SettingsError("A study of pixels has no words. For a mark, draw a box instead.")
    if not all(0 <= word < len(given.encoded.features) for word in words):
        raise SettingsError(f"This study's words run from 0 to {len(given.encoded.features) - 1}.")
    return given.encoded.words_key


def _same_sort(given: CheckInput, name: str, new: UserMark) -> UserMark:
    """Return the mark that already has this name, which must be of the same sort, or else the new."""
    if not name.strip():
        raise SettingsError("Give the mark a name, such as “ruler”.")
    earlier = given.annotations.marks.get(name, new)
    if (earlier.fixed, earlier.words_key) != (new.fixed, new.words_key):
        raise SettingsError(f"“{name}” names another sort of mark. Choose a new name.")
    return earlier


def _digests(given: CheckInput, paths: Sequence[str]) -> set[str]:
    entries, positions = given.source.entries, given.source.positions
    return {entries[positions[path]].digest for path in paths if path in positions}
