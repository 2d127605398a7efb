import subprocess
import sys
from functools import partial

import numpy as np

from bovw_studio.gui.commands import opening
from tests.gui import stand_ins
from tests.gui.user import place_of_point


def test_a_dropped_folder_leads_to_heat_on_the_planted_artifacts(user, demo_root):
    user.open(demo_root)
    assert user.window.page_name == "Dataset"
    assert "8 categories" in user.page.summary.text()
    user.click(user.page.form.unfold)
    user.choose(user.page.form.preset, "paper")
    user.click(user.page.run_button)
    user.settle()
    assert user.window.page_name == "Audit"
    assert len(user.document.study.results) == 9

    for category in ("house", "fish"):
        scatter = user.go_to_tab("Overview").scatter
        user.click_plot(scatter, place_of_point(scatter, category))
        assert user.window.page_name == "Inspect"
        user.click_item(user.page.gallery, 1)
        _, heat_map = user.page.heat.heat_maps
        assert heat_map.title == f"AdaBoost: importance for {category}"
        assert np.array_equal(heat_map.image, user.document.study.read(user.page.rows[1]))
        black = heat_map.image.max(axis=2) < 16
        assert heat_map.heat[black].mean() > 3 * heat_map.heat[~black].mean()
        assert user.page.diagnostics.to_audit.isVisible()

    user.click_item(user.page.categories.list, 0)
    assert "background class has no model" in user.reads()


def test_the_demo_runs_by_itself_and_says_that_it_is_synthetic(user, demo_root, monkeypatch):
    monkeypatch.setattr(opening, "demo_folder", partial(stand_ins.give, demo_root))
    user.click(user.window.start.demo_button)
    user.settle()
    assert user.window.page_name == "Audit"
    assert "Synthetic" in user.reads()
    assert {"house", "fish"} <= {case.finding.category for case in user.document.audit.cases}


def test_the_window_opens_before_the_numerical_libraries_load():
    code = "import sys, bovw_studio.gui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bovw_studio.gui.window" in loaded
    assert not {"numpy", "cv2", "numba", "sklearn"} & set(loaded)
