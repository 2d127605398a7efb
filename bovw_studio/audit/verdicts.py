"""What the audit's facts about a dataset mean for one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from bovw_studio.audit.ablation import Ablation
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.hiding import prove
from bovw_studio.audit.leaks import Copies, Leak, measure_leak
from bovw_studio.audit.proofs import Proof
from bovw_studio.audit.survey import Survey
from bovw_studio.storage.keys import content_key
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work


@dataclass(frozen=True, eq=False)
class Verdicts:
    proofs: dict[str, Proof]
    """For every finding, by its id."""
    leak: Leak


def judge_model(
    study: Study,
    classifier: str,
    survey: Survey,
    findings: Sequence[Finding],
    copies: tuple[Copies, ...],
    work: Work,
) -> Verdicts:
    """Put one model to the test of every finding, and measure what copies add to its score."""

    def prove_all() -> dict[str, Proof]:
        ablation = Ablation(study, survey, study.predictor(classifier).encode, work.progress)
        work.progress.begin("Testing what the model relies on", len(findings))
        proofs = {}
        found = work.spread(partial(prove, ablation, classifier), findings)
        for finding, proof in zip(findings, found, strict=True):
            proofs[finding.id] = proof
            work.progress.advance()
        return proofs

    design, result = study.design, study.results[classifier]
    images = study.dataset.images_key, study.dataset.labels, design.split, design.background
    # A trained model's times differ from run to run, and its scores stand for the rest of it.
    model = study.features, result.scores, None if classifier in study.trained else result.source
    key = content_key("proofs", images, model, findings, study.settings.seed)
    proofs = work.cache.fetch(key, dict[str, Proof], prove_all)
    return Verdicts(proofs, measure_leak(study, classifier, copies))
