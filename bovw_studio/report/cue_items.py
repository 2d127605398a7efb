"""The summary's items on what gives the label away, and on what that costs the model on show."""

from collections.abc import Iterator

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.baselines import SEES, Baseline
from bovw_studio.checks.summary_item import Level, SummaryItem
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.repair.remedies import remedies
from bovw_studio.report import sentences
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, named, uncapitalised

GIVES_AWAY = {"file": 1 / 2, "rim": 1 / 2, "backdrop": 2 / 3}
"""How much of the way from chance to the best model a baseline gets. Less is ordinary context.

A backdrop needs more, since it holds whatever was missed of the subject, such as a second flower.
"""
_COLLECT = {
    "file": "The categories seem to come from different sources. Collect each from all of them.",
    "rim": "Collect each category in the others' settings, and point at any mark along the edges.",
    "backdrop": "Collect each category on the backdrops that are typical of the others.",
}
_IF_A_SCENE = "If the labels describe the whole picture, say so, and this is no fault."


def cue_items(study: Study, audit: Audit, known: Annotations) -> Iterator[SummaryItem]:
    """Yield an item for each baseline, and for each cause of findings, that calls for care."""
    excused, convicted = audit.checks.excused(known), audit.convictions(known)
    raised = set()
    for name, baseline in audit.checks.baselines.items():
        if name not in excused and (level := _level_of(study, audit, name, baseline)):
            raised.add(name)
            yield _of_baseline(study, audit, known, name, level)
    for all_cases in audit.by_cause().values():
        cases = [case for case in all_cases if _is_open(study, audit, known, case, excused)]
        guilty = [case for case in cases if case.finding.id in convicted]
        if all_cases[0].finding.definition.has_baseline:  # Its baseline speaks for all categories.
            cases = [] if all_cases[0].finding.cue in raised & convicted else guilty
        if cases:
            yield _of_cause(study, audit, known, cases, guilty)


def cues_checked(study: Study, audit: Audit, known: Annotations, raised: set[str]) -> Iterator[str]:
    """Yield a line under "Also checked" for each baseline that no item has `raised`."""
    baselines = audit.checks.baselines
    if quiet := [name for name, baseline in baselines.items() if baseline.is_quiet]:
        yield f"Blind baselines that are not clearly above chance: {listed(quiet)}."
    for name in (each for each in baselines if each not in {*quiet, *raised, *known.expected}):
        why = "That is ordinary context"
        if name in audit.checks.excused(known):
            why = "The labels describe the whole picture, so that is no fault"
            if not known.labels_describe:
                why = "It looks like the middle of the picture, and so seems to be part of the subject"
        found = name in audit.counter_examples
        figure = f" The model gets {sentences.misled_figure(audit, name)}." if found else ""
        yield f"{_alone(name, baselines[name])} {why}.{figure}"
    excused = audit.checks.excused(known) - known.expected.keys()
    of_scene = [
        f"{uncapitalised(case.finding.cause)} in {named(case.finding.category)}"
        for case in audit.cases
        if case.finding.id in excused and not case.finding.definition.has_baseline
        if not _is_open(study, audit, known, case, excused)
    ]
    if of_scene:
        yield f"Taken as part of what the labels describe: {listed(of_scene)}."


def matters(study: Study, audit: Audit, case: Case) -> bool:
    """Say whether a finding goes with its category, or the audited or a user's model relies on it."""
    models = {audit.classifier, *study.set_ups} & audit.verdicts.keys()
    verdicts = [audit.verdicts[name].ablations[case.finding.id].verdict for name in models]
    return case.finding.is_associated or "relied_on" in verdicts


def _is_open(study: Study, audit: Audit, known: Annotations, case: Case, excused: set[str]) -> bool:
    """That a trait is part of a scene is only a guess, which does not excuse lost answers."""
    is_told = known.labels_describe or case.finding.id in known.expected
    is_excused = case.finding.id in excused and bool(is_told or not case.evidence.changes_answers)
    return matters(study, audit, case) and not is_excused


def _level_of(study: Study, audit: Audit, name: str, baseline: Baseline) -> Level | None:
    found = audit.counter_examples.get(name)
    if found and found.verdict == "relied_on":
        return "shortcuts"
    gives_away = baseline.reach(study.most_accurate.per_class) >= GIVES_AWAY[name]
    is_suspected = (found and found.is_wide) or _others_relying(study, audit, [name])
    return "caution" if gives_away or is_suspected or baseline.is_doubtful else None


