"""A study's result in a sentence or two."""

from functools import partial

from bovw_studio.study.study import Study
from bovw_studio.wording import listed


def headline(study: Study) -> str:
    """Compare a study's models in a few sentences."""
    if len(study.results) == 1:
        return _naming(study)
    best = study.ranking[0]
    others = [name for name in study.ranking if not study.classifier(name).is_addition]
    negatives = study.design.background or "all the others"
    sentences = [
        f"{study.classifier(best).name} is best at telling each category from {negatives}, with a "
        f"mAP of {study.results[best].measures.map:.3f}{_ties(study, study.ranking)}."
    ]
    if study.classifier(best).is_addition and len(others) > 1:
        leader = study.classifier(others[0]).name
        sentences.append(f"Of the paper's classifiers, {leader} leads{_ties(study, others)}.")
    return " ".join([*sentences, _naming(study), *map(partial(of_own_model, study), study.set_ups)])


def of_own_model(study: Study, name: str) -> str:
    """Compare a model of the user's with the study's own best, paired by bootstrap sample."""
    set_up, own = study.set_ups[name], study.accuracies[name]
    rival = next(each for each in study.accuracies if each in study.trained)
    ours, title = study.accuracies[rival], study.classifier(rival).name
    place = "ahead of" if own.leads(ours) else "behind" if ours.leads(own) else "level with"
    right = f"Your model {name} is right {own.per_class:.1%} of the time per class"
    if set_up.better_order:
        return f"{right}. {set_up.better_order.sentence}"
    if set_up.is_near_chance:
        return f"{right}, which is not clearly better than guessing: check its set-up."
    known, every = len(set_up.labels), len(study.categories)
    partly = f", knowing {known:,} of the {every:,} categories" if known < every else ""
    honest = "" if set_up.is_held_out else " That holds only if it never saw the test images."
    return f"{right}{partly}, {place} {title}.{honest}"


def _naming(study: Study) -> str:
    (best, accuracy), *others = study.accuracies.items()
    low, high = accuracy.per_class_interval
    ties = [study.classifier(name).name for name, other in others if not accuracy.leads(other)]
    lead = f" Its lead over {listed(ties, 3)} may be chance." if ties else " Its lead is real."
    names = f"{study.classifier(best).name} names{' images best:' if others else ''}"
    right = f"{accuracy.overall:.1%} of {study.design.test_counts.sum():,} test images rightly"
    per_class = f"{accuracy.per_class:.1%} per class ({low:.1%} to {high:.1%})"
    return f"{names} {right}, and {per_class}.{lead if others else ''}"


def _ties(study: Study, ranking: list[str]) -> str:
    best, *others = ranking
    ties = [study.classifier(name).name for name in others if study.ties_with_best(name, best)]
    return f", though {listed(ties, 9)} cannot be told from it" if ties else ""
