"""What each command does: a call to the public API, and its result as tables or JSON."""

import os
from pathlib import Path
from typing import Any

import bovw_studio as bovw
from bovw_studio.cli import projects
from bovw_studio.cli.console import print_json, print_table, progress_bar, remark, say
from bovw_studio.cli.projects import Resources
from bovw_studio.cli.summary import print_summary
from bovw_studio.errors import DatasetError, ImageError, OutputError, SettingsError
from bovw_studio.table import Table
from bovw_studio.wording import capitalised, counted, describe_copy

__all__ = ["Resources"]

_ROWS = 15


def scan(dataset: Path, reading: dict[str, Any], resources: Resources, as_json: bool) -> None:
    with progress_bar() as resources["progress"]:
        found = bovw.scan(dataset, **reading, **resources)
    if as_json:
        return print_json(found)
    classes, skipped = found["classes"], [list(item.values()) for item in found["skipped"]]
    print_table(Table("Categories", ["Category", "Images"], list(classes.items()), found["layout"]))
    print_table(Table("Skipped", ["File", "Reason"], skipped), 10 * _ROWS)
    for role, line in found["reading"].items():
        say(f"{capitalised(role)}: {line}.")
    for warning in found["warnings"]:
        say(f"Warning: {warning}")
    return say(
        f"{counted(sum(classes.values()), 'image')} in "
        f"{counted(len(classes), 'category', 'categories')}. "
        f"Suggested preset: {found['suggested_preset']}."
    )


def run(
    dataset: Path, output: Path, settings: dict[str, Any], resources: Resources, as_json: bool
) -> None:
    with progress_bar() as resources["progress"]:
        project = bovw.run(dataset, project=output, **settings, **resources)
    if skipped := project.results()["skipped"]:
        files, example = counted(len(skipped), "file"), skipped[0]["path"]
        remark(f"Skipped {files}, such as {example}. `bovw scan` lists them.")
    remark(f"Saved study {projects.title(project)} in {output}.")
    _print_results(project, as_json)


def results(path: Path, study: int | None, resources: Resources, as_json: bool) -> None:
    project = projects.opened(path, study)
    _print_results(project, as_json, stale=projects.warn_of_changes(project, resources))


