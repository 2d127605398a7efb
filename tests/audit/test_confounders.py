import pytest

import bovw_studio as bovw
from tests.audit.scenes import write_clinics

PIXELS = {"preset": "pixels", "pixel_side": 4}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_clinics(tmp_path_factory.mktemp("confounded") / "clinics", 400)


def best_model(project):
    results = project.results()
    return results["classifiers"][results["default_classifiers"]["audit"]]


def test_results_give_each_group_of_an_attribute_and_the_worst(root):
    project = bovw.run(root, **PIXELS)
    model = best_model(project)
    clinic = model["attributes"]["clinic"]
    assert model["attributes"].keys() == {"clinic", "sex", "code"}
    assert project.results()["columns_left_out"].keys() == {"row"}
    assert len(clinic["groups"]) == 4
    for parts in (clinic["groups"], clinic["values"]):
        right = sum(each["accuracy"] * each["images"] for each in parts)
        assert right / 400 == pytest.approx(model["accuracy"])
    worst = clinic["worst_group"]
    assert (worst["category"], worst["value"]) in [("sick", "B"), ("well", "A")]
    assert worst["interval"][0] <= worst["accuracy"] <= worst["interval"][1] < model["accuracy"]


def test_an_attribute_that_goes_with_a_category_is_found_and_one_that_does_not_is_not(root):
    audit = bovw.run(root, **PIXELS).audit()
    found = {
        each["id"]: each["verdict"]
        for each in audit["findings"]
        if each["name"] in ("clinic", "sex")
    }
    assert found == {"attribute:clinic:sick": "relied_on", "attribute:clinic:well": "relied_on"}
    assert audit["summary"]["level"] == "shortcuts"
    assert [shift["name"] for shift in audit["shifts"]] == ["clinic"]


def test_weighing_the_exceptions_lifts_the_worst_group(root):
    project = bovw.run(root, **PIXELS)
    before = best_model(project)["attributes"]["clinic"]["worst_group"]["accuracy"]
    project.repair(findings="attribute:clinic", rerun=True)
    assert len(project.studies()) == 2
    assert best_model(project)["attributes"]["clinic"]["worst_group"]["accuracy"] > before + 0.15
