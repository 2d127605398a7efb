import csv

from bovw_studio.storage.tables import write_csv


def test_text_survives_and_formulas_are_defused(tmp_path):
    path = tmp_path / "table.csv"
    write_csv(path, [["猫", 'a,"b"\nc', None], ["=1+1", "@x", "-x"], [-1, -0.5, 0]])
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["猫", 'a,"b"\nc', ""], ["'=1+1", "'@x", "'-x"], ["-1", "-0.5", "0"]]


def test_a_table_starts_with_the_mark_by_which_a_spreadsheet_knows_utf8(tmp_path):
    write_csv(tmp_path / "table.csv", [["é"]])
    assert (tmp_path / "table.csv").read_bytes().startswith(b"\xef\xbb\xbf")
