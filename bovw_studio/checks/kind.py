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
    advice: str = "Repair it and retrain, or mark it as expected if it belongs to the subject."
    reliance: str = "the model relies on"
    """What its experiment can show, as the start of a clause."""
    caveat: str = ""
    """What could still make that wrong, as a clause that starts with a comma."""
