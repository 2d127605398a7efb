"""The things that the categories are named after. Each spans about −1 to 1 both ways."""

import numpy as np
from numpy.random import Generator

from bovw_studio.datasets.demo.colours import (
    CREAM,
    FLAME,
    GLASS,
    GOLD,
    INK,
    LEAF,
    STEEL,
    WATER,
    WHITE,
    WOOD,
    darker,
    lighter,
    mix,
    pick,
    two_brights,
)
from bovw_studio.datasets.demo.pen import Pen
from bovw_studio.datasets.demo.shapes import box, disc, mirrored, oval, path, segment, turn


def balloon(pen: Pen, rng: Generator) -> None:
    """Draw a striped hot-air balloon with its basket."""
    main, accent = two_brights(rng)
    for rope in (path("M-.2,.48 L-.13,.76"), path("M-.06,.48 L-.04,.76")):
        pen.stroke(rope)
        pen.stroke(mirrored(rope))
    with pen.decorated(path("M-.17,.76 L.17,.76 .14,1 -.14,1"), mix(WOOD, GOLD, 0.45)) as basket:
        for y in (0.85, 0.92):
            basket.stroke(segment(complex(-0.2, y), complex(0.2, y)), WOOD)
    pen.outlined(box(-0.2, 0.73, 0.4, 0.06), WOOD)
    pen.fill(path("M0,.5 Q.12,.68 0,.69 Q-.12,.68 0,.5"), FLAME)
    envelope = path(
        "M-.2,.46 C-.36,.2 -.72,0 -.72,-.36 C-.72,-.76 -.38,-1 0,-1"
        "C.38,-1 .72,-.76 .72,-.36 C.72,0 .36,.2 .2,.46"
    )
    stripe = pick(rng, (CREAM, accent))
    with pen.decorated(envelope, main) as cloth:
        for number, width in enumerate(pick(rng, ((0.72, 0.27), (0.8, 0.52, 0.18)))):
            gore = envelope.real * width + 1j * envelope.imag
            cloth.fill(gore, main if number % 2 else stripe)
            cloth.stroke(gore, INK, 0.018)
        if rng.random() < 0.4:
            cloth.outlined(path("M-.8,-.3 Q0,-.08 .8,-.3 L.8,-.14 Q0,.08 -.8,-.14"), accent)
        cloth.stroke(path("M-.57,-.48 Q-.53,-.72 -.32,-.82"), lighter(main, 0.75), 0.05)
    pen.outlined(path("M-.23,.43 L.23,.43 .19,.52 -.19,.52"), accent)


def car(pen: Pen, rng: Generator) -> None:
    """Draw a car from the side, with one of three bodies."""
    paint, accent = two_brights(rng)
    outline, glazing = pick(rng, _CAR_BODIES)
    pen.glaze(oval(0.56j, 1.05, 0.07), INK, 0.3)
    if rng.random() < 0.4:
        pen.solid(box(-0.45, -0.72, 0.52, 0.24), accent)
        pen.fill_apart([box(x, -0.71, 0.04, 0.2) for x in (-0.35, -0.07)], CREAM)
    with pen.decorated(path(outline), paint) as body:
        body.fill(box(-1.1, 0.03, 2.2, 0.06), pick(rng, (CREAM, lighter(paint), paint)))
        body.stroke(path("M-.12,-.1 L-.12,.3 .3,.3 Q.44,.1 .42,-.1"), darker(paint, 0.6), 0.018)
        body.outlined(oval(0.97 + 0.06j, 0.1, 0.08), GOLD)
        body.outlined(box(-1.05, 0, 0.13, 0.13), FLAME)
        for x in (-0.56, 0.58):
            body.fill(disc(complex(x, 0.33), 0.28), darker(paint, 0.55))
    with pen.decorated(path(glazing), GLASS) as glass:
        for x in (-0.42, 0.1):
            glass.stroke(segment(complex(x, -0.1), complex(x + 0.18, -0.5)), WHITE, 0.05)
        glass.outlined(box(-0.16, -0.6, 0.08, 0.6), paint)
    pen.stroke(path("M-.04,-.02 L.07,-.02"), INK, 0.035)
    for x in (-1.07, 0.87):
        pen.outlined(box(x, 0.24, 0.21, 0.1), lighter(STEEL))
    for hub in (-0.56 + 0.34j, 0.58 + 0.34j):
        pen.fill(disc(hub, 0.23), INK)
        pen.fill(disc(hub, 0.135), CREAM)
        pen.outlined(disc(hub, 0.06), STEEL)


