"""Every classifier: its name, its look, its grid and how to fit it."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from typing import Literal

from bovw_studio.features.extractor import Reads
from bovw_studio.models import binary, multiclass, one_against_all
from bovw_studio.models.problem import Fitter, Grid


@dataclass(frozen=True, kw_only=True)
class ClassifierInfo:
    """What charts and tables need to know of any model, whoever trained it."""

    id: str
    name: str
    description: str
    colour: str
    """From the palettes of Okabe and Ito and of Tol, which colour-blind readers can tell apart."""
    marker: Literal["o", "s", "^", "v", "D", "P", "X", "p", "*"]

    @property
    def is_multiclass(self) -> bool:
        """Whether it names one category, and does not say yes or no to each."""
        return True

    @property
    def is_addition(self) -> bool:
        """Whether it goes beyond the published studies."""
        return True


@dataclass(frozen=True, kw_only=True)
class Classifier(ClassifierInfo):
    """A model that a study trains."""

    fit: Fitter
    grid: Grid
    """Simplest first: the earlier point wins a tie."""
    small_grid: Grid | None = None
    """A shorter grid, for the presets that bound their cost."""
    reads: Reads = "histogram"
    cost: float
    """Rough CPU nanoseconds per training image, dimension and category, for estimates of time."""

    @property
    def is_multiclass(self) -> bool:
        return self.reads != "histogram"

    @property
    def is_addition(self) -> bool:
        return self.reads in ("pyramid", "embedding")


def grid(**axes: tuple[float, ...]) -> Grid:
    """Return every combination of the hyperparameters' values. The last one varies fastest."""
    return tuple(dict(zip(axes, point, strict=True)) for point in product(*axes.values()))


def powers_of_ten(first: int, last: int) -> tuple[float, ...]:
    """Return 10 to each power from `first` to `last` inclusive, rising or falling."""
    step = 1 if last > first else -1
    return tuple(float(f"1e{power}") for power in range(first, last + step, step))


_TREES = (50.0, 100.0, 200.0)

CLASSIFIERS = (
    Classifier(
        id="naive_bayes",
        name="Naive Bayes",
        description="Multinomial naive Bayes: each word votes by how well it fits the category.",
        colour="#E69F00",
        marker="o",
        fit=binary.naive_bayes,
        grid=grid(α=powers_of_ten(-4, 0)),
        cost=100,
    ),
    Classifier(
        id="knn",
        name="Nearest neighbours",
        description="The k most similar training images vote, the nearer ones more strongly.",
        colour="#56B4E9",
        marker="v",
        fit=binary.nearest_neighbours,
        grid=grid(k=(1, 3, 5, 9, 15, 25)),
        small_grid=grid(k=(5, 15)),
        cost=600,
    ),
    Classifier(
        id="logistic",
        name="Logistic regression",
        description="One weight per word, fitted to give the probability of the category.",
        colour="#009E73",
        marker="P",
        fit=binary.logistic_regression,
        grid=grid(C=powers_of_ten(-1, 4)),
        small_grid=grid(C=powers_of_ten(2, 4)),
        cost=1200,
    ),
    Classifier(
        id="linear_svm",
        name="Linear SVM",
        description="One weight per word, fitted to part the two sides by the widest margin.",
        colour="#999933",
        marker="X",
        fit=binary.linear_svm,
        grid=grid(C=powers_of_ten(-1, 4)),
        small_grid=grid(C=powers_of_ten(1, 3)),
        cost=600,
    ),
    Classifier(
        id="rbf_svm",
        name="Gaussian SVM",
        description="A support vector machine that compares histograms by Euclidean distance.",
        colour="#CC79A7",
        marker="p",
        fit=binary.rbf_svm,
        grid=grid(γ=powers_of_ten(-1, 2), C=powers_of_ten(0, 3)),
        small_grid=grid(γ=powers_of_ten(1, 2), C=powers_of_ten(0, 2)),
        cost=1500,
    ),
    Classifier(
        id="random_forest",
        name="Random forest",
        description="Full decision trees, each grown on a random draw of the images and words.",
        colour="#8C8C8C",
        marker="^",
        fit=binary.random_forest,
        grid=grid(trees=_TREES),
        small_grid=grid(trees=(100.0,)),
        cost=800,
    ),
    Classifier(
        id="adaboost",
        name="AdaBoost",
        description="Small decision trees, each grown to mend the mistakes of those before it.",
        colour="#D55E00",
        marker="D",
        fit=binary.adaboost,
        grid=grid(depth=(1.0, 2.0, 3.0), trees=_TREES),
        small_grid=grid(depth=(1.0, 2.0), trees=_TREES),
        cost=3500,
    ),
    Classifier(
        id="chi2_svm",
        name="χ² SVM",
        description="A support vector machine that compares histograms by the χ² distance.",
        colour="#2B83C6",
        marker="s",
        fit=binary.chi2_svm,
        grid=grid(C=powers_of_ten(-1, 4)),
        small_grid=grid(C=powers_of_ten(0, 2)),
        cost=1200,
    ),
    Classifier(
        id="pyramid",
        name="Spatial pyramid",
        description="An addition to the paper's eight: one linear model for all categories, "
        "which also sees where in the image each word lies.",
        colour="#8F6BD6",
        marker="*",
        fit=multiclass.least_squares,
        grid=grid(λ=(1.0, 0.3, 0.1)),
        reads="pyramid",
        cost=60,
    ),
    Classifier(
        id="embedding",
        name="Embedding",
        description="An addition to the paper's eight: one linear model for all categories, on the "
        "network's own summary of the image and not on its words.",
        colour="#117733",
        marker="o",
        fit=multiclass.ridge,
        grid=grid(λ=(3.0, 1.0, 0.3, 0.1, 0.03)),
        reads="embedding",
        cost=10,
    ),
    Classifier(
        id="gaussian_nb",
        name="Gaussian naive Bayes",
        description="A mean and a variance for each pixel of each category, with equal priors.",
        colour="#E69F00",
        marker="o",
        fit=multiclass.gaussian_naive_bayes,
        grid=grid(smoothing=powers_of_ten(-9, 1)),
        reads="pixels",
        cost=15,
    ),
    Classifier(
        id="logistic",
        name="Logistic regression",
        description="One weight per pixel for each category against all others. The highest wins.",
        colour="#009E73",
        marker="P",
        fit=one_against_all.logistic_sweep,
        grid=grid(λ=powers_of_ten(2, -4)),
        reads="pixels",
        cost=150,
    ),
)


def catalogue(reads: Collection[Reads]) -> dict[str, Classifier]:
    """Return the classifiers that read one of these kinds of vector, by id."""
    return {entry.id: entry for entry in CLASSIFIERS if entry.reads in reads}
