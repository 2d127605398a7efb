"""The audit's answer: whether the score can be trusted, why, what to do, and what is not known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from typing import get_args

from bovw_studio.arrays import Bools
from bovw_studio.checks.annotations import Annotations, Described
from bovw_studio.checks.catalogue import all_checks
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.marks.user_marks import MARK
from bovw_studio.checks.results import CheckedDataset, CheckResults
from bovw_studio.checks.summary_item import LEVELS, Level, SummaryItem
from bovw_studio.datasets.edits import Edits
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit, Case, check_input
from bovw_studio.reliance.suspects import is_good_judge
from bovw_studio.repair.plan import SUSPECTS, without_cues
from bovw_studio.report.cue_items import cue_items, cues_checked, matters
from bovw_studio.report.explore_sentences import (
    named_selections,
    retraining_lines,
    slice_item,
)
from bovw_studio.report.leak_items import leaks_checked
from bovw_studio.report.sentences import missing_checks, score_sentence
from bovw_studio.report.summary_items import model_items
from bovw_studio.study.comparison import AccuracyChange, accuracy_changes
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, named, uncapitalised


@dataclass(frozen=True)
class Summary:
    """The verdict, as the window, the command line and the report all show it."""

    level: Level
    sentence: str
    score: str
    """A sentence on the score that is being judged, or on why there is none."""
    items: tuple[SummaryItem, ...]
    """The gravest first, but for a repair that did harm, which leads."""
    checked: tuple[str, ...]
    """What was looked at and gave no cause for care, and what the user expects."""
    not_checked: tuple[str, ...]
    after_repair: tuple[str, ...] = ()
    """What became of the accuracy, the findings and each blind baseline."""
    depends_on_labels: bool = False
    """Whether it might change with the user's word on what the labels describe."""
    slices: tuple[SummaryItem, ...] = ()
    """Where the model is weak. That is no shortcut, and has no say in the level."""


def summarise(contents: Contents) -> Summary:
    """Return the verdict on the current study, which must be audited, or else on the checks alone."""
    if contents.checked:
        return _of_checks(contents.checked)
    assert contents.current
    record, known = contents.reviewed(contents.current), contents.annotations
    study, audit = record.study, record.audit
    assert audit
    given, results = check_input(study, known), audit.checks.results
    items = [*model_items(study, audit, known)]
    items += [item for each in results for item in each.summary_items(study.design)]
    items.sort(key=lambda item: (list(LEVELS).index(item.level), -item.stake))
    gaps = what_it_lacks(given, audit.checks)
    level = items[0].level if items else "caution" if gaps else "none_found"
    checked = _checked(study, audit, known, {item.subject for item in items})
    summary = Summary(
        level,
        _figures(study, audit, items) + _sentence(level, items),
        score_sentence(study, audit.classifier),
        tuple(items),
        (*checked, *(line for each in results for line in each.checked(study.design))),
        (*gaps, *_models_not_checked(study, audit), *_not_checked(given, audit.checks)),
        depends_on_labels=_depends_on_labels(study, audit, known),
        slices=tuple(starmap(slice_item, enumerate(audit.slices, 1))),
    )
    original = contents.numbered(record.repair_of)
    return _with_repair(summary, original, record, contents.edits) if original else summary


def what_it_lacks(given: CheckInput, checks: CheckResults) -> list[str]:
    """Say why an audit should be brought up to date, if it should."""
    behind = (
        ""
        if checks.is_current(given)
        else "Marks, words or selections have changed since this audit."
    )
    return list(filter(None, [missing_checks(checks), behind]))


def _of_checks(checked: CheckedDataset) -> Summary:
    data, results = checked.data, checked.checks.results
    items = tuple(item for each in results for item in each.summary_items(data))
    found = f"These images need work: {_because(items)}."
    images = counted(len(data.dataset.entries), "image")
    return Summary(
        items[0].level if items else "none_found",
        found if items else "The checks that need no labels found no fault.",
        f"There is no score, since the {images} have no labels, or all the same one.",
        items,
        tuple(line for each in results for line in each.checked(data)),
        (
            "Shortcuts and wrong labels, which need two categories or more. Give each a folder, or "
            "add a table of labels.",
            *_not_checked(CheckInput(data.dataset, data), checked.checks),
        ),
    )


