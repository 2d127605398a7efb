"""How a dataset was understood, in a few lines for the user."""

from collections import Counter
from typing import get_args

from bovw_studio.datasets.dataset import Dataset, Part
from bovw_studio.wording import counted, listed


def reading_of(dataset: Dataset) -> dict[str, str]:
    """A line for each of files, labels, split, groups and other columns."""
    origins, sides = dataset.origins, Counter(entry.part for entry in dataset.entries)
    sizes = [f"{sides[side]:,} {side}" for side in get_args(Part) if sides[side]]
    sizes += [f"{sides[None]:,} with no side"] * bool(sides[None])
    groups = len({entry.group for entry in dataset.entries} - {None})
    lines = {
        "files": origins.get("files", "every image in the dataset"),
        "labels": origins.get("labels", ""),
        "split": f"{origins['split']}: {listed(sizes)}"
        if "split" in origins
        else "none is given, so the study draws one",
        "groups": f"{origins['groups']}: {counted(groups, 'group')}"
        if "groups" in origins
        else "none",
        "other columns": listed(dataset.other_columns, 12),
        "deep images": listed(
            [
                f"{each.low:,.6g} is black and {each.high:,.6g} white"
                for each in dataset.rendering.ranges
            ]
        ),
    }
    return {role: line for role, line in lines.items() if line}