_CAR_BODIES = (
    (
        "M-1,.34 C-1.04,0 -.92,-.1 -.78,-.13 C-.66,-.66 .26,-.68 .48,-.14"
        "C.86,-.12 1.04,-.02 1.02,.34",
        "M-.65,-.13 C-.54,-.53 .16,-.55 .35,-.13",
    ),
    (
        "M-1,.34 L-1,-.06 -.7,-.13 -.52,-.46 Q-.5,-.5 -.42,-.5 L.16,-.5 Q.24,-.5 .28,-.44"
        "L.5,-.13 .9,-.07 Q1.03,-.04 1.02,.34",
        "M-.58,-.13 L-.44,-.41 .19,-.41 .38,-.13",
    ),
    (
        "M-1,.34 L-.98,-.3 Q-.96,-.52 -.76,-.52 L.2,-.52 Q.36,-.52 .56,-.14"
        "C.92,-.1 1.03,-.04 1.02,.34",
        "M-.86,-.13 Q-.88,-.42 -.72,-.42 L.18,-.42 Q.28,-.42 .43,-.13",
    ),
)


def fish(pen: Pen, rng: Generator) -> None:
    """Draw a striped or scaly fish that blows bubbles."""
    main, accent = two_brights(rng)
    tail = path("M-.5,0 Q-.7,-.42 -1.04,-.46 Q-.98,-.16 -.86,0 Q-.98,.16 -1.04,.46 Q-.7,.42 -.5,0")
    fins = path("M.42,-.4 Q.1,-.88 -.4,-.64 L-.28,-.3 -.2,.3 -.3,.64 Q.06,.68 .24,.36")
    for shape, root, angles in (
        (tail, -0.45, range(140, 230, 20)),
        (fins, 0.4, range(110, 270, 14)),
    ):
        with pen.decorated(shape, accent) as fin:
            for angle in angles:
                fin.stroke(segment(root, root + turn(angle)), darker(accent, 0.35), 0.018)
    body = path("M.96,.03 C.7,-.66 -.2,-.62 -.62,-.08 L-.62,.08 C-.2,.6 .7,.62 .96,.03")
    with pen.decorated(body, main) as skin:
        skin.fill(oval(0.25 + 0.45j, 0.8, 0.3), lighter(main))
        if rng.random() < 0.5:
            for x in (-0.42, -0.1, 0.22):
                skin.outlined(path("M0,-.6 Q-.16,0 0,.6 L.14,.6 Q-.02,0 .14,-.6") + x, CREAM)
        else:
            for column, x in enumerate((-0.32, -0.16, 0, 0.16, 0.32)):
                for y in np.arange(-0.45 + column % 2 * 0.1, 0.4, 0.2):
                    skin.stroke(path("M0,0 Q-.2,.1 0,.2") + complex(x, y), darker(main, 0.4))
        skin.stroke(path("M.46,-.26 Q.32,0 .46,.26"))
        skin.stroke(path("M.94,.12 Q.8,.2 .7,.1"))
    pen.outlined(path("M.28,.08 Q.04,0 -.08,.16 Q.04,.38 .28,.16"), accent)
    pen.outlined(disc(0.63 - 0.11j, 0.105), WHITE)
    pen.fill(disc(0.65 - 0.11j, 0.06), INK)
    pen.fill(disc(0.63 - 0.135j, 0.02), WHITE)
    for centre, radius in ((1.04 - 0.26j, 0.05), (0.98 - 0.48j, 0.07), (1.08 - 0.72j, 0.09)):
        pen.glaze(disc(centre, radius), GLASS, 0.5)
        pen.stroke(disc(centre, radius), WHITE, closed=True)


