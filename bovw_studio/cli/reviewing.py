"""The commands for deciding on images, and for writing a table or a cleaned copy of them."""

import os
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Context, Option

from bovw_studio.cli import options, projects
from bovw_studio.cli.auditing import print_summary
from bovw_studio.cli.console import ROWS, print_json, print_table, remark, say
from bovw_studio.errors import OutputError, SettingsError
from bovw_studio.table import Table
from bovw_studio.wording import counted, describe_copy, describe_lost

Classifier = Annotated[str | None, Option(metavar="ID", help="Default: the audit's.")]


def review(
    context: Context,
    project: options.ProjectArgument,
    classifier: Classifier = None,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """List the suspect labels and the copies that no edit has settled."""
    opened = projects.opened(project, study)
    with options.resources_in(context) as resources:
        found = opened.review(classifier=classifier, **resources)
    projects.keep(opened, project, study)
    if as_json:
        return print_json(found)
    suspects = [list(each.values()) for each in found["suspects"]]
    copies = [[c["path"], c["label"], c["split"], *c["copy_of"].values()] for c in found["copies"]]
    image = ["Image", "Label", "Side"]
    columns = [*image, "Suggested", "Probability"]
    print_table(Table("Suspect labels", columns, suspects, found["sentence"]), ROWS)
    return print_table(Table("Copies", [*image, "Copy of", "Its label", "Its side"], copies), ROWS)


def edit(
    project: options.ProjectArgument,
    exclude: Annotated[list[str] | None, Option(metavar="IMAGE", help="Leave it out.")] = None,
    exclude_category: Annotated[list[str] | None, Option(metavar="NAME")] = None,
    relabel: Annotated[
        list[str] | None, Option(metavar="IMAGE", help="Give it the category of --to.")
    ] = None,
    to: Annotated[str | None, Option(metavar="NAME")] = None,
    keep_label: Annotated[
        list[str] | None, Option(metavar="IMAGE", help="Its suspect label is right.")
    ] = None,
    keep_copy: Annotated[
        list[str] | None, Option(metavar="IMAGE", help="It stays, though it is a copy.")
    ] = None,
    restore: Annotated[
        list[str] | None, Option(metavar="IMAGE|NAME", help="Take its edits back.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Decide on images, by their paths within the dataset. Its folder is not touched."""
    if bool(relabel) != (to is not None):
        raise BadParameter("Give --relabel and --to together.")
    opened = projects.opened(project, None)
    opened.edit(
        exclude=exclude or (),
        exclude_categories=exclude_category or (),
        relabel=dict.fromkeys(relabel or (), to or ""),
        keep_labels=keep_label or (),
        keep_copies=keep_copy or (),
        restore=restore or (),
    )
    if opened.is_modified:
        opened.save(project)
    edits = opened.edits()
    if lost := opened.lost_edits():
        remark(f"Warning: {describe_lost(lost)} Forget them with --restore.")
    if as_json:
        return print_json(edits)
    sizes = {name: len(each) for name, each in edits.items()}
    return say(
        f"The project excludes {counted(sizes['exclude'], 'image')} and "
        f"{counted(sizes['exclude_categories'], 'category', 'categories')}, relabels "
        f"{sizes['relabel']:,}, adds {sizes['added']:,}, and keeps "
        f"{sizes['keep_labels'] + sizes['keep_copies']:,}."
    )


def table(
    project: options.ProjectArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.csv")],
    classifier: Classifier = None,
    corrections: Annotated[
        bool, Option("--corrections", help="Only your edits: source, box, old and new label.")
    ] = False,
    study: options.StudyNumber = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a row for each image, with your edits, its side and group, and its prediction."""
    opened = projects.opened(project, study)
    rows = (
        opened.corrections(output) if corrections else opened.table(output, classifier=classifier)
    )
    projects.keep(opened, project, study)
    if as_json:
        return print_json({"path": str(output), "rows": len(rows)})
    return say(f"Wrote {counted(len(rows), 'row')} to {output}.")


def repair(
    context: Context,
    path: options.ProjectArgument,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="For the cleaned copy. New or empty."),
    ] = None,
    preview: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw the images that change most. Do this first."),
    ] = None,
    findings: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[:CATEGORY],...",
            help="Also: weights:ID, duplicates, suspects. backdrop cuts out the subjects of all images. "
            "Default: duplicates, and the recommended weights and regions.",
        ),
    ] = None,
    test_images: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write the hidden and planted test images.")
    ] = None,
    split: Annotated[
        bool | None,
        Option(
            "--split/--keep-split",
            help="Give the cleaned copy a split that has no leaks. Default: if its own split leaks.",
        ),
    ] = None,
    edits_only: Annotated[
        bool, Option("--edits-only", help="Repair nothing. Your edits always apply.")
    ] = False,
    rerun: Annotated[bool, Option("--rerun", help="Retrain, as a new study.")] = False,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a cleaned copy of the dataset. The originals are never touched."""
    if edits_only and findings:
        raise BadParameter("Give --findings or --edits-only, and not both.")
    names = [] if edits_only else options.finding_names(findings)
    if not (output or rerun or test_images or preview):
        raise SettingsError(
            "Give -o FOLDER for a cleaned copy, or --preview, --rerun or --test-images."
        )
    project = projects.opened(path, study)
    if rerun and not os.access(Path(os.path.realpath(path)).parent, os.W_OK):
        raise OutputError(f"The new study could not be saved in {path}. Move the project first.")
    with options.resources_in(context) as resources:
        done = project.repair(
            output,
            rerun=rerun,
            findings=names,
            split=split,
            test_images=test_images,
            preview=preview,
            **resources,
        )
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
        for name in ("repair-accuracy", "repair") if "repair" in tables else ("classifiers",):
            print_table(tables[name])
        if "relabelled" in tables:
            print_table(tables["relabelled"], ROWS)
        print_summary(done["summary"])
        say(f"Saved study {projects.title(project)} in {path}.")
    if preview:
        drawn = f"Wrote {preview}, with some images before and after."
        say(drawn if done["previewed"] else "This repair changes no image, so nothing was drawn.")
        if done["trial"]:
            say(done["trial"]["sentence"])
    if test_images:
        say(f"Wrote the original, hidden, erased and planted test images to {test_images}.")
    if not output:
        return None
    return say(f"{describe_copy(done, output)} changes.csv lists them.")
