"""The causes for care that concern a model. Those of the dataset alone come from its checks."""

from collections.abc import Iterator, Mapping

from bovw_studio.checks.backdrops import BACKDROP, Backdrops
from bovw_studio.checks.summary_item import Level, SummaryItem
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.repair.plan import SUSPECTS
from bovw_studio.report import sentences
from bovw_studio.report.leak_items import leak_items
from bovw_studio.study.study import Study
from bovw_studio.wording import capitalised, counted, listed, named, uncapitalised

MOST_OF_THE_WAY = 0.5
MANY_SUSPECTS = 0.02
"""Of all images. A few strong suspects turn up among any labels."""


def model_items(study: Study, audit: Audit, expected: Mapping[str, str]) -> list[SummaryItem]:
    """Return what the findings, baselines, copies and labels mean for the audited model."""
    return [
        *_label_orders(study),
        *_failed_models(audit),
        *_findings(study, audit, expected),
        *_baselines(study, audit, expected),
        *leak_items(study, audit),
        *_suspects(study, audit),
    ]


def model_accuracy(study: Study, audit: Audit) -> float:
    """Return the test accuracy per class. A binary model of 1.0.0 has none, and gets the best."""
    return study.accuracies.get(audit.classifier, study.most_accurate).per_class


def matters(study: Study, audit: Audit, case: Case) -> bool:
    """Say whether a finding goes with its category, or the audited or a user's model relies on it."""
    models = {audit.classifier, *study.set_ups} & audit.verdicts.keys()
    verdicts = [audit.verdicts[name].ablations[case.finding.id].verdict for name in models]
    return case.finding.is_associated or "relied_on" in verdicts


def _label_orders(study: Study) -> Iterator[SummaryItem]:
    for name, set_up in study.set_ups.items():
        if set_up.better_order:
            yield SummaryItem(
                "label_order",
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
                "untested",
                "caution",
                f"{name} could not be tested",
                verdicts.failure,
                "The experiments paint parts of an image in one colour. Mend the model so that it "
                "can score such an image, and add it again.",
                f"the model {name} could not be tested",
            )


_HARMLESS = "Nothing is urgent. Test any other model that you train on these images."


def _findings(study: Study, audit: Audit, expected: Mapping[str, str]) -> Iterator[SummaryItem]:
    """Yield one item for each cause, about the categories that share its gravest verdict."""
    for cause, all_cases in audit.by_cause().items():
        unexpected = [case for case in all_cases if case.finding.id not in expected]
        cases = [case for case in unexpected if matters(study, audit, case)]
        if not cases:
            continue
        first, evidence = cases[0].finding, cases[0].evidence
        kind, verdict = first.definition, evidence.verdict
        alike = [named(case.finding.category) for case in cases if case.evidence.verdict == verdict]
        where = listed(alike, 3)
        clause, judged = "a category can be told by", f"This model does without it for {where}"
        if verdict == "relied_on":
            clause = kind.reliance
            judged = f"{capitalised(clause)} it for {where}{kind.caveat}"
        elif verdict == "undecided":
            clause, judged = "the model may rely on", f"Its verdict is undecided for {where}"
        why = f": {evidence.obstacle}" if evidence.obstacle else ""
        lines = [sentences.fact(first), f"{judged}{why}."]
        if first.intervention.has_exceptions:
            lines.append(sentences.exceptions_sentence(study, audit, first))
        lines.append(of_others := _of_other_models(study, audit, cases))
        if of_others and verdict != "relied_on":
            clause = "a model of yours relies on"
        if rest := len(cases) - len(alike):
            lines.append(f"The list has {counted(rest, 'more finding')} of this kind.")
        level: Level = "shortcuts" if verdict == "relied_on" or of_others else "caution"
        is_urgent = verdict != "not_relied_on" or bool(of_others)
        text, advice = " ".join(filter(None, lines)), kind.advice if is_urgent else _HARMLESS
        about = f"{'what seems to be the' if kind.caveat else 'the'} {uncapitalised(cause)}"
        yield SummaryItem(first.id, level, cause, text, advice, clause, about, is_urgent)


def _of_other_models(study: Study, audit: Audit, cases: list[Case]) -> str:
    """Those of the user's that rely on this cause, where another model is on show."""
    lines = []
    for name in study.set_ups:
        if name != audit.classifier and name in audit.verdicts:
            ablations = audit.verdicts[name].ablations
            relied = [c.finding for c in cases if ablations[c.finding.id].verdict == "relied_on"]
            if categories := listed([named(finding.category) for finding in relied], 3):
                lines.append(f"Your model {name} relies on it for {categories}.")
    return " ".join(lines)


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
    model, baselines = model_accuracy(study, audit), audit.checks.baselines
    for name, baseline in sorted(baselines.items(), key=lambda pair: -pair[1].reach(model)):
        if name in expected or not (baseline.is_above_chance or baseline.is_doubtful):
            continue
        level: Level = "caution"
        text, sees = sentences.baseline_sentence(name, baseline, model), "cannot see the subject"
        if name == BACKDROP.kind and _saw_subjects(study, audit):
            text += " It seems to have seen part of the subject too, which would explain that."
            sees, does, advice = "may see part of the subject", "beats guessing", _PART_IT
            advice = _PART_IT_BEFORE if study.design.treatment else advice
        elif baseline.reach(model) >= MOST_OF_THE_WAY:
            level, advice = "shortcuts", _BASELINE_ADVICE[name]
            does = "can tell the categories apart"
        elif baseline.is_doubtful:
            does, advice = "may beat guessing", "Add images from more sources, and audit again."
        else:
            does, advice = "beats guessing", _PARTLY
        clause = f"a model that {sees} {does}"
        yield SummaryItem(name, level, f"The {name} alone", text, advice, clause)


def _saw_subjects(study: Study, audit: Audit) -> bool:
    backdrops = audit.checks.get(Backdrops)
    return bool(backdrops and backdrops.is_mostly_unsegmented(study.categories))


def _suspects(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    strong = sum(suspect.is_strong for suspect in audit.suspects)
    if strong > max(1, MANY_SUSPECTS * len(study.dataset.entries)):
        yield SummaryItem(
            SUSPECTS,
            "caution",
            "Suspect labels",
            sentences.suspects_sentence(study, audit),
            "Look through them in Review, and relabel those that are wrong.",
            f"a model doubts {strong:,} labels",
        )
