"""Slices, selections and drift in words."""

from collections.abc import Iterator, Sequence

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.columns import spans_categories
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.dataset import is_added
from bovw_studio.datasets.edits import Edits
from bovw_studio.explore.collection import Tally, selection_tallies
from bovw_studio.explore.drift import MIN_IMAGES, Drift
from bovw_studio.reliance.slices import Slice
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, named

SLICE = "slice:"
"""Begins the subject of a slice in the summary. Its position follows."""


def any_of(words: Sequence[str]) -> str:
    """Join phrases, as in "the ocean, a beach or water"."""
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def slice_title(found: Slice) -> str:
    """Name a slice, by its words if it has any."""
    if found.has_wrong_labels:
        return f"{found.category}, but they look like {found.taken_for}"
    if found.words:
        return f"{found.category}, showing {any_of(found.words)}"
    return f"{found.category}, of a kind taken for {found.taken_for}"


def slice_item(number: int, found: Slice) -> SummaryItem:
    """Describe a slice for the summary. It has no say in the level."""
    own, other = named(found.category), named(found.taken_for)
    text = (
        f"The model is right on {found.accuracy:.0%} of these {len(found.rows):,} images, and on "
        f"{found.rest_accuracy:.0%} of the {len(found.rest):,} other images of {own}."
    )
    if found.has_wrong_labels:
        text += f" Most of its mistakes here are typical of {other}, so their labels may be wrong."
        advice = "Look at them, and relabel those that are wrong."
    else:
        if found.words:  # Otherwise the title says so.
            text += f" It mostly takes them for {other}."
        advice = f"Check their labels. Then collect more images of {own} like these, and add them."
    title = f"{slice_title(found)}: {found.accuracy:.0%}, against {found.rest_accuracy:.0%}"
    return SummaryItem(f"{SLICE}{number}", "none_found", title, text, advice, "")


def selection_sentence(chosen: Tally, rest: Tally) -> str:
    """Give a selection's size, and its accuracy beside that of the rest."""
    size = counted(chosen.images, "image")
    if chosen.accuracy is None:
        return f"{size}."
    of = "" if chosen.judged == chosen.images else f", {chosen.judged:,} of them scored"
    others = "" if rest.accuracy is None else f", against {rest.accuracy:.0%} of the rest"
    return f"{size}{of}: {chosen.accuracy:.0%} right{others}."


def words_sentence(words: Sequence[str]) -> str:
    """Say what sets some images apart, or that nothing does."""
    if not words:
        return "No phrase sets these apart clearly enough."
    return f"More than the others, these show {any_of(words)}."


def drift_sentence(drift: Drift) -> str:
    """Say whether a batch differs from the test images, and how."""
    if drift.images < MIN_IMAGES:
        return f"It takes {MIN_IMAGES} new images to tell whether they have drifted."
    if not drift:
        return "As a whole, the new images do not clearly differ from the test images."
    lines = ["The new images have drifted."]
    if novel := drift.novel:
        lines.append(
            f"{novel.now:.0%} are unlike anything in training, against {novel.usual:.0%} of the test images."
        )
    if mix := drift.mix:
        lines.append(
            f"{mix.now:.0%} are taken for {named(drift.category)}, against {mix.usual:.0%}."
        )
    if drift.looks:
        lines.append(f"They are {listed(drift.looks)}.")
    if drift.separability:
        lines.append(
            "Even within a category, their features tell them from the test images in "
            f"{drift.separability:.0%} of pairs."
        )
    return " ".join(lines)


def named_selections(study: Study, model: str, known: Annotations) -> dict[str, str]:
    """Give the model's accuracy on each selection that the user has named, by that name."""
    sentences = {}
    for name, tallies in selection_tallies(study, model, known.selections).items():
        is_tested = spans_categories(study.dataset, study.dataset.among(known.selections[name]))
        why = (
            ""
            if is_tested
            else " It is nearly all of one category, so it cannot be tested as a shortcut."
        )
        sentences[name] = f"Your selection “{name}” has {selection_sentence(*tallies)}{why}"
    return sentences


def retraining_lines(before: Study, after: Study, edits: Edits) -> Iterator[str]:
    """Say what a retraining could not use, and which of the user's models it leaves as they were."""
    wanted = len(after.source.added) + sum(is_added(each.path) for each in after.source.skipped)
    if used := len(after.dataset.added):
        yield f"Training has {counted(used, 'image')} that you added."
    if wanted > used:
        yield f"It leaves out {counted(wanted - used, 'added image')}. The study's notes say why."
    own = edits.apply(after.source).with_added(())
    tested = set(after.categories)
    if absent := sum(
        e.category in tested and e.path not in after.dataset.positions for e in own.entries
    ):
        yield f"It lacks {counted(absent, 'image')} that an earlier study left out, until a new run."
    if yours := list(before.set_ups):
        yield f"It does not retrain {listed(yours)}. Train that on a cleaned copy, and add it again."
