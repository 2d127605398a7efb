"""An audit's summary, for a terminal."""

from typing import Any

from bovw_studio.cli.console import say

_LISTS = {
    "after_repair": "What the repair left",
    "checked": "Also checked",
    "not_checked": "Not checked",
}


def print_summary(summary: dict[str, Any]) -> None:
    say(f"{summary['level'].replace('_', ' ').upper()}. {summary['sentence']}\n")
    for number, point in enumerate(summary["points"], 1):
        say(f"{number}. {point['title']}. {point['text']}\n   Next: {point['advice']}\n")
    for key, title in _LISTS.items():
        if summary[key]:
            say("\n- ".join([f"{title}:", *summary[key]]) + "\n")
