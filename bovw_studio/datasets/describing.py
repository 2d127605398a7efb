"""How a dataset was understood, in a few lines for the user."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from bovw_studio.datasets.dataset import Dataset, Part, Skipped
from bovw_studio.wording import counted, listed


def reading_of(dataset: Dataset) -> dict[str, str]:
    """Return a line on the source of each of the files, labels, split, groups and other columns."""
    origins, sides = dataset.origins, Counter(entry.part for entry in dataset.entries)
    sizes = [f"{sides[side]:,} {side}" for side in get_args(Part) if sides[side]]
    if sides[None]:
        sizes.append(f"{sides[None]:,} with no side")
    groups = counted(len({entry.group for entry in dataset.entries} - {None}), "group")
    ranges = [f"{r.low:,.6g} is black and {r.high:,.6g} white" for r in dataset.rendering.ranges]
    subjects = sum(entry.has_subject for entry in dataset.entries)
    no_split = "none is given, so the study draws one"
    lines = {
        "files": origins.get("files", "every image in the dataset"),
        "labels": origins.get("labels", ""),
        "split": f"{origins['split']}: {listed(sizes)}" if "split" in origins else no_split,
        "groups": f"{origins['groups']}: {groups}" if "groups" in origins else "none",
        "subjects": f"the boxes or masks of {counted(subjects, 'image')}" if subjects else "",
        "other columns": listed(dataset.other_columns, 12),
        "deep images": listed(ranges),
    }
    return {role: line for role, line in lines.items() if line}


def describe_bad_annotations(bad: Sequence[Skipped]) -> Iterator[str]:
    """Yield a warning that counts the boxes and annotation files that cannot be used, if any."""
    if bad:
        yield (
            f"Left out: {counted(len(bad), 'bad annotation')}, such as {bad[0].path} ({bad[0].reason}). "
            "Each is listed among the skipped."
        )
