import pytest

from bovw_studio.gui import tasks
from bovw_studio.work.processes import WorkerPool
from tests.gui.user import Button
from tests.small_projects import write_stripes


@pytest.fixture
def workers(monkeypatch, tmp_path):
    """The window's own, which see this test's folder of weights."""
    monkeypatch.setenv("BOVW_WEIGHTS_DIR", str(tmp_path / "weights"))
    monkeypatch.setattr(tasks, "WorkerPool", WorkerPool)


def test_the_window_asks_for_the_weights_runs_and_exports_the_model(user, real_weights, tmp_path):
    user.open(write_stripes(tmp_path / "stripes", count=8))
    page = user.page
    assert "roughly" in page.check_estimate.text()
    assert "roughly" in page.estimate.text()

    user.answers = [Button.Cancel]
    user.click(page.check_button)
    user.settle()
    assert "88 MB from huggingface.co" in user.asked[0]
    assert user.document.study is None

    user.answers, user.files = [Button.Open], [real_weights]
    user.click(page.check_button)
    user.settle()
    assert (user.window.page_name, user.document.audit.classifier) == ("Audit", "embedding")
    assert user.go("Inspect").heat.heat_maps[1].model == "AdaBoost"
    user.choose(user.page.view, "subject")
    picture = user.page.marking.picture
    user.click(picture, picture.rect().center())
    (moved,) = user.document.annotations.moved_words.values()
    assert len(moved) == 1
    assert user.go("Audit").update_button.isVisible()
    assert user.go("Words").order
    assert user.header.models.currentData() == "embedding"

    user.files = [tmp_path / "model.onnx"]
    user.menu("File", "Export", "The model")
    user.settle()
    assert (tmp_path / "model.onnx").stat().st_size > 80e6
