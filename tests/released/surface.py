"""All that a program may rely on, as plain data.

At a release, keep it with `python -m tests.released.surface > tests/released/VERSION.json`.
"""

import contextlib
import inspect
import io
import json
import shutil
import tempfile
from pathlib import Path
from typing import get_args

import typer

import bovw_studio as bovw
from bovw_studio.cli.app import app
from tests.small_projects import CATEGORIES, write_stripes

COMMANDS = (
    "scan data",
    "run data -o p.bovw --words 12 --sizes 2 --classifiers logistic,adaboost",
    "results p.bovw",
    "explain p.bovw down/down-0.png --category down -o heat.npy",
    "classify p.bovw data/down/down-0.png",
    "audit p.bovw",
    "review p.bovw",
    "mark p.bovw down/down-0.png --box 5,5,20,20 --fixed --name corner",
    "edit p.bovw --exclude down/down-2.png",
    "table p.bovw -o images.csv",
    "add-model p.bovw t.csv --name mine",
    "sweep p.bovw --words 6",
    "repair p.bovw -o clean --findings frame --rerun",
    "export p.bovw -o figures --dpi 30",
)
RESOURCES = {"progress": None, "jobs": 1, "cache_dir": None, "scheduler": None}
SETTINGS = {
    "classifiers": ["logistic"],
    "words": 8,
    "step": 8,
    "sizes": [2],
    "colour": "none",
    "max_side": 48,
    "pixel_side": 8,
    "smoothing": 0.1,
    "train_share": 0.6,
    "train_per_class": 6,
    "background": "slanted",
    "seed": 1,
}


def functions():
    """Each argument's position, where it has one, and its default."""
    found = {name: getattr(bovw, name) for name in bovw.__all__ if not name.endswith("Error")}
    for kind in (bovw.Project, bovw.Progress):
        methods = inspect.getmembers(kind, inspect.isfunction)
        found |= {f"{kind.__name__}.{name}": each for name, each in methods if name[0] != "_"}
    return {name: _arguments(function) for name, function in found.items()}


def _arguments(function):
    found = {}
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is not each.VAR_KEYWORD:
            found[each.name] = {
                "position": at if each.kind is each.POSITIONAL_OR_KEYWORD else None,
                "required": each.default is each.empty,
                "default": None if each.default is each.empty else repr(each.default),
            }
        for keywords in get_args(each.annotation) if each.kind is each.VAR_KEYWORD else ():
            optional = {"position": None, "required": False, "default": "None"}
            found |= dict.fromkeys(keywords.__annotations__, optional)
    return found


def flags():
    group = typer.main.get_command(app)
    return {
        name: {
            flag if flag.startswith("-") else f"argument {at}": {
                "required": each.required,
                "default": repr(each.default),
                "takes a value": not getattr(each, "is_flag", False),
            }
            for at, each in enumerate(command.params)
            for flag in each.opts
        }
        for name, command in {"": group, **group.commands}.items()
    }


def outputs():
    """The keys and the types of what each command prints and each call returns."""
    root, found = write_stripes(Path("data")), {}
    shutil.copy(root / "down" / "down-0.png", root / "slanted" / "copy.png")
    (root / "down" / "broken.png").touch()
    rows = [f"{file.parent.name}/{file.name},{file.parent.name}" for file in root.glob("*/*")]
    Path("t.csv").write_text("\n".join(["file,prediction", *rows]))
    for line in COMMANDS:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            app([*line.split(), "--json"], standalone_mode=False)
        found[line] = json.loads(printed.getvalue())
    project = bovw.run(root, **SETTINGS, **RESOURCES)
    found["Project.results"] = project.results()
    found["Project.changes"] = project.changes(**RESOURCES)
    statuses = []
    bovw.scan(root, progress=bovw.Progress(statuses.append))
    found["status"] = dict.fromkeys(vars(statuses[0]))
    defaults = {line.split()[0]: found[line]["classifier"] for line in found if "explain" in line}
    defaults["classify"] = found["results p.bovw"]["default_classifiers"]["classify"]
    return {name: _shape(value) for name, value in found.items()} | {"default models": defaults}


def _shape(value):
    if isinstance(value, dict):
        return {"CATEGORY" if k in CATEGORIES else k: _shape(v) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return {"each": _shape(value[0])} if value else {}
    return type(value).__name__


def surface():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        names = dict.fromkeys(bovw.__all__, True)
        return {"names": names, "functions": functions(), "flags": flags(), "outputs": outputs()}


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1, ensure_ascii=False))
