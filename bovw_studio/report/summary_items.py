"""The causes for care that an audit found, each with its level, its words and its advice."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from bovw_studio.checks.findings import Finding
from bovw_studio.checks.kinds import ATTRIBUTE, BACKDROP
from bovw_studio.reliance.ablation_result import Verdict
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.reliance.leaks import crossing_groups
from bovw_studio.repair.plan import DUPLICATES, SUSPECTS
from bovw_studio.report.sentences import (
    baseline_sentence,
    exceptions_sentence,
    fact,
    named,
    shift_sentence,
    suspects_sentence,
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
SHIFTS, GROUPS, NEAR_COPIES, UNTESTED = "shifts", "groups", "near_copies", "untested"
REPAIR, LABEL_ORDER, LISTED_TWICE = "repair", "label_order", "listed_twice"
RELIES_ON = "the model relies on "
"""Opens the clauses that the summary joins into one."""
MOST_OF_THE_WAY = 0.5
MANY_COPIES = 0.1
"""Of all images."""
MANY_SUSPECTS = 0.02
"""Of all images. A few strong suspects turn up among any labels."""


@dataclass(frozen=True)
class SummaryItem:
    subject: str
    """The id of a finding or a baseline, or a constant such as DUPLICATES or SHIFTS."""
    level: Level
    title: str
    text: str
    advice: str
    clause: str
    """For the summary's sentence, as in "the model relies on corner wedges"."""
    is_urgent: bool = True
    """False for a finding that this model does without."""


def summary_items(study: Study, audit: Audit, expected: Mapping[str, str]) -> list[SummaryItem]:
    """The gravest first."""
    found = [
        *_label_orders(study),
        *_failed_models(audit),
        *_findings(study, audit, expected),
        *_baselines(study, audit, expected),
        *_leaks(study, audit),
        *_near_copies(study, audit),
        *_shifts(audit),
        *_suspects(study, audit),
    ]
    return sorted(found, key=lambda point: (list(LEVELS).index(point.level), not point.is_urgent))


def model_accuracy(study: Study, audit: Audit) -> float:
    """Per class, on the test images. Release 1.0.0 did not measure it for its binary models."""
    return study.accuracies.get(audit.classifier, study.most_accurate).per_class


def matters(study: Study, audit: Audit, case: Case) -> bool:
    """It goes with its category, or the model on show or one of the user's relies on it."""
    models = {audit.classifier, *study.set_ups} & audit.verdicts.keys()
    verdicts = [audit.verdicts[name].ablations[case.finding.id].verdict for name in models]
    return case.finding.is_associated or "relied_on" in verdicts


def _label_orders(study: Study) -> Iterator[SummaryItem]:
    for name, set_up in study.set_ups.items():
        if set_up.better_order:
            yield SummaryItem(
                LABEL_ORDER,
                "caution",
                f"The labels of {name} are out of order",
                set_up.better_order.sentence,
                "Correct the list of labels wherever the model is used, and add the model again.",
                f"the labels of {name} seem to be out of order",
            )


def _failed_models(audit: Audit) -> Iterator[SummaryItem]:
    for name, verdicts in audit.verdicts.items():
        if verdicts.failure:
            yield SummaryItem(
                UNTESTED,
                "caution",
                f"{name} could not be tested",
                verdicts.failure,
                "The experiments paint parts of an image in one colour. Mend the model so that it "
                "can score such an image, and add it again.",
                f"the model {name} could not be tested",
            )


_FINDING_ADVICE = {
    BACKDROP.kind: "If what was taken for backdrop holds part of the subject, move its words in Inspect. "
    "Otherwise collect each category on other backdrops, or try cutting out the subjects.",
    ATTRIBUTE.kind: "Judge the model by its worst group, and collect more exceptions. If the "
    "column is only another name for the label, or causes it, mark the column as expected.",
}
_USUAL_ADVICE = "Repair it and retrain, or mark it as expected if it belongs to the subject."
_HARMLESS = "Nothing is urgent. Test any other model that you train on these images."


