"""One small detection set, written as each tool exports it. An object is a label and its edges."""

import json

import numpy as np

from tests.datasets.forms import png

WIDTH, HEIGHT = 80, 40
NAMES = ["no", "cat", "dog"]
COLOURS = {"no": (0, 0, 250), "cat": (250, 0, 0), "dog": (0, 250, 0)}
SINGLE = [[(NAMES[1 + n % 2], (8 + n, 4, 40 + n, 30))] for n in range(16)]
MIXED = [[*own, ("no", (60, 10, 78, 38))] if n % 4 else own for n, own in enumerate(SINGLE)]


def picture(number, objects):
    pixels = np.random.default_rng(number).integers(90, 160, (HEIGHT, WIDTH, 3), np.uint8)
    for label, (left, top, right, bottom) in objects:
        pixels[top:bottom, left:right] = pixels[top:bottom, left:right] // 30 + COLOURS[label]
    return png(pixels)


def pictures(images, name="images/{}.png"):
    return {name.format(n): picture(n, own) for n, own in enumerate(images)}


def _yolo_line(label, edges):
    left, top, right, bottom = np.divide(edges, [WIDTH, HEIGHT] * 2)
    centre = (left + right) / 2, (top + bottom) / 2
    return " ".join(map(str, [NAMES.index(label), *centre, right - left, bottom - top]))


def _outline(edges):
    left, top, right, bottom = edges
    return [(left, top), (right, top), ((left + right) / 2, bottom)]


def yolo(images, line=_yolo_line):
    files = {f"labels/{n}.txt": "\r\n".join(line(*o) for o in own) for n, own in enumerate(images)}
    return pictures(images) | files | {"data.yaml": f"nc: 3\nnames: [{', '.join(NAMES)}]"}


def yolo_outlines(images):
    def line(label, edges):
        corners = np.divide(_outline(edges), [WIDTH, HEIGHT]).ravel()
        return " ".join(map(str, [NAMES.index(label), *corners]))

    return yolo(images, line)


def darknet(images):
    files = {
        k.replace("labels/", "images/"): v for k, v in yolo(images).items() if k != "data.yaml"
    }
    return files | {"obj.names": "\n".join(NAMES)}


def voc(images, size=(WIDTH, HEIGHT)):
    def of(objects):
        box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        things = (
            f"<object><name>{a}</name><bndbox>{box.format(*e)}</bndbox></object>"
            for a, e in objects
        )
        shape = "<size><width>{}</width><height>{}</height></size>".format(*size)
        return f"<annotation><filename>old.jpg</filename>{shape}{''.join(things)}</annotation>"

    files = {f"Annotations/{n}.xml": of(own) for n, own in enumerate(images)}
    return pictures(images, "JPEGImages/{}.png") | files


def voc_without_sizes(images):
    return voc(images, (0, 0))


def coco(images):
    listed = [
        {"id": n, "file_name": f"{n}.png", "width": WIDTH, "height": HEIGHT}
        for n in range(len(images))
    ]
    annotations = [
        {"image_id": n, "category_id": NAMES.index(a) + 1, "bbox": [x, y, right - x, bottom - y]}
        for n, own in enumerate(images)
        for a, (x, y, right, bottom) in own
    ]
    categories = [{"id": at, "name": name} for at, name in enumerate(NAMES, 1)]
    whole = {"images": listed, "annotations": annotations, "categories": categories}
    return pictures(images) | {"annotations/instances.json": json.dumps(whole)}


def cvat(images):
    def shape(n, label, edges):
        if n % 2:
            return f'<polygon label="{label}" points="{";".join(f"{x},{y}" for x, y in _outline(edges))}"/>'
        return '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(label, *edges)

    head = '<image name="{}.png" width="80" height="40">{}</image>'
    rows = (head.format(n, "".join(shape(n, *o) for o in own)) for n, own in enumerate(images))
    return pictures(images) | {"annotations.xml": f"<annotations>{''.join(rows)}</annotations>"}


FORMS = [yolo, yolo_outlines, darknet, voc, voc_without_sizes, coco, cvat]
