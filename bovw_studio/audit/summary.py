"""The audit's answer: whether the score can be trusted, why, what to do, and what is not known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bovw_studio.audit.annotations import Annotations
from bovw_studio.audit.audit import Audit, Case
from bovw_studio.audit.baselines import SEES, Baseline
from bovw_studio.audit.kinds import ATTRIBUTE, BACKDROP
from bovw_studio.audit.repair import DUPLICATES, SUSPECTS
from bovw_studio.audit.sentences import (
    baseline_sentence,
    exceptions_sentence,
    fact,
    missing_checks,
    named,
    shift_sentence,
)
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, uncapitalised

Level = Literal["shortcuts", "caution", "none_found"]
LEVELS: dict[Level, str] = {
    "shortcuts": "Shortcuts found",
    "caution": "Take care",
    "none_found": "None found",
}
"""The gravest first."""
SHIFTS, GROUPS = "shifts", "groups"
MOST_OF_THE_WAY = 0.5
MANY_SUSPECTS = 0.02
"""Of all images. A few strong suspects turn up among any labels."""
FEW_IMAGES = 0.25
"""A baseline whose interval is wider than this could have missed a strong shortcut."""


@dataclass(frozen=True)
class Point:
    subject: str
    """The id of a finding or a baseline, or DUPLICATES, SUSPECTS, SHIFTS or GROUPS."""
    level: Level
    title: str
    text: str
    advice: str
    clause: str
    """For the summary's sentence, as in "the model relies on corner wedges"."""


@dataclass(frozen=True)
class Summary:
    level: Level
    sentence: str
    points: tuple[Point, ...]
    """The gravest first."""
    checked: tuple[str, ...]
    """What was looked at and gave no cause for care, and what the user expects."""
    not_checked: tuple[str, ...]
    after_repair: tuple[str, ...]
    """How much of each blind baseline is left."""


def summarise(
    study: Study, audit: Audit, known: Annotations, before: Audit | None = None
) -> Summary:
    """`before` is the audit of the study that this one repairs."""
    expected = known.expected
    found = [
        *_findings(study, audit, expected),
        *_baselines(study, audit, expected),
        *_leaks(study, audit),
        *_shifts(audit),
        *_suspects(study, audit),
    ]
    # A finding that the model does without is the least urgent of all.
    points = sorted(found, key=lambda p: (list(LEVELS).index(p.level), p.advice == _HARMLESS))
    gaps = what_it_lacks(study, audit, known)
    level = points[0].level if points else "caution" if gaps else "none_found"
    return Summary(
        level,
        _sentence(level, points),
        tuple(points),
        tuple(_checked(study, audit, expected, {point.subject for point in points})),
        (*gaps, *_not_checked(study, audit, known)),
        tuple(_after_repair(audit, before)) if before else (),
    )


def what_it_lacks(study: Study, audit: Audit, known: Annotations) -> list[str]:
    """Why the audit should be brought up to date, if it should."""
    behind = "Marks or words have changed since this audit." * (not audit.follows(study, known))
    return list(filter(None, [missing_checks(audit), behind]))


def model_accuracy(study: Study, audit: Audit) -> float:
    """Per class, on the test images. Release 1.0.0 did not measure it for its binary models."""
    return study.accuracies.get(audit.classifier, study.most_accurate).per_class


def _sentence(level: Level, points: list[Point]) -> str:
    clauses = list(dict.fromkeys(point.clause for point in points if point.level == level))
    because = "; ".join(clauses[:3]) + "; and more" * (len(clauses) > 3)
    if level == "shortcuts":
        return f"This score may not hold on new images: {because}."
    if level == "caution":
        return f"Read this score with care: {because or 'the audit is not complete'}."
    return "These checks found no shortcut. That does not prove that there is none."


_HARMLESS = "Nothing is urgent. Test any other model that you train on these images."
_NO_REPAIR = "Repair it and retrain, or mark it as expected if it belongs to the subject."


