"""What each command does: a call to the public API, and its result as tables or JSON."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from bovw_studio import api
from bovw_studio.api.keywords import Resources
from bovw_studio.api.project import Project, current
from bovw_studio.cli import projects
from bovw_studio.cli.console import print_json, print_table, progress_bar, remark, say
from bovw_studio.datasets.downloads import SAMPLES, download_sample
from bovw_studio.errors import DatasetError, ImageError, SettingsError
from bovw_studio.explain import heatmaps
from bovw_studio.figures import charts, tables
from bovw_studio.figures.content import Table
from bovw_studio.figures.headline import headline
from bovw_studio.project.file import check_destination
from bovw_studio.study import classify as labelling
from bovw_studio.wording import counted

__all__ = ["Resources"]

_ROWS = 15


def scan(dataset: Path, groups: bool, resources: Resources, as_json: bool) -> None:
    with progress_bar() as resources["progress"]:
        found = api.scan(dataset, groups_from_subfolders=groups, **resources)
    if as_json:
        return print_json(found)
    classes, skipped = found["classes"], [list(item.values()) for item in found["skipped"]]
    print_table(Table("Categories", ["Category", "Images"], list(classes.items()), found["layout"]))
    print_table(Table("Skipped", ["File", "Reason"], skipped), 10 * _ROWS)
    return say(
        f"{counted(sum(classes.values()), 'image')} in "
        f"{counted(len(classes), 'category', 'categories')}. "
        f"Suggested preset: {found['suggested_preset']}."
    )


def run(
    dataset: Path, output: Path, settings: dict[str, Any], resources: Resources, as_json: bool
) -> None:
    is_table = dataset.is_file() and dataset.suffix.lower() in (".csv", ".tsv")
    root = dataset.parent if is_table else dataset
    check_destination(output, root)
    earlier = projects.project_of(root, output)
    with progress_bar() as resources["progress"]:
        project = (earlier or Project()).run(dataset, **settings, **resources)
    if not earlier:
        projects.back_up(output)
    project.save(output)
    if skipped := current(project).study.source.skipped:
        remark(
            f"Skipped {counted(len(skipped), 'file')}, such as {skipped[0].path}. `bovw scan` lists them."
        )
    remark(f"Saved study {current(project).title} in {output}.")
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
    name = projects.chosen_classifier(project, classifier, heatmaps.DEFAULT_CLASSIFIER)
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
    name = projects.chosen_classifier(project, classifier, labelling.DEFAULT_CLASSIFIER)
    if output:
        projects.check_output(project, output)
    with progress_bar() as progress:
        found = project.classify(images, classifier=name, jobs=jobs, progress=progress)
    if not found:
        raise DatasetError(f"{images[0]} holds no images. Give image files, or folders of them.")
    unreadable = [item for item in found if not item["probabilities"]]
    if len(found) == len(unreadable) == 1:
        raise ImageError(found[0]["path"], found[0]["note"])
    for item in unreadable:
        remark(f"{item['path']}: {item['note']}")
    predictions = [labelling.Prediction(**item) for item in found]
    if output:
        tables.save_table(tables.predictions_table(predictions), output)
    print_json(found) if as_json else print_table(tables.brief_predictions_table(predictions))
    if len(found) == len(unreadable):
        raise DatasetError("None of the files could be read as an image. Check the paths.")


def audit(
    path: Path, study: int | None, classifier: str | None, resources: Resources, as_json: bool
) -> None:
    project = projects.opened(path, study)
    earlier = current(project).audit
    with progress_bar() as resources["progress"]:
        found = project.audit(classifier=classifier, **resources)
    record = current(project)
    assert record.audit
    if record.audit is earlier:
        projects.warn_of_changes(project, resources)
    else:
        projects.keep(project, path, study)
    if as_json:
        return print_json(found)
    say(f"Verdicts are about {record.study.classifier(record.audit.classifier).name}.\n")
    findings = tables.findings_table(record.audit)
    rows = [(kind, verdict, words) for kind, *_, verdict, words in findings.rows]
    print_table(Table(findings.title, ["Kind", "Verdict", "Finding"], rows), 2 * _ROWS)
    print_table(tables.copies_table(record.study, record.audit), _ROWS)
    return print_table(tables.suspects_table(record.study, record.audit), _ROWS)


def repair(
    path: Path,
    study: int | None,
    folder: Path,
    rerun: bool,
    options: dict[str, Any],
    resources: Resources,
    as_json: bool,
) -> None:
    project = projects.opened(path, study)
    before = current(project).study
    if rerun:
        projects.check_output(project, path)
    with progress_bar() as resources["progress"]:
        done = project.repair(folder, rerun=rerun, **options, **resources)
    if rerun:
        project.save(path)
    if as_json:
        return print_json(done)
    if rerun:
        after = current(project)
        print_table(tables.map_comparison_table(before, after.study, ["Before", "After"]))
        say(f"Saved study {after.title} in {path}.")
    if options["test_images"]:
        say(f"Wrote the original, hidden and planted test images to {options['test_images']}.")
    return say(
        f"Wrote {counted(done['written'], 'image')} to {folder}: {done['retouched']:,} retouched, "
        f"and {done['left_out']:,} left out. changes.csv lists them."
    )


def sweep(
    path: Path,
    study: int | None,
    words: list[int],
    output: Path | None,
    resources: Resources,
    as_json: bool,
) -> None:
    from bovw_studio.figures.saving import DEFAULT_DPI, check_format, save_figure

    project = projects.opened(path, study)
    if output:
        check_format(output.suffix.lower().lstrip("."), DEFAULT_DPI)
        projects.check_output(project, output)
    with progress_bar() as resources["progress"]:
        found = project.sweep(words, **resources)
    record = current(project)
    projects.keep(project, path, study)
    assert record.sweep
    if output:
        save_figure(charts.sweep_chart(record.study, record.sweep), output)
    print_json(found) if as_json else print_table(tables.sweep_table(record.study, record.sweep))


def export(
    path: Path,
    study: int | None,
    folder: Path,
    file_format: str,
    dpi: int,
    resources: Resources,
    as_json: bool,
) -> None:
    from bovw_studio.figures.export import REPORT
    from bovw_studio.figures.saving import check_format

    project = projects.opened(path, study)
    check_format(file_format, dpi)
    projects.check_output(project, folder / REPORT)
    projects.warn_of_changes(project, resources)
    with progress_bar() as resources["progress"]:
        if not current(project).audit:
            with suppress(DatasetError):  # The warning above has said why.
                project.audit(**resources)
        files = project.export(folder, format=file_format, dpi=dpi, **resources)
    if as_json:
        print_json({"files": list(map(str, files))})
    else:
        say(f"Wrote {counted(len(files), 'file')}. Start with {files[-1]}.")


def locate(path: Path, dataset: Path, resources: Resources) -> None:
    project = api.load(path)
    with progress_bar() as resources["progress"]:
        project.locate(dataset, **resources)
    project.save(path)
    projects.warn_of_changes(project, resources)
    say(f"{path} now finds its dataset in {dataset}.")


def download(name: str, folder: Path | None, as_json: bool) -> None:
    samples = {sample.id: sample for sample in SAMPLES}
    if name not in samples:
        raise SettingsError(f"There is no sample “{name}”. Choose {' or '.join(samples)}.")
    sample = samples[name]
    with progress_bar() as progress:
        path = download_sample(sample, progress, folder)
    if as_json:
        return print_json({"path": str(path), "preset": sample.preset})
    say(f"{sample.name} ({sample.credit}) is ready. For the published study:")
    return say(f'bovw run "{path}" --preset {sample.preset} -o {sample.id}.bovw')


def _print_results(project: Project, as_json: bool, *, stale: bool = False) -> None:
    if as_json:
        return print_json(project.results() | {"stale": stale})
    study = current(project).study
    print_table(tables.category_table(study))
    if study.settings.uses_pixels:
        print_table(tables.tuning_table(study))
    print_table(tables.classifier_table(study))
    say(headline(study))
    for note in study.notes:
        say(f"Note: {note}")
    if len(project.studies()) > 1:
        say(f"This is study {current(project).number} of: {'; '.join(project.studies().values())}.")
    return None
