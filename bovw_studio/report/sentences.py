"""Findings and the evidence on them, in words that anyone can read."""

from collections.abc import Mapping

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.baselines import DOUBTFUL_Z, SEES, Baseline
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.marks.user_marks import HidePart
from bovw_studio.checks.results import CheckResults
from bovw_studio.reliance.ablation_result import (
    MARGIN,
    MIN_ANSWERS,
    AblationResult,
    Change,
    Estimate,
    Verdict,
)
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.reliance.counter_examples import MIN_MISTAKES
from bovw_studio.reliance.repair_trial import RepairTrial
from bovw_studio.reliance.suspects import GOOD_JUDGE
from bovw_studio.repair.remedies import Remedy, remedies
from bovw_studio.report.explore_sentences import any_of
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, named, uncapitalised

VERDICTS: dict[Verdict, str] = {
    "relied_on": "Relied on",
    "not_relied_on": "Not relied on",
    "undecided": "Undecided",
}


def fact(finding: Finding) -> str:
    """Say how common a finding's trait is in its category and elsewhere."""
    name = named(finding.category)
    if isinstance(finding.intervention, HidePart):
        return f"The part “{finding.name}” is the same in every image, and is tested on {name}."
    images = "training images" if finding.in_training else "images"
    shares = (
        f"{finding.prevalence:.0%} of {name} {images} {finding.trait}, "
        f"against {finding.elsewhere:.0%} elsewhere."
    )
    return (
        shares
        if finding.is_associated
        else f"{shares} That is too weak a link to be a finding by itself."
    )


def sentence(finding: Finding, evidence: AblationResult) -> str:
    """Say what was found, what the experiment on it showed, and what follows."""
    if not (evidence.excess_loss or evidence.obstacle):  # Its counter-examples are the evidence.
        return fact(finding)
    if not evidence.excess_loss:
        return f"{fact(finding)} It could not be tested: {evidence.obstacle}."
    owed = f"{min(1, evidence.excess_loss.value):.0%}"
    conclusion = "These test images cannot settle whether that matters."
    if evidence.verdict == "relied_on":
        conclusion = f"It owes about {owed} of its lead over other images to this."
    elif evidence.verdict == "not_relied_on" and _has_control(finding, evidence):
        conclusion = "It keeps its lead over other images about as well as the control does."
    elif evidence.verdict == "not_relied_on":
        conclusion = "It keeps nearly all of its lead over other images."
    elif evidence.obstacle:
        conclusion = f"That settles nothing, since {evidence.obstacle}."
    if not evidence.recall:
        compared = "The model's scores were compared on test images that do and do not."
        if evidence.verdict == "relied_on":
            conclusion = f"About {owed} of its lead over other images follows this attribute."
        return f"{fact(finding)} {compared} {conclusion}"
    return f"{fact(finding)} {treated_sentence(finding, evidence)} {conclusion}"


def explained(audit: Audit, case: Case) -> str:
    """Return all the evidence on a finding, with a line on each term of ours that it uses."""
    finding, evidence = case.finding, case.evidence
    lines = [sentence(finding, evidence)]
    if evidence.excess_loss and evidence.verdict != "undecided":
        lines.append("Its lead is how far it scores these images above the others.")
    if evidence.verdict == "not_relied_on" and _has_control(finding, evidence):
        lines.append("The control is the same change, made to images that lack this.")
    if words := audit.finding_words.get(finding.id):
        lines.append(f"More than the category's other images, these show {any_of(words)}.")
    return " ".join([*lines, counter_examples_sentence(audit, finding.id)]).strip()


def _has_control(finding: Finding, evidence: AblationResult) -> bool:
    return evidence.control_loss is not None and not isinstance(finding.intervention, HidePart)