def flower(pen: Pen, rng: Generator) -> None:
    """Draw a flower with two leaves and two rings of petals."""
    main, accent = two_brights(rng)
    stem = path("M0,-.3 Q.12,.4 0,1")
    pen.stroke(stem, INK, 0.1)
    pen.stroke(stem, LEAF, 0.056)
    for place, mirror in ((0.04 + 0.76j, False), (0.02 + 0.92j, True)):
        leaf = pen.at(place, 1, rng.uniform(-12, 12), mirror)
        leaf.solid(path("M0,0 Q.1,-.42 .6,-.38 Q.5,.04 0,0"), LEAF)
        leaf.stroke(path("M0,0 Q.24,-.2 .46,-.29"), darker(LEAF, 0.6), 0.016)
    head = pen.at(-0.3j, 1.1, rng.uniform(0, 360))
    count, outline = pick(rng, _PETALS)
    petal = path(outline)
    turns = [turn(360 * number / count) for number in range(count)]
    for spin in turns:
        head.outlined(petal * spin * turn(180 / count) * 0.95, darker(main, 0.25))
    for spin in turns:
        head.outlined(petal * spin, main)
        head.fill(petal * spin * 0.64, lighter(main))
        head.stroke(segment(0, 0.5 * spin), darker(main, 0.5), 0.016)
    head.solid(disc(0, 0.22), pick(rng, (GOLD, GOLD, lighter(accent, 0.2))))
    # Seeds sit a golden angle apart, as a sunflower's do.
    seeds = [disc(0.047 * (n + 0.5) ** 0.5 * turn(137.5 * n), 0.017) for n in range(13)]
    head.fill_apart(seeds, WOOD)


_PETALS = (
    (5, "M0,0 C.3,-.42 .68,-.26 .66,0 C.68,.26 .3,.42 0,0"),
    (7, "M0,0 C.3,-.24 .68,-.22 .68,0 C.68,.22 .3,.24 0,0"),
    (9, "M0,0 Q.42,-.26 .72,0 Q.42,.26 0,0"),
)


def house(pen: Pen, rng: Generator) -> None:
    """Draw a house from the front, with a gable or a tiled roof."""
    main, accent = two_brights(rng)
    walls = pick(rng, (CREAM, lighter(accent, 0.55)))
    pen.fill(oval(0.8j, 1.0, 0.11), LEAF)
    for centre, radius in ((0.5 - 0.88j, 0.07), (0.62 - 0.98j, 0.09), (0.8 - 1.03j, 0.11)):
        pen.glaze(disc(centre, radius), WHITE, 0.75)
    pen.solid(box(0.36, -0.72, 0.18, 0.5), mix(WOOD, FLAME, 0.4))
    pen.outlined(box(0.33, -0.77, 0.24, 0.07), CREAM)
    gabled = rng.random() < 0.5
    front = path("M-.7,.78 L-.7,-.1 0,-.7 .7,-.1 .7,.78") if gabled else box(-0.7, -0.1, 1.4, 0.88)
    with pen.decorated(front, walls) as wall:
        for y in np.arange(-0.5, 0.75, 0.14):
            wall.stroke(segment(complex(-1, y), complex(1, y)), darker(walls, 0.16), 0.016)
    if gabled:
        pen.solid(path("M-.92,-.08 L0,-.88 .92,-.08 .8,.05 0,-.63 -.8,.05"), main)
        pen.outlined(disc(-0.22j, 0.14), GLASS)
        pen.stroke(path("M-.14,-.22 L.14,-.22 0,-.22 0,-.36 0,-.08"))
    else:
        with pen.decorated(path("M-.88,0 L-.58,-.58 .58,-.58 .88,0"), main) as roof:
            tile = path("M0,0 Q.1,.2 .2,0")
            course = np.concatenate([tile + x for x in np.arange(-1, 1, 0.2)])
            for row in range(3):
                roof.stroke(course + complex(row % 2 / 10, row * 0.16 - 0.52), darker(main, 0.4))
    pen.solid(path("M-.15,.78 L-.15,.34 C-.15,.14 .15,.14 .15,.34 L.15,.78"), main)
    pen.fill(disc(0.07 + 0.52j, 0.025), CREAM)
    light = pick(rng, (GLASS, GOLD))
    for x in (-0.57, 0.27):
        pen.outlined(box(x, 0.17, 0.3, 0.32), light)
        pen.stroke(path("M0,.33 L.3,.33 .15,.33 .15,.17 .15,.49") + x)
        pen.outlined(box(x - 0.03, 0.49, 0.36, 0.05), WHITE)
    bush = path("M-.96,.8 C-1.04,.56 -.86,.52 -.82,.58 C-.78,.4 -.56,.5 -.6,.64 Q-.42,.64 -.48,.8")
    pen.solid(bush, LEAF)


