"""The numbered steps that bring an older project's JSON and arrays to the present format.

A step sees plain data only. It imports no stored class and no constant of the package, since those
move on, and it must do the same for ever.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bovw_studio.storage.archive import Members

Json = dict[str, Any]

_TAGS_OF_1 = {
    "Vocabulary": "sift_vocabulary",
    "Pixels": "pixels",
    "PerCategory": "per_category",
    "MultiClass": "multi_class",
    "Linear": "linear",
    "Gaussian": "gaussian",
    "KernelExpansion": "kernel_expansion",
    "Neighbours": "neighbours",
    "Trees": "trees",
    "Crop": "crop",
    "PaintOver": "paint_over",
    "Desaturate": "desaturate",
    "Stretch": "stretch",
    "Expose": "expose",
    "Soften": "soften",
    "Recompress": "recompress",
}
_FIELDS_OF_1 = {
    "greyscale": ("tinted",),
    "size": ("rows", "columns"),
    "encoding": ("format", "quality"),
    "brightness": ("brightness",),
    "blur": ("sharpness",),
}
_FLAGS_OF_2 = {"excluded": "excluded", "kept_labels": "keeps_label", "kept_copies": "keeps_copy"}
_DAMAGE_OF_2 = re.compile("the file is (empty|truncated)|not a readable")
_COLOURS_OF_1 = ["black", "white", "grey", "coloured"]


def _from_1_to_2(members: Members) -> None:
    """Tags replace class names, scores leave the model, and verdicts leave the findings."""
    if members.contents.get("dataset"):
        _dataset_from_1(members.contents["dataset"])
    for record in members.contents["records"]:
        study = record["study"]
        for tagged in _tagged_in_1(study):
            tagged["type"] = _TAGS_OF_1[tagged["type"]]
        for dataset in (study["source"], study["design"]["dataset"]):
            _dataset_from_1(dataset)
        if "patches" in study["features"]:
            study["features"]["sift"] = study["features"].pop("patches")
        for result in study["results"].values():
            trained = result.pop("trained")
            result |= {name: trained.pop(name) for name in ("scores", "calibration")}
            result["source"] = {"type": "trained", **trained}
        if record["audit"]:
            _audit_from_1(record["audit"], members)
        if repair := record["repair"]:
            repair["findings"] = [f"{kind}:{category}" for kind, category in repair["findings"]]


def _dataset_from_1(dataset: Json) -> None:
    dataset["choices"] = {name: dataset.pop(name) for name in ("table", "groups_from_subfolders")}


def _tagged_in_1(study: Json) -> Iterator[Json]:
    """Found by their places, since a user's category may be called "type" too."""
    yield study["features"]
    for dataset in (study["source"], study["design"]["dataset"]):
        for entry in dataset["entries"]:
            yield from entry["retouches"]
    for result in study["results"].values():
        model = result["trained"]["model"]
        yield model
        yield from filter(None, model.get("scorers") or [model["joint"]])


def _audit_from_1(audit: Json, members: Members) -> None:
    survey, ablations = audit["survey"], {}
    places = survey.pop("overlay_places")
    for kind, marks in survey["marks"].items():
        marks["variant_names"] = places if kind == "overlay" else _COLOURS_OF_1
    tables = {kind: members.arrays[name] for kind, name in survey["readings"].items()}
    for kind, name in survey["readings"].items():
        names = {field: f"{name}/{field}" for field in _FIELDS_OF_1[kind]}
        survey["readings"][kind] = names
        members.arrays |= zip(names.values(), tables[kind].T.copy(), strict=True)
    audit["findings"] = []
    for case in audit.pop("cases"):
        finding = case["finding"]
        kind = finding["kind"]
        finding["id"] = f"{kind}:{finding['category']}"
        finding["intervention"] = _intervention_of_1(kind, tables.get(kind))
        audit["findings"].append(finding)
        ablations[finding["id"]] = case["proof"]
    audit["study_suspects"] = audit.pop("suspects")
    audit["verdicts"] = {audit["classifier"]: {"proofs": ablations, "leak": audit.pop("leak")}}


def _intervention_of_1(kind: str, readings: Any) -> Json:
    retouch: Json
    match kind:
        case "greyscale":
            retouch = {"type": "desaturate"}
        case "size":
            rows, columns = np.median(readings, axis=0).tolist()
            retouch = {"type": "stretch", "rows": int(rows), "columns": int(columns)}
        case "brightness":
            retouch = {"type": "expose", "level": float(np.median(readings))}
        case "encoding":
            worst = np.quantile(np.nan_to_num(readings[:, 1], nan=100), 0.05)
            retouch = {"type": "recompress", "quality": int(np.clip(worst, 10, 75))}
        case "blur":
            retouch = {"type": "soften"}
        case _:
            erased_by = "painting" if kind == "overlay" else "cropping"
            return {"type": "hide_region", "marks": kind, "erased_by": erased_by}
    return {"type": "equalise_trait", "retouch": retouch, "has_side_effects": kind != "greyscale"}


