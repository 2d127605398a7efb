"""All the long work that can be done on a project. The window, the command line and Python share it.

An operation takes the project's contents, acts on the current study, and ends with its `Work`.
Its arguments and its result can be pickled, since the window runs it in another process. One that
adds to the project returns a `Change`, which is applied to the contents as they are by then.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.results import CheckedDataset, run_checks
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.errors import SettingsError
from bovw_studio.explore.naming import with_words
from bovw_studio.external import add
from bovw_studio.features.encoded_dataset import EncodedDataset
from bovw_studio.features.networks.weights import SIGLIP
from bovw_studio.project.added_models import with_model
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit, run_audit
from bovw_studio.reliance.estimate import audit_stages
from bovw_studio.repair import ablation_images, plan, preview
from bovw_studio.repair.cleaning.cleaned_copy import Written, write_cleaned_copy
from bovw_studio.repair.cleaning.image_table import image_table
from bovw_studio.repair.plan import Repair
from bovw_studio.repair.remedies import with_trials
from bovw_studio.report.figures.tables import save_table
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study import pipeline
from bovw_studio.study.freshness import require_images, require_root
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Study
from bovw_studio.study.sweep import run_sweep
from bovw_studio.work.workers import Work

Change = Callable[[Contents], Contents]


def audit_dataset(
    contents: Contents, root: Path, choices: Choices, settings: Settings, work: Work
) -> Change:
    """Go from a folder to its verdict: check the dataset, train one model, and test that.

    The study's other classifiers are left pending. Images without labels get only the checks.
    """

    def run(source: Dataset, work: Work) -> Change:
        dataset = contents.decisions.on(source).apply(source)
        if dataset.entries and not (dataset.has_labels or contents.records):
            checked = _check_without_labels(source, dataset, settings, work)
            return partial(replace, dataset=source, checked=checked)
        earlier = contents.placements(settings, choices)
        design = pipeline.design_edited(source, settings, contents.decisions, earlier, work)
        work.progress.plan(audit_stages(design.dataset, settings, work.jobs))
        shared = run_checks(CheckInput(source, design), work, contents.checks_of(design)).results
        first = settings.first_model
        study = pipeline.begin_study(source, design, settings, [first], work)
        record = current(contents.adding(study))
        found = run_audit(record.study, first.id, work, record.audit, contents.annotations, shared)
        found = with_trials(record.study, found, work)
        adding = partial(Contents.adding, study=study)
        return partial(_in_turn, adding, _attaching(study, audit=found))

    return pipeline.on_readable_images(_listed(contents, root, choices, work), run, work)


def run_study(
    contents: Contents, root: Path, choices: Choices, settings: Settings, work: Work
) -> Change:
    """Add a study with all of its classifiers, and no audit."""
    dataset = _listed(contents, root, choices, work)
    earlier = contents.placements(settings, choices)
    study = pipeline.run_study(dataset, settings, work, contents.decisions, earlier)
    return partial(Contents.adding, study=study)


def train_pending(contents: Contents, work: Work) -> Change:
    """Train the classifiers that the first verdict did not wait for."""
    study = _with_images(contents, work).study
    return _attaching(study, study=pipeline.train_pending(study, work))


def kept_audit(contents: Contents, classifier: str, *, update: bool = False) -> Change | None:
    """Show a model's verdicts from the audit that the project has, or return None if that takes work."""
    study, kept = current(contents).study, current(contents).audit
    if not (kept and kept.covers(study, classifier, contents.annotations)):
        return None
    shown = kept if kept.classifier == classifier else replace(kept, classifier=classifier)
    return None if update and not kept.checks.is_complete else _attaching(study, audit=shown)


def audit(contents: Contents, classifier: str, update: bool, work: Work) -> Change:
    """Test a model, after any checks that have yet to run. `update` adds those of a later version."""
    if change := kept_audit(contents, classifier, update=update):
        return change
    record = _with_images(contents, work)
    study, shared = record.study, contents.checks_of(record.study.design)
    work.progress.plan({})
    found = run_audit(study, classifier, work, record.audit, contents.annotations, shared)
    return _attaching(study, audit=with_trials(study, found, work))


def try_remedies(contents: Contents, work: Work) -> Change:
    """Try the repairs that the audit has not, as one of an earlier release has not."""
    study, found = _audited(_with_images(contents, work))
    return _attaching(study, audit=with_trials(study, found, work))


def lacks_words(contents: Contents) -> bool:
    """Say whether the text network is here, and has yet to name the audit's slices and findings."""
    found = contents.current and contents.current.audit
    phrases = contents.annotations.phrases
    return bool(found and found.named_with != phrases and SIGLIP.is_here)


