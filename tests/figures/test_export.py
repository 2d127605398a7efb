import base64
import csv
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import bovw_studio as bovw
from bovw_studio.report.figures.charts import confusion_matrices
from bovw_studio.report.figures.saving import save_figure
from bovw_studio.storage.names import safe_name
from tests.small_projects import AWKWARD_NAMES, QUICK, current, write_stripes

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="Windows forbids < in a name"),
    pytest.mark.filterwarnings("ignore:Glyph"),
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.add(data.strip())


def texts_in(svg):
    return {text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = write_stripes(tmp_path_factory.mktemp("export") / "<i>set", AWKWARD_NAMES, count=10)
    project = bovw.run(root, **QUICK)
    project.audit()
    return project


@pytest.fixture(scope="module")
def files(project, tmp_path_factory):
    written = project.export(tmp_path_factory.mktemp("exported"), format="svg")
    return {path.name: path for path in written}


def test_every_category_gets_its_figures_under_a_name_that_any_system_allows(files):
    for name in AWKWARD_NAMES:
        for kind in ("heat-map", "precision-recall"):
            svg = files[safe_name(f"{kind}-{name}") + ".svg"].read_bytes()
            assert any(text.endswith(f" {name}") for text in texts_in(svg))
    assert {"heat-map-_b_x.svg", "finding-frame-_b_x.svg", "words.svg", "map.svg"} <= files.keys()


@pytest.mark.parametrize(
    "figure", ["confusion-pyramid", "ap-against-size", "accuracy-per-category", "mean-images"]
)
def test_an_svg_holds_the_names_as_text(files, figure):
    assert set(AWKWARD_NAMES) <= texts_in(files[f"{figure}.svg"].read_bytes())


def test_a_pdf_holds_the_names_as_text(project, tmp_path):
    path = tmp_path / "matrix.pdf"
    save_figure(confusion_matrices(current(project).study)["pyramid"], path)
    assert b"/FontFile2" in path.read_bytes()
    assert b"/Type3" not in path.read_bytes()
    if shutil.which("pdftotext"):
        words = subprocess.check_output(["pdftotext", path, "-"]).decode().split()
        assert set(filter(str.isascii, AWKWARD_NAMES)) <= set(words)


def test_a_table_holds_the_names_as_text_and_the_numbers_in_full(project, files):
    with files["categories.csv"].open(encoding="utf-8-sig") as file:
        aps = {row["Category"]: float(row["Spatial pyramid"]) for row in csv.DictReader(file)}
    aps["=1+1"] = aps.pop("'=1+1")
    assert aps == project.results()["classifiers"]["pyramid"]["ap"]


def test_the_report_needs_no_other_file_and_no_name_becomes_markup(files):
    html = files["report.html"].read_text("utf-8")
    page = Page(html)
    assert all(link.startswith(("data:image/", "#")) for link in page.links)
    assert not page.tags & {"b", "i", "script", "link"}
    assert {*AWKWARD_NAMES, "<i>set", "Seed", "scikit-learn", "Audit"} <= page.texts
    charts = map(base64.b64decode, re.findall(r"svg\+xml;base64,([^\"]+)", html))
    assert any("Mean average precision" in texts_in(chart) for chart in charts)
    assert 'class="caution"' not in html
