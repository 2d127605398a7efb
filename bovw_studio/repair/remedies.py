"""The repairs that suit what a model was shown to rely on, and which of them have earned their place."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.columns import Reweigh
from bovw_studio.checks.findings import Finding
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.repair_trial import MIN_GAIN, RepairTrial
from bovw_studio.repair.plan import WEIGHTS, Repair
from bovw_studio.repair.trials import try_repair
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work


@dataclass(frozen=True)
class Remedy:
    """One way to repair one cause, with its trial."""

    cause: str
    """The id of a baseline, or the `cause_id` of findings."""
    repair: Repair
    changes_pixels: bool
    is_local: bool = False
    trial: RepairTrial | None = None
    is_recommended: bool = False

    @property
    def id(self) -> str:
        """The word for it in `bovw repair --findings`."""
        return f"{WEIGHTS}:{self.cause}" if self.repair.weights else self.cause

    @property
    def is_default(self) -> bool:
        """Whether it is applied unasked. What changes whole images never is."""
        return self.is_recommended and (self.is_local or not self.changes_pixels)


def with_trials(study: Study, audit: Audit, work: Work) -> Audit:
    """Return the audit with a trial of each remedy for whatever any of its models relies on."""
    convicted = {cue for verdicts in audit.verdicts.values() for cue in verdicts.convictions}
    untried = [each for each in _candidates(audit, convicted) if each.id not in audit.trials]
    trials = {each.id: try_repair(study, audit, each.repair, work) for each in untried}
    return replace(audit, trials=audit.trials | trials) if trials else audit


def remedies(audit: Audit, known: Annotations) -> list[Remedy]:
    """Return the remedies for the model on show. For each cause, weights come before pixels."""
    found, to_beat = [], defaultdict[str, float](float)
    for remedy in _candidates(audit, audit.convictions(known)):
        trial = audit.trials.get(remedy.id)
        # The ablation has shown that the model on show gains, which another model's trial cannot.
        is_proven = remedy.is_local and trial is not None and trial.model != audit.classifier
        if trial and trial.costs_little and (is_proven or _beats(trial, to_beat[remedy.cause])):
            remedy, to_beat[remedy.cause] = (
                replace(remedy, is_recommended=True),
                trial.where_misled[1],
            )
        found.append(replace(remedy, trial=trial))
    return found


def default_repair(audit: Audit, known: Annotations) -> Repair:
    """Return the recommended repairs that change no whole image, and that of the duplicates."""
    usual = [each.repair for each in remedies(audit, known) if each.is_default]
    findings = tuple(name for each in usual for name in each.findings)
    return Repair(findings, True, weights=tuple(name for each in usual for name in each.weights))


def _beats(trial: RepairTrial, rival: float) -> bool:
    return trial.helps and trial.where_misled[1] >= rival + MIN_GAIN


def _candidates(audit: Audit, convicted: Iterable[str]) -> Iterator[Remedy]:
    """Yield, for each cause among the `convicted` cues, its weights and then its own repair."""
    findings = {each.id: each for each in audit.checks.findings}
    by_cause = defaultdict[str, list[Finding]](list)
    for cue in sorted(convicted):
        if finding := findings.get(cue):
            by_cause[finding.cause_id].append(finding)
        else:
            by_cause.setdefault(cue, [])
    for cause, own in by_cause.items():
        if is_baseline := cause in audit.checks.baselines:
            own = [each for each in findings.values() if each.kind == cause]
        ids = tuple(each.id for each in own)
        if own and isinstance(own[0].intervention, Reweigh):
            yield Remedy(cause, Repair(ids), changes_pixels=False)
            continue
        yield Remedy(cause, Repair(weights=(cause,) if is_baseline else ids), changes_pixels=False)
        if own:
            yield Remedy(cause, Repair(ids), True, own[0].intervention.is_local)
