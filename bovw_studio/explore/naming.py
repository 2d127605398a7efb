"""Saying in words what sets some images apart from others, by SigLIP and a list of phrases."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from bovw_studio.arrays import Floats, Ints
from bovw_studio.assets import asset
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.features.siglip.network import embed_entries, embed_texts
from bovw_studio.reliance.audit import Audit
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

MIN_IMAGES, MOST_IMAGES = 5, 40
"""On each side. A sample of this size stands for a larger one."""
MOST_NAMED = 8
"""Of a model's slices, and of the findings."""

_MOST_WORDS = 3
_RESAMPLES, _LEADERS, _HOLDS = 200, 6, 0.8
"""A phrase holds if it is among so many leaders in this share of the resamples."""
_ERROR = 0.05
_FITTING = 0.15
"""A phrase must also be in this share of those that fit best. Being less unfit describes nothing."""


def as_caption(phrase: str) -> str:
    """Put a phrase in the form that the network knows best."""
    return f"a photo of {phrase}"


def our_phrases() -> list[str]:
    """Return the phrases that come with the program."""
    lines = asset("phrases.txt").read_text("utf-8").splitlines()
    return [
        phrase
        for line in lines
        if not line.startswith("#")
        for phrase in line.split(", ")
        if phrase
    ]


class Namer:
    """Names sets of images, with our phrases and the user's own."""

    def __init__(self, root: Path, own_phrases: Sequence[str], work: Work) -> None:
        self._root, self._work = root, work
        self._phrases = list(dict.fromkeys([*our_phrases(), *own_phrases]))

    def name(self, chosen: Sequence[Entry], rest: Sequence[Entry]) -> tuple[str, ...]:
        """Return the phrases that fit the chosen images better than the rest, the best first."""
        if min(len(chosen), len(rest)) < MIN_IMAGES:
            return ()
        ours, theirs = (self._fits(sampled(each)) for each in (chosen, rest))
        return tuple(self._phrases[at] for at in telling_phrases(ours, theirs))

    @cached_property
    def _texts(self) -> Floats:
        return embed_texts([*map(as_caption, self._phrases)], self._work)

    def _fits(self, entries: Sequence[Entry]) -> Floats:
        return embed_entries("Finding words", self._root, entries, self._work) @ self._texts.T


def sampled(entries: Sequence[Entry]) -> list[Entry]:
    """Draw by digest: sets that overlap then share most of their sample, which is embedded once."""
    return sorted({e.digest: e for e in entries}.values(), key=lambda e: e.digest)[:MOST_IMAGES]


def telling_phrases(chosen: Floats, rest: Floats) -> Ints:
    """Pick the columns of two tables of (images, phrases) that hold on resampling, the best first."""
    random, count = np.random.default_rng(0), chosen.shape[1]
    means = [
        random.multinomial(len(each), np.ones(len(each)) / len(each), _RESAMPLES) @ each / len(each)
        for each in (chosen, rest)
    ]
    leads = means[0] - means[1]
    holds = (np.argsort(np.argsort(-leads)) < _LEADERS).mean(axis=0) >= _HOLDS
    is_clear = mannwhitneyu(chosen, rest, alternative="greater").pvalue < _ERROR / count
    fits = np.argsort(np.argsort(-chosen.mean(axis=0))) < _FITTING * count
    order = np.argsort(-leads.mean(axis=0))
    return order[(holds & is_clear & fits)[order]][:_MOST_WORDS]


def describe(
    dataset: Dataset, chosen: Sequence[Entry], own_phrases: Sequence[str], work: Work
) -> tuple[str, ...]:
    """Name some images beside the rest of their categories, or beside all others if that is too few."""
    paths, categories = {e.path for e in chosen}, {e.category for e in chosen}
    others = [entry for entry in dataset.entries if entry.path not in paths]
    peers = [entry for entry in others if entry.category in categories]
    rest = peers if len(peers) >= 2 * MIN_IMAGES else others
    return Namer(dataset.root, own_phrases, work).name(chosen, rest)


def with_words(study: Study, audit: Audit, own_phrases: Sequence[str], work: Work) -> Audit:
    """Name the first slices of every model that the audit has tested, and the first findings."""
    namer, entries = Namer(study.dataset.root, own_phrases, work), study.dataset.entries

    def name(*sides: Ints) -> tuple[str, ...]:
        return namer.name(*([entries[row] for row in side.tolist()] for side in sides))

    verdicts = dict(audit.verdicts)
    for model, found in audit.verdicts.items():
        if found.slices:
            named = [replace(e, words=name(e.rows, e.rest)) for e in found.slices[:MOST_NAMED]]
            verdicts[model] = replace(found, slices=(*named, *found.slices[MOST_NAMED:]))
    # Beside other categories, a finding's images would only be named for their own.
    findings = (case.finding for case in audit.cases[:MOST_NAMED])
    words = {f.id: name(f.images, audit.checks.exceptions(study.design, f)) for f in findings}
    return replace(audit, verdicts=verdicts, finding_words=words, named_with=tuple(own_phrases))
