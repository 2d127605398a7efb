"""What an ONNX file says about itself, and what tells it from any other."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

State = Literal["ready", "changed", "gone"]
NAMES_SCORES = re.compile("prob|logit|score", re.IGNORECASE)


@dataclass(frozen=True)
class OnnxFile:
    """Where a model's files lie, with a digest that shows whether they have changed."""

    path: Path
    weights: tuple[str, ...]
    """The files beside it that hold its tensors."""
    digest: str
    """The SHA-256 of the graph and all those files."""

    @classmethod
    def of(cls, path: Path, weights: tuple[str, ...]) -> "OnnxFile":
        digest = hashlib.sha256()
        for part in cls(path, weights, "").parts:
            with part.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return cls(path, weights, digest.hexdigest())

    @property
    def parts(self) -> list[Path]:
        return [self.path, *(self.path.parent / name for name in self.weights)]

    @property
    def is_there(self) -> bool:
        return all(part.is_file() for part in self.parts)

    def state(self) -> State:
        """Compare the files with the digest. This reads all of the model, and runs none of it."""
        try:
            now = self.is_there and OnnxFile.of(self.path, self.weights)
        except OSError:
            return "gone"
        return "gone" if not now else "ready" if now == self else "changed"


@dataclass(frozen=True)
class Output:
    """One of a graph's outputs that could hold a score for each label."""

    name: str
    gives_logits: bool
    """By its name, or since a linear layer ends it."""


@dataclass(frozen=True)
class Signature:
    """What a loaded ONNX file says about its input and its labels."""

    file: OnnxFile
    shape: tuple[int | None, ...]
    """The shape of the input, with None for a free axis."""
    takes_bytes: bool
    metadata: dict[str, str]
    outputs: tuple[Output, ...]
    labels: tuple[str, ...] = ()
    """Those that the graph itself holds, as scikit-learn's does."""
