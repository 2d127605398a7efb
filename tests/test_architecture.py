import re
import tomllib
from pathlib import Path

TOP = Path(__file__).parents[1]


def test_the_documented_layers_are_those_that_the_imports_are_held_to():
    contracts = tomllib.loads((TOP / "pyproject.toml").read_text())["tool"]["importlinter"]
    *layers, _plain_modules = contracts["contracts"][0]["layers"]
    page = (TOP / "docs/reference/architecture.md").read_text("utf-8")
    rows = re.findall(r"^\| (`.*?`) \|", page.split("## Layers")[1].split("\n## ")[0], re.M)
    assert [row.replace("`", "").replace(",", " |") for row in rows] == layers