def rocket(pen: Pen, rng: Generator) -> None:
    """Draw a tilted rocket with portholes and a flame."""
    main, accent = two_brights(rng)
    pen = pen.at(0, 1.12, rng.uniform(4, 18))
    exhaust = path("M-.17,0 Q-.3,.24 -.12,.4 L-.08,.3 0,.56 .08,.3 .12,.4 Q.3,.24 .17,0")
    pen.outlined(exhaust + 0.52j, FLAME)
    pen.fill(exhaust * 0.58 + 0.54j, GOLD)
    pen.outlined(path("M-.16,.4 L.16,.4 .21,.56 -.21,.56"), STEEL)
    fin = path("M.28,-.04 Q.7,.16 .6,.7 Q.46,.42 .2,.38")
    pen.solid(fin, main)
    pen.solid(mirrored(fin), main)
    hull = path("M-.23,.45 C-.46,-.1 -.34,-.66 0,-1 C.34,-.66 .46,-.1 .23,.45")
    with pen.decorated(hull, pick(rng, (CREAM, WHITE, lighter(accent, 0.5)))) as metal:
        metal.outlined(oval(-1j, 0.6, 0.42), main)
        metal.outlined(path("M-.4,.22 Q0,.32 .4,.22 L.4,.33 Q0,.43 -.4,.33"), accent)
        rivets = [disc(complex(x / 10, -0.51 - x * x / 130), 0.016) for x in range(-2, 3)]
        metal.fill_apart(rivets, INK)
    for centre, radius in pick(rng, (((-0.22j, 0.18),), ((-0.31j, 0.125), (-0.03j, 0.1)))):
        pen.outlined(disc(centre, radius), accent)
        pen.outlined(disc(centre, radius * 0.66), GLASS)
        pen.fill(disc(centre - radius * (0.2 + 0.2j), radius * 0.2), WHITE)
    pen.outlined(path("M0,.12 Q.09,.3 0,.68 Q-.09,.3 0,.12"), main)


def sailboat(pen: Pen, rng: Generator) -> None:
    """Draw a boat with two sails on a strip of water."""
    main, accent = two_brights(rng)
    pen.outlined(box(-0.025, -0.98, 0.05, 1.5), WOOD)
    pen.outlined(path("M-.03,-1 Q-.2,-1.02 -.36,-.9 Q-.2,-.88 -.03,-.83"), main)
    with pen.decorated(path("M-.07,-.8 Q-.6,-.36 -.78,.26 L-.07,.26"), CREAM) as sail:
        stripe = pick(rng, (main, accent))
        for y in pick(rng, ((-0.5, -0.24, 0.02), (-0.08,), (-0.36, -0.04))):
            sail.fill(path("M-.9,.04 L0,0 0,.13 -.9,.17") + 1j * y, stripe)
    jib = path("M.07,-.8 Q.64,-.34 .8,.3 Q.4,.18 .09,.28 Q.22,-.24 .07,-.8")
    pen.solid(jib, lighter(accent, 0.2))
    pen.outlined(box(-0.82, 0.26, 0.82, 0.045), WOOD)
    outline = path("M-.86,.44 Q0,.48 .98,.36 Q.82,.7 .56,.82 L-.62,.82 Q-.8,.68 -.86,.44")
    with pen.decorated(outline, main) as hull:
        hull.outlined(path("M-.9,.3 L1,.3 1,.44 Q0,.56 -.9,.52"), WHITE)
    for x in (-0.34, -0.02, 0.3):
        pen.outlined(disc(complex(x, 0.62), 0.052), GLASS)
    along = np.linspace(-1, 1, 60)
    crest = along + 1j * (0.84 - 0.09 * abs(np.sin(along * 3 * np.pi)))
    pen.fill(np.r_[crest, path("M1,.84 Q.9,.98 0,.98 Q-.9,.98 -1,.84")], WATER)
    pen.stroke(crest, WHITE, 0.035)
