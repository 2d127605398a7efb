"""The audit's answer: whether the score can be trusted, why, what to do, and what is not known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.overlay import MAX_OVERLAYS
from bovw_studio.checks.baselines import Baseline
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.kinds import MARK
from bovw_studio.checks.marks.user_marks import obstacle_in
from bovw_studio.datasets.copies.thumbnails import ICON_SIDE
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.repair.effect import repair_effect
from bovw_studio.repair.plan import DUPLICATES, SUSPECTS
from bovw_studio.report.sentences import (
    missing_checks,
    named,
)
from bovw_studio.report.summary_items import (
    NEAR_COPIES,
    RELIES_ON,
    REPAIR,
    Level,
    SummaryItem,
    copies_in_words,
    matters,
    summary_items,
)
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, uncapitalised

MANY_WITHOUT_BACKDROP = 0.2
FEW_IMAGES = 0.25
"""A baseline whose interval is wider than this could have missed a strong shortcut."""


@dataclass(frozen=True)
class Summary:
    level: Level
    sentence: str
    points: tuple[SummaryItem, ...]
    """The gravest first, but for a repair that did harm, which leads."""
    checked: tuple[str, ...]
    """What was looked at and gave no cause for care, and what the user expects."""
    not_checked: tuple[str, ...]
    after_repair: tuple[str, ...]
    """What became of the accuracy, the findings and each blind baseline."""


@dataclass(frozen=True)
class Original:
    """The study that another repairs."""

    study: Study
    audit: Audit
    repaired: Sequence[Finding]


def summarise(
    study: Study, audit: Audit, known: Annotations, original: Original | None = None
) -> Summary:
    expected = known.expected
    points, gaps = summary_items(study, audit, expected), what_it_lacks(study, audit, known)
    level = points[0].level if points else "caution" if gaps else "none_found"
    sentence = _sentence(level, points) + _if_guessing(study, audit)
    after_repair = list(_after_repair(audit, original.audit)) if original else []
    effect = original and repair_effect(original.study, study, original.repaired)
    if effect and effect.is_worse:
        advice = "Keep the study from before the repair, or repair less."
        worse = "The repair made the model worse"
        points.insert(0, SummaryItem(REPAIR, "caution", worse, effect.sentence(), advice, ""))
        sentence = f"{worse} on images without the artifact." + (
            "" if level == "none_found" else f" {sentence}"
        )
        level = "caution" if level == "none_found" else level
    elif effect:
        after_repair.insert(0, effect.sentence())
    return Summary(
        level,
        sentence,
        tuple(points),
        tuple(_checked(study, audit, expected, {point.subject for point in points})),
        (*gaps, *_not_checked(study, audit, known)),
        tuple(after_repair),
    )


def what_it_lacks(study: Study, audit: Audit, known: Annotations) -> list[str]:
    """Why the audit should be brought up to date, if it should."""
    behind = "Marks or words have changed since this audit." * (not audit.follows(study, known))
    return list(filter(None, [missing_checks(audit), behind]))


def _sentence(level: Level, points: list[SummaryItem]) -> str:
    clauses = list(dict.fromkeys(point.clause for point in points if point.level == level))
    if relied_on := [
        each.removeprefix(RELIES_ON) for each in clauses if each.startswith(RELIES_ON)
    ]:
        others = (each for each in clauses if not each.startswith(RELIES_ON))
        clauses = [RELIES_ON + listed(relied_on, 3), *others]
    because = "; ".join(clauses if len(clauses) <= 3 else [*clauses[:3], "and more"])
    if level == "shortcuts":
        return f"This score may not hold on new images: {because}."
    if level == "caution":
        return f"Read this score with care: {because or 'the audit is not complete'}."
    return "These checks found no shortcut. That does not prove that there is none."


def _if_guessing(study: Study, audit: Audit) -> str:
    """A model that has learned nothing relies on nothing, which is no comfort."""
    accuracy = study.accuracies.get(audit.classifier)
    if accuracy and accuracy.per_class_interval[0] <= 1 / np.count_nonzero(
        study.design.test_counts
    ):
        return f" The model itself is not clearly above guessing, at {accuracy.per_class:.0%} per class."
    return ""


def _checked(
    study: Study, audit: Audit, expected: Mapping[str, str], raised: set[str]
) -> Iterator[str]:
    if quiet := [name for name, baseline in audit.baselines.items() if _is_quiet(baseline)]:
        yield f"Blind baselines that are not clearly above chance: {listed(quiet)}."
    if not any(case.finding.is_associated for case in audit.cases):
        yield "None of the traits that were checked goes with a category."
    for name, seen in audit.mark_matches.items():
        cases = _cases_of_mark(audit, name)
        if not seen.mark.fixed and not len(seen.rows):
            yield f"The mark “{name}” is in none of this study's images."
        elif any(matters(study, audit, case) for case in cases):
            continue
        elif not seen.mark.fixed:
            count = counted(len(seen.rows), "image")
            yield f"The mark “{name}” is in {count}, and was not shown to go with a category."
        elif all(case.evidence.verdict == "not_relied_on" for case in cases):
            yield f"The model does without the part “{name}”."
    if DUPLICATES not in raised and (audit.copies or NEAR_COPIES not in raised):
        yield copies_in_words(study, audit)
    if audit.near_leak and NEAR_COPIES not in raised:
        yield audit.near_leak.sentence("copy or near-copy")
    if SUSPECTS not in raised:
        strong = sum(suspect.is_strong for suspect in audit.suspects)
        yield f"Strongly suspect labels: {strong:,} of {len(study.dataset.entries):,}."
    titles = {each.id: f"{each.cause} in {named(each.category)}" for each in audit.findings}
    titles |= {name: f"The {name} alone" for name in audit.baselines}
    for subject, reason in expected.items():
        if subject in titles:
            yield f"{titles[subject]} is expected: {reason}"


def _not_checked(study: Study, audit: Audit, known: Annotations) -> Iterator[str]:
    yield from _own_models_not_checked(study, audit)
    yield from _backdrops_not_checked(study, audit)
    if audit.survey.blind and not audit.baselines:
        yield "Blind baselines, since there are too few training images to hold any out."
    if any(_is_rough(baseline) for baseline in audit.baselines.values()):
        yield "With so few images, a blind baseline could have missed even a strong shortcut."
    if not study.attributes.used:
        yield "Hospitals, devices, dates and the like. Add them as columns of a label table."
    for name, why in study.attributes.left_out.items():
        yield f"The column “{name}”, as {why}."
    for name, mark in known.marks.items():
        verdicts = {case.evidence.verdict for case in _cases_of_mark(audit, name)}
        if why := obstacle_in(study, mark):
            yield f"The mark “{name}”, as {why}."
        elif mark.fixed and "undecided" in verdicts and "relied_on" not in verdicts:
            yield f"Whether the model relies on the part “{name}”, which is undecided."
    if len(audit.survey.marks["overlay"].variant_names) >= MAX_OVERLAYS:
        yield f"Watermarks beyond the first {MAX_OVERLAYS} that were found."
    yield "Marks that move about or lie on the subject, unless you point at one."
    if any(max(entry.rows, entry.columns) <= ICON_SIDE for entry in study.dataset.entries):
        yield f"Cropped, tilted or dimmed copies of images of {ICON_SIDE} px or less."


def _own_models_not_checked(study: Study, audit: Audit) -> Iterator[str]:
    for name, set_up in study.set_ups.items():
        if set_up.is_near_chance:
            yield f"What {name} relies on, since it is not clearly better than guessing."
        elif set_up.origin == "table":
            yield f"What {name} relies on in the pixels, which takes the model and not its table."
        elif name not in audit.verdicts:
            yield f"What {name} relies on, which has not been tested."
        if not set_up.split:
            yield f"Whether {name} was trained on the test images. Its figures are honest only if not."
    if audit.label_checker(study) in study.set_ups:
        yield (
            f"The labels of images that {audit.classifier} was trained on, or has no score for. "
            "The study's own models check all labels."
        )


def _backdrops_not_checked(study: Study, audit: Audit) -> Iterator[str]:
    if not audit.backdrops:
        yield "Backdrops, which need a study with preset learned."
        return
    baseline, lacking = audit.baselines.get("backdrop"), (audit.backdrops.suggested < 0).mean()
    if not baseline:
        yield "Backdrops, since too few images have any beside their subject."
    elif baseline.is_confounded:
        yield "Backdrops, since the subject's place and shape alone tell the categories as well."
    elif lacking > MANY_WITHOUT_BACKDROP:
        yield f"The backdrops of {lacking:.0%} of the images, where none was told from the subject."
    if names := [named(study.categories[at]) for at in audit.backdrops.unsegmented]:
        yield (
            f"Backdrops, where part of the subject seems to be taken for one: in {listed(names)}. "
            + "Look in Inspect, and move those words to the subject." * (not study.design.treatment)
        ).strip()


def _cases_of_mark(audit: Audit, name: str) -> list[Case]:
    return [
        case for case in audit.cases if (case.finding.kind, case.finding.name) == (MARK.kind, name)
    ]


def _is_quiet(baseline: Baseline) -> bool:
    return not (baseline.is_above_chance or baseline.is_doubtful or baseline.is_confounded)


def _is_rough(baseline: Baseline) -> bool:
    low, high = baseline.held_out.interval
    return _is_quiet(baseline) and high - low > FEW_IMAGES


def _after_repair(audit: Audit, before: Audit) -> Iterator[str]:
    earlier = {finding.id for finding in before.findings}
    if new_findings := [each for each in audit.findings if each.id not in earlier]:
        names = [f"{uncapitalised(each.cause)} in {named(each.category)}" for each in new_findings]
        yield f"The audit before the repair did not find {listed(names)}."
    for name, old in before.baselines.items():
        was = f"The {name} alone was right {old.held_out.mean_class_accuracy:.0%} of the time"
        if not (new := audit.baselines.get(name)):
            yield f"{was}. Too little of it is left to measure."
            continue
        now = new.held_out
        figures = (
            f"{was}, and now {now.mean_class_accuracy:.0%}, where guessing gives {now.chance:.0%}."
        )
        if new.is_confounded:
            yield f"{figures} The shape of the subject's box explains that."
        elif old.is_above_chance and old.held_out.gain > 0:
            share = max(0, now.gain) / old.held_out.gain
            yield f"{figures} {share:.0%} of its gain over guessing is left."
        elif new.is_above_chance:
            yield f"{figures} The repair has made a new shortcut."
