"""What the user has asked of a model, as the form holds it and a worker receives it."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from bovw_studio.external.add import MAX_NAME
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study


@dataclass(frozen=True)
class Request:
    """The file of a model to add, with its name and what the user has said about it."""

    path: Path
    name: str
    given: Overrules = field(default_factory=Overrules)
    labels_file: Path | None = None
    """A file to read in place of the given labels."""
    split: Path | None = None

    @classmethod
    def of_file(cls, path: Path, study: Study) -> "Request":
        """The same file again replaces its model. Any other gets a name of its own."""
        for name, set_up in study.set_ups.items():
            if Path(set_up.source) == path:
                return cls.of_model(name, study)
        stem = path.stem[: MAX_NAME - 4].strip()
        names = (f"{stem} {number}" if number > 1 else stem for number in count(1))
        return cls(path, next(name for name in names if name not in study.results))

    @classmethod
    def of_model(cls, name: str, study: Study) -> "Request":
        set_up = study.set_ups[name]
        split = Path(set_up.split) if set_up.split else None
        return cls(Path(set_up.source), name, set_up.overrules, split=split)
