import csv
from pathlib import Path

from tests.explore.scenes import write_batch


def test_edits_reach_the_table_and_the_cleaned_copy(bovw):
    edits = bovw(
        "edit p.bovw --exclude down/down-0.png --relabel down/down-1.png --to across --json"
    ).json
    assert (edits["exclude"], edits["relabel"]) == (
        ["down/down-0.png"],
        {"down/down-1.png": "across"},
    )
    assert bovw("table p.bovw -o t.csv --json").json["rows"] == 47
    rows = csv.DictReader(Path("t.csv").read_text("utf-8-sig").splitlines())
    assert rows.fieldnames[:5] == ["path", "label", "split", "group", "predicted"]
    assert "1 relabelled" in bovw("repair p.bovw -o clean --edits-only --split").out
    assert sorted(path.name for path in Path("clean").iterdir()) == ["changes.csv", "test", "train"]
    assert bovw("scan clean --json").json["classes"] == {"across": 17, "down": 14, "slanted": 16}
    assert bovw("review p.bovw --json").json["copies"] == []


def test_images_are_searched_mapped_named_and_added(bovw):
    first = sorted(Path("data/down").iterdir())[0]
    found = bovw(f"search p.bovw --like {first} --top 3 --json").json
    assert [each["path"].split("/")[0] for each in found] == ["down"] * 3
    assert bovw("search p.bovw").code == 2
    assert "download siglip-base" in bovw("search p.bovw --text stripes").err
    assert bovw("map p.bovw -o map.csv").code == 0
    assert bovw("phrases p.bovw --add stripes --json").json == ["stripes"]
    bovw(f"name-images p.bovw mine {first}")
    assert bovw("audit p.bovw --json").json["selections"][0]["images"] == 1

    batch = write_batch(Path("new"), ["lamp"] * 20)
    assert bovw(f"drift p.bovw {batch} --json").json["novel"]["now"] > 0.9
    Path("new/t.csv").write_text("path,label\nlamp 0.png,down\nnew/lamp 1.png,down\ngone.png,down")
    outcome = bovw("add-images p.bovw new/t.csv")
    assert ("Added 2 images" in outcome.out, "gone.png" in outcome.err) == (True, True)
    assert "adds 2" in bovw("edit p.bovw").out
