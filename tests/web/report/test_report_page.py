"""The report in a browser."""

import pytest
from playwright.sync_api import expect

from tests.web.report.browsing import drawn
from tests.web.tables import rare_illness

COLOURS = """legend => [...document.querySelector(legend).querySelectorAll(".swatch")]
    .map(swatch => getComputedStyle(swatch, "::before").backgroundColor)"""
SHOWN = "all => Object.fromEntries(all.map(each => [each.dataset.shows, each.textContent]))"
MARKERS = "charts => charts.flatMap(({data}) => [...data.at(-1).x, ...data.at(-1).y])"


def test_file_stands_alone_keeps_names_as_text_and_fits_a_phone(page, zoo, tmp_path):
    zoo.run("report", "odd", "-o", tmp_path / "odd.html")
    page.set_viewport_size({"width": 360, "height": 740})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    assert drawn(page, (tmp_path / "odd.html").as_uri()) > 20
    assert len(requests) == 1
    expect(page.get_by_role("heading", name="<b>x</b>")).to_be_visible()
    assert {"<b>x</b>", "<i>bas</i>"} <= {
        t.strip() for t in page.locator("text").all_text_contents()
    }
    assert page.locator("b, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("Tab")
    expect(page.get_by_role("region", name="Scores against the baselines")).to_be_focused()


def test_a_class_has_one_colour_on_both_pages(page, proxied):
    drawn(page, f"{proxied}/model/birds/report")
    colours = page.evaluate(COLOURS, "ul.legend")
    boxes = page.get_by_label("Box plots: beak").locator("path.box").all()
    assert [box.evaluate("box => box.style.stroke") for box in boxes] == colours
    page.goto(f"{proxied}/#birds")
    expect(page.locator("#legend .swatch")).to_have_count(3)
    assert page.evaluate(COLOURS, "#legend") == colours
    assert len(set(colours)) == 3


def shown(page):
    return page.locator("[data-shows]").evaluate_all(SHOWN)


def measured(version):
    """Return what the slider should show for a version whose positive class is its first."""
    scores = version.artifact.metrics.held_out
    (hits, misses), (false_alarms, passes) = scores.confusion
    counts = {"hits": hits, "misses": misses, "false_alarms": false_alarms, "passes": passes}
    return {name: str(rows) for name, rows in counts.items()} | {
        "recall": f"{scores.recall[0]:.1%}",
        "precision": f"{scores.precision[0]:.1%}",
        "flagged": f"{(hits + false_alarms) / sum(counts.values()):.1%}",
    }


def test_slider_shows_what_its_command_would_publish(page, serve, registry):
    registry.train("rare", *rare_illness(), "--threshold", "0.1234")
    drawn(page, f"{serve(registry).url}/model/rare/report")
    start = shown(page)
    assert start == measured(registry.version("rare@1")) | {"threshold": "0.1234"}
    slider = page.get_by_role("slider", name="Threshold for y = “<i>ill</i>”")
    for _ in range(15):
        slider.press("ArrowRight")
    moved, (_, *command) = shown(page), page.inner_text("#thresholds code").split()
    registry.run(*command)
    version = registry.version("rare@2")
    assert moved == measured(version) | {"threshold": str(version.artifact.model.rule.threshold)}
    assert int(moved["false_alarms"]) < int(start["false_alarms"])
    assert moved["recall"] in slider.get_attribute("aria-valuetext")
    scores = version.artifact.metrics.held_out
    markers = page.locator("#thresholds .chart").evaluate_all(MARKERS)
    expected = [1 - scores.recall[1], scores.recall[0], scores.recall[0], scores.precision[0]]
    assert markers == pytest.approx(expected, abs=1e-4)
    assert page.locator("i").count() == 0


def test_without_scripts_the_versions_own_figures_still_show(browser, registry, tmp_path):
    registry.train("rare", *rare_illness(), "--cost", "<i>ill</i>=4")
    registry.run("report", "rare", "-o", tmp_path / "rare.html")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "rare.html").as_uri())
        assert shown(page) == measured(registry.version("rare")) | {"threshold": "0.2"}
        expect(page.locator("#rule")).to_contain_text("a threshold of 0.2 for y = “<i>ill</i>”")
        expect(page.get_by_role("slider")).to_have_count(0)
