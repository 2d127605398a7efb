"""The parts of the audit's benchmark that need a trained study: verdicts and label suspects.

python -m benchmarks.verdicts CALTECH_FOLDER [--trials N] [--seed N] [--presets NAME ...]
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.random import Generator

from benchmarks.planting import Photographs, Row, clean_photographs, dataset_of, jpeg
from benchmarks.reliance import (
    QUALITY,
    Layout,
    Planting,
    Truth,
    original_views,
    plant,
    true_loss,
    truth_of,
)
from bovw_studio.checks.artifacts import REGION_DETECTORS
from bovw_studio.checks.artifacts.marks import Regions
from bovw_studio.checks.artifacts.survey import survey_images
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.reliance.ablation import Ablation
from bovw_studio.reliance.ablation_result import AblationResult
from bovw_studio.reliance.occlusion import occlusion_test
from bovw_studio.reliance.paired_scores import verdict_of
from bovw_studio.reliance.suspects import find_suspects
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.work.libraries import use_one_thread_per_chunk

CLASSIFIERS = {
    "paper": ("chi2_svm", "adaboost", "pyramid"),
    "standard": ("chi2_svm", "adaboost", "pyramid"),
    "learned": ("embedding",),
}
SIFT_PRESETS = ("paper", "standard")
PER_CATEGORY = 60
PAIRS_PER_TRIAL = 2
FLIPPED = 0.05


@dataclass(frozen=True)
class Case:
    """One model's proof of one planted artifact, beside the truth."""

    evidence: AblationResult
    truth: Truth

    @property
    def convicted_by_loss(self) -> bool:
        """A conviction also needs the trait in training, which is no test of the experiment."""
        loss = self.evidence.excess_loss
        return loss is not None and verdict_of(loss) == "relied_on"


def cases_of(planting: Planting, preset: str) -> Iterator[Case]:
    settings = Settings.from_preset(preset, classifiers=CLASSIFIERS[preset])
    with dataset_of(planting.files) as (dataset, work):
        study, survey = run_study(dataset, settings, work), survey_images(dataset, work)
        ablation = Ablation(study, Regions(survey.marks), study.features.encode, work.progress)
        for finding in planting.findings(study, survey):
            originals = original_views(study, planting, finding.category)
            for name in CLASSIFIERS[preset]:
                truth = truth_of(true_loss(study, name, finding.category, originals))
                yield Case(occlusion_test(ablation, name, finding), truth)


def verdicts(
    photographs: Photographs,
    layout: Layout,
    trials: int,
    rng: Generator,
    *,
    trained_on: bool,
    presets: Sequence[str] = SIFT_PRESETS,
) -> Iterator[Row]:
    """Each trial plants every kind among eight categories, or the next kind on one of two."""
    cases: list[Case] = []
    every_kind = list(REGION_DETECTORS)
    for trial in range(trials):
        # Each kind must meet each preset.
        turn, at = (trial, 0) if layout == "eight" else divmod(trial, len(every_kind))
        kinds = every_kind if layout == "eight" else [every_kind[at]]
        planting = plant(photographs, layout, kinds, rng, trained_on=trained_on)
        cases += cases_of(planting, presets[(turn + at) % len(presets)])
    rows = _trained_rows(layout, cases) if trained_on else _untrained_rows(layout, cases)
    yield from (row for row in rows if row.total)


def _trained_rows(layout: Layout, cases: list[Case]) -> Iterator[Row]:
    for truth in get_args(Truth):
        convicted = [case.evidence.verdict == "relied_on" for case in cases if case.truth == truth]
        measure = f"{layout}, in training too, truly {truth}: `relied_on`"
        yield Row(measure, sum(convicted), len(convicted), "≥ 80%" * (truth == "dependent"))


def _untrained_rows(layout: Layout, cases: list[Case]) -> Iterator[Row]:
    tally, title = (
        Counter(case.evidence.verdict for case in cases),
        f"{layout}, on test images only",
    )
    by_loss = sum(case.convicted_by_loss for case in cases)
    yield Row(f"{title}: not convicted", len(cases) - tally["relied_on"], len(cases), "≥ 95%")
    yield Row(f"{title}: nor by the loss alone", len(cases) - by_loss, len(cases), "≥ 95%")
    yield Row(f"{title}: `not_relied_on`", tally["not_relied_on"], len(cases))


def all_verdicts(
    photographs: Photographs, trials: int, rng: Generator, presets: Sequence[str] = SIFT_PRESETS
) -> Iterator[Row]:
    """Every layout. Pairs are cheap and give few cases, so there are more of them."""
    fewer, pairs = max(1, trials // 2), max(len(REGION_DETECTORS), PAIRS_PER_TRIAL * trials)
    plan: list[tuple[Layout, int, bool]] = [
        ("eight", trials, False),
        ("two", pairs, False),
        ("eight", fewer, True),
        ("two", max(len(REGION_DETECTORS), trials), True),
        ("twins", max(len(REGION_DETECTORS), trials), True),
    ]
    for (layout, count, trained_on), stream in zip(plan, rng.spawn(len(plan)), strict=True):
        yield from verdicts(
            photographs, layout, count, stream, trained_on=trained_on, presets=presets
        )


def flipped_labels(photographs: Photographs, rng: Generator) -> Iterator[Row]:
    files = {
        name: [jpeg(image, QUALITY) for image in images] for name, images in photographs.items()
    }
    with dataset_of(files) as (dataset, work):
        count, names = len(dataset.entries), dataset.categories
        flipped = rng.choice(count, round(FLIPPED * count), replace=False).tolist()
        wrong = (dataset.labels + rng.integers(1, len(names), count)) % len(names)
        edits = Edits(labels={dataset.entries[row].path: names[wrong[row]] for row in flipped})
        study = run_study(
            dataset,
            Settings.from_preset(classifiers=["pyramid"]),
            work,
            Decisions().updated(dataset, edits),
        )
    suspects = find_suspects(study)
    top = np.isin([suspect.row for suspect in suspects[: count // 10]], flipped)
    strong = np.isin([suspect.row for suspect in suspects if suspect.is_strong], flipped)
    yield Row(
        "flipped labels ranked in the top tenth of all images", int(top.sum()), len(flipped), "most"
    )
    yield Row("strong suspects that were flipped", int(strong.sum()), len(strong))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path, help="the folder of Caltech-101's categories")
    parser.add_argument("--trials", type=int, default=8, help="untrained studies of 8 categories")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--presets", nargs="+", choices=CLASSIFIERS, default=SIFT_PRESETS)
    arguments = parser.parse_args()
    photographs = clean_photographs(arguments.caltech, PER_CATEGORY)
    rng = np.random.default_rng(arguments.seed)
    print("| Measure | Count | Share | Target |", "| --- | --- | --- | --- |", sep="\n")
    with use_one_thread_per_chunk():
        for row in all_verdicts(photographs, arguments.trials, rng, arguments.presets):
            print(row, flush=True)


if __name__ == "__main__":
    main()
