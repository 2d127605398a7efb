import bovw_studio as bovw
from bovw_studio.gui.reading_form import ReadingForm
from bovw_studio.study.settings import Settings
from tests.clips import write_clips
from tests.datasets.forms import as_csv, pixels_of, png, put
from tests.gui.user import column_of


def write_survey(root, encoding="utf-8"):
    rows = [(f"p{n}", ("<b>é", "thé")[n % 2], "xyz"[n % 3]) for n in range(24)]
    images = {f"batch_{n % 2}/p{n}.png": png(pixels_of(n)) for n in range(24)}
    images["batch_0/p0.png"] = png(0 * pixels_of(0))
    return put(
        root, images | {"a.csv": as_csv([("photo", "drink", "tray"), *rows]).encode(encoding)}
    )


def test_a_dataset_in_doubt_opens_the_chooser_and_the_project_keeps_the_choice(user, tmp_path):
    user.open(write_survey(tmp_path / "set", "cp1252"))
    form = user.window.findChild(ReadingForm)
    assert "Choose its encoding" in form.remarks.text()
    assert not form.use.isEnabled()
    user.choose(form.encoding, "cp1252")
    assert "Its columns are photo, drink and tray" in form.remarks.text()
    assert form.rows.model().item(0, 1).text() == "<b>é"
    user.choose(form.columns["label"], "drink")
    user.settle()
    user.click(form.use)
    user.settle()
    assert column_of(user.page.categories, 0) == ["All", "<b>é", "thé"]
    assert "drink" in user.page.reading.text()

    user.click(user.page.run_button)
    user.settle()
    user.files.append(tmp_path / "p.bovw")
    user.press("Ctrl+S")
    user.settle()
    project = bovw.load(tmp_path / "p.bovw").run(tmp_path / "set", preset="pixels", seed=1)
    assert list(project.results()["categories"]) == ["<b>é", "thé"]


def test_blank_images_are_left_out_with_one_choice(user, tmp_path):
    root = put(
        tmp_path / "set", {f"{'ab'[n % 2]}/{n}.png": png(pixels_of(n) * (n > 0)) for n in range(8)}
    )
    user.open(root)
    assert "a/0.png" in user.page.warnings.text()
    user.click(user.page.change_reading)
    user.settle()
    form = user.window.findChild(ReadingForm)
    user.choose(form.skip, True)
    user.settle()
    user.click(form.use)
    user.settle()
    assert column_of(user.page.skipped, 0) == ["a/0.png"]
    assert not user.page.warnings.isVisible()


def test_the_answer_on_subtypes_gives_a_new_verdict_and_stands_in_the_form(user, tmp_path):
    user.open(write_clips(tmp_path / "clips"))
    studying = user.page.studio.studying
    studying.run(Settings.from_preset("pixels", pixel_side=6))
    user.settle()
    assert user.document.audit.random_split
    studying.answer_subtypes()
    user.settle()
    assert not user.document.audit.random_split
    user.click(user.go("Dataset").change_reading)
    user.settle()
    assert user.window.findChild(ReadingForm).subtypes.currentData() is True