def _findings(study: Study, audit: Audit, expected: Mapping[str, str]) -> Iterator[SummaryItem]:
    """One point for each cause, about the categories that share its gravest verdict."""
    for cause, all_cases in audit.by_cause().items():
        unexpected = [case for case in all_cases if case.finding.id not in expected]
        cases = [case for case in unexpected if matters(study, audit, case)]
        if not cases:
            continue
        first, verdict = cases[0].finding, cases[0].evidence.verdict
        alike = [named(case.finding.category) for case in cases if case.evidence.verdict == verdict]
        clause, judged = _verdict_in_words(first, verdict, listed(alike, 3))
        sentences = [fact(first), judged]
        if obstacle := cases[0].evidence.obstacle:
            sentences[-1] = f"{judged.removesuffix('.')}: {obstacle}."
        if first.has_exceptions:
            sentences.append(exceptions_sentence(study, audit, first))
        sentences.append(of_others := _of_other_models(study, audit, cases))
        if of_others and verdict != "relied_on":
            clause = f"a model of yours relies on the {uncapitalised(cause)}"
        if rest := len(cases) - len(alike):
            sentences.append(f"The list has {counted(rest, 'more finding')} of this kind.")
        is_urgent = verdict != "not_relied_on" or bool(of_others)
        yield SummaryItem(
            first.id,
            "shortcuts" if verdict == "relied_on" or of_others else "caution",
            cause,
            " ".join(filter(None, sentences)),
            _FINDING_ADVICE.get(first.kind, _USUAL_ADVICE) if is_urgent else _HARMLESS,
            clause,
            is_urgent,
        )


def _of_other_models(study: Study, audit: Audit, cases: list[Case]) -> str:
    """Those of the user's that rely on this cause, where another model is on show."""
    sentences = []
    for name in study.set_ups:
        if name != audit.classifier and name in audit.verdicts:
            ablations = audit.verdicts[name].ablations
            relied = [c.finding for c in cases if ablations[c.finding.id].verdict == "relied_on"]
            if categories := listed([named(finding.category) for finding in relied], 3):
                sentences.append(f"Your model {name} relies on it for {categories}.")
    return " ".join(sentences)


def _verdict_in_words(finding: Finding, verdict: Verdict, categories: str) -> tuple[str, str]:
    """As a clause, and as a sentence."""
    what = f"the {uncapitalised(finding.cause)}"
    if verdict == "not_relied_on":
        return f"a category can be told by {what}", f"This model does without it for {categories}."
    if verdict == "undecided":
        return f"the model may rely on {what}", f"Its verdict is undecided for {categories}."
    if finding.kind == BACKDROP.kind:
        # The experiment is sound, but where the subject ends is only the network's guess.
        return (
            f"{RELIES_ON}what seems to be the backdrop",
            f"The model relies on it for {categories}, unless part of the subject was taken for it.",
        )
    if finding.kind == ATTRIBUTE.kind:  # It is compared and not changed, which cannot show a cause.
        return (
            f"the model's scores follow {what}",
            f"The model's scores follow it for {categories}.",
        )
    return RELIES_ON + what, f"The model relies on it for {categories}."


_PARTLY = "This explains only part of the score. Look at the categories that it knows best."
_PART_IT = "In Inspect, move the words that lie on the subject to its side, and audit again."
_PART_IT_BEFORE = (
    "Compare the model's accuracy on typical images and on exceptions, before and after the repair."
)
_BASELINE_ADVICE = {
    "file": "The categories seem to come from different sources. Collect each from all of them.",
    "rim": "Look along the edges, and point at any mark there. In a scene, the rim may be the subject.",
    "backdrop": "Collect each category on other backdrops, or try cutting out the subjects.",
}


def _baselines(study: Study, audit: Audit, expected: Mapping[str, str]) -> Iterator[SummaryItem]:
    model = model_accuracy(study, audit)
    for name, baseline in sorted(audit.baselines.items(), key=lambda pair: -pair[1].reach(model)):
        if name in expected or not (baseline.is_above_chance or baseline.is_doubtful):
            continue
        level: Level = "caution"
        text, sees = baseline_sentence(name, baseline, model), "cannot see the subject"
        if name == "backdrop" and _saw_subjects(study, audit):
            text += " It seems to have seen part of the subject too, which would explain that."
            sees, does, advice = "may see part of the subject", "beats guessing", _PART_IT
            advice = _PART_IT_BEFORE if study.design.treatment else advice
        elif baseline.reach(model) >= MOST_OF_THE_WAY:
            level, does, advice = (
                "shortcuts",
                "can tell the categories apart",
                _BASELINE_ADVICE[name],
            )
        elif baseline.is_doubtful:
            does, advice = "may beat guessing", "Add images from more sources, and audit again."
        else:
            does, advice = "beats guessing", _PARTLY
        yield SummaryItem(
            name, level, f"The {name} alone", text, advice, f"a model that {sees} {does}"
        )


