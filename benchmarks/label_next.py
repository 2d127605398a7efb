"""What labelling in the order of "label next" gains over labelling at random.

python -m benchmarks.label_next PROJECT...

It starts from three images a category, and ranks the other training images again after each ten labels.
The model is a logistic regression on the study's features, and is scored on the test images.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import bovw_studio as bovw
from benchmarks.running import print_table
from bovw_studio.arrays import turns_within
from bovw_studio.explore.label_next import labelling_order
from bovw_studio.work.libraries import use_one_thread_per_chunk

FIRST, STEP, ROUNDS, REPEATS = 3, 10, 6, 20


def curve(study, seed: int, *, ranked: bool) -> list[float]:
    """The accuracy on the test images at the start, and after each round."""
    labels, test = study.dataset.labels, study.design.split.test
    vectors = study.encoded.vectors(np.arange(len(labels)))
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(study.design.split.train))
    is_known, scores = turns_within(labels[rows]) < FIRST, []
    for _ in range(ROUNDS + 1):
        model = LogisticRegression(C=10).fit(vectors[rows[is_known]], labels[rows[is_known]])
        scores.append(model.score(vectors[test], labels[test]))
        left = np.flatnonzero(~is_known)
        if ranked:
            second, first = np.sort(model.predict_proba(vectors[rows[left]]))[:, -2:].T
            left = left[labelling_order(vectors[rows[left]], first - second)]
        is_known[left[:STEP]] = True
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+")
    rows = []
    for file in parser.parse_args().projects:
        study = bovw.load(file)._record.study
        with use_one_thread_per_chunk():
            ours, random = (
                100 * np.array([curve(study, seed, ranked=ranked) for seed in range(REPEATS)])
                for ranked in (True, False)
            )
        errors = 2 * (ours - random).std(axis=0, ddof=1) / np.sqrt(REPEATS)
        cells = (
            f"{ours[:, at].mean():.1f} against {random[:, at].mean():.1f} (± {errors[at]:.1f})"
            for at in (2, ROUNDS)
        )
        rows.append([file.stem, f"{ours[:, 0].mean():.1f}", *cells])
    print_table(["Set", "At the start", *(f"After {at * STEP} labels" for at in (2, ROUNDS))], rows)


if __name__ == "__main__":
    main()
