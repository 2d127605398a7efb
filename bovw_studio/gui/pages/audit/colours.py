"""The colours of verdicts. Finding nothing is grey, since it is no all-clear."""

from bovw_studio.checks.summary_item import Level
from bovw_studio.gui.theme import BAD, GOOD, UNSURE
from bovw_studio.reliance.ablation_result import Verdict
from bovw_studio.report.figures.content import NEUTRAL

VERDICT_COLOURS: dict[Verdict, str] = {"relied_on": BAD, "not_relied_on": GOOD, "undecided": UNSURE}
LEVEL_COLOURS: dict[Level, str] = {"shortcuts": BAD, "caution": UNSURE, "none_found": NEUTRAL}
