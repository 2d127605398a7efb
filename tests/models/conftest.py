import io
import zipfile

import numpy as np
import pytest

from bovw_studio.models.model import MultiClass
from bovw_studio.models.problem import Problem
from bovw_studio.storage.archive import read_members, structure, write_archive


@pytest.fixture
def problem_of(work):
    """Makes a problem of 150 noisy histograms without ties, and 300 more with their labels."""

    def make(categories=2):
        random = np.random.default_rng(0)
        labels = random.integers(0, categories + 1, 450) % categories
        typical = random.uniform(2, 4, (categories, 20))
        vectors = np.array([random.dirichlet(typical[label]) for label in labels], np.float32)
        labels = labels == 1 if categories == 2 else labels
        problem = Problem(vectors[:150], labels[:150], np.arange(150) % 3, 0, work)
        return problem, vectors[150:], labels[150:]

    return make


@pytest.fixture
def saved():
    """Passes a scorer through an archive."""

    def save_and_load(scorer):
        with zipfile.ZipFile(io.BytesIO(), "w") as archive:
            write_archive(archive, MultiClass(scorer), MultiClass)
            return structure(read_members(archive), MultiClass).joint

    return save_and_load
