"""Backdrops, drawn without knowing what will stand before them. They are 4 wide and 3 high."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from bovw_studio.arrays import Doubles
from bovw_studio.datasets.demo.colours import (
    CREAM,
    GOLD,
    WHITE,
    WOOD,
    Colour,
    colours,
    darker,
    lighter,
    mix,
    pick,
)
from bovw_studio.datasets.demo.pen import Pen
from bovw_studio.datasets.demo.shapes import Shape, box, disc, mirrored, oval, path, star, turn

WIDTH, HEIGHT = 4, 3

_ACROSS = np.linspace(-0.1, WIDTH + 0.1, 85)


@dataclass(frozen=True)
class Mood:
    """Colours that go together."""

    zenith: Colour
    horizon: Colour
    far: Colour
    near: Colour

    @property
    def is_night(self) -> bool:
        return sum(self.zenith) < 300

    def land(self, nearness: float) -> Colour:
        return mix(self.far, self.near, nearness)


# None comes near black, which belongs to the frame and the wedges.
MOODS = tuple(
    Mood(*colours(codes))
    for codes in (
        "4fb0ee d9f3fb a5dc8c 2f9160",
        "6f62c4 ffbf94 d9829f 5f468f",
        "58c4cf fff0c2 f2c879 cf7448",
        "f590a8 ffe9c4 8fd0bd 2f8591",
        "2f3f8f 8a7fd0 5f74bd 2f4a80",
        "7aa8f0 fbe3ef a9c4f0 4a74c0",
        "ff9f68 fff0ad c2c96b 4f8a58",
        "2f8fd0 b5efe6 62cdc4 1f6fa3",
    )
)


def _hills(pen: Pen, rng: Generator, mood: Mood) -> None:
    _sky(pen, rng, mood)
    level = rng.uniform(1.2, 1.9)
    for nearness in (0, 0.4, 0.8):
        ridge = _ridge(rng, level + nearness * 1.1, rng.uniform(0.12, 0.3))
        _fill_below(pen, ridge, mood.land(nearness))
        for place in rng.choice(ridge, rng.integers(2, 6)):
            tree = pen.at(place + 0.05j, rng.uniform(0.3, 0.5) * (1 + nearness))
            draw_tree = pick(rng, (_round_tree, _round_tree, _pine))
            draw_tree(tree, darker(mood.land(nearness + 0.2), 0.1))
    tuft = path("M-.05,0 L-.08,-.1 -.02,-.04 0,-.15 .02,-.04 .08,-.1 .05,0")
    pen.fill_apart(_places(rng, 14, top=2.55)[:, None] + tuft, mood.far)


def _mountains(pen: Pen, rng: Generator, mood: Mood) -> None:
    _sky(pen, rng, mood)
    outline = path("M0,0 L.3,.36 .42,.42 1.7,2 -1.7,2 -.5,.56 -.36,.48")
    shadow = path("M0,0 L.3,.36 .42,.42 1.7,2 .4,2 .06,.9 .14,.6 -.02,.36")
    snow = path("M0,0 L.25,.3 .12,.26 .05,.4 -.06,.27 -.17,.36 -.22,.29")
    for nearness in (0, 0.1, 0.25, 0.4):
        summit = complex(rng.uniform(0, WIDTH), rng.uniform(0.4, 1.2) + nearness)
        peak = pen.at(summit, rng.uniform(1.3, 1.6))
        rock = mix(mood.land(nearness), mood.zenith, 0.4)
        peak.fill(outline, rock)
        peak.fill(shadow, darker(rock, 0.16))
        peak.fill(snow, lighter(mood.horizon, 0.7))
    for nearness, level in ((0.55, 2.35), (0.95, 2.75)):
        ridge = _ridge(rng, level, 0.16)
        _fill_below(pen, ridge, mood.land(nearness))
        for place in rng.choice(ridge, rng.integers(4, 10)):
            tree = pen.at(place + 0.08j, rng.uniform(0.5, 0.95) * nearness**0.5)
            _pine(tree, mood.land(nearness))


def _sea(pen: Pen, rng: Generator, mood: Mood) -> None:
    _sky(pen, rng, mood)
    level = rng.uniform(1.2, 2.0)
    for place in _places(rng, 2).real:
        island = oval(complex(place, level + 0.1), rng.uniform(0.4, 0.9), rng.uniform(0.2, 0.45))
        pen.fill(island, mood.land(0.5))
    shallows, deep = mix(mood.horizon, (70, 190, 220), 0.6), mix(mood.near, (25, 100, 185), 0.6)
    for nearness in np.linspace(0, 1, rng.integers(5, 8)):
        swell = abs(np.sin(_ACROSS * rng.uniform(5, 7) / (1 + nearness) + rng.uniform(0, np.pi)))
        crest = _ACROSS + 1j * (level + (2.7 - level) * nearness + (0.02 + 0.13 * nearness) * swell)
        water = mix(shallows, deep, nearness)
        _fill_below(pen, crest, water)
        pen.stroke(crest, lighter(water, 0.45), 0.018)


def _city(pen: Pen, rng: Generator, mood: Mood) -> None:
    _sky(pen, rng, mood)
    for nearness, tallest in ((0.1, 0.7), (0.7, 1.5)):
        left = rng.uniform(-0.3, 0)
        while left < WIDTH:
            width, top = rng.uniform(0.35, 0.7), tallest + rng.uniform(0, 1.1)
            wall = mix(mood.land(nearness + rng.uniform(0, 0.25)), mood.zenith, 0.3)
            pen.fill(box(left, top, width, HEIGHT), wall)
            pen.fill(box(left + width / 4, top - rng.uniform(0, 0.14), width / 2, 0.2), wall)
            across = left + width * np.array([0.14, 0.42, 0.7])
            windows = (across + 1j * np.arange(top + 0.1, HEIGHT, 0.2)[:, None]).ravel()
            lit = windows[rng.random(len(windows)) < 0.55]
            light = mix(wall, lighter(GOLD), 0.3 + nearness / 2)
            pen.fill_apart(lit[:, None] + box(0, 0, width * 0.16, 0.1), light)
            left += width + rng.uniform(0, 0.15)
    _fill_below(pen, _ridge(rng, 2.82, 0.07), mood.near)


def _foliage(pen: Pen, rng: Generator, mood: Mood) -> None:
    _gradient(pen, mood.horizon, mix(mood.far, mood.horizon, 0.4))
    leaf = path("M0,0 Q.16,-.13 .4,0 Q.16,.13 0,0")
    stalk = path("M0,0 Q.7,-.16 1.4,0")
    spray = [stalk[-1] + leaf]
    spray += [joint + leaf * turn(side) for joint in stalk[2::2] for side in (-52, 48)]
    for nearness in np.linspace(0, 1, rng.integers(12, 18)):
        heading = rng.uniform(0, 360)
        inwards = turn(heading)
        root = complex(WIDTH / 2 - 2.4 * inwards.real, HEIGHT / 2 - 1.9 * inwards.imag)
        size = rng.uniform(1.1, 1.5) - 0.4 * nearness
        branch = pen.at(root, size, heading + rng.uniform(-40, 40))
        green = mix(mood.land(nearness), mood.zenith, rng.uniform(0, 0.3))
        branch.stroke(stalk, green)
        branch.fill_apart(spray, green)


def _bokeh(pen: Pen, rng: Generator, mood: Mood) -> None:
    _gradient(pen, mood.zenith, mood.land(rng.uniform(0.2, 0.9)))
    for place in _places(rng, 26):
        glow = pick(rng, (mood.horizon, mood.horizon, mood.far, WHITE))
        pen.glaze(disc(place, rng.uniform(0.1, 0.45)), glow, rng.uniform(0.14, 0.4))
    _sparkles(pen, rng, 16, HEIGHT)


def _party(pen: Pen, rng: Generator, mood: Mood) -> None:
    _gradient(pen, mood.horizon, mix(mood.horizon, mood.zenith, 0.5))
    paper = pen.at(complex(rng.uniform(1, 3), rng.uniform(1, 2)), 1, rng.uniform(0, 180))
    if rng.random() < 0.5:
        bands = [path("M0,0 L5,-.42 5,.42") * turn(angle) for angle in range(0, 360, 20)]
    else:
        width = rng.uniform(0.15, 0.35)
        bands = [box(x, -4, width, 8) for x in np.arange(-4, 4, 2 * width)]
    paper.fill_apart(bands, mix(mood.horizon, mood.zenith, 0.62))
    for colour in (mood.near, mood.far, WHITE):
        scrap = pick(rng, (box(0, 0, 0.12, 0.05), disc(0, 0.04), star(0, 0.08)))
        spins = np.exp(1j * rng.uniform(0, 2 * np.pi, (14, 1)))
        pen.fill_apart(_places(rng, 14)[:, None] + scrap * spins, colour)
    for _ in range(rng.integers(1, 3)):
        bunting = pen.at(complex(2, rng.uniform(0.3, 0.8)), 1, rng.uniform(-14, 14))
        string = path("M-2.3,-.5 Q-1.15,0 0,0 Q1.15,0 2.3,-.5")
        for number in range(len(string) - 1):
            flag = string[number] + (string[number + 1] - string[number]) * path("M0,0 L1,0 .5,1.2")
            bunting.fill(flag, (mood.near, CREAM, mood.far)[number % 3])
        bunting.stroke(string, mood.near, 0.016)


SCENES = (_hills, _sea, _foliage, _city, _bokeh, _mountains, _party)


def _gradient(pen: Pen, top: Colour, bottom: Colour) -> None:
    rows, columns = pen.canvas.shape[:2]
    band = 9  # Too thin to see under the grain, and much faster than a colour for each row.
    starts = range(0, rows, band)
    for row, colour in zip(starts, np.linspace(top, bottom, len(starts)).tolist(), strict=True):
        cv2.rectangle(pen.canvas, (0, row, columns, band), colour, cv2.FILLED)


def _sky(pen: Pen, rng: Generator, mood: Mood) -> None:
    _gradient(pen, mood.zenith, lighter(mood.horizon, 0.1))
    if mood.is_night:
        _sparkles(pen, rng, 30, 1.8)
    sun, radius = _places(rng, 1, 0.3, 1.2)[0], rng.uniform(0.16, 0.3)
    for halo in (2.1, 1.5):
        pen.glaze(disc(sun, radius * halo), mood.horizon, 0.25)
    pen.fill(disc(sun, radius), mix(CREAM, GOLD, 0.3))
    cloud = path(
        "M-.8,.2 C-1.1,.2 -1.06,-.2 -.7,-.14 C-.7,-.6 -.06,-.7 .1,-.3"
        "C.3,-.5 .66,-.36 .62,-.1 C1.04,-.2 1.1,.2 .8,.2"
    )
    for place in _places(rng, int(rng.integers(2, 6)), 0.15, 1.3):
        puff = pen.at(place, rng.uniform(0.25, 0.6), mirror=rng.random() < 0.5)
        puff.glaze(cloud, lighter(mood.horizon, 0.7), rng.uniform(0.5, 0.9))
    bird = path("M-1,0 Q-.4,-.5 0,.2 Q.4,-.5 1,0")
    for place in _places(rng, int(rng.integers(0, 5)), 0.2, 1.2):
        pen.at(place, rng.uniform(0.06, 0.11), rng.uniform(-25, 25)).stroke(bird, mood.near, 0.2)


def _sparkles(pen: Pen, rng: Generator, count: int, bottom: float) -> None:
    sparkles = star(0, 1, tips=4, waist=0.3) * rng.uniform(0.02, 0.07, (count, 1))
    pen.fill_apart(_places(rng, count, bottom=bottom)[:, None] + sparkles, CREAM)


def _round_tree(pen: Pen, colour: Colour) -> None:
    pen.fill(disc(-0.62j, 0.33), colour)
    pen.fill(disc(-0.05 - 0.67j, 0.25), lighter(colour, 0.16))
    pen.stroke(path("M0,0 L0,-.62 0,-.38 .13,-.52"), darker(mix(colour, WOOD, 0.5), 0.3), 0.055)


def _pine(pen: Pen, colour: Colour) -> None:
    half = path("M0,-1 L.17,-.68 .09,-.68 .25,-.4 .14,-.4 .32,-.12 .04,-.12 .04,.05 0,.05")
    pen.fill(half, darker(colour, 0.25))
    pen.fill(mirrored(half), darker(colour, 0.08))


def _places(rng: Generator, count: int, top: float = 0, bottom: float = HEIGHT) -> Shape:
    return rng.uniform(0, WIDTH, count) + 1j * rng.uniform(top, bottom, count)


def _ridge(rng: Generator, level: float, height: float) -> Shape:
    def wave(frequency: float) -> Doubles:
        return np.sin(_ACROSS * frequency * rng.uniform(0.7, 1.4) + rng.uniform(0, 2 * np.pi))

    return _ACROSS + 1j * (level + height * (wave(1.2) + 0.35 * wave(2.9)))


def _fill_below(pen: Pen, skyline: Shape, colour: Colour) -> None:
    pen.fill(np.r_[skyline, _ACROSS[[-1, 0]] + 1j * (HEIGHT + 1)], colour)
