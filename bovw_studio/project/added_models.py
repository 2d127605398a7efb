"""The user's own models in a project: putting one in, taking one out, and finding its file."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from bovw_studio.predictors.external_models import OnnxModel, ScoresOnly
from bovw_studio.project.contents import Contents, Record
from bovw_studio.study.study import Study


def with_model(contents: Contents, study: Study, name: str) -> Contents:
    """Put a model of `study` into the project. The study joins it if new, and becomes current."""
    contents = contents.adding(study)
    assert contents.current
    record = without_model(contents.current, name)
    results = record.study.results | {name: study.results[name]}
    return contents.updating(replace(record, study=replace(record.study, results=results)))


def without_model(record: Record, name: str) -> Record:
    """Return the record without a model that the user added, and without its verdicts."""
    results = {other: result for other, result in record.study.results.items() if other != name}
    audit = record.audit and record.audit.without({name})
    return replace(record, study=replace(record.study, results=results), audit=audit)


def state_of(study: Study, name: str) -> Literal["ready", "changed", "gone", "scores"]:
    """Say whether an added model can still be run. It reads an ONNX file, and runs none of it."""
    model = study.predictor(name)
    if isinstance(model, OnnxModel):
        return model.file.state()
    return "scores" if isinstance(model, ScoresOnly) else "gone" if model.absence else "ready"


def finding_models_in(contents: Contents, folder: Path) -> Contents:
    """A model that is gone may have travelled with the project. Its digest will tell, on use."""
    for record in contents.records:
        found = {}
        for name, result in record.study.results.items():
            if isinstance(model := result.source, OnnxModel) and not model.file.is_there:
                file = replace(model.file, path=folder / model.file.path.name)
                if file.is_there:
                    found[name] = replace(result, source=replace(model, file=file))
        if found:
            study = replace(record.study, results=record.study.results | found)
            contents = contents.updating(replace(record, study=study))
    return contents
