"""One small dataset, written in each of the forms in which datasets are distributed."""

import csv
import io
import json
import zipfile

import numpy as np
import openpyxl
import PIL.Image
import pyarrow
import pyarrow.parquet
import pydicom
import tifffile
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage

SIDES = ("train", "test")


def pixels_of(number, side=24):
    """No two are alike, and each spans the whole range."""
    pixels = np.random.default_rng(number).integers(0, 256, (side, side), np.uint8)
    pixels[0, :6], pixels[1, :6] = 0, 255
    return pixels


def png(pixels):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def put(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def as_zip(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file.getvalue()


def as_workbook(tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def as_dicom(values, photometric="MONOCHROME2", bits=12, **tags):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.SOPClassUID, dataset.SOPInstanceUID = SecondaryCaptureImageStorage, "1.2.3"
    dataset.set_pixel_data(values, photometric, bits, generate_instance_uid=False)
    dataset.update(tags)
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def as_npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def as_parquet(records, names=None):
    table = pyarrow.Table.from_pylist(records)
    if names:
        features = {"label": {"names": names, "_type": "ClassLabel"}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        table = table.replace_schema_metadata(metadata)
    pyarrow.parquet.write_table(table, file := io.BytesIO(), row_group_size=3)
    return file.getvalue()


# Each form takes (number, label, side) for every image, and gives the files. The one that holds
# the labels or the pixels comes last.


def _images(items, name="images/p{n}.png"):
    return {name.format(n=n, label=a, side=s): png(pixels_of(n)) for n, a, s in items}


def _names(items):
    return sorted({label for _, label, _ in items})


def _records(items):
    return [{"file_name": f"p{n}.png", "label": label, "split": side} for n, label, side in items]


def _on(items, side):
    return [item for item in items if item[2] == side]


def one_hot(items):
    rows = [[f"p{n}", *(float(a == b) for b in _names(items)), s] for n, a, s in items]
    return _images(items) | {"truth.csv": as_csv([["image", *_names(items), "use"], *rows])}


def json_lines(items):
    return _images(items) | {"metadata.jsonl": "\n".join(map(json.dumps, _records(items)))}


def json_records(items):
    return _images(items) | {"labels.json": json.dumps({"version": 2, "data": _records(items)})}


def json_columns(items):
    columns = {key: dict(enumerate(r[key] for r in _records(items))) for key in _records(items)[0]}
    return _images(items) | {"labels.json": json.dumps(columns)}


def json_by_file(items):
    tables = {f"{s}.json": {f"p{n}.png": a for n, a, _ in _on(items, s)} for s in SIDES}
    return _images(items) | {path: json.dumps(table) for path, table in tables.items()}


def json_by_label(items):
    by_side = {
        s: {name: [f"p{n}" for n, a, _ in _on(items, s) if a == name] for name in _names(items)}
        for s in SIDES
    }
    return _images(items) | {"meta.json": json.dumps(by_side)}


def json_with_classes(items):
    names = _names(items)
    table = {"classes": names, "labels": {f"p{n}": names.index(a) for n, a, _ in items}}
    return _images(items, "{side}/p{n}.png") | {"labels.json": json.dumps(table)}


def coco(items):
    names = _names(items)
    table = {
        "images": [{"id": n, "file_name": f"p{n}.png"} for n, _, _ in items],
        "annotations": [{"image_id": n, "category_id": names.index(a)} for n, a, _ in items],
        "categories": [{"id": at, "name": name} for at, name in enumerate(names)],
    }
    return _images(items, "{side}/p{n}.png") | {"instances.json": json.dumps(table)}


def workbook(items):
    tabs = {s: [["Survey"], [], ["Id", "Class"], *(i[:2] for i in _on(items, s))] for s in SIDES}
    return _images(items, "images/{n:04}.png") | {"labels.xlsx": as_workbook(tabs)}


def plain_lists(items):
    lists = {s: "".join(f"all/p {n}.png {a}\n" for n, a, _ in _on(items, s)) for s in SIDES}
    return _images(items, "all/p {n}.png") | {f"{s}.txt": text for s, text in lists.items()}


def lists_joined_by_number(items):
    return _images(items, "images/{label}/{n}.png") | {
        "images.txt": "".join(f"{n + 1} {a}/{n}.png\n" for n, a, _ in items),
        "image_class_labels.txt": "".join(f"{n + 1} {len(a)}\n" for n, a, _ in items),
        "train_test_split.txt": "".join(f"{n + 1} {int(s == 'train')}\n" for n, _, s in items),
    }


def facts_in_three_tables(items):
    return _images(items) | {
        "splits.csv": as_csv([("file", "set"), *((f"p{n}.png", s) for n, _, s in items)]),
        "views.csv": as_csv([("file", "case_id"), *((f"p{n}.png", f"c{n}") for n, _, _ in items)]),
        "cases.csv": as_csv([("case_id", "diagnosis"), *((f"c{n}", a) for n, a, _ in items)]),
    }


def folders_and_a_list(items):
    lines = "".join(f"p{n}.png\t{a}\t0\t{n % 2}\n" for n, a, _ in _on(items, "test"))
    files = _images(_on(items, "train"), "train/{label}/images/p{n}.png")
    return files | _images(_on(items, "test"), "test/images/p{n}.png") | {"test/notes.txt": lines}


def foreign_paths(items):
    rows = [(len(items) - 1 - n, f"D:\\scans\\{n}.jpg", a, s) for n, a, s in items]
    table = as_csv([("id", "picture", "label", "split"), *rows])
    return _images(items, "images/{n}.png") | {"export.csv": table}


def utf_16(items):
    table = as_csv([("file", "label", "split"), *((f"p{n}", a, s) for n, a, s in items)])
    return _images(items) | {"labels.csv": table.encode("utf-16")}


def zip_of_folders(items):
    return {"set.zip": as_zip(_images(items, "set/{side}/{label}/{n}.png"))}


def zip_for_each_side(items):
    return {f"{s}.zip": as_zip(_images(_on(items, s), "{label}/{n}.png")) for s in SIDES}


def zip_with_a_table(items):
    return {"set.zip": as_zip(json_lines(items))}


def parquet(items):
    names = _names(items)
    return {
        f"data/{s}-00000-of-00001.parquet": as_parquet(
            [
                {"image": {"bytes": png(pixels_of(n)), "path": None}, "label": names.index(a)}
                for n, a, _ in _on(items, s)
            ],
            names,
        )
        for s in SIDES
    }


def npz(items):
    arrays = {f"{s}_images": [pixels_of(n) for n, _, _ in _on(items, s)] for s in SIDES}
    arrays |= {f"{s}_labels": [[a] for _, a, _ in _on(items, s)] for s in SIDES}
    return {"set.npz": as_npz(**arrays)}


def dicom(items):
    return {f"{s}/{a}/{n}": as_dicom(pixels_of(n).astype("u2") * 257, bits=16) for n, a, s in items}


def float_tiff(items):
    return {f"{s}/{a}/{n}.tif": as_tiff(pixels_of(n) / 255, compression="lzw") for n, a, s in items}


def planar_tiff(items):
    options = {"photometric": "rgb", "planarconfig": "separate"}
    return {
        f"{s}/{a}/{n}.tif": as_tiff(np.stack([pixels_of(n).astype("u2") * 257] * 3), **options)
        for n, a, s in items
    }


FORMS = [
    *(one_hot, json_lines, json_records, json_columns, json_by_file, json_by_label),
    *(json_with_classes, coco, workbook, plain_lists, lists_joined_by_number),
    *(facts_in_three_tables, folders_and_a_list, foreign_paths, utf_16),
    *(zip_of_folders, zip_for_each_side, zip_with_a_table, parquet, npz),
    *(dicom, float_tiff, planar_tiff),
]
