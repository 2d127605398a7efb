from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.identity import follow

paths = st.builds("{}/{}.png".format, st.sampled_from("ab"), st.integers(0, 5))
files = st.dictionaries(paths, st.sampled_from("xyz"), min_size=1)


def dataset_of(digests):
    return Dataset(Path(), tuple(Entry(p, p[0], digest=digest) for p, digest in digests.items()))


@given(files, files)
def test_a_file_is_found_at_most_once_and_only_as_the_same_picture(before, after):
    found = follow(dataset_of(before).paths_by_digest, dataset_of(after))
    assert len(set(found.values())) == len(found)
    assert all(after[new] == digest for (digest, _), new in found.items())


@given(files, st.data())
def test_edits_come_back_as_they_were_made_even_before_the_check(digests, data):
    some = st.sets(st.sampled_from(sorted(digests))).map(sorted)
    edits = Edits().excluding(data.draw(some)).relabelling(data.draw(some), "c")
    checked, listed = dataset_of(digests), dataset_of(dict.fromkeys(digests, ""))
    for dataset in (checked, listed):
        decisions = Decisions().updated(dataset, edits).pinned(checked)
        assert (decisions.on(checked), decisions.lost_in(checked)) == (edits, [])
        assert "" not in decisions.pictures
