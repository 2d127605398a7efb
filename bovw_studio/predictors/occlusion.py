"""What each tile of an image adds to a score, from a few hundred passes with some tiles hidden.

RISE averages its masks by their scores, and needs thousands for the noise of the other tiles to
cancel. A regression of the scores on the masks accounts for those tiles instead. Its prior is that
neighbours matter alike, so a few passes give a coarse map, and more sharpen it.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from bovw_studio.arrays import Bools, Doubles

PASSES = 384
PASSES_PER_STEP = 32
STEPS = PASSES // PASSES_PER_STEP

_BLOCK = 2
_NOISE = 4.0


def occlusion_steps(score: Callable[[Bools], Doubles], side: int) -> Iterator[Doubles]:
    """Yield ever better evidence for each tile. `score` takes hidden tiles as (masks, side²)."""
    masks, scores = _masks(side), np.empty(0)
    for done in range(PASSES_PER_STEP, PASSES + 1, PASSES_PER_STEP):
        scores = np.append(scores, score(masks[len(scores) : done]))
        hidden = masks[:done] - masks[:done].mean(axis=0)
        reach = _prior(side) @ hidden.T
        covariance = hidden @ reach + _NOISE * np.eye(done)
        yield reach @ np.linalg.solve(covariance, scores.mean() - scores)


@cache
def _prior(side: int) -> Doubles:
    places = np.indices((side, side)).reshape(2, -1).T
    return np.exp(-cdist(places, places) / 1.5)


@cache
def _masks(side: int) -> Bools:
    """Draw masks in pairs: one hides half of a shifted grid of blocks, and the next the rest."""
    random, masks = np.random.default_rng(0), []
    for _ in range(PASSES // 2):
        blocks = random.random((side // _BLOCK + 1,) * 2) < 0.5
        down, across = (np.arange(side) + random.integers(_BLOCK, size=(2, 1))) // _BLOCK
        mask = blocks[np.ix_(down, across)].ravel()
        masks += [mask, ~mask]
    return np.array(masks)