def score_sentence(study: Study, model: str) -> str:
    """Say how often a model is right. A binary model of format 1 has only its mAP."""
    name, rows = study.classifier(model).name, study.scored_rows(model)
    if not (accuracy := study.headline_scores.get(model)):
        return f"{name} has a mAP of {study.results[model].measures.map:.3f}."
    (low, high), set_up = accuracy.per_class_interval, study.set_ups.get(model)
    images = f"the {counted(int(rows.sum()), 'test image')}"
    if rows.all():
        images = f"all {len(rows):,} images"
    elif set_up and (rows != study.design.split.test).any():
        images = f"the {rows.sum():,} images that its split holds out"
    elif set_up and not set_up.split:
        images += (
            " of the dataset's own split" if study.design.is_given else " that were drawn here"
        )
    return (
        f"{name} is right on {accuracy.per_class:.1%} of {images}, with each category counting "
        f"equally. The 95% interval runs from {low:.1%} to {high:.1%}. {set_up.provenance if set_up else ''}"
    ).strip()


def suspects_sentence(study: Study, audit: Audit) -> str:
    """Say which model doubts the suspect labels, and how far to trust it."""
    name, count = audit.label_checker, len(audit.suspects)
    model, strong = study.classifier(name).name, sum(each.is_strong for each in audit.suspects)
    fact = f"{model} gives {counted(count, 'image')} another label, and is sure of {strong:,}."
    if not count:
        return f"{model} agrees with every label."
    if name not in study.accuracies or (accuracy := study.accuracies[name].overall) >= GOOD_JUDGE:
        return f"{fact} The first are the likeliest to be wrong. Further down, most are only hard."
    better = "" if "embedding" in study.results else " On photos, preset learned is a better judge."
    return (
        f"{fact} It is right on only {accuracy:.0%} of the test images, so most of these, even the "
        f"first, may be its own mistakes.{better}"
    )


def side_by_side(study: Study, audit: Audit, finding: Finding) -> str:
    """Give every tested model's verdict on a finding, or nothing if there is only one model."""
    names: dict[Verdict, list[str]] = {verdict: [] for verdict in VERDICTS}
    for name, verdicts in audit.verdicts.items():
        names[verdicts.ablations[finding.id].verdict].append(study.classifier(name).name)
    parts = [
        f"{VERDICTS[verdict]} {'for' if verdict == 'undecided' else 'by'} {listed(own, 9)}."
        for verdict, own in names.items()
        if own
    ]
    return " ".join(parts) if len(audit.verdicts) > 1 else ""


def model_accuracy(study: Study, audit: Audit) -> float:
    """Return the test accuracy per class. A binary model of 1.0.0 has none, and gets the best."""
    return study.headline_scores.get(audit.classifier, study.most_accurate).per_class


def misled_figure(audit: Audit, cue: str) -> str:
    """Say how the model does on a cue's counter-examples, as in "74% on the 57 images whose ..."."""
    found = audit.counter_examples[cue]
    sort = f"whose {cue} suggests another category" if cue in SEES else "that break this pattern"
    if finding := next((each for each in audit.checks.findings if each.id == cue), None):
        sort = f"where the {uncapitalised(finding.cause)} misleads about {named(finding.category)}"
    return f"{found.accuracy:.0%} on the {counted(len(found.rows), 'image')} {sort}"


def counter_examples_sentence(audit: Audit, cue: str) -> str:
    """Say how the model does where a cue misleads, or nothing if it has no counter-examples."""
    if not (found := audit.counter_examples.get(cue)):
        return ""
    if len(found.rows) < MIN_MISTAKES:
        return f"It misleads on only {counted(len(found.rows), 'held-out image')}."
    plain = (
        f"The model gets {misled_figure(audit, cue)}, and {found.rest_accuracy:.0%} on the rest."
    )
    if found.controlled:
        low, high = (100 * end for end in found.controlled.interval())
        gap = f"{100 * found.controlled.value:z.0f} points ({low:z.0f} to {high:z.0f})"
        return f"{plain} Among images whose subject alone shows the label, the gap is {gap}."
    if found.is_wide:
        return (
            f"{plain} Hard or mislabelled images may explain some of that. Preset learned can tell."
        )
    return plain


