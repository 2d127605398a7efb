"""The user's decisions about images, and those that are still open, as plain data."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bovw_studio.api.keywords import several
from bovw_studio.audit.audit import Audit
from bovw_studio.audit.review import open_copies, open_suspects
from bovw_studio.audit.sentences import suspects_sentence
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.edits import Edits
from bovw_studio.errors import SettingsError
from bovw_studio.project.summary import Json
from bovw_studio.study.study import Study


def with_edits(
    edits: Edits, source: Dataset, relabel: Mapping[str, str], **lists: Iterable[str]
) -> Edits:
    """`lists` are the other keywords of `Project.edit`."""
    given = {name: several(name, value, str) for name, value in lists.items()}
    categories, restored = given.pop("exclude_categories"), set(given.pop("restore"))
    if not all(several("relabel", relabel.values(), str)):
        raise SettingsError("Give each relabelled image the name of a category.")
    unknown = set(relabel).union(*given.values()) - source.positions.keys()
    known = {*source.counts, *edits.labels.values(), *edits.excluded_categories}
    unknown |= {*categories} - known
    unknown |= restored - {*source.positions, *known, *edits.excluded, *edits.labels}
    if unknown:
        raise SettingsError(f"The dataset has no image or category “{min(unknown)}”.")
    edits = edits.restoring(restored)
    for name in {*categories} | (restored & known):
        edits = edits.excluding_category(name, exclude=name in categories)
    edits = edits.keeping(labels=given["keep_labels"], copies=given["keep_copies"])
    return replace(edits.excluding(given["exclude"]), labels=edits.labels | dict(relabel))


def edits_summary(edits: Edits) -> Json:
    return {
        "exclude": list(edits.excluded),
        "exclude_categories": list(edits.excluded_categories),
        "relabel": dict(edits.labels),
        "keep_labels": list(edits.kept_labels),
        "keep_copies": list(edits.kept_copies),
    }


def review_summary(study: Study, audit: Audit, edits: Edits) -> Json:
    entries, side_of = study.dataset.entries, study.design.side_of
    return {
        "classifier": audit.doubter(study),
        "sentence": suspects_sentence(study, audit),
        "suspects": [
            {
                "path": entries[each.row].path,
                "label": entries[each.row].category,
                "split": side_of(each.row),
                "suggested": each.suggested,
                "probability": each.probability,
            }
            for each in open_suspects(study, audit, edits)
        ],
        "copies": [
            {
                "path": entries[pair.row].path,
                "label": pair.label,
                "split": side_of(pair.row),
                "copy_of": {
                    "path": entries[pair.beside].path,
                    "label": pair.suggested,
                    "split": side_of(pair.beside),
                },
            }
            for pair in open_copies(study, audit, edits)
        ],
    }
