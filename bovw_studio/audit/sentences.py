"""Findings and their proofs, in words that anyone can read."""

from bovw_studio.audit.audit import Audit
from bovw_studio.audit.detectors import DETECTORS
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.proofs import MARGIN, Change, Estimate, Proof, Verdict
from bovw_studio.wording import listed

VERDICTS: dict[Verdict, str] = {
    "relied_on": "Relied on",
    "not_relied_on": "Not relied on",
    "undecided": "Undecided",
}


def sentence(finding: Finding, proof: Proof) -> str:
    # Or a digit's name would read as a number of images.
    name = finding.category if finding.category[:1].isalpha() else f"“{finding.category}”"
    fact = (
        f"{finding.prevalence:.0%} of {name} images {finding.trait}, "
        f"against {finding.elsewhere:.0%} elsewhere."
    )
    if not (proof.recall and proof.excess_loss):
        return f"{fact} It could not be tested: {proof.obstacle}."
    before, after = f"{proof.recall.before.value:.0%}", f"{proof.recall.after.value:.0%}"
    finds = f"finds {after} of them " + ("as before" if before == after else f"instead of {before}")
    conclusion = {
        "relied_on": f"It owes about {min(1, proof.excess_loss.value):.0%} of its lead over other "
        "images to this.",
        "not_relied_on": "It keeps its lead over other images about as well as the control does.",
        "undecided": "These test images cannot settle whether that matters.",
    }[proof.verdict]
    return f"{fact} With {finding.detector.treatment}, the model {finds}. {conclusion}"


def missing_checks(audit: Audit) -> str:
    """Which checks the audit lacks, or nothing if it is up to date."""
    titles = [DETECTORS[kind].title.lower() for kind in audit.missing_checks]
    lacking = listed(titles, len(titles))
    return f"This audit is from an earlier version, and did not check: {lacking}." if titles else ""


def details(finding: Finding, proof: Proof) -> list[tuple[str, str]]:
    """The measurements behind a verdict, as labels and values. Brackets hold 95% intervals."""
    treatment = finding.detector.treatment
    heat = proof.heat_share is not None and f"{proof.heat_share:.0%}"
    rows = {
        "The trait alone tells the category": f"{(1 + finding.youden_j) / 2:.0%} of the time "
        f"(corrected p {'< 0.001' if finding.p_value < 0.001 else f'= {finding.p_value:.3f}'})",
        "Share of the heat on it": heat and f"{heat}, on {proof.area_share:.0%} of the area",
        f"Recall, then with {treatment}": _change(proof.recall),
        f"AP, then with {treatment}": _change(proof.ap, ".2f"),
        "Recall of the control, likewise": _change(proof.control_recall),
        "False alarms, then with it planted": _change(proof.false_alarms),
        "Lead lost": _estimate(proof.loss),
        "Lead lost by the control": _estimate(proof.control_loss),
        f"Difference (relied on above {MARGIN:.0%})": _estimate(proof.excess_loss),
        "Test images with the trait": proof.images and str(proof.images),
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
