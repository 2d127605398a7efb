"""One cause for care in an audit's summary."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["shortcuts", "inconclusive", "caution", "none_found"]
LEVELS: dict[Level, str] = {
    "shortcuts": "Shortcuts found",
    "inconclusive": "Inconclusive",
    "caution": "Take care",
    "none_found": "None found",
}
"""The title of each level, the gravest first."""


@dataclass(frozen=True)
class SummaryItem:
    """Something that the user should know before trusting the score, and what to do about it."""

    subject: str
    """The id of a finding or a baseline, or the tag of a check."""
    level: Level
    title: str
    text: str
    advice: str
    clause: str
    """For the summary's sentence, as in "the test images differ" or "the model relies on"."""
    about: str = ""
    """What the clause goes on to name. Items that share a clause are joined into one list."""
    stake: float = 0.0
    """The accuracy that it puts in doubt, as a share of 1. Within a level, the largest comes first."""
    figure: str = ""
    """Completes "96% overall, but", as in "74% on the 57 images whose backdrop misleads"."""
