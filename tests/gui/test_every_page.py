"""The checks that every page passes."""

import pytest
from PySide6.QtCore import QEvent, QObject, QSettings, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QWidget

from bovw_studio.gui.pages.audit.summary import SummaryView
from bovw_studio.gui.theme import apply_theme
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.gallery import Gallery
from bovw_studio.gui.workspace import PAGES


def every_view(user):
    """Bring up each page, and each tab of Compare."""
    for name in PAGES:
        page = user.go(name)
        yield name, page
        for title, tab in page.named.items() if name == "Compare" else ():
            if page.tabs.isTabVisible(page.tabs.indexOf(tab)):
                yield title, user.go_to_tab(title)


def in_sight(parent, kind):
    return [widget for widget in parent.findChildren(kind) if widget.isVisible()]


def test_an_empty_page_leads_to_the_start(user):
    for name in PAGES:
        page = user.go(name)
        assert "Open a folder" in user.reads(), name
        user.click(page.next_button)
        assert user.window.page_name == "Start"


def test_a_page_without_a_study_leads_to_the_check(user, messy_root):
    user.open(messy_root)
    for name in PAGES.keys() - {"Dataset"}:
        page = user.go(name)
        assert "Check the dataset" in user.reads(), name
        user.click(page.next_button)
        assert user.page.check_button.isVisible()


@pytest.mark.parametrize("project", ["demo_project", "digits_project", "messy_project"])
def test_every_page_shows_a_study_within_1280_by_720(user, project, request):
    user.open(request.getfixturevalue(project))
    for name, view in every_view(user):
        assert not user.page.advice.isVisible(), name
        assert user.window.size().toTuple() == (1280, 720), name
        for control in in_sight(view, QAbstractButton) + in_sight(view, QComboBox):
            if not any(area.isAncestorOf(control) for area in in_sight(view, SummaryView)):
                assert control.visibleRegion().boundingRect() == control.rect(), name
        if name == "Explore":
            assert len(view.map.view.pixels()) == len(user.document.study.dataset.entries)
        elif name not in ("Review", "Classify", "Your models", "Vocabulary size", "Studies"):
            assert any(card.content for card in in_sight(view, Card)), name
        for chart in in_sight(view, ChartView):
            assert chart.canvas.getItem(0, 0).height() > 0.9 * chart.canvas.height(), name
        for gallery in in_sight(view, Gallery) if name != "Classify" else ():
            if gallery.count and not gallery.visibleRegion().isEmpty():
                assert not gallery.picture(0).isNull(), name


def test_names_stay_text_on_every_page(user, messy_project, messy_root):
    user.open(messy_project)
    user.drop(messy_root / "<b>x" / "猫3.jpg")
    showing_it = set()
    for name, view in every_view(user):
        texts = [each.toolTip() for each in in_sight(view, QWidget)]
        for label in in_sight(view, QLabel):
            if label.textFormat() != Qt.TextFormat.PlainText:
                texts.append(label.text())
            if "<b>x" in label.text() + QTextDocumentFragment.fromHtml(label.text()).toPlainText():
                showing_it.add(name)
        assert not [text for text in texts if "<b>x" in text], name
    assert showing_it >= {"Categories", "Inspect", "Words", "Audit", "Classify"}


def test_the_keyboard_reaches_every_page_and_never_gets_stuck(user, messy_project):
    user.open(messy_project)
    for number, name in enumerate(PAGES, 2):
        user.press(f"Ctrl+{number}")
        user.settle()
        assert user.window.page_name == name
        assert user.page.isAncestorOf(QApplication.focusWidget()), name
        visited = []
        while QApplication.focusWidget() not in visited:
            visited.append(QApplication.focusWidget())
            user.press("Tab")
        assert set(user.window.buttons.values()) & set(visited), name


def test_no_stray_window_flashes_up_while_pages_are_built(user, app):
    shown = []

    class Spy(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWindowType():
                shown.append(watched.objectName())
            return False

    spy = Spy()
    app.installEventFilter(spy)
    built = [page(user.window.workspace.studio) for page in PAGES.values()]
    app.removeEventFilter(spy)
    for page in built:
        page.setParent(user.window)
    assert not shown


def test_another_appearance_restyles_every_page(user, messy_project, request):
    request.addfinalizer(lambda: (QSettings().clear(), apply_theme()))
    user.open(messy_project)
    for _, _ in every_view(user):
        assert user.window.grab().toImage().pixelColor(1275, 400).lightness() > 200
    user.menu("View", "Appearance", "Dark")
    for name, view in every_view(user):
        for card in in_sight(view, Card):
            assert card.grab().toImage().pixelColor(4, 20).lightness() < 80, name
            assert card.title.palette().windowText().color().lightness() > 200, name
    scatter = user.go_to_tab("Overview").scatter
    axis = scatter.canvas.getItem(0, 0).getAxis("left")
    assert axis.textPen().color().lightness() > 200
