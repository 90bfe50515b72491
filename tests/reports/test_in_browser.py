import time

import pytest

from interp_e2e_driving.outputs.report import write_report
from tests.reports.browser import open_browser

GIF = "document.querySelector('#overview img')"


@pytest.mark.slow
def test_the_page_alone_shows_its_pictures_and_plays_its_gifs(perception_run, tmp_path):
    page = write_report(perception_run).rename(tmp_path / "sent.html")
    with open_browser(tmp_path / "profile") as browser:
        browser.call("/url", url=page.as_uri())
        assert browser.evaluate("document.title") == "<b>my run é"
        assert browser.evaluate("[...document.images].map(i => i.naturalWidth)") == [32] * 3
        assert browser.evaluate("performance.getEntriesByType('resource')") == []
        assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
        curve = "document.querySelector('svg[aria-label=\"train/loss\"] g').getBBox()"
        assert browser.evaluate(f"Math.min({curve}.width, {curve}.height)") > 100
        browser.evaluate(f"{GIF}.scrollIntoView()")
        box = browser.evaluate(f"{GIF}.getBoundingClientRect().toJSON()")
        middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        shades, deadline = set(), time.monotonic() + 120
        while len(shades) < 2 and time.monotonic() < deadline:
            shades.add(browser.screenshot().convert("L").getpixel(middle))
        assert len(shades) == 2
        assert browser.call("/se/log", type="browser") == []
