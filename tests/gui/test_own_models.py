import pytest
from PySide6.QtWidgets import QApplication

import bovw_studio as bovw
from bovw_studio.gui.model_form import ModelForm
from tests.external.graphs import TINTS, colour_model, write_tints
from tests.gui.user import Button
from tests.small_projects import QUICK


@pytest.fixture
def user(user, tmp_path):
    bovw.run(write_tints(tmp_path / "tints"), **QUICK, project=tmp_path / "p.bovw")
    user.open(tmp_path / "p.bovw")
    return user


def form_of(user):
    user.until(lambda: isinstance(QApplication.activeModalWidget(), ModelForm))
    return QApplication.activeModalWidget()


def submit(user, form):
    user.click(form.add)
    user.settle()


def test_a_dropped_model_is_set_up_audited_explained_overruled_and_removed(user, tmp_path):
    user.drop(colour_model(tmp_path / "net.onnx", pools=False))
    form = form_of(user)
    user.type(form.labels, ", ".join(TINTS))
    submit(user, form)
    assert "never saw" in user.reads()
    assert user.document.audit.verdicts.keys() == {"net", "logistic"}

    page = user.go("Inspect")
    assert user.header.models.currentData() == page.heat.heat_maps[0].model == "net"
    assert page.heat.heat_maps[0].heat.any()

    tab = user.go_to_tab("Your models")
    user.click(tab.change)
    form = form_of(user)
    user.choose(form.scale, "signed")
    submit(user, form)
    assert user.document.study.set_ups["net"].choices["scale"] == "signed"

    user.answers = [Button.Yes]
    user.click(tab.remove)
    user.settle()
    assert tab.add.isVisible()
    assert "net" not in user.document.study.results


def test_a_refused_model_brings_the_form_back_with_the_cause(user, tmp_path):
    user.drop(colour_model(tmp_path / "net.onnx"))
    form = form_of(user)
    user.type(form.labels, "blue, green")
    submit(user, form)
    form = form_of(user)
    assert "needs 3 labels" in form.problem.text()
    assert form.labels.text() == "blue,green"
    form.reject()


def test_a_dropped_table_is_taken_for_predictions_only_when_the_user_says_so(user, tmp_path):
    lines = [f"{name}-{number}.png,{name}" for name in TINTS for number in range(24)]
    (tmp_path / "guesses.csv").write_text("\n".join(["file,prediction", *lines]))
    user.answers = ["My model's predictions"]
    user.drop(tmp_path / "guesses.csv")
    submit(user, form_of(user))
    assert "It is never wrong" in user.reads()