def _from_2_to_3(members: Members) -> None:
    """Edits name a picture by its digest, each check has its own result, and no text is state."""
    contents = members.contents
    studies = [record["study"] for record in contents["records"]]
    contents["decisions"] = _decisions_of_2(contents.pop("edits"), studies, contents.get("dataset"))
    datasets = [each for study in studies for each in (study["source"], study["design"]["dataset"])]
    for dataset in filter(None, [*datasets, contents.get("dataset")]):
        # False was the default, and now says that masks are wanted.
        choices = dataset["choices"]
        choices["skip_masks_and_blanks"] = choices.get("skip_masks_and_blanks") or None
        for skipped in dataset["skipped"]:
            skipped["fault"] = "damaged" if _DAMAGE_OF_2.match(skipped["reason"]) else None

    marks = [*contents.get("annotations", {}).get("marks", {}).values()]
    for record, study in zip(contents["records"], studies, strict=True):
        design = study["design"]
        design["is_repaired"] = any(note.startswith("Repaired: ") for note in design["notes"])
        for step in design.get("treatment", ()):
            if step["type"] == "subject_finder":
                _subject_words_from_2(step, members)
        for result in study["results"].values():
            if result["source"]["type"] != "trained":  # It was measured on its own training images.
                result["measures"]["held_out_map"] = None
        if audit := record["audit"]:
            marks += [seen["mark"] for seen in audit.get("sightings", {}).values()]
            _audit_from_2(audit, study, members)
    digests = {
        e["path"]: e["digest"] for study in studies[::-1] for e in study["source"]["entries"]
    }
    for mark in marks:
        mark["rejected"] = sorted({digests[path] for path in mark["rejected"] if path in digests})


def _subject_words_from_2(holder: Json, members: Members) -> None:
    """Words alone found the subject, which they still do where each one's side is given."""
    holder["moved"] = dict(enumerate(members.arrays[holder.pop("subject_words")].tolist()))


def _answers_from_2(ablation: Json) -> None:
    """Only the change in recall was kept. Its interval is the widest that the two ends allow."""
    if recall := ablation.get("recall"):
        before, after, control = recall["before"], recall["after"], ablation.get("control_recall")
        usual = max(0, control["before"]["value"] - control["after"]["value"]) if control else 0
        ends = [before["interval"][at] - after["interval"][1 - at] - usual for at in (0, 1)]
        ablation["answers_lost"] = {
            "value": before["value"] - after["value"] - usual,
            "interval": ends,
        }


def _audit_from_2(audit: Json, study: Json, members: Members) -> None:
    survey, matches = audit["survey"], audit.get("sightings", {})
    for name, seen in matches.items():
        seen["regions"] = survey["marks"].pop(f"mark:{name}")
    baselines, alike = audit.get("baselines", {}), audit.get("alike_categories")
    if backdrops := audit.get("backdrops"):
        backdrops["baseline"] = baselines.pop("backdrop", None)
        if backdrops["baseline"]:
            backdrops["baseline"]["guessed"] = backdrops["suggested"]
        _subject_words_from_2(backdrops, members)
    results = {
        "duplicates": {"sets": audit["copies"]},
        "near_copies": {"sets": audit.get("near_copies"), "alike_categories": alike},
        "groups": {},
        "artifacts": survey,
        "baselines": {"by_id": baselines},
        "columns": {},
        "marks": {"matches": matches},
        "shifts": {"shifts": audit.get("shifts")},
        "backdrops": backdrops,
    }
    lacking = [] if survey.get("blind") else ["near_copies", "baselines", "shifts"]
    if study["source"].get("other_columns"):  # One that followed the label exactly was dropped.
        lacking.append("columns")
    audit["checks"] = {
        "results": [
            {"type": tag, **each}
            for tag, each in results.items()
            if each is not None and tag not in lacking
        ],
        "inapplicable": [] if backdrops else ["backdrops"],
        "findings": audit["findings"],
    }
    for verdicts in audit["verdicts"].values():
        verdicts["ablations"] = verdicts.pop("proofs")
        for ablation in verdicts["ablations"].values():
            _answers_from_2(ablation)
    multiclass = {
        name: result["measures"]["held_out_map"]
        for name, result in study["results"].items()
        if result["source"].get("model", {}).get("type") == "multi_class"
    }
    audit["study_checker"] = max(multiclass, key=multiclass.__getitem__)


def _decisions_of_2(edits: Json, studies: list[Json], dataset: Json | None) -> Json:
    """An edit was made to the picture in the last study that ran without it."""
    made: dict[str, Json] = defaultdict(dict)
    for key, field in _FLAGS_OF_2.items():
        for path in edits.get(key, ()):
            made[path][field] = True
    for path, label in edits["labels"].items():
        made[path]["label"] = label

    sources = [study["source"] for study in studies] or [dataset or {"entries": []}]
    seen = [{entry["path"]: entry["digest"] for entry in each["entries"]} for each in sources]
    used = [{e["path"]: e["category"] for e in s["design"]["dataset"]["entries"]} for s in studies]
    chosen: dict[tuple[int, str], None] = {}
    pictures: dict[str, Json] = defaultdict(dict)
    for path, decision in made.items():
        having = [at for at, digests in enumerate(seen) if path in digests]
        lacking = [at for at in having if used and _ran_without(decision, used[at].get(path))]
        at = lacking[-1] if lacking else having[0] if having else None
        digest = "" if at is None else seen[at][path]
        pictures[digest][path] = decision
        if at is not None and digest:
            chosen[at, digest] = None
    for at, digests in enumerate(seen):
        for path, digest in digests.items():
            if (at, digest) in chosen:
                pictures[digest].setdefault(path, {})
    categories = edits["excluded_categories"]
    sketches = {
        name: sorted(own)[:16]
        for name in sorted({*categories, *edits["labels"].values()})
        for source in sources
        if (own := {e["digest"] for e in source["entries"] if e["category"] == name} - {""})
    }
    return {"pictures": pictures, "excluded_categories": categories, "sketches": sketches}


def _ran_without(decision: Json, category: str | None) -> bool:
    """`category` is the image's in a study, or None where the study left it out."""
    if decision.get("excluded"):
        return category is not None
    return "label" in decision and category not in (None, decision["label"])


STEPS: dict[int, Callable[[Members], None]] = {1: _from_1_to_2, 2: _from_2_to_3}
"""By the format that each starts from."""