def _findings(study: Study, audit: Audit, expected: Mapping[str, str]) -> Iterator[Point]:
    for cause, all_cases in audit.by_cause().items():
        cases = [case for case in all_cases if case.finding.id not in expected and _matters(case)]
        if not cases:
            continue
        first, verdict, what = (
            cases[0].finding,
            cases[0].proof.verdict,
            f"the {uncapitalised(cause)}",
        )
        alike = [named(case.finding.category) for case in cases if case.proof.verdict == verdict]
        rest = len(cases) - len(alike)
        where = f"for {listed(alike, 3)}"
        clause, judged = {
            "relied_on": (f"the model relies on {what}", f"The model relies on it {where}."),
            "undecided": (
                f"the model may rely on {what}",
                f"Whether the model relies on it is undecided {where}.",
            ),
            "not_relied_on": (
                f"a category can be told by {what}",
                f"This model does without it {where}.",
            ),
        }[verdict]
        sentences = [
            fact(first),
            judged,
            exceptions_sentence(study, audit, first) if first.has_exceptions else "",
            f"It goes with {counted(rest, 'more category', 'more categories')}." * bool(rest),
        ]
        advice = {
            BACKDROP.kind: "Check in Inspect that the subject was found. Then repair and retrain.",
            ATTRIBUTE.kind: "Judge the model by its worst group, and collect more exceptions.",
        }.get(first.kind, _NO_REPAIR)
        yield Point(
            first.id,
            "shortcuts" if verdict == "relied_on" else "caution",
            cause,
            " ".join(filter(None, sentences)),
            _HARMLESS if verdict == "not_relied_on" else advice,
            clause,
        )


def _matters(case: Case) -> bool:
    return case.finding.is_associated or case.proof.verdict == "relied_on"


_PARTLY = "This explains only part of the score. Look at the categories that it knows best."
_BASELINE_ADVICE = {
    "file": "The categories seem to come from different sources. Collect each from all of them.",
    "rim": "Look along the edges, and point at any mark there. In a scene, the rim may be the subject.",
    "backdrop": "Collect each category on other backdrops, or repair a finding of backdrops.",
}


def _baselines(study: Study, audit: Audit, expected: Mapping[str, str]) -> Iterator[Point]:
    model = model_accuracy(study, audit)
    for name, baseline in sorted(audit.baselines.items(), key=lambda pair: -pair[1].reach(model)):
        if baseline.is_above_chance and name not in expected:
            is_grave = baseline.reach(model) >= MOST_OF_THE_WAY
            yield Point(
                name,
                "shortcuts" if is_grave else "caution",
                f"The {name} alone",
                baseline_sentence(name, baseline, model),
                _BASELINE_ADVICE[name] if is_grave else _PARTLY,
                "a model that cannot see the subject "
                + ("can tell the categories apart" if is_grave else "beats guessing"),
            )


def _leaks(study: Study, audit: Audit) -> Iterator[Point]:
    split, entries = study.design.split, study.dataset.entries
    mixed = sum(copies.crosses_classes for copies in audit.copies)
    sides = [{entries[row].group for row in np.flatnonzero(s)} for s in (split.train, split.test)]
    crossing = len((sides[0] & sides[1]) - {None})
    if audit.leak.images or mixed:
        conflicts = f"Labels differ within {counted(mixed, 'set')} of copies." * bool(mixed)
        yield Point(
            DUPLICATES,
            "caution",
            "Leaked copies" if audit.leak.images else "Copies with different labels",
            f"{audit.leak.sentence} {conflicts}".strip(),
            "Repair the duplicates and retrain.",
            f"training holds a copy of {counted(audit.leak.images, 'test image')}"
            if audit.leak.images
            else "copies of one image have different labels",
        )
    if crossing:
        yield Point(
            GROUPS,
            "caution",
            "Leaked groups",
            f"The dataset's own split puts {counted(crossing, 'group')}, such as a patient, on both "
            "sides. A model can then score by knowing the group.",
            "Split the dataset again, with each group on one side.",
            "groups lie on both sides of the split",
        )