def _alone(name: str, baseline: Baseline) -> str:
    score = baseline.held_out
    return (
        f"A model that sees only {SEES[name]} is right {score.mean_class_accuracy:.0%} of the time, "
        f"where guessing gives {score.chance:.0%}."
    )


def _of_baseline(
    study: Study, audit: Audit, known: Annotations, name: str, level: Level
) -> SummaryItem:
    baseline, found = audit.checks.baselines[name], audit.counter_examples.get(name)
    blind = sentences.baseline_sentence(name, baseline, sentences.model_accuracy(study, audit))
    figures = sentences.counter_examples_sentence(audit, name)
    advice = [_remedy(study, audit, known, name), _COLLECT[name]]
    if name != "file" and not known.labels_describe:
        advice.append(_IF_A_SCENE)
    if found and level == "shortcuts":
        return SummaryItem(
            name,
            level,
            f"It goes by the {name}",
            _joined(figures, blind),
            _joined(*advice),
            "the model relies on",
            f"the {name}",
            found.gap.value,
            sentences.misled_figure(audit, name),
        )
    could = "Another model could cheat by it." if found else "No image here would show a cheat."
    text = _joined(blind, figures, _others_relying(study, audit, [name]) or could)
    clause = (
        "the label may be given away by" if baseline.is_doubtful else "the label is given away by"
    )
    title, stake = f"The {name} alone gives the label away", baseline.held_out.gain
    return SummaryItem(name, level, title, text, _joined(*advice), clause, f"the {name}", stake)


def _of_cause(
    study: Study, audit: Audit, known: Annotations, cases: list[Case], guilty: list[Case]
) -> SummaryItem:
    """Make one item of a cause's findings, led by the one that costs the most."""
    shown = sorted(guilty, key=lambda case: -audit.cost(case)) or cases
    first, evidence = shown[0].finding, shown[0].evidence
    kind, where = first.definition, listed([named(case.finding.category) for case in shown], 3)
    figure, advice = "", [_remedy(study, audit, known, first.cause_id), kind.advice]
    lines = [sentences.fact(first), sentences.counter_examples_sentence(audit, first.id)]
    if guilty and evidence.changes_answers and evidence.recall:
        figure = sentences.treated_figure(first, evidence)
        lines[1] = sentences.treated_sentence(first, evidence)
    elif guilty:
        figure = sentences.misled_figure(audit, first.id)
    if guilty:
        lines.append(f"It relies on this for {where}.")
    else:
        lines.append(sentences.why_not_convicted(first, evidence))
        lines.append(_others_relying(study, audit, [case.finding.id for case in cases]))
    if rest := len(cases) - max(1, len(guilty)):
        lines.append(f"The list has {counted(rest, 'more finding')} of this kind.")
    if kind.may_be_subject and not known.labels_describe:
        advice.append(_IF_A_SCENE)
    if first.is_associated:
        advice.insert(
            1, f"Collect {named(first.category)} images without this, and others with it."
        )
    return SummaryItem(
        first.id,
        "shortcuts" if guilty else "caution",
        first.cause,
        _joined(*lines),
        _joined(*advice),
        "the model relies on" if guilty else "the label is given away by",
        f"the {uncapitalised(first.cause)}",
        audit.cost(shown[0]) if guilty else first.youden_j / len(study.categories),
        figure,
    )


def _remedy(study: Study, audit: Audit, known: Annotations, cause: str) -> str:
    """Name the mildest repair of a cause that is recommended, or say that none is."""
    tried = [each for each in remedies(audit, known) if each.cause == cause and each.trial]
    if best := next((each for each in tried if each.is_recommended), None):
        return (
            f"{sentences.remedy_title(audit, best)}. {sentences.trial_sentence(study, best.trial)}"
        )
    return "No repair that was tried helps at little cost." if tried else ""


def _others_relying(study: Study, audit: Audit, cues: list[str]) -> str:
    """Name the user's models that rely on any of these cues, where another model is on show."""
    names = [
        name
        for name in study.set_ups
        if name != audit.classifier and name in audit.verdicts
        if audit.verdicts[name].convictions.intersection(cues)
    ]
    return " ".join(f"Your model {name} relies on it." for name in names)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
