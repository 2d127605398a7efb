"""The heat-map of `embedding` beside a plain class activation map, by deletion.

python -m benchmarks.embedding_heat PROJECT... [--images N]

A figure is the share of the winning score's lead that goes when the hottest patches are painted grey.
The last column is the share of the heat for a wrong answer that lies outside the subject.
"""

import argparse
from pathlib import Path

import numpy as np

import bovw_studio as bovw
from benchmarks.running import print_table
from bovw_studio.features.networks.runtime import unit
from bovw_studio.features.subjects import SubjectFinder
from bovw_studio.work.workers import Work, working

SHARES = 0.1, 0.25


def maps_of(study, view, category: int) -> dict[str, np.ndarray]:
    predictor, patches = study.predictor("embedding"), unit(view.tokens[1:])
    of_class, of_mean = predictor.model.scorer(category).weights[:, category].reshape(2, -1)
    plain = patches @ (of_class + of_mean / np.linalg.norm(patches.mean(axis=0)))
    return {"Plain": plain, "Here": predictor.evidence(view, category).ravel()}


def rows_of(file: Path, images: int, work: Work) -> list[list[object]]:
    study = bovw.load(file)._record.study
    predictor, result = study.predictor("embedding"), study.results["embedding"]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(study.design.split.test))
    usual, finder = result.scores[rows].mean(axis=0), SubjectFinder(study.features, {})

    def falls(row: int) -> list[list[float]]:
        """For each map, the lead and then its fall at each share."""
        view, (category,) = study.features.encode(study.read(row)), result.labels([row])
        whole, found = predictor.score([view], category)[0], []
        for heat in maps_of(study, view, category).values():
            ranks = np.argsort(np.argsort(-heat)).reshape(view.present.shape)
            scores = predictor.score(
                [view.without(ranks < s * ranks.size) for s in SHARES], category
            )
            found.append([whole - usual[category], *(whole - scores)])
        return found

    def on_backdrop(row: int) -> list[float]:
        view, (category,) = study.features.encode(study.read(row)), result.labels([row])
        outside = ~finder.patches(view.output).ravel()
        heats = [heat.clip(min=0) for heat in maps_of(study, view, category).values()]
        return [heat[outside].sum() / (heat.sum() or 1) for heat in heats]

    sums = np.sum([*work.spread(falls, rows[:images])], axis=0)
    mistakes = rows[result.labels(rows) != study.dataset.labels[rows]][:images]
    backdrop = np.mean([*work.spread(on_backdrop, mistakes)], axis=0)
    return [
        [file.stem, name, *(f"{fall / lead:.2f}" for fall in fallen), f"{share:.0%}"]
        for name, (lead, *fallen), share in zip(("Plain", "Here"), sums, backdrop, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--images", type=int, default=48)
    given = parser.parse_args()
    with working() as work:
        rows = [row for file in given.projects for row in rows_of(file, given.images, work)]
    print_table(["Set", "Map", "A tenth", "A quarter", "On the backdrop"], rows)


if __name__ == "__main__":
    main()
