"""The parts of the audit's benchmark that need a trained study: verdicts and label suspects."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from benchmarks.planting import STYLES, Photographs, Row, dataset_of, jpeg
from bovw_studio.audit.ablation import Ablation
from bovw_studio.audit.detectors import REGION_DETECTORS
from bovw_studio.audit.findings import find_findings
from bovw_studio.audit.hiding import prove
from bovw_studio.audit.proofs import MARGIN
from bovw_studio.audit.survey import survey_images
from bovw_studio.audit.suspects import find_suspects
from bovw_studio.datasets.edits import Edits
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings

CATEGORIES = 8
CLASSIFIERS = ("chi2_svm", "adaboost", "pyramid")
FLIPPED = 0.05
QUALITY = 85


def verdicts(
    photographs: Photographs, trials: int, rng: Generator, *, trained_on: bool
) -> Iterator[Row]:
    """Each trial plants every kind on one category's test images, and on its training ones or not."""
    proofs = []
    for trial in range(trials):
        names = rng.choice(list(photographs), CATEGORIES, replace=False).tolist()
        planted, files = dict(zip(names, REGION_DETECTORS, strict=False)), {}
        for name in names:
            images, half = list(photographs[name]), len(photographs[name]) // 2
            if name in planted:
                style, first = STYLES[planted[name]](rng), 0 if trained_on else half
                images[first:] = [style.plant(image, rng)[0] for image in images[first:]]
            encoded = [jpeg(image, QUALITY) for image in images]
            files |= {f"train/{name}": encoded[:half], f"test/{name}": encoded[half:]}
        settings = Settings.from_preset(("paper", "standard")[trial % 2], classifiers=CLASSIFIERS)
        with dataset_of(files) as (dataset, work):
            study, survey = run_study(dataset, settings, work), survey_images(dataset, work)
            ablation = Ablation(study, survey, study.features.encode, work.progress)
            for finding in find_findings(survey.candidates(), dataset.labels, dataset.categories):
                if planted.get(finding.category) == finding.kind:
                    proofs += [prove(ablation, name, finding) for name in CLASSIFIERS]
    tally = Counter(proof.verdict for proof in proofs)
    if trained_on:
        yield Row("planted in training too: `relied_on`", tally["relied_on"], tally.total())
        return
    acquitted = tally.total() - tally["relied_on"]
    yield Row("planted on test images only: not convicted", acquitted, tally.total(), "≥ 95%")
    # A conviction also needs the trait in training, so the row above is no test of the experiment.
    lossy = sum(bool(p.excess_loss and p.excess_loss.interval[0] > MARGIN) for p in proofs)
    yield Row(
        "planted on test images only: nor by the loss alone", len(proofs) - lossy, len(proofs)
    )
    yield Row("planted on test images only: `not_relied_on`", tally["not_relied_on"], tally.total())


def flipped_labels(photographs: Photographs, rng: Generator) -> Iterator[Row]:
    files = {
        name: [jpeg(image, QUALITY) for image in images] for name, images in photographs.items()
    }
    with dataset_of(files) as (dataset, work):
        count, names = len(dataset.entries), dataset.categories
        flipped = rng.choice(count, round(FLIPPED * count), replace=False).tolist()
        wrong = (dataset.labels + rng.integers(1, len(names), count)) % len(names)
        edits = Edits(labels={dataset.entries[row].path: names[wrong[row]] for row in flipped})
        study = run_study(dataset, Settings.from_preset(classifiers=["pyramid"]), work, edits)
    suspects = find_suspects(study)
    top = np.isin([suspect.row for suspect in suspects[: count // 10]], flipped)
    strong = np.isin([suspect.row for suspect in suspects if suspect.is_strong], flipped)
    yield Row(
        "flipped labels ranked in the top tenth of all images", int(top.sum()), len(flipped), "most"
    )
    yield Row("strong suspects that were flipped", int(strong.sum()), len(strong))