def treated_sentence(finding: Finding, evidence: AblationResult) -> str:
    """Say what an experiment did to the model's answers."""
    assert evidence.recall
    before, after = f"{evidence.recall.before.value:.0%}", f"{evidence.recall.after.value:.0%}"
    finds = f"finds {after} of them " + ("as before" if before == after else f"instead of {before}")
    if _raises_false_alarms(evidence):
        finds += ", and takes other images for them"
    sentence = f"With {finding.definition.treatment}, the model {finds}."
    if evidence.is_fooled_by_planting and (alarms := evidence.false_alarms):
        sentence += (
            f" Pasted on other images, it makes the model take {alarms.after.value:.0%} of those for "
            f"{named(finding.category)}, instead of {alarms.before.value:.0%}."
        )
    return sentence


def treated_figure(finding: Finding, evidence: AblationResult) -> str:
    """Give the cost of an experiment that changed answers, to follow "96% overall, but"."""
    assert evidence.recall
    name, treatment = named(finding.category), finding.definition.treatment
    if not evidence.loses_answers and evidence.false_alarms:
        share, cause = evidence.false_alarms.after.value, uncapitalised(finding.cause)
        return f"{share:.0%} of other images pass for {name} with its {cause} pasted on"
    if _raises_false_alarms(evidence):
        return f"{100 * evidence.cost:.0f} points less at telling {name} with {treatment}"
    return f"{evidence.recall.after.value:.0%} on {name} with {treatment}"


def _raises_false_alarms(evidence: AblationResult) -> bool:
    """Whether the answers that an experiment turned wrong are mostly those on other categories."""
    if not (evidence.loses_answers and evidence.recall and evidence.answers_lost):
        return False
    return (
        evidence.recall.before.value - evidence.recall.after.value < evidence.answers_lost.value / 2
    )


def why_not_convicted(finding: Finding, evidence: AblationResult) -> str:
    """Say why a finding calls for care, though it is no shortcut of this model."""
    if evidence.changes_answers and evidence.recall:
        return f"{treated_sentence(finding, evidence)} But this may belong to the subject."
    if evidence.verdict == "relied_on":
        return "The model's scores lean on it, though it was not shown to change the answers."
    if evidence.verdict == "not_relied_on":
        return "This model does without it, but another could cheat by it."
    why = f", since {evidence.obstacle}" if evidence.obstacle else ""
    return f"Whether this model relies on it is undecided{why}."


def cause_name(audit: Audit, remedy: Remedy) -> str:
    """Name what a remedy is for, as in "the rim" and "the mark “ruler”"."""
    causes = {each.cause_id: uncapitalised(each.cause) for each in audit.checks.findings}
    return f"the {causes.get(remedy.cause, remedy.cause)}"


def remedies_sentence(study: Study, audit: Audit, known: Annotations, cause: str) -> str:
    """Give the trial of each repair of a cause, and say which are recommended."""
    return " ".join(
        f"{'Recommended' if each.is_recommended else 'Not recommended'}: "
        f"{uncapitalised(remedy_title(audit, each))}. {trial_sentence(study, each.trial)}"
        for each in remedies(audit, known)
        if each.cause == cause and (each.trial or each.changes_pixels)
    )


def remedy_title(audit: Audit, remedy: Remedy) -> str:
    """Name a remedy as something to do."""
    cause = cause_name(audit, remedy)
    if not remedy.changes_pixels:
        return f"Give more weight to the images where {cause} misleads"
    return "Cut out the subjects" if remedy.cause in SEES else f"Repair {cause}"


def trial_sentence(study: Study, trial: RepairTrial | None) -> str:
    """Give both figures of a repair's trial: where the cue misleads, and on all images."""
    if not trial:
        return "It could not be tried, since no training image breaks the pattern."
    misled, overall = (f"from {a:.0%} to {b:.0%}" for a, b in (trial.where_misled, trial.overall))
    return (
        f"Tried within the training images, that takes {study.classifier(trial.model).name} "
        f"{misled} on the {trial.misled:,} that it is meant for, and {overall} on all."
    )