def _saw_subjects(study: Study, audit: Audit) -> bool:
    return bool(audit.backdrops and audit.backdrops.is_mostly_unsegmented(study.categories))


_NEW_SPLIT = "Write a cleaned copy with a split that has no leaks."


def copies_in_words(study: Study, audit: Audit) -> str:
    """How many there are, and what they do or would do to the score."""
    counts = [
        f"{sum(len(each.rows) for each in sets):,} in {counted(len(sets), 'set')} of {what}"
        for what, sets in {"copies": audit.copies, "near-copies": audit.near_copies}.items()
        if sets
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
        f"{counted(leak.images, 'test image')} a likeness in training, and took the best model's {score}."
    )


def _leaks(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    mixed = sum(copies.crosses_classes for copies in audit.copies)
    alike = {row for each in (*audit.copies, *audit.near_copies) for row in each.rows}
    if audit.leak.images or mixed:
        conflicts = f"Labels differ within {counted(mixed, 'set')} of copies." * bool(mixed)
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
            DUPLICATES if audit.copies else NEAR_COPIES,
            "caution",
            "Many copies",
            copies_in_words(study, audit),
            "Distrust any score from a random split of these images. For your own training, write "
            "a cleaned copy with a split that has no leaks.",
            "many images are copies, which would flatter a random split",
        )
    if twice := study.source.listed_twice:
        yield SummaryItem(
            LISTED_TWICE,
            "caution",
            "The lists overlap",
            f"The dataset's training list also holds {counted(twice, 'held-out image')}. This study "
            "does not train on them, but a model that follows the list has seen them.",
            "Take them out of the training list before you train.",
            "the training list holds test images",
        )
    if crossing := crossing_groups(study):
        yield SummaryItem(
            GROUPS,
            "caution",
            "Leaked groups",
            f"The dataset's own split puts {counted(crossing, 'group')}, such as a patient, on both "
            "sides. A model can then score by knowing the group.",
            _NEW_SPLIT,
            "groups lie on both sides of the split",
        )


def _near_copies(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    if (leak := audit.near_leak) and audit.leaks_near_copies(study):
        yield SummaryItem(
            NEAR_COPIES,
            "caution",
            "Leaked near-copies",
            f"Some images show one scene, as frames of a video do. {leak.sentence('copy or near-copy')}",
            _NEW_SPLIT,
            "near-copies lie on both sides of the split",
        )
    if names := listed([named(name) for name in audit.alike_categories]):
        yield SummaryItem(
            NEAR_COPIES,
            "caution",
            "Mostly one scene",
            f"Most images of {names} are near-copies of each other, as with one form or a fixed "
            "camera. They lie on both sides of the split.",
            "That is as it should be if new images will show the same. If not, collect other scenes.",
            "a category is mostly one scene",
        )


def _shifts(audit: Audit) -> Iterator[SummaryItem]:
    if audit.shifts:
        more = len(audit.shifts) - 1
        yield SummaryItem(
            SHIFTS,
            "caution",
            "The test images differ",
            shift_sentence(audit.shifts[0])
            + f" They differ in {counted(more, 'more way')}." * bool(more),
            "Check that the test images, and not the training ones, are like those you will meet.",
            "the test images differ from the training images",
        )


def _suspects(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    strong = sum(suspect.is_strong for suspect in audit.suspects)
    if strong > max(1, MANY_SUSPECTS * len(study.dataset.entries)):
        yield SummaryItem(
            SUSPECTS,
            "caution",
            "Suspect labels",
            suspects_sentence(study, audit),
            "Look through them in Review, and relabel those that are wrong.",
            f"a model doubts {strong:,} labels",
        )