def _depends_on_labels(study: Study, audit: Audit, known: Annotations) -> bool:
    answers = (replace(known, labels_describe=each) for each in get_args(Described))
    as_object, as_scene = (
        [(i.subject, i.level) for i in cue_items(study, audit, a)] for a in answers
    )
    return as_object != as_scene


def _figures(study: Study, audit: Audit, items: list[SummaryItem]) -> str:
    """Set the score beside what it falls to under the gravest item, if that has been measured."""
    if not (items and items[0].figure and audit.classifier in study.accuracies):
        return ""
    return (
        f"{study.headline_scores[audit.classifier].per_class:.0%} overall, but {items[0].figure}. "
    )


def _sentence(level: Level, items: list[SummaryItem]) -> str:
    because = _because(item for item in items if item.level == level)
    if level == "shortcuts":
        return f"This score may not hold on new images: {because}."
    if level == "inconclusive":
        return f"These checks cannot judge this score: {because}."
    if level == "caution":
        return f"Read this score with care: {because or 'the audit is not complete'}."
    return "These checks found no shortcut. That does not prove that there is none."


def _because(items: Iterable[SummaryItem]) -> str:
    named_by = defaultdict[str, list[str]](list)
    for item in items:
        named_by[item.clause] += [item.about] if item.about else []
    clauses = [f"{c} {listed(names, 3)}" if names else c for c, names in named_by.items()]
    return "; ".join(clauses if len(clauses) <= 3 else [*clauses[:3], "and more"])


def _with_repair(summary: Summary, original: Record, record: Record, edits: Edits) -> Summary:
    """Add what became of the original study. A repair that did harm says so first."""
    if record.repair is None or not (record.audit and original.audit):
        return summary
    untouched = without_cues(original.study, original.audit, record.repair)
    among = {"test image": None, "test image without the cue": untouched}
    changes = [_change(original, record, rows) for rows in among.values()]
    effects = [
        f"On {counted(each.images, noun, noun.replace('image', 'images'))}, the accuracy of "
        f"{record.study.classifier(each.model).name} went {each.figures}."
        for noun, each in zip(among, changes, strict=True)
        if each and (noun == "test image" or each != changes[0])
    ]
    limits = retraining_lines(original.study, record.study, edits)
    lines = (*effects, *limits, *_after_repair(record.audit.checks, original.audit.checks))
    if not (changes[1] and changes[1].is_worse):
        return replace(summary, after_repair=lines)
    worse, is_clear = "The repair made the model worse", summary.level == "none_found"
    advice = "Keep the study from before the repair, or repair less."
    sentence = f"{worse} on images without the cue."
    if is_clear:
        summary = replace(summary, level="caution", sentence=sentence)
    else:
        summary = replace(summary, sentence=f"{sentence} {summary.sentence}")
    item = SummaryItem("repair", "caution", worse, effects[-1], advice, "")
    return replace(summary, items=(item, *summary.items), after_repair=lines)


def _change(original: Record, record: Record, among: Bools | None) -> AccuracyChange | None:
    """Of the model on show, or of the first if the two studies do not both have that."""
    changes = accuracy_changes(original.study, record.study, among)
    return changes.get(record.model) or changes.get(record.study.settings.first_model.id)


