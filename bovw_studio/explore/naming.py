"""Saying in words what sets some images apart from others, by SigLIP and a list of phrases."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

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
_FITTING = 0.2
"""Only this share of the phrases, those that fit best, can be a name. Being less unfit says nothing."""
_RESAMPLES, _HOLDS, _LEADERS, _MIN_LEAD = 200, 0.8, 5, 0.015
"""In this share of the resamples, a name is among so many leaders, and leads by this cosine."""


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
    leads -= leads.mean(axis=1, keepdims=True)  # Some images lie nearer to every phrase.
    fitting = np.argsort(-chosen.mean(axis=0))[: math.ceil(_FITTING * count)]
    fitting = fitting[np.argsort(-leads[:, fitting].mean(axis=0))]
    is_leading = np.argsort(np.argsort(-leads[:, fitting])) < _LEADERS
    holds = (is_leading & (leads[:, fitting] >= _MIN_LEAD)).mean(axis=0) >= _HOLDS
    return fitting[holds][:_MOST_WORDS]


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
