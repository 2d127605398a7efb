"""The user's decisions about images, and those that are still open, as plain data."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.reading import read_bytes
from bovw_studio.errors import ChangedImageError, ImageError, SettingsError
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.cleaning.labels import check_label
from bovw_studio.repair.review import open_copies, open_suspects
from bovw_studio.report.as_json import Json
from bovw_studio.report.sentences import suspects_sentence
from bovw_studio.study.study import Study


def with_edits(
    decisions: Decisions, source: Dataset, relabel: Mapping[str, str], **lists: Iterable[str]
) -> Decisions:
    """Return the decisions after a call of `Project.edit`, whose other keywords are `lists`."""
    edits, given = decisions.on(source), {name: list(paths) for name, paths in lists.items()}
    categories, restored = given.pop("exclude_categories"), set(given.pop("restore"))
    paths = set(relabel).union(*given.values())
    known = {*edits.categories_in(source), *edits.excluded_categories}
    added = {entry.path for entry in edits.added}
    unknown = paths - source.positions.keys() - added
    unknown |= {*categories} - known
    unknown |= restored - {*source.positions, *known, *added, *decisions.lost_in(source)}
    if unknown:
        raise SettingsError(f"The dataset has no image or category “{min(unknown)}”.")
    _check_unchanged(source, paths - added)

    edits = edits.restoring(restored)
    for name in {*categories} | (restored & known):
        edits = edits.excluding_category(name, exclude=name in categories)
    labels, copies = (source.positions.keys() & given[n] for n in ("keep_labels", "keep_copies"))
    edits = edits.keeping(labels=labels, copies=copies)
    edits = replace(edits.excluding(given["exclude"]), labels=edits.labels | dict(relabel))
    for name in set(relabel.values()):
        check_label(name, source, edits)
    return decisions.forgetting(source, restored).updated(source, edits)


def _check_unchanged(source: Dataset, paths: Iterable[str]) -> None:
    """A path that holds another picture by now could mean either of the two."""
    for path in sorted(paths):
        try:
            read_bytes(source.root, source.entries[source.positions[path]])
        except ChangedImageError as error:
            raise SettingsError(
                f"{path} is no longer the picture that this study saw. Run the study again, and "
                "then make the edit."
            ) from error
        except ImageError:
            continue  # A file that is gone is still named rightly.


def edits_summary(edits: Edits) -> Json:
    """Return the edits under the keywords of `Project.edit`, and the images "added"."""
    return {
        "exclude": list(edits.excluded),
        "exclude_categories": list(edits.excluded_categories),
        "relabel": dict(edits.labels),
        "keep_labels": list(edits.kept_labels),
        "keep_copies": list(edits.kept_copies),
        "added": {entry.path: entry.category for entry in edits.added},
    }


def review_summary(study: Study, audit: Audit, edits: Edits) -> Json:
    """Return the suspect labels and the copies that no edit has settled."""
    entries = study.dataset.entries

    def image(row: int, label: str) -> Json:
        return {"path": entries[row].path, "label": label, "split": study.design.side_of(row)}

    return {
        "classifier": audit.label_checker,
        "sentence": suspects_sentence(study, audit),
        "suspects": [
            image(each.row, entries[each.row].category)
            | {"suggested": each.suggested, "probability": each.probability}
            for each in open_suspects(study, audit, edits)
        ],
        "copies": [
            image(pair.row, pair.label) | {"copy_of": image(pair.beside, pair.suggested)}
            for pair in open_copies(study, audit, edits)
        ],
    }
