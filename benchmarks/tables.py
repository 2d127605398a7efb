"""How long a label table takes to open, at two sizes. The image files are empty, and never read.

python -m benchmarks.tables
"""

import csv
import json
import tempfile
import time
from pathlib import Path

from benchmarks.running import print_table
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.work.progress import Progress

SIZES = (10_000, 100_000)
CLASSES = 20
FORMS = {
    "Paths": "paths.csv",
    "Another machine's paths": "foreign.csv",
    "One-hot, by id without its zeros": "one_hot.csv",
    "JSON Lines": "records.jsonl",
}


def write(root: Path, count: int) -> None:
    paths = [f"part_{n // 1000}/{n:07}.jpg" for n in range(count)]
    for path in paths:
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).touch()
    names = [f"kind {chr(97 + at)}" for at in range(CLASSES)]
    header = ["image", "label", "patient", "age"]
    rows = [[path, names[n % CLASSES], f"p{n // 3}", n % 70] for n, path in enumerate(paths)]
    one_hot = ([n, *(int(name == row[1]) for name in names)] for n, row in enumerate(rows))
    for name, table in {
        "paths.csv": [header, *rows],
        "foreign.csv": [header, *([f"/up/{Path(path).name}", *rest] for path, *rest in rows)],
        "one_hot.csv": [["id", *names], *one_hot],
    }.items():
        with (root / name).open("w", newline="") as file:
            csv.writer(file).writerows(table)
    lines = (json.dumps(dict(zip(header, row, strict=True))) for row in rows)
    (root / "records.jsonl").write_text("\n".join(lines))


def seconds(root: Path, table: str, count: int) -> float:
    began = time.process_time()
    if len(list_dataset(root, Progress(), Choices(table=table)).entries) != count:
        raise SystemExit(f"{table} was misread")
    return time.process_time() - began


def main() -> None:
    times = []
    for count in SIZES:
        with tempfile.TemporaryDirectory() as name:
            write(Path(name), count)
            times.append(
                [min(seconds(Path(name), t, count) for _ in range(3)) for t in FORMS.values()]
            )
    print_table(
        ["Table", *(f"{count:,} rows, s" for count in SIZES), "Ratio"],
        (
            [form, f"{a:.2f}", f"{b:.2f}", f"{b / a:.1f}"]
            for form, a, b in zip(FORMS, *times, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
