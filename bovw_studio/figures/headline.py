"""A study's result in a sentence or two."""

from bovw_studio.study.study import Study
from bovw_studio.wording import listed


def headline(study: Study) -> str:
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
    for name, result in study.results.items():
        if confusion := result.measures.confusion:
            right, count = confusion.accuracy, confusion.counts.sum()
            sentences.append(
                f"{study.classifier(name).name} names {right:.1%} of {count:,} test images rightly."
            )
    return " ".join(sentences)


def _ties(study: Study, ranking: list[str]) -> str:
    best, *others = ranking
    ties = [study.classifier(name).name for name in others if study.ties_with_best(name, best)]
    return f", though {listed(ties, 9)} cannot be told from it" if ties else ""