def _checked(study: Study, audit: Audit, known: Annotations, raised: set[str]) -> Iterator[str]:
    yield from cues_checked(study, audit, known, raised)
    if not any(case.finding.is_associated for case in audit.cases):
        yield "None of the traits that were checked goes with a category."
    for name, seen in audit.checks.mark_matches.items():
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
    yield from leaks_checked(study, audit, raised)
    if audit.verdicts[audit.classifier].slices == ():
        yield "No kind of image was found on which the model is clearly weaker than on its category."
    yield from named_selections(study, audit.classifier, known).values()
    if SUSPECTS not in raised:
        strong = sum(suspect.is_strong for suspect in audit.suspects)
        own = " The model's own mistakes could explain them." if strong else ""
        yield f"Strongly suspect labels: {strong:,} of {len(study.dataset.entries):,}.{own}"
    titles = {each.id: f"{each.cause} in {named(each.category)}" for each in audit.checks.findings}
    titles |= {name: f"The {name} alone" for name in audit.checks.baselines}
    for subject, reason in known.expected.items():
        if subject in titles:
            yield f"{titles[subject]} is expected: {reason}"


def _not_checked(given: CheckInput, checks: CheckResults) -> Iterator[str]:
    for check in all_checks():
        if result := checks.get(check):
            yield from result.not_checked(given)
        elif check.tag not in checks.inapplicable and check.is_advisory:
            yield f"{check.title}, which the version that made this audit did not look for."
        elif check.when_inapplicable and (given.data.dataset.has_labels or not check.needs_labels):
            yield check.when_inapplicable


def _models_not_checked(study: Study, audit: Audit) -> Iterator[str]:
    for name, seen in audit.checks.mark_matches.items():
        verdicts = {case.evidence.verdict for case in _cases_of_mark(audit, name)}
        if seen.mark.fixed and "undecided" in verdicts and "relied_on" not in verdicts:
            yield f"Whether the model relies on the part “{name}”, which is undecided."
    for name, set_up in study.set_ups.items():
        if set_up.is_near_chance:
            yield f"What {name} relies on, since it is not clearly better than guessing."
        elif set_up.origin == "table":
            yield f"What {name} relies on in the pixels, which takes the model and not its table."
        elif name not in audit.verdicts:
            yield f"What {name} relies on, which has not been tested."
        if not set_up.is_held_out:
            yield f"Whether {name} was trained on the test images. Its figures are honest only if not."
    if audit.verdicts[audit.classifier].slices is None:
        yield "Weak slices, which the version that made this audit did not look for."
    elif audit.slices and audit.named_with is None:
        yield "What the weak slices show, in words. That needs the network siglip-base."
    if not is_good_judge(audit.study_suspects, len(study.dataset.entries)):
        yield "Wrong labels, since the study's best model makes too many mistakes to tell them from."
    if audit.label_checker in study.set_ups:
        yield (
            f"The labels of images that {audit.classifier} was trained on, or has no score for. "
            "The study's own models check all labels."
        )


def _cases_of_mark(audit: Audit, name: str) -> list[Case]:
    return [c for c in audit.cases if (c.finding.kind, c.finding.name) == (MARK.kind, name)]


def _after_repair(after: CheckResults, before: CheckResults) -> Iterator[str]:
    earlier = {finding.id for finding in before.findings}
    if new_findings := [each for each in after.findings if each.id not in earlier]:
        names = [f"{uncapitalised(each.cause)} in {named(each.category)}" for each in new_findings]
        yield f"The audit before the repair did not find {listed(names)}."
    for name, old in before.baselines.items():
        was = f"The {name} alone was right {old.held_out.mean_class_accuracy:.0%} of the time"
        if not (new := after.baselines.get(name)):
            yield f"{was}. Too little of it is left to measure."
            continue
        now = new.held_out
        figures = (
            f"{was}, and now {now.mean_class_accuracy:.0%}, where guessing gives {now.chance:.0%}."
        )
        if old.is_above_chance and old.held_out.gain > 0:
            share = max(0, now.gain) / old.held_out.gain
            left = f"{share:.0%}" if share < 1 else "All"
            yield f"{figures} {left} of its gain over guessing is left."
        elif new.is_above_chance:
            yield f"{figures} The repair has made a new shortcut."
