import bovw_studio as bovw
from bovw_studio.explain.on_subject import heat_on_subjects
from bovw_studio.gui.reading_form import ReadingForm
from bovw_studio.study.settings import Settings
from bovw_studio.work.workers import working
from tests.clips import write_clips
from tests.datasets.detections import MIXED, SINGLE, yolo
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


def use(user, form):
    user.settle()
    user.click(form.use)
    user.settle()
    return column_of(user.page.categories, 0)[1:]


def test_several_labels_are_offered_as_targets_or_as_boxes(user, tmp_path):
    user.open(put(tmp_path / "set", yolo(MIXED)))
    form = user.window.findChild(ReadingForm)
    assert not form.use.isEnabled()
    user.choose(form.crop, True)
    user.settle()
    assert form.rows.model().item(0, 0).text() == "images/0.png#box1"
    user.choose(form.crop, False)
    user.settle()
    user.choose(form.target, "cat")
    assert use(user, form) == ["cat", "not cat"]


def test_a_level_of_folders_is_chosen_with_a_preview(user, tmp_path):
    paths = (f"{'ab'[n % 2]}/{'xy'[n // 4]}/{n}.png" for n in range(8))
    user.open(put(tmp_path / "set", {path: png(pixels_of(n)) for n, path in enumerate(paths)}))
    form = user.window.findChild(ReadingForm)
    assert form.rows.model().item(0, 1).text() == "a"
    user.choose(form.level, 2)
    assert use(user, form) == ["x", "y"]


def test_heat_on_the_given_subject_is_compared_and_sorts_explore(user, tmp_path):
    root = put(tmp_path / "set", yolo(SINGLE))
    project = bovw.run(root, project=tmp_path / "p.bovw", preset="pixels")
    user.open(tmp_path / "p.bovw")
    tab = user.go_to_tab("On the subject")
    user.settle()
    expected = project.heat_on_subject()
    assert {row[0]: row[2] for row in tab.table.content.rows} == {
        n: e["heat"] for n, e in expected.items()
    }
    page = user.go("Explore")
    user.choose(page.order, "Least heat on the subject first")
    user.settle()
    with working() as work:
        shares = heat_on_subjects(
            user.document.study, user.document.model, page.rows.tolist(), work
        )
    assert shares[:, 0].tolist() == sorted(shares[:, 0])
