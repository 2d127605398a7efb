import PIL.Image
import pytest
from PySide6.QtWidgets import QApplication

from bovw_studio.gui import jobs
from tests.gui import stand_ins


@pytest.fixture
def overview(user, messy_project):
    user.open(messy_project)
    return user.go_to_tab("Overview")


@pytest.mark.parametrize(("kind", "mark"), [("SVG", b"&lt;b&gt;x"), ("PDF", b"%PDF")])
def test_a_plot_is_saved_as_vectors(user, overview, tmp_path, kind, mark):
    path = tmp_path / f"plot.{kind.lower()}"
    user.files = [path]
    user.export(overview.scatter, f"Save as {kind}")
    assert mark in path.read_bytes()


def test_a_heat_map_is_saved_at_the_chosen_resolution(user, overview, tmp_path):
    user.files, user.answers = [tmp_path / "heat.png"], ["96"]
    user.export(user.go("Inspect").heat, "Save as PNG")
    with PIL.Image.open(tmp_path / "heat.png") as image:
        assert image.info["dpi"] == pytest.approx((96, 96), abs=0.1)


def test_a_plot_is_copied_to_the_clipboard(user, overview):
    user.export(overview.bars, "Copy")
    assert QApplication.clipboard().image().width() > 500
    QApplication.clipboard().clear()


def test_a_table_is_saved_with_no_live_formula(user, overview, tmp_path):
    user.files = [tmp_path / "table.csv"]
    user.export(user.go_to_tab("Categories").table, "Save as CSV")
    _, first, second = (tmp_path / "table.csv").read_text("utf-8-sig").splitlines()
    assert first.startswith("<b>x,")
    assert second.startswith("'=1+1 猫")


def test_everything_is_exported_into_a_new_folder(user, overview, tmp_path):
    user.files = [tmp_path / "figures"]
    user.menu("File", "Export", "All figures as SVG")
    user.settle()
    assert {file.suffix for file in (tmp_path / "figures").iterdir()} == {".svg", ".csv", ".html"}
    assert "&lt;b&gt;x" in (tmp_path / "figures" / "report.html").read_text("utf-8")


def test_nothing_is_exported_into_the_dataset(user, overview, messy_root):
    user.files = [messy_root / "report.html"]
    user.press("Ctrl+E")
    assert "inside the dataset" in user.dismiss_message()
    assert not (messy_root / "report.html").exists()


def test_a_cancelled_export_leaves_no_half_folder(user, overview, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "write_everything", stand_ins.endless_export)
    user.files = [tmp_path / "out" / "figures"]
    user.menu("File", "Export", "All figures as SVG")
    user.until(lambda: stand_ins.FOR_EVER in user.reads())
    user.click(user.window.status.cancel)
    user.settle()
    assert user.status == "Cancelled: Writing figures"
    assert not list((tmp_path / "out").iterdir())


def test_exports_take_turns_and_a_save_waits_for_none(user, overview, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "write_everything", stand_ins.endless_export)
    user.files = [tmp_path / "figures", tmp_path / "report.html", tmp_path / "again.bovw"]
    user.menu("File", "Export", "All figures as SVG")
    user.press("Ctrl+E")
    user.until(lambda: f"{stand_ins.FOR_EVER} · 1 export waiting" in user.reads())
    user.menu("File", "Save as")
    user.until(lambda: user.document.path == tmp_path / "again.bovw")
    assert not (tmp_path / "report.html").exists()

    user.until(lambda: stand_ins.FOR_EVER in user.reads())
    user.click(user.window.status.cancel)
    user.settle()
    assert (tmp_path / "report.html").exists()
    assert not (tmp_path / "figures").exists()