def find_words(contents: Contents, work: Work) -> Change:
    """Name the audit's slices and findings. It follows the verdict, which needs no names."""
    study, found = _audited(current(contents))
    named = with_words(study, found, contents.annotations.phrases, work)
    return _attaching(study, audit=named)


def add_model(
    contents: Contents,
    model: add.Source,
    name: str,
    given: Overrules,
    split: Path | None,
    work: Work,
) -> Change:
    """Set up the user's model and score it. It gets a new study if it has seen this one's test images."""
    study = add.add_model(current(contents).study, model, name, given, split, work)
    return partial(with_model, study=study, name=name)


def sweep(contents: Contents, sizes: Sequence[int], work: Work) -> Change:
    """Repeat the study with vocabularies of several sizes."""
    study = _with_images(contents, work).study
    found = run_sweep(study, sizes, work)  # It comes first, since it may refuse.
    return _attaching(study, study=pipeline.train_pending(study, work), sweep=found)


def retrain(contents: Contents, repair: Repair, work: Work, *, hastily: bool = False) -> Change:
    """Add a study of the repaired images, and audit the same model in it.

    `hastily` leaves the other classifiers pending, as the first verdict does.
    """
    record = _with_images(contents, work)
    first = [record.model] if hastily else []
    study = plan.retrain(*_audited(record), repair, contents.edits, work, first)
    adding = partial(_adding_repair, study=study, repair=repair, original=record.study.key)
    model = study.choose_classifier(None, record.model)
    return partial(_in_turn, adding, audit(adding(contents), model, False, work))


def preview_repair(contents: Contents, repair: Repair, split: bool, work: Work) -> preview.Preview:
    """Try a repair on the images, and keep nothing. `split` says that a copy gets a new one."""
    study, found = _audited(_with_images(contents, work))
    changes_more = bool(contents.edits or split)
    return preview.preview_repair(study, found, repair, work, changes_more=changes_more)


def write_copy(contents: Contents, repair: Repair, split: bool, to: Path, work: Work) -> Written:
    """Write a cleaned copy. With `split`, it gets a split that has no leaks."""
    study, found = _audited(_with_images(contents, work))
    return write_cleaned_copy(study, found, repair, contents.decisions, to, work, split=split)


def write_test_images(contents: Contents, repair: Repair, to: Path, work: Work) -> None:
    """Write the images of the experiments, for a model that cannot be added."""
    ablation_images.write_test_images(*_audited(_with_images(contents, work)), repair, to, work)


def write_image_table(contents: Contents, classifier: str, to: Path, _: Work) -> None:
    """Write a row for each image, with the edits applied and one model's predictions."""
    record = current(contents)
    save_table(image_table(record.study, record.audit, contents.edits, classifier), to)


def current(contents: Contents) -> Record:
    """Return the current study's record, or raise SettingsError if there is none."""
    if contents.current:
        return contents.current
    if contents.checked:
        raise SettingsError("That needs a model, and these images have no labels to train one on.")
    raise SettingsError("The project has no study yet. Run one on a dataset.")


def _listed(contents: Contents, root: Path, choices: Choices, work: Work) -> Dataset:
    if contents.source and real_path(contents.source.root) != real_path(root):
        raise SettingsError(
            f"This project studies {contents.source.root}. Start another with bovw_studio.run, or "
            "call locate if the dataset has moved."
        )
    if contents.source:
        require_root(contents.source)
    listing = list_dataset(root, work.progress, choices, asks=not contents.source)
    return listing.with_added(contents.edits.added)


def _check_without_labels(
    source: Dataset, dataset: Dataset, settings: Settings, work: Work
) -> CheckedDataset:
    extractor, data = settings.rules.extractor, SplitDataset.as_given(dataset, settings.seed)
    extractor.fetch(work.progress)
    early = run_checks(CheckInput(source, data), work).results
    features = extractor.learn(dataset.root, dataset.entries, settings.features, work)
    counts, views = features.encode_all(dataset.root, dataset.entries, work)
    encoded = EncodedDataset(features, counts, features.embeddings(views))
    return CheckedDataset(data, run_checks(CheckInput(source, data, encoded=encoded), work, early))


def _with_images(contents: Contents, work: Work) -> Record:
    require_images(current(contents).study, work)
    return current(contents)


def _audited(record: Record) -> tuple[Study, Audit]:
    assert record.audit
    return record.study, record.audit


def _attaching(original: Study, /, **found: object) -> Change:
    return partial(Contents.attaching, key=original.key, **found)  # type: ignore[arg-type]


def _adding_repair(contents: Contents, study: Study, repair: Repair, original: str) -> Contents:
    record = contents.record_of(original)
    return contents.adding(study, repair, record.number if record else None)


def _in_turn(first: Change, second: Change, contents: Contents) -> Contents:
    return second(first(contents))