def _shifts(audit: Audit) -> Iterator[Point]:
    if audit.shifts:
        more = len(audit.shifts) - 1
        yield Point(
            SHIFTS,
            "caution",
            "The test images differ",
            shift_sentence(audit.shifts[0])
            + f" They differ in {counted(more, 'more way')}." * bool(more),
            "Check that the test images, and not the training ones, are like those you will meet.",
            "the test images differ from the training images",
        )


def _suspects(study: Study, audit: Audit) -> Iterator[Point]:
    strong = sum(suspect.is_strong for suspect in audit.suspects)
    if strong > max(1, MANY_SUSPECTS * len(study.dataset.entries)):
        yield Point(
            SUSPECTS,
            "caution",
            "Suspect labels",
            f"A model that had not seen them is sure that {counted(strong, 'image')} "
            "have the wrong label. Some are only hard.",
            "Look through them, and relabel those that are wrong.",
            f"{strong:,} labels look wrong",
        )


def _checked(
    study: Study, audit: Audit, expected: Mapping[str, str], raised: set[str]
) -> Iterator[str]:
    if quiet := [name for name, each in audit.baselines.items() if not each.is_above_chance]:
        yield f"No better than guessing: a model that sees only the {listed(quiet).replace(' and ', ' or ')}."
    if not any(case.finding.is_associated for case in audit.cases):
        yield "None of the traits that were checked goes with a category."
    for name, seen in audit.sightings.items():
        if not any(case.finding.name == name and _matters(case) for case in audit.cases):
            count = counted(len(seen.rows), "image")
            yield f"The mark “{name}” is in {count}, and was not shown to go with a category."
    if DUPLICATES not in raised:
        yield "No test image is a copy of a training image."
    if SUSPECTS not in raised:
        strong = sum(suspect.is_strong for suspect in audit.suspects)
        yield f"Strongly suspect labels: {strong:,} of {len(study.dataset.entries):,}."
    titles = {each.id: f"{each.cause} in {named(each.category)}" for each in audit.findings}
    titles |= {name: f"The {name} alone" for name in audit.baselines}
    for subject, reason in expected.items():
        if subject in titles:
            yield f"{titles[subject]} is expected: {reason}"


def _not_checked(study: Study, audit: Audit, known: Annotations) -> Iterator[str]:
    if not audit.backdrops:
        yield "Backdrops, which need a study with preset learned."
    if audit.survey.blind and not audit.baselines:
        yield "Blind baselines, since there are too few training images to hold any out."
    if any(_is_rough(baseline) for baseline in audit.baselines.values()):
        yield "With so few images, a blind baseline could have missed even a strong shortcut."
    if not study.attributes.used:
        yield "Hospitals, devices, dates and the like. Add them as columns of a label table."
    for name, why in study.attributes.left_out.items():
        yield f"The column “{name}”, as {why}."
    for name in known.marks:
        if name not in audit.sightings and known.marks[name].words_key not in ("", study.words_key):
            yield f"The mark “{name}”, which is made of another study's words."
    yield "Marks that move about or lie on the subject, unless you point at one."
    yield "Copies that were cropped or turned."


def _is_rough(baseline: Baseline) -> bool:
    low, high = baseline.held_out.interval
    return not baseline.is_above_chance and high - low > FEW_IMAGES


def _after_repair(audit: Audit, before: Audit) -> Iterator[str]:
    for name in SEES:
        if name in before.baselines and name in audit.baselines:
            old, new = before.baselines[name], audit.baselines[name]
            was, now = (each.held_out.mean_class_accuracy for each in (old, new))
            gain, chance = was - old.held_out.chance, new.held_out.chance
            left = "It is not clearly above chance"
            if new.is_above_chance:
                share = max(0, now - chance) / gain if old.is_above_chance and gain > 0 else None
                left = (
                    "That is new"
                    if share is None
                    else f"{share:.0%} of its gain over guessing is left"
                )
            yield (
                f"The {name} alone was right {was:.0%} of the time, and now {now:.0%}, where "
                f"guessing gives {chance:.0%}. {left}."
            )
