"""The answer of `audit`."""

from bovw_studio.api.project import Project
from bovw_studio.checks.summary_item import Level
from bovw_studio.report.as_json import Json, audit_summary


class Report:
    """The verdict on a dataset, and the project that holds all the work behind it."""

    def __init__(self, project: Project) -> None:
        self.project, self._contents = project, project._contents
        found = self.to_dict()
        self.level: Level = found["summary"]["level"]
        self.sentence: str = found["summary"]["sentence"]
        self.score: Json | None = found["score"]
        """The "mean_class_accuracy", its "interval" and the test "images". None without labels."""

    def __repr__(self) -> str:
        return f"<Report: {self.level}. {self.sentence}>"

    def to_dict(self) -> Json:
        """Return every figure, as `bovw audit --json` prints them."""
        return audit_summary(self._contents)
