"""Findings and the evidence on them, in words that anyone can read."""

from collections.abc import Mapping

from bovw_studio.checks.baselines import DOUBTFUL_Z, SEES, Baseline
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.marks.user_marks import HidePart
from bovw_studio.checks.results import CheckResults
from bovw_studio.reliance.ablation_result import MARGIN, AblationResult, Change, Estimate, Verdict
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.counter_examples import typical_and_exceptions
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, named

GOOD_JUDGE = 0.85
"""The accuracy under which most of a model's doubts are its own mistakes, however sure it is."""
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
    return shares if finding.is_associated else f"{shares} It goes with no category."


def sentence(finding: Finding, evidence: AblationResult) -> str:
    """Say what was found, what the experiment on it showed, and what follows."""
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
    before, after = f"{evidence.recall.before.value:.0%}", f"{evidence.recall.after.value:.0%}"
    finds = f"finds {after} of them " + ("as before" if before == after else f"instead of {before}")
    return f"{fact(finding)} With {finding.definition.treatment}, the model {finds}. {conclusion}"


def explained(finding: Finding, evidence: AblationResult) -> str:
    """Return the finding's sentence, with a line on each term of ours that it uses."""
    lines = [sentence(finding, evidence)]
    if evidence.excess_loss and evidence.verdict != "undecided":
        lines.append("Its lead is how far it scores these images above the others.")
    if evidence.verdict == "not_relied_on" and _has_control(finding, evidence):
        lines.append("The control is the same change, made to images that lack this.")
    return " ".join(lines)


def _has_control(finding: Finding, evidence: AblationResult) -> bool:
    return evidence.control_loss is not None and not isinstance(finding.intervention, HidePart)


def score_sentence(study: Study, model: str) -> str:
    """Say how often a model is right. A binary model of format 1 has only its mAP."""
    name, tested = study.classifier(model).name, int(study.design.test_counts.sum())
    if not (accuracy := study.accuracies.get(model)):
        return f"{name} has a mAP of {study.results[model].measures.map:.3f}."
    low, high = accuracy.per_class_interval
    return (
        f"{name} is right on {accuracy.per_class:.1%} of the {counted(tested, 'test image')}, with "
        f"each category counting equally. The 95% interval runs from {low:.1%} to {high:.1%}."
    )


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


def exceptions_sentence(study: Study, audit: Audit, finding: Finding) -> str:
    """How the model does on a category's test images with and without a backdrop or an attribute."""
    nouns = {"typical": "typical image", "exceptions": "exception"}
    parts = [
        f"{side.accuracy:.0%} of the {counted(side.images, nouns[side.value])} "
        f"({side.interval[0]:.0%} to {side.interval[1]:.0%})"
        for side in typical_and_exceptions(study, audit, finding)
    ]
    return f"In the test, it is right on {' and on '.join(parts)}." if parts else ""


def baseline_sentence(name: str, baseline: Baseline, model: float) -> str:
    """Say how a blind baseline did, beside `model`, the real model's accuracy per class."""
    held_out, test = baseline.held_out, baseline.test
    right = (
        f"A model that sees only {SEES[name]} is right {held_out.mean_class_accuracy:.0%} of the "
        f"time, where guessing gives {held_out.chance:.0%} and the real model {model:.0%}."
    )
    on_test = f"{test.mean_class_accuracy:.0%}"
    if baseline.control and baseline.is_confounded:
        return (
            f"{right} The place and shape of the grey box alone give "
            f"{baseline.control.mean_class_accuracy:.0%}, so this says nothing about backdrops."
        )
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
