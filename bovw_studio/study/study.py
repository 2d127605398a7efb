"""A finished study: all that is needed to show its results, explain them and classify."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bovw_studio.arrays import Array, Bools, Floats, Image, Ints, require, within
from bovw_studio.datasets.attributes import Attributes
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.errors import SettingsError
from bovw_studio.evaluation.accuracy import Accuracy
from bovw_studio.evaluation.intervals import SAMPLES, Interval, bootstrap_draws, gap_interval
from bovw_studio.features.dinov2.shapes import EMBEDDING
from bovw_studio.features.encoded_dataset import EncodedDataset
from bovw_studio.features.extractor import Extractor
from bovw_studio.features.vectors import dimensions
from bovw_studio.models.calibration import Calibration
from bovw_studio.models.catalogue import Classifier, ClassifierInfo
from bovw_studio.predictors.predictor import Predictor
from bovw_studio.predictors.trained import TrainedPredictor
from bovw_studio.storage.keys import content_key
from bovw_studio.study.design import Design
from bovw_studio.study.measuring import Measures, study_draws
from bovw_studio.study.set_up import SetUp
from bovw_studio.study.settings import Settings
from bovw_studio.study.training import Trained
from bovw_studio.wording import close_match, listed


@dataclass(frozen=True, eq=False)
class Result:
    """One model of a study, with its scores of the images and the measures of those."""

    source: Trained | Predictor
    """What the study trained, or a model from outside."""
    scores: Floats
    """(images, categories). NaN where not computed, and out of fold for images that trained it."""
    calibration: Calibration
    measures: Measures
    set_up: SetUp | None = None
    """Of a model that the user added."""
    unseen: Bools | None = None
    """The images that such a model is known not to have been trained on, on either side of the split."""

    def labels(self, rows: Ints | Bools) -> Ints:
        """The category that it gives each of these images."""
        return self.calibration.labels(self.scores[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Features that were learned on a split dataset, and the models that were measured on it."""

    settings: Settings
    source: Dataset
    """The dataset as it lay on disk, before any edit or repair: what later checks compare with."""
    design: Design
    features: Extractor
    counts: Array
    """(images, features)"""
    results: dict[str, Result]
    """By classifier id, the trained ones first and in the catalogue's order."""
    notes: tuple[str, ...]
    """What was left out, capped or approximated."""
    created: str
    """In ISO 8601."""
    versions: dict[str, str]
    embeddings: Array | None = None
    """(images, length), where the features have them."""

    def __post_init__(self) -> None:
        images, categories = len(self.dataset.entries), len(self.categories)
        require(self.counts.shape == (images, len(self.features)), "counts")
        require(within(self.design.split.groups, len(self.source.entries)), "groups")
        shape = (images, EMBEDDING) if "embedding" in self.features.reads else None
        require(getattr(self.embeddings, "shape", None) == shape, "embeddings")
        require(isinstance(self.features, self.settings.rules.extractor), "features")
        require(self.trained and self.trained.keys() <= self.settings.available.keys(), "results")
        for name, trained in self.trained.items():
            length = dimensions(self.settings.available[name].reads, self.features)
            for model in filter(None, (trained.model, trained.final)):
                model.check(length, images, categories)
            require(len(trained.parameters) == categories, "parameters")
        require(any(result.measures.confusion for result in self.results.values()), "accuracy")
        tested = [self.categories[category] for category in self.design.tested]
        for name, result in self.results.items():
            measures, line = result.measures, result.calibration
            require(self.classifier(name).id == name, "results")
            require(result.scores.shape == (images, categories), "scores")
            require(result.unseen is None or result.unseen.shape == (images,), "unseen images")
            require(line.slopes.shape == line.offsets.shape == (categories,), "calibration")
            require(list(measures.ap) == list(measures.ap_intervals) == tested, "measures")
            require(measures.resampled_map.shape == (SAMPLES,), "bootstrap")
            require(not measures.confusion or len(measures.confusion.counts) == categories, "table")

    def __repr__(self) -> str:
        return f"<Study of {self.dataset.root.name}, preset {self.settings.preset}>"

    @property
    def dataset(self) -> Dataset:
        return self.design.dataset

    @property
    def categories(self) -> tuple[str, ...]:
        return self.dataset.categories

    @cached_property
    def examples(self) -> Floats:
        return self.features.examples(self.counts)

    @property
    def attributes(self) -> Attributes:
        return self.design.attributes

    @cached_property
    def trained(self) -> dict[str, Trained]:
        """The models that the study itself trained. Only these were cross-validated."""
        sources = {name: result.source for name, result in self.results.items()}
        return {name: source for name, source in sources.items() if isinstance(source, Trained)}

    @cached_property
    def set_ups(self) -> dict[str, SetUp]:
        """Of the models that the user added."""
        return {name: result.set_up for name, result in self.results.items() if result.set_up}

    @cached_property
    def key(self) -> str:
        """Equal for two studies only if one is an exact repeat of the other."""
        source = SplitDataset.as_given(self.source, 0).key
        design = self.design.key, self.design.strata
        return content_key(source, design, self.features, self.settings, self.versions)

    @cached_property
    def encoded(self) -> EncodedDataset:
        return EncodedDataset(self.features, self.counts, self.embeddings)

    @property
    def pending(self) -> list[Classifier]:
        """The classifiers that the settings name and that are yet to be trained."""
        return [each for each in self.settings.chosen if each.id not in self.results]

    def joined(self, repeat: "Study") -> "Study":
        """Return the study with the classifiers that an exact repeat has trained since."""
        if len(repeat.trained) <= len(self.trained):
            return self
        added = {name: each for name, each in self.results.items() if name not in self.trained}
        trained = {name: repeat.results[name] for name in repeat.trained}
        return replace(self, results=trained | added, notes=repeat.notes)

    @cached_property
    def accuracies(self) -> dict[str, Accuracy]:
        """For each model that names the test images, the best per class first."""
        test, draws = self.design.split.test, study_draws(self.design)
        labels, groups = self.dataset.labels[test], self.design.split.groups[test]
        found = {
            name: Accuracy.of(self.test_labels(name) == labels, labels, groups, draws)
            for name, result in self.results.items()
            if result.measures.confusion
        }
        return dict(sorted(found.items(), key=lambda pair: -pair[1].per_class))

    def scored_rows(self, name: str) -> Bools:
        """The images behind a model's score: the test images, and any others that it never saw."""
        unseen = self.results[name].unseen
        return self.design.split.test if unseen is None else self.design.split.test | unseen

    @cached_property
    def headline_scores(self) -> dict[str, Accuracy]:
        """Like `accuracies`, which pair the models on the test images, but on all of `scored_rows`."""
        found = dict(self.accuracies)
        for name in (each for each in found if self.results[each].unseen is not None):
            rows = self.scored_rows(name)
            labels, groups = self.dataset.labels[rows], self.design.split.groups[rows]
            draws = bootstrap_draws(labels, groups, self.design.seed)
            found[name] = Accuracy.of(
                self.results[name].labels(rows) == labels, labels, groups, draws
            )
        return found

    @property
    def most_accurate(self) -> Accuracy:
        return next(iter(self.accuracies.values()))

    def test_labels(self, name: str) -> Ints:
        """The category that a model gives each test image, in the order of their rows."""
        return self.results[name].labels(self.design.split.test)

    def predictor(self, name: str, *, final: bool = False) -> Predictor:
        """The model that was measured, or with `final` its fit to all images if there is one."""
        source = self.results[name].source
        if isinstance(source, Predictor):
            return source
        model = source.final if final and source.final else source.model
        return TrainedPredictor(self.settings.available[name], model, self.features, self.examples)

    def classifier(self, name: str) -> ClassifierInfo:
        source = self.results[name].source
        return source.info if isinstance(source, Predictor) else self.settings.available[name]

    def category_number(self, name: str) -> int:
        if name not in self.categories:
            hint = close_match(name, self.categories) or f"It has {listed(self.categories)}."
            raise SettingsError(f"The study has no category “{name}”. {hint}".strip())
        return self.categories.index(name)

    def choose_classifier(self, asked: str | None, default: str | None = None) -> str:
        """The one asked for, else the default, else the best by cross-validation."""
        if asked is not None and asked not in self.results:
            trained = listed(list(self.trained), len(self.results))
            added = listed(list(self.set_ups), len(self.results))
            yours = f" You added {added}." if added else ""
            raise SettingsError(
                f"The study has no classifier “{asked}”. It trained {trained}.{yours}"
            )
        if name := asked or (default if default in self.results else None):
            return name
        # On an easy dataset all are perfect, and the network's own summary is then the safest.
        return max(self.trained, key=lambda name: (self.held_out_maps[name], name == "embedding"))

    @cached_property
    def held_out_maps(self) -> dict[str, float]:
        """Of the models that the study trained, and so could cross-validate."""
        found = {name: self.results[name].measures.held_out_map for name in self.trained}
        return {name: score or 0.0 for name, score in found.items()}

    @property
    def ranking(self) -> list[str]:
        """The classifiers by mAP, the best first."""
        return sorted(self.results, key=lambda name: -self.results[name].measures.map)

    def gap_to_best(self, name: str, rival: str | None = None) -> Interval:
        """The 95% interval of the best mAP less this one, paired by bootstrap sample."""
        best, own = self.results[rival or self.ranking[0]].measures, self.results[name].measures
        return gap_interval(best.map - own.map, best.resampled_map - own.resampled_map)

    def ties_with_best(self, name: str, rival: str | None = None) -> bool:
        """Whether it cannot be told from the best of all, or from a better `rival`."""
        return self.gap_to_best(name, rival)[0] <= 0

    def read(self, row: int) -> Image:
        """One of the study's images at the working size."""
        return self.read_at(row, self.features.max_side)

    def read_at(self, row: int, max_side: int | None) -> Image:
        """One of the study's images at no more than this size, or with None at its own."""
        return read_image(self.dataset.root, self.dataset.entries[row], max_side)

    def moved_to(self, root: Path) -> "Study":
        """The same study, with its dataset in another folder."""
        design = replace(self.design, dataset=replace(self.dataset, root=root))
        return replace(self, source=replace(self.source, root=root), design=design)
