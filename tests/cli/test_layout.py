import pytest
from rich.cells import cell_len

from bovw_studio.cli.layout import table_lines
from bovw_studio.report.figures import tables
from bovw_studio.table import Table, cell_text


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("make", [tables.category_table, tables.classifier_table])
def test_a_table_fits_the_terminal_and_no_word_or_number_is_cut(demo_study, make, width):
    table = make(demo_study)
    lines = list(table_lines(table, width))
    assert max(map(cell_len, lines)) <= width
    texts = [*table.columns, *(cell_text(cell) for row in table.rows for cell in row)]
    assert set(" ".join(texts).split()) <= set(" ".join(lines).split())


def test_long_text_wraps_on_a_terminal_and_stays_on_one_line_in_a_pipe():
    table = Table("", ["Name", "Text"], [("a", "word " * 29 + "end")])
    assert len(list(table_lines(table, 60))) == 2 + 3
    assert list(table_lines(table, None))[2:] == ["a     " + table.rows[0][1]]


def test_numbers_line_up_beside_wide_characters():
    lines = table_lines(Table("", ["Name", "N"], [("猫", 1), ("dog", 1000)]), 80)
    assert list(lines) == ["Name      N", "────  ─────", "猫        1", "dog   1,000"]
