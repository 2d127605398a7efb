import json
import re
from pathlib import Path

import pytest

from tests.released.surface import surface

BREAKS = (
    "(groups.from.subfolders|repair', '-*split)', 'default|add-model.*held_out_map"
    "|baselines.*control|is_urgent"
)
"""Each is in the changelog, with its upgrade step."""
RELEASES = sorted(Path(__file__).parent.glob("*.json"))


@pytest.fixture(scope="module")
def today():
    return json.loads(json.dumps(surface()))


def flattened(value, place=()):
    if not isinstance(value, dict):
        return {place: value}
    inner = [flattened(item, (*place, key)) for key, item in value.items()]
    return {place: dict} | {key: item for each in inner for key, item in each.items()}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_a_program_written_against_a_release_still_works(today, release):
    then, now = flattened(json.loads(release.read_text("utf-8"))), flattened(today)
    # What was required may become optional.
    then |= {p: False for p in then if p[-1:] == ("required",) and now.get(p) is False}
    then = {place: value for place, value in then.items() if not re.search(BREAKS, str(place))}
    assert {place: now.get(place, "gone") for place in then} == then
    newly_required = [
        place
        for place in now.keys() - then.keys()
        if place[-1] == "required" and now[place] and place[:2] in then
    ]
    assert not newly_required
