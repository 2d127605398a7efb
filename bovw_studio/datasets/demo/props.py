"""Small things that turn up in any category, so that outlines alone do not betray an object."""

from numpy.random import Generator

from bovw_studio.datasets.demo.colours import CREAM, GOLD, INK, WHITE, lighter, two_brights
from bovw_studio.datasets.demo.pen import Pen
from bovw_studio.datasets.demo.shapes import box, disc, mirrored, oval, path, star


def _ball(pen: Pen, rng: Generator) -> None:
    main, accent = two_brights(rng)
    with pen.decorated(disc(0, 0.36), main) as skin:
        skin.outlined(oval(0, 0.24, 0.36), CREAM)
        skin.outlined(oval(0, 0.09, 0.36), accent)


def _butterfly(pen: Pen, rng: Generator) -> None:
    main, accent = two_brights(rng)
    for mirror in (False, True):
        side = pen.at(0, 1, mirror=mirror)
        side.outlined(path("M0,0 C.5,-.04 .3,.56 0,.14"), accent)
        side.outlined(path("M0,-.04 C.3,-.66 .8,-.04 0,.06"), main)
        side.fill(disc(0.27 - 0.16j, 0.06), CREAM)
        side.stroke(path("M0,-.14 Q.02,-.3 .1,-.36"))
    pen.fill(oval(0.02j, 0.04, 0.2), INK)


def _gift(pen: Pen, rng: Generator) -> None:
    main, accent = two_brights(rng)
    loop = path("M0,-.22 C.16,-.56 .4,-.24 0,-.22")
    pen.outlined(loop, accent)
    pen.outlined(mirrored(loop), accent)
    pen.solid(box(-0.29, -0.1, 0.58, 0.46), main)
    pen.outlined(box(-0.34, -0.22, 0.68, 0.14), lighter(main, 0.2))
    pen.outlined(box(-0.06, -0.22, 0.12, 0.58), accent)


def _kite(pen: Pen, rng: Generator) -> None:
    main, accent = two_brights(rng)
    pen.stroke(path("M0,.34 C-.24,.5 .24,.6 0,.82"))
    for knot in (-0.05 + 0.48j, 0.06 + 0.68j):
        pen.outlined(path("M-.09,-.05 L.09,.05 .09,-.05 -.09,.05") + knot, accent)
    pen.outlined(path("M0,-.46 L.3,-.16 0,.36 -.3,-.16"), main)
    pen.outlined(path("M0,-.46 L0,.36 .3,-.16 -.3,-.16"), CREAM)


def _mushroom(pen: Pen, rng: Generator) -> None:
    pen.solid(path("M-.1,0 Q-.22,.38 0,.38 Q.22,.38 .1,0"), CREAM)
    dome = path("M-.38,.04 C-.38,-.48 .38,-.48 .38,.04 Q0,.12 -.38,.04")
    with pen.decorated(dome, two_brights(rng)[0]) as cap:
        cap.fill_apart([disc(spot, 0.06) for spot in (-0.2 - 0.08j, -0.22j, 0.18 - 0.06j)], WHITE)


def _star(pen: Pen, rng: Generator) -> None:
    pen.solid(star(0, 0.38, int(rng.integers(5, 7))), GOLD)


def _umbrella(pen: Pen, rng: Generator) -> None:
    pen.stroke(path("M0,-.46 L0,.34 C0,.48 -.16,.48 -.16,.34"), INK, 0.04)
    canopy = path(
        "M-.45,0 C-.42,-.52 .42,-.52 .45,0 Q.3,-.12 .15,0 Q0,-.12 -.15,0 Q-.3,-.12 -.45,0"
    )
    with pen.decorated(canopy, two_brights(rng)[0]) as cloth:
        cloth.outlined(oval(0, 0.15, 0.39), CREAM)


PROPS = (_ball, _butterfly, _gift, _kite, _mushroom, _star, _umbrella)