def explain(
    path: Path,
    study: int | None,
    image: Path,
    category: str,
    classifier: str | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    project = projects.opened(path, study)
    name = projects.chosen_classifier(project, "explain", classifier, "adaboost")
    heat = project.explain(image, category, classifier=name, **options)
    if as_json:
        print_json({"path": str(options["save_to"]), "classifier": name, "shape": heat.shape})
    else:
        say(f"Wrote {options['save_to']}.")


def classify(
    path: Path,
    study: int | None,
    images: list[Path],
    classifier: str | None,
    output: Path | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    project = projects.opened(path, study)
    name = projects.chosen_classifier(project, "classify", classifier, "pyramid")
    with progress_bar() as progress:
        found = project.classify(
            images, classifier=name, save_to=output, jobs=jobs, progress=progress
        )
    if not found:
        raise DatasetError(f"{images[0]} holds no images. Give image files, or folders of them.")
    unreadable = [item for item in found if not item["probabilities"]]
    if len(found) == len(unreadable) == 1:
        raise ImageError(found[0]["path"], found[0]["note"])
    for item in unreadable:
        remark(f"{item['path']}: {item['note']}")
    print_json(found) if as_json else print_table(_labels_table(found))
    if len(found) == len(unreadable):
        raise DatasetError("None of the files could be read as an image. Check the paths.")
    if "embedding" not in project.results()["classifiers"]:
        remark("An image of an unknown category may get a label too. Preset learned refuses most.")


def repair(
    path: Path,
    study: int | None,
    folder: Path | None,
    rerun: bool,
    options: dict[str, Any],
    resources: Resources,
    as_json: bool,
) -> None:
    if not (folder or rerun or options["test_images"] or options["preview"]):
        raise SettingsError(
            "Give -o FOLDER for a cleaned copy, or --preview, --rerun or --test-images."
        )
    project = projects.opened(path, study)
    if rerun and not os.access(Path(os.path.realpath(path)).parent, os.W_OK):
        raise OutputError(f"The new study could not be saved in {path}. Move the project first.")
    with progress_bar() as resources["progress"]:
        done = project.repair(folder, rerun=rerun, **options, **resources)
    if rerun:
        project.save(path)
        done["results"] = project.results()  # Saving may have renumbered the study.
        done["study"] = done["results"]["study"]
    for warning in done["warnings"]:
        remark(f"Warning: {warning}")
    if as_json:
        return print_json(done)
    if rerun:
        tables = projects.tables(project)
        print_table(tables.get("repair", tables["classifiers"]))
        if "relabelled" in tables:
            print_table(tables["relabelled"], _ROWS)
        print_summary(done["summary"])
        say(f"Saved study {projects.title(project)} in {path}.")
    if options["preview"]:
        say(f"Wrote {options['preview']}, with some images before and after.")
    if options["test_images"]:
        say(
            f"Wrote the original, hidden, erased and planted test images to {options['test_images']}."
        )
    if not folder:
        return None
    return say(f"{describe_copy(done, folder)} changes.csv lists them.")


def sweep(
    path: Path,
    study: int | None,
    words: list[int],
    output: Path | None,
    resources: Resources,
    as_json: bool,
) -> None:
    project = projects.opened(path, study)
    with progress_bar() as resources["progress"]:
        found = project.sweep(words, save_to=output, **resources)
    table = projects.tables(project)["sweep"]
    projects.keep(project, path, study)
    print_json(found) if as_json else print_table(table)


def export(
    path: Path,
    study: int | None,
    folder: Path,
    file_format: str,
    dpi: int,
    resources: Resources,
    as_json: bool,
) -> None:
    project = projects.opened(path, study)
    with progress_bar() as resources["progress"]:
        files = project.export(folder, format=file_format, dpi=dpi, audit=True, **resources)
    projects.warn_of_changes(project, resources)
    if as_json:
        print_json({"files": list(map(str, files))})
    else:
        say(f"Wrote {counted(len(files), 'file')}. Start with {files[-1]}.")


def export_model(
    path: Path, study: int | None, output: Path, classifier: str | None, as_json: bool
) -> None:
    found = projects.opened(path, study).export_model(output, classifier=classifier)
    if as_json:
        return print_json(found)
    return say(
        f"Wrote {output}. It takes an RGB image in [0, 1], shaped (1, 3, {found['side']}, "
        f"{found['side']}), and gives the probabilities of {counted(len(found['labels']), 'label')}."
    )


def locate(path: Path, dataset: Path, resources: Resources) -> None:
    project = bovw.load(path)
    with progress_bar() as resources["progress"]:
        project.locate(dataset, **resources)
    project.save(path)
    projects.warn_of_changes(project, resources)
    say(f"{path} now finds its dataset in {dataset}.")


def download(name: str, folder: Path | None, as_json: bool) -> None:
    with progress_bar() as progress:
        sample = bovw.download(name, folder, progress=progress)
    if as_json:
        return print_json(sample)
    if sample["preset"] == "learned":
        return say(f"{sample['name']} ({sample['credit']}) is ready, in {sample['path']}.")
    say(f"{sample['name']} ({sample['credit']}) is ready. For the published study:")
    return say(f'bovw run "{sample["path"]}" --preset {sample["preset"]} -o {name}.bovw')


def _labels_table(found: list[dict[str, Any]]) -> Table:
    """The labels, narrow enough for a terminal."""
    rows = [
        (
            each["path"],
            each["label"] or each["note"].partition(":")[0],
            ", ".join(f"{name} {p:.0%}" for name, p in list(each["probabilities"].items())[:2]),
        )
        for each in found
    ]
    return Table("Labels", ["Image", "Label", "Likeliest"], rows)


def _print_results(project: bovw.Project, as_json: bool, *, stale: bool = False) -> None:
    found = project.results()
    if as_json:
        return print_json(found | {"stale": stale})
    tables = projects.tables(project)
    for name in ("categories", "tuning", "classifiers", "attributes"):
        if name in tables:
            print_table(tables[name])
    say(found["headline"])
    for note in found["notes"]:
        say(f"Note: {note}")
    for name, figures in found["classifiers"].items():
        for warning in figures.get("set_up", {}).get("warnings", ()):
            say(f"Note on {name}: {warning}")
    if len(project.studies()) > 1:
        say(f"This is study {found['study']} of: {'; '.join(project.studies().values())}.")
    return None
