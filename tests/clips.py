"""Datasets of clips: frames that share a look, and are too unlike to be near-copies."""

import cv2
import numpy as np

from tests.small_projects import save_image


def frame(look, number):
    shared = np.random.default_rng(look).normal(size=(6, 6, 3))
    own = np.random.default_rng([look, number, 1]).normal(size=(6, 6, 3))
    return cv2.resize(128 + 40 * shared + 25 * own, (32, 32)).clip(0, 255).astype(np.uint8)


def write_clips(root, pattern="{label}/{clip}_{at}.png", *, clips=10, frames=6, look=None):
    """The labels are arbitrary, so only a frame's clip can give one away."""
    for number, (label, clip, at) in enumerate(np.ndindex(2, clips, frames)):
        serial, side = label * clips + clip, ("train", "test")[at % 2]
        path = pattern.format(label="ab"[label], clip=clip, serial=serial, at=at, side=side)
        save_image(frame(look(label, clip, at) if look else serial, number), root / path)
    return root