def baseline_sentence(name: str, baseline: Baseline, model: float) -> str:
    """Say how a blind baseline did, beside `model`, the real model's accuracy per class."""
    held_out, test = baseline.held_out, baseline.test
    right = (
        f"A model that sees only {SEES[name]} is right {held_out.mean_class_accuracy:.0%} of the "
        f"time, where guessing gives {held_out.chance:.0%} and the real model {model:.0%}."
    )
    on_test = f"{test.mean_class_accuracy:.0%}"
    if baseline.is_doubtful:
        return f"{right} On the test images it gets {on_test}. With so few, that could be luck."
    if not baseline.is_above_chance:
        return f"{right} That is not clearly above chance."
    carried = f" It goes by {listed(baseline.carried_by)}." if baseline.carried_by else ""
    if not baseline.test_shares_it:
        shared = f"The test images do not share this ({on_test}): a model can learn it, but not score by it."
    elif test.z > DOUBTFUL_Z:
        shared = f"The test images share this ({on_test}), so a model can use it unnoticed."
    else:
        shared = f"The test images may share this ({on_test}), but are too few to tell."
    return f"{right}{carried} {shared}"


def expectation(expected: Mapping[str, str], subject: str) -> str:
    """Return a sentence with a space before it if the user expects this id, or else nothing."""
    return f" This is expected: {expected[subject]}" if subject in expected else ""


def missing_checks(checks: CheckResults) -> str:
    """Say which checks an audit lacks, or nothing if it is up to date."""
    titles = [title.lower() for title in checks.missing.values()]
    lacking = listed(titles, len(titles))
    return f"This audit is from an earlier version, and did not check: {lacking}." if titles else ""


def details(finding: Finding, evidence: AblationResult) -> list[tuple[str, str]]:
    """The measurements behind a verdict, as labels and values. Brackets hold 95% intervals."""
    treatment = finding.definition.treatment
    heat = evidence.heat_share is not None and f"{evidence.heat_share:.0%}"
    p_value = "< 0.001" if finding.p_value < 0.001 else f"= {finding.p_value:.3f}"
    telling = f"{(1 + finding.youden_j) / 2:.0%} of the time (corrected p {p_value})"
    ap, control = _change(evidence.ap, ".2f"), _change(evidence.control_recall)
    excess = "Difference" if evidence.loss else "Lead lost"
    rows = {
        "The trait alone tells the category": finding.is_associated and telling,
        "Share of the heat on it": heat and f"{heat}, on {evidence.area_share:.0%} of the area",
        f"Share of them found, then with {treatment}": _change(evidence.recall),
        f"Ranking (average precision, 1 is perfect), then with {treatment}": ap,
        "Share found of the control (images that lack it), likewise": control,
        "False alarms, then with it planted": _change(evidence.false_alarms),
        "Lead lost (how far they score above other images)": _estimate(evidence.loss),
        "Lead lost by the control": _estimate(evidence.control_loss),
        f"{excess} (relied on above {MARGIN:.0%})": _estimate(evidence.excess_loss),
        f"Answers lost, less the control's (a shortcut from {MIN_ANSWERS:.0%})": _estimate(
            evidence.answers_lost
        ),
        "Test images with the trait": evidence.images and str(evidence.images),
    }
    return [(label, value) for label, value in rows.items() if isinstance(value, str)]


def _estimate(estimate: Estimate | None, style: str = ".0%") -> str | None:
    if estimate is None:
        return None
    low, high = estimate.interval
    return f"{estimate.value:z{style}} [{low:z{style}}, {high:z{style}}]"


def _change(change: Change | None, style: str = ".0%") -> str | None:
    if change is None:
        return None
    return f"{_estimate(change.before, style)} → {_estimate(change.after, style)}"
