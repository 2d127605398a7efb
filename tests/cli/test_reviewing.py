import csv
from pathlib import Path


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
