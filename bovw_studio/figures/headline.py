"""A study's result in a sentence or two."""

from bovw_studio.study.study import Study
from bovw_studio.wording import listed


def headline(study: Study) -> str:
    best, *others = study.ranking
    negatives = study.design.background or "all the others"
    ties = [study.classifier(name).name for name in others if study.ties_with_best(name)]
    sentences = [
        f"{study.classifier(best).name} is best at telling each category from {negatives}, with a "
        f"mAP of {study.results[best].measures.map:.3f}."
    ]
    if ties:
        sentences.append(f"{listed(ties, 9)} cannot be told from it.")
    for name, result in study.results.items():
        if confusion := result.measures.confusion:
            right, count = confusion.accuracy, confusion.counts.sum()
            sentences.append(
                f"{study.classifier(name).name} names {right:.1%} of {count:,} test images rightly."
            )
    return " ".join(sentences)
