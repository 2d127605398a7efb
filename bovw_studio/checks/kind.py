"""The words that go with a kind of finding."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of finding, such as a frame or an attribute, and how the audit speaks of it."""

    kind: str
    """Names its findings in project files, in the JSON and on the command line, for good."""
    title: str
    treatment: str
    """Completes "With ..., the model finds", as in "the frame hidden"."""
    repair: str
    """A sentence on what the repair does."""
    advice: str = "Mark it as expected if it belongs to the subject."
    has_baseline: bool = False
    """Whether its findings are what the blind baseline of the same name knows of each category."""
    may_be_subject: bool = False
    """Whether it is no fault where the labels describe the whole picture, as a forest's darkness."""
