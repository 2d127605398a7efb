import json
import shutil
from dataclasses import fields, is_dataclass, make_dataclass, replace

import pytest

import bovw_studio as bovw
from bovw_studio.checks.results import CheckedDataset
from bovw_studio.datasets.hidden_groups import Grouping
from bovw_studio.datasets.retouches import Crop
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.project.file import open_project, save_project
from bovw_studio.project.format import FORMAT
from bovw_studio.project.migrations import STEPS
from bovw_studio.storage.keys import content_key
from tests.project.formats.make import FOLDER, SAMPLES
from tests.project.formats.remembered import SAMPLE_FILES, check_sample
from tests.project.formats.schema import project_schema, stored_classes, walk
from tests.small_projects import QUICK, current, write_stripes

every_sample = pytest.mark.parametrize("path", SAMPLE_FILES, ids=lambda path: path.stem)


def classes_in(value):
    if is_dataclass(value):
        yield type(value)
        value = tuple(getattr(value, each.name) for each in fields(value))
    if isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from classes_in(item)


def contents_of(number):
    paths = [FOLDER / f"format-{number}{name}.bovw" for name in SAMPLES]
    return [open_project(path).contents for path in paths if path in SAMPLE_FILES]


def test_the_schema_is_the_one_that_this_format_has():
    """If not, see "Changing the format" in docs/reference/project-format.md."""
    assert project_schema() == json.loads((FOLDER / f"schema-{FORMAT}.json").read_text())


def test_the_schema_follows_a_field_and_its_type_but_not_the_name_of_its_class():
    def schema(name, field, kind):
        return [(place, what) for place, what, _ in walk(make_dataclass(name, [(field, kind)]))]

    assert schema("Old", "rows", int) == schema("New", "rows", int)
    assert schema("Old", "rows", int) != schema("Old", "height", int)
    assert schema("Old", "rows", int) != schema("Old", "rows", int | None)


def test_every_earlier_format_has_a_step_and_samples():
    assert list(STEPS) == list(range(1, FORMAT))
    assert [len(contents_of(number)) for number in (1, FORMAT)] == [3, len(SAMPLES)]


def test_the_samples_hold_every_stored_class():
    # Only the repairs of earlier releases crop, and test_auditing.py keeps checks with no study.
    # test_leaks.py saves hidden groups.
    assert set(classes_in(tuple(contents_of(FORMAT)))) == stored_classes() - {
        Crop,
        Grouping,
        CheckedDataset,
        SplitDataset,
    }
    newer = stored_classes() - set(classes_in(tuple(contents_of(1))))
    assert {each.__name__ for each in newer} == {
        *("ScoresOnly", "ClassifierInfo", "LearnedVocabulary", "SubjectFinder", "KeepSubject"),
        *("OnnxModel", "OnnxFile", "InputSpec", "Shape", "Readout", "PastFunction"),
        *("SetUp", "Overrules", "Alternative", "BetterOrder", "Range", "Mirror"),
        *("Baseline", "BlindScore", "BlindInputs", "Backdrops", "Shift"),
        *("UserMark", "Example", "MarkMatches", "HidePart", "IsolateSubject", "Reweigh"),
        *("FaultyFiles", "NearCopies", "BlindBaselines", "Shifts", "Outliers"),
        *("HiddenGroups", "Grouping", "Inflation", "CounterExamples", "Gap", "RepairTrial"),
        *("CheckedDataset", "SplitDataset", "Box", "Slice"),
    }


@every_sample
def test_a_sample_opens_whole_and_gives_its_numbers(path, tmp_path):
    assert not open_project(path).contents.source.root.is_absolute()
    check_sample(path, path, tmp_path)


@every_sample
def test_a_sample_is_the_same_after_being_saved_again(path, tmp_path):
    again = shutil.copy(path, tmp_path / "again.bovw")
    bovw.load(again).save(again)
    assert content_key(open_project(again).contents) == content_key(open_project(path).contents)


def test_a_project_of_format_1_keeps_its_sweep_repair_and_edits():
    stripes, flawed, _ = contents_of(1)
    first, repaired, _ = stripes.records
    assert first.sweep.words == (6, 12)
    assert (repaired.repair_of, repaired.repair.findings) == (1, ("frame:across",))
    assert (len(stripes.edits), stripes.current_number) == (2, 3)
    assert flawed.edits.excluded_categories == ("size",)


def test_an_edit_of_format_2_is_tied_to_the_picture_that_it_was_made_to():
    stripes, *_ = contents_of(2)
    source = stripes.source
    renamed = replace(
        source, entries=tuple(replace(e, path=f"new/{e.path}") for e in source.entries)
    )
    edits = stripes.decisions.on(renamed)
    assert edits.excluded == ("new/down/down-0.png",)
    assert edits.labels == {"new/down/down-1.png": "slanted"}


def test_a_migrated_finding_is_repaired_as_the_release_that_saved_it_did():
    original, repaired = contents_of(1)[1].records
    applied = set(repaired.study.dataset.entries[0].retouches)
    traits = [finding for finding in original.audit.checks.findings if not finding.marks]
    assert {finding.intervention.retouch for finding in traits} == applied
    assert len(applied) == 5


def test_an_audit_that_lacks_a_check_says_so_until_it_is_brought_up_to_date(tmp_path):
    project = bovw.run(write_stripes(tmp_path / "stripes"), **QUICK)
    project.audit(classifier="pyramid")
    whole, record = project.audit(classifier="logistic"), current(project)
    marks = {
        kind: each for kind, each in record.audit.checks.survey.marks.items() if kind != "frame"
    }
    survey = record.audit.checks.survey
    results = [replace(r, marks=marks) if r is survey else r for r in record.audit.checks.results]
    older = replace(
        record.audit,
        checks=replace(record.audit.checks, results=tuple(results), findings=()),
        verdicts={name: replace(v, ablations={}) for name, v in record.audit.verdicts.items()},
    )
    save_project(project._contents.updating(replace(record, audit=older)), tmp_path / "older.bovw")

    project = bovw.load(tmp_path / "older.bovw")
    kept = project.audit(classifier="logistic")
    assert (kept["missing_checks"], kept["findings"], project.is_modified) == (["frame"], [], False)
    assert "did not check: frame or padding" in project.tables()["findings"]["caption"]
    assert project.audit(classifier="logistic", update=True) == whole
    assert whole["findings"][0]["verdicts"].keys() == {"pyramid", "logistic"}


def test_an_audit_of_format_1_gives_no_all_clear():
    audit = bovw.load(FOLDER / "format-1-glyphs.bovw").audit()
    assert (audit["missing_checks"], audit["baselines"]) == (
        ["near_copies", "hidden_groups", "baselines", "shifts"],
        {},
    )
    assert audit["summary"]["level"] != "none_found"
    assert "did not check: near-copies, hidden groups, blind" in audit["summary"]["not_checked"][0]
