"""Lamps and logs, where one kind of lamp looks unlike the others."""

import cv2
import numpy as np

import bovw_studio as bovw
from tests.small_projects import save_image

PIXELS = {"preset": "pixels", "pixel_side": 12, "classifiers": "logistic"}
COUNT, ODD = 90, 20


def picture(kind, random):
    image = cv2.resize(random.uniform(60, 140, (9, 9, 3)), (48, 48))
    place = {"lamp": np.s_[12:24, 12:36], "log": np.s_[24:36, 12:36], "odd": np.s_[8:40, 8:16]}
    image[place[kind]] += 110
    return (image + random.normal(0, 8, (48, 48, 1))).clip(0, 255).astype(np.uint8)


def write_lamps(root):
    random = np.random.default_rng(0)
    for number in random.permutation(2 * COUNT):
        kind = "odd" if number < ODD else "lamp" if number < COUNT else "log"
        name = random.bytes(4).hex() + (".odd.png" if kind == "odd" else ".png")
        save_image(picture(kind, random), root / ("log" if kind == "log" else "lamp") / name)
    return root


def write_batch(folder, kinds, seed=1, darker=1.0):
    random = np.random.default_rng(seed)
    for number, kind in enumerate(kinds):
        image = (darker * picture(kind, random)).astype(np.uint8)
        save_image(image, folder / f"{kind} {number}.png")
    return folder


def project_with_a_weak_table(folder):
    """The table `mine` takes every odd lamp for a log."""
    root = write_lamps(folder / "data")
    project = bovw.audit(root, **PIXELS).project
    rows = [
        f"{file.parent.name}/{file.name},{'log' if '.odd' in file.name else file.parent.name}"
        for file in sorted(root.glob("*/*"))
    ]
    (folder / "mine.csv").write_text("\n".join(["path,prediction", *rows]))
    project.add_model(folder / "mine.csv", name="mine")
    project.audit(classifier="mine")
    project.save(folder / "p.bovw")
    return project
