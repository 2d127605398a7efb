"""The causes for care that concern a model. Those of the dataset alone come from its checks."""

from collections.abc import Iterator

import numpy as np

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.suspects import likely_wrong_labels
from bovw_studio.repair.plan import SUSPECTS
from bovw_studio.report.cue_items import cue_items
from bovw_studio.report.leak_items import leak_items
from bovw_studio.study.study import Study
from bovw_studio.wording import counted

MIN_CASES = 25
"""Of independent test images. With fewer, the checks could miss even a strong shortcut."""
MIN_PER_CATEGORY = 5
NEAR_CHANCE = 0.02
"""How far above chance the whole interval of a score must lie."""


def model_items(study: Study, audit: Audit, known: Annotations) -> list[SummaryItem]:
    """Return what the cues, the split and the labels mean for the audited model."""
    return [
        *_too_little(study, audit),
        *_label_orders(study),
        *_failed_models(audit),
        *cue_items(study, audit, known),
        *leak_items(study, audit),
        *_suspects(study, audit),
    ]


def _too_little(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    """A model that has learned nothing relies on nothing, and a few images show nothing."""
    design, accuracy = study.design, study.headline_scores.get(audit.classifier)
    scored = study.scored_rows(audit.classifier)
    counts = np.unique(study.dataset.labels[scored], return_counts=True)[1]
    cases = len(np.unique(audit.checks.cases(design)[scored]))
    if cases < MIN_CASES or np.median(counts) < MIN_PER_CATEGORY:
        alike = f", which are worth {cases:,} independent ones" if cases < counts.sum() else ""
        yield SummaryItem(
            "too_few",
            "inconclusive",
            "Too few images",
            f"The test has {counted(int(counts.sum()), 'image')} in {len(counts):,} categories"
            f"{alike}. With so few, the checks could miss even a strong shortcut.",
            f"Collect at least {MIN_CASES} different test images, and {MIN_PER_CATEGORY} of each "
            "category. Where we draw the split, that takes twice as many in all.",
            "the images are too few",
        )
    elif accuracy and accuracy.per_class_interval[0] <= (chance := 1 / len(counts)) + NEAR_CHANCE:
        yield SummaryItem(
            "near_chance",
            "inconclusive",
            "The model is near chance",
            f"It is right {accuracy.per_class:.0%} of the time, where guessing gives {chance:.0%}. "
            "A model that has learned so little cannot show what it would rely on.",
            "Check the labels, and try preset learned or a better model.",
            "the model is not clearly better than guessing",
        )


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


def _suspects(study: Study, audit: Audit) -> Iterator[SummaryItem]:
    judge, images = study.classifier(audit.study_checker).name, len(study.dataset.entries)
    if count := likely_wrong_labels(audit.study_suspects, images):
        yield SummaryItem(
            SUSPECTS,
            "caution",
            "Suspect labels",
            f"{judge} takes {count:,} of the {images:,} images for typical ones of another category. "
            "A model's own mistakes are seldom so sure, so many of these labels may be wrong.",
            "Look through them in Review, relabel those that are wrong, and retrain.",
            f"{count:,} labels may be wrong",
            stake=count / images,
        )
