"""What copies and groups do to a model's score, in the summary's words."""

from collections.abc import Iterator

from bovw_studio.checks.copies import NearCopies
from bovw_studio.checks.groups import NEW_SPLIT
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.plan import DUPLICATES
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed

MANY_COPIES = 0.1
"""Of all images."""


def copies_in_words(study: Study, audit: Audit) -> str:
    """Say how many copies there are, and what they do or would do to the score."""
    checks = {"copies": audit.checks.duplicates, "near-copies": audit.checks.near_copies}
    counts = [
        f"{len(each.rows):,} in {counted(len(each.sets), 'set')} of {what}"
        for what, each in checks.items()
        if each.sets
    ]
    if not counts:
        return "No image was found to be a copy of another."
    found = f"Of {len(study.dataset.entries):,} images, there are {listed(counts)}."
    leak = audit.random_split
    if audit.leak.images or not leak:
        return f"{found} {audit.leak.sentence()}"
    score = f"mean average precision from {leak.map_without:.3f} to {leak.map_with:.3f}"
    if leak.accuracy_with is not None:
        score = f"accuracy from {leak.accuracy_without:.1%} to {leak.accuracy_with:.1%}"
    return (
        f"{found} This study keeps each set on one side. A random split gave "
        f"{counted(leak.images, 'test image')} a likeness in training, and took "
        f"{study.settings.first_model.name}'s {score}."
    )


def leak_items(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    """Yield the causes for care that come from the split."""
    duplicates = audit.checks.duplicates
    mixed = sum(copies.crosses_classes for copies in duplicates.sets)
    alike = {*duplicates.rows, *audit.checks.near_copies.rows}
    if audit.leak.images or mixed:
        conflicts = f"Labels differ within {counted(mixed, 'set')} of copies." if mixed else ""
        yield SummaryItem(
            DUPLICATES,
            "caution",
            "Leaked copies" if audit.leak.images else "Copies with different labels",
            f"{copies_in_words(study, audit)} {conflicts}".strip(),
            "Decide on them in Review, or repair the duplicates and retrain.",
            f"training holds a copy of {counted(audit.leak.images, 'test image')}"
            if audit.leak.images
            else "copies of one image have different labels",
        )
    elif audit.random_split and len(alike) > MANY_COPIES * len(study.dataset.entries):
        yield SummaryItem(
            DUPLICATES if duplicates.sets else NearCopies.tag,
            "caution",
            "Many copies",
            copies_in_words(study, audit),
            "Distrust any score from a random split of these images. For your own training, write "
            "a cleaned copy with a split that has no leaks.",
            "many images are copies, which would flatter a random split",
        )
    if (leak := audit.near_leak) and audit.leaks_near_copies(study):
        yield SummaryItem(
            NearCopies.tag,
            "caution",
            "Leaked near-copies",
            f"Some images show one scene, as frames of a video do. {leak.sentence('copy or near-copy')}",
            NEW_SPLIT,
            "near-copies lie on both sides of the split",
        )


def leaks_checked(study: Study, audit: Audit, raised: set[str]) -> Iterator[str]:
    """Yield the lines under "Also checked", but for the subjects that an item has `raised`."""
    if DUPLICATES not in raised and (audit.checks.duplicates.sets or NearCopies.tag not in raised):
        yield copies_in_words(study, audit)
    if audit.near_leak and NearCopies.tag not in raised:
        yield audit.near_leak.sentence("copy or near-copy")
