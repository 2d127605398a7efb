"""The verdict, as a script or a notebook sees it."""

from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from bovw_studio.api.keywords import AnyPath
from bovw_studio.api.project import Project
from bovw_studio.checks.summary_item import Level
from bovw_studio.repair.cleaning.image_table import image_table
from bovw_studio.report.as_json import Json, audit_summary

if TYPE_CHECKING:
    import pandas


class Score(TypedDict):
    """A model's accuracy with each category counting equally, and its 95% interval."""

    mean_class_accuracy: float
    interval: list[float]
    images: int


class WeakSlice(TypedDict):
    """Some images of one category on which the model is weak."""

    category: str
    images: list[str]
    accuracy: float
    rest_accuracy: float
    words: list[str]
    taken_for: str
    has_wrong_labels: bool


class Report:
    """The verdict on a dataset, and the project that holds all the work behind it."""

    def __init__(self, project: Project) -> None:
        self.project, self._contents, self._staged = project, project._contents, project._staged
        found = self.to_dict()
        self.level: Level = found["summary"]["level"]
        self.sentence: str = found["summary"]["sentence"]
        self.score: Score | None = found["score"]
        """None without labels."""
        self.slices: list[WeakSlice] = found["slices"]
        """The worst first."""
        self.findings: list[Json] = found["findings"]
        self.baselines: dict[str, Json] = found["baselines"]

    def __repr__(self) -> str:
        return f"<Report: {self.level}. {self.sentence}>"

    def _repr_html_(self) -> str:
        from bovw_studio.report.export import summary_html  # matplotlib loads slowly.

        return summary_html(self._contents)

    def to_dict(self) -> Json:
        """Return every figure, as `bovw audit --json` prints them."""
        return audit_summary(self._contents)

    def rows(self) -> list[Json]:
        """Return a row for each image, as `Project.table` does, and the number of its "slice".

        Images that were given in a call come in that order, each with its own "file" if it had one.
        """
        contents, found = self._contents, self.to_dict()
        assert contents.source
        if record := contents.current:
            table = image_table(record.study, record.audit, contents.edits, record.model)
            rows = {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}
        else:
            rows = {entry.path: {"path": entry.path} for entry in contents.source.entries}
        slices = {path: at for at, each in enumerate(self.slices, 1) for path in each["images"]}
        outliers = {each["path"]: each["score"] for each in found["outliers"]}
        reasons = {each.path: each.reason for each in contents.source.skipped}
        blank = dict.fromkeys(next(iter(rows.values())))
        files = zip(self._staged.paths, self._staged.files, strict=True) if self._staged else None
        return [
            blank
            | rows.get(path, {"path": path})
            | ({"file": file, "skipped": reasons.get(path)} if self._staged else {})
            | {"slice": slices.get(path), "outlier": outliers.get(path)}
            for path, file in files or ((str(path), None) for path in rows)
        ]

    def to_pandas(self) -> "pandas.DataFrame":
        """Return `rows` as a data frame. It needs pandas to be installed."""
        import pandas

        return pandas.DataFrame(self.rows())

    def save(self, path: AnyPath) -> None:
        """Save the project, which the window opens. Images with no folder go into one beside it."""
        self.project.save(Path(path))
