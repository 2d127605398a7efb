"""What copies and groups do to a model's score, in the summary's words."""

from collections.abc import Iterator

from bovw_studio.checks.copies import Duplicates, NearCopies
from bovw_studio.checks.groups import NEW_SPLIT, SOME_POINTS, Groups
from bovw_studio.checks.hidden_groups import HiddenGroups
from bovw_studio.checks.summary_item import Level, SummaryItem
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.leaks import (
    NEGLIGIBLE_SHARE,
    Inflation,
    hidden_groups_in,
    leaked_images,
    leaked_share,
)
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed

_CAUSES = {
    Duplicates.tag: ("copies", "a copy"),
    NearCopies.tag: ("near-copies", "a near-copy"),
    Groups.tag: ("groups", "the group, such as the patient,"),
    HiddenGroups.tag: ("hidden groups", "the hidden group"),
}
"""By the tag of a check: what it finds, and what training then holds of a test image."""
_REVIEW = "Decide on them in Review, or repair the duplicates and retrain."
_IF_SUBTYPES = (
    "If the groups are subtypes that new images share, such as breeds, say so (--subtypes)."
)


def leak_level(inflation: Inflation | None, share: float, model: str) -> Level:
    """Judge a leak that touches this `share` of the test images, for the audited model."""
    if share <= NEGLIGIBLE_SHARE:
        return "none_found"
    if not inflation or inflation.model != model:
        return "caution"
    if inflation.is_clear:
        return "shortcuts"
    is_negligible = inflation.size <= NEGLIGIBLE_SHARE and inflation.interval[1] < SOME_POINTS
    return "none_found" if is_negligible else "caution"


def leak_items(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    """Yield the causes for care that come from the split."""
    return (item for item in _weighed(study, audit) if item.level != "none_found")


def leaks_checked(study: Study, audit: Audit, raised: set[str]) -> Iterator[str]:
    """Yield the lines under "Also checked", but for the subjects that an item has `raised`."""
    items, hidden = list(_weighed(study, audit)), hidden_groups_in(audit.checks)
    if hidden.groupings or not audit.random_split:  # Otherwise its item counts the copies.
        yield _copies(study, audit)
    if hidden.groupings and hidden.tag not in {*raised, *(item.subject for item in items)}:
        yield hidden.sentence
    yield from (item.text for item in items if item.level == "none_found")


def _weighed(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    """Yield an item for each matter. One that costs next to nothing has the level `none_found`."""
    items = _leak(study, audit), _random_split(study, audit), _conflicts(study, audit)
    return filter(None, items)


def _leak(study: Study, audit: Audit) -> SummaryItem | None:
    """Leaks overlap, so all share one figure, under the name of the widest."""
    leaked = leaked_images(study.design, audit.checks)
    counts = {tag: int(own.sum()) for tag, own in leaked.items() if own.any()}
    if not counts:
        return None
    subject, inflation = max(counts, key=counts.__getitem__), audit.inflation
    share, what = leaked_share(study.design, leaked), _CAUSES[subject][0]
    held = [f"{_CAUSES[tag][1]} of {counted(n, 'test image')}" for tag, n in counts.items()]
    text = f"{_size_of_leak(study, audit, share)} Training holds {listed(held)}."
    advice = _REVIEW if counts.keys() == {Duplicates.tag} else NEW_SPLIT
    if subject == HiddenGroups.tag:
        text += f" {hidden_groups_in(audit.checks).sentence}"
        advice += f" {_IF_SUBTYPES}"
    return SummaryItem(
        subject,
        leak_level(inflation, share, audit.classifier),
        f"Leaked {what}",
        text,
        advice,
        f"{what} lie on both sides of the split",
        stake=max(0.0, inflation.size) if inflation else share,
    )


def _size_of_leak(study: Study, audit: Audit, share: float) -> str:
    if not (found := audit.inflation):
        return f"A leak adds at most {_points(share)} of accuracy. Its size cannot be measured."
    how = "with each group kept on one side" if found.is_resplit else "without it"
    figures = f"{found.with_leak:.1%} as split, and {found.without_leak:.1%} {how}."
    if found.model == audit.classifier:
        return f"A leak adds {_gain(found)} to the accuracy: {figures}"
    return (
        f"A leak adds {_gain(found)} to the accuracy of the study's own model, "
        f"{study.classifier(found.model).name}: {figures} {audit.classifier} cannot be trained "
        "again, and too few of its test images are new to tell what it gains."
    )


def _random_split(study: Study, audit: Audit) -> SummaryItem | None:
    if not (found := audit.random_split):
        return None
    advice = (
        "Distrust any score from a random split of these images. For your own training, write a "
        "cleaned copy with a split that has no leaks."
    )
    if (hidden := hidden_groups_in(audit.checks)).groupings:
        subject, title, cause = hidden.tag, hidden.title, hidden.sentence
        advice += f" {_IF_SUBTYPES}"
    else:
        subject = Duplicates.tag if audit.checks.duplicates.sets else NearCopies.tag
        title, cause = "Many copies", _copies(study, audit)
    whose = "" if found.model == audit.classifier else f" of {study.classifier(found.model).name}"
    what = _CAUSES[subject][0]
    return SummaryItem(
        subject,
        "caution" if found.is_clear else "none_found",
        title,
        f"A random split would add {_gain(found)} to the accuracy{whose}, taking it from "
        f"{found.without_leak:.1%} to {found.with_leak:.1%}. {cause} This study keeps them "
        "together, so its score has no such leak.",
        advice,
        f"{what} would flatter a random split",
        stake=max(0.0, found.size),
    )


def _conflicts(study: Study, audit: Audit) -> SummaryItem | None:
    mixed = [each for each in audit.checks.duplicates.sets if each.crosses_classes]
    if not mixed:
        return None
    share = sum(len(each.rows) for each in mixed) / len(study.dataset.entries)
    return SummaryItem(
        Duplicates.tag,
        "caution" if share > NEGLIGIBLE_SHARE else "none_found",
        "Copies with different labels",
        f"Up to {_points(share)} of accuracy rest on pictures that have two labels. Labels differ "
        f"within {counted(len(mixed), 'set')} of copies.",
        _REVIEW,
        "copies of one image have different labels",
        stake=share,
    )


def _copies(study: Study, audit: Audit) -> str:
    checks = {"copies": audit.checks.duplicates, "near-copies": audit.checks.near_copies}
    counts = [
        f"{len(each.rows):,} in {counted(len(each.sets), 'set')} of {what}"
        for what, each in checks.items()
        if each.sets
    ]
    if not counts:
        return "No image was found to be a copy of another."
    return f"Of {len(study.dataset.entries):,} images, there are {listed(counts)}."


def _gain(inflation: Inflation) -> str:
    low, high = (f"{100 * end:z.1f}" for end in inflation.interval)
    size = _points(inflation.size) if inflation.size > 0 else "nothing"
    return f"{size} (95% interval {low} to {high})"


def _points(share: float) -> str:
    return f"{100 * share:z.1f} points"
