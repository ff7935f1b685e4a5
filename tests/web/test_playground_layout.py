"""The playground on each screen, and for those who cannot see it."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import Registry, serving, table_of, twisted
from tests.web.checks import SCREENS, assert_accessible, assert_fits
from tests.web.playground import entry, field, settle, shown_observation, visit

LONG = "a measurement with a long name, number "
SPILLING = """cells => cells.filter(cell => {
    const {left, right} = cell.getBoundingClientRect();
    return cell.scrollWidth > cell.clientWidth || left < 0 || right > innerWidth;
}).map(cell => cell.textContent)"""
COLOURS = "all => all.map(each => getComputedStyle(each, '::before').backgroundColor)"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A server of 30 classes by 60 features, and of a model that relies on its joint bell."""
    registry, random = Registry(tmp_path_factory.mktemp("large")), np.random.default_rng(0)
    means = random.normal(size=(30, 60))
    means[10] = means[0] + 0.1  # these two share a colour too
    means[[0, 10]] /= 10
    rows = [
        [*random.normal(means[at % 30]).round(2), f"a class with a long name, {at % 30:02}"]
        for at in range(900)
    ]
    header = [*(f"{LONG}{at}" for at in range(60)), "kind"]
    registry.train("wide", header, rows, "--method", "plain", "--unsure-below", "0.999999")
    values, labels = twisted(600, width=16)
    values[:, 1] -= labels * 10 / 3  # so that the first two say nothing by their means
    registry.train("joint", *table_of(values, labels))
    with serving(registry.path) as server:
        server.post("/model/wide/predict", json={"observations": [[0] * 60] * 300})
        yield server


def open_everything(page, server):
    visit(page, server.url, "wide")
    page.get_by_role("textbox").first.fill("1e9")
    page.get_by_text("Work it out by hand").click()
    expect(page.locator("#outlier")).to_be_visible()
    expect(page.locator("#drift-charts .js-plotly-plot")).to_have_count(6)
    settle(page)


@pytest.mark.parametrize("screen", SCREENS)
def test_nothing_is_covered_cut_or_off_the_side(page, large, screen):
    page.set_viewport_size(SCREENS[screen])
    open_everything(page, large)
    assert_fits(page, screen)
    assert page.locator("#steps :is(td, tbody th), #answer .label").evaluate_all(SPILLING) == []


def test_charts_write_years_and_large_numbers_whole(page, serve, registry):
    rows = [[2007 + at // 2 % 2, 1e7 + 1e5 * at, "ab"[at % 2]] for at in range(300)]
    registry.train("m", ["year", "price", "y"], rows, "--method", "naive", "--numeric", "year")
    server = serve(registry)
    server.post("/model/m/predict", json={"observations": [row[:2] for row in rows]})
    visit(page, server.url)
    expect(field(page, "year").locator(".xtick", has_text="2007.5")).to_be_visible()
    drift = page.get_by_role("img", name="price: recent and training values")
    expect(drift.locator(".xtick").nth(1)).to_have_text(re.compile(r"^\d{8} to\s+\d{8}$"))


def test_drift_chart_names_the_bar_of_missing_values(page, serve, registry):
    rows = [[at % 260 if at % 5 else None, "ab"[at % 2]] for at in range(300)]
    registry.train("m", ["age", "y"], rows, "--method", "plain", "--numeric", "age")
    server = serve(registry)
    server.post("/model/m/predict", json={"observations": [row[:1] for row in rows]})
    visit(page, server.url)
    expect(page.locator("#drift-charts .xtick").last).to_have_text("(missing)")


def test_axe_finds_nothing_serious(page, server):
    visit(page, server.url, "birds")
    entry(page, "beak").fill("900")
    page.get_by_text("Work it out by hand").click()
    settle(page)
    assert_accessible(page)
    page.set_viewport_size(SCREENS["phone"])
    assert_accessible(page)


def test_many_features_can_be_searched_and_keep_their_errors(page, large):
    visit(page, large.url, "wide")
    search, name = (
        page.get_by_label("Find a feature"),
        large.get("/model/wide").json()["ranking"][-1],
    )
    search.fill("no such thing")
    expect(page.locator("#no-fields")).to_be_visible()
    search.fill(name.upper())
    entry(page, name).fill("")
    search.fill("")
    expect(page.locator(".field")).to_have_count(13)
    page.get_by_role("button", name="Show more features (47").click()
    expect(field(page, name)).to_contain_text("Enter a number")
    expect(page.locator("#no-answer")).to_contain_text(name)
    entry(page, name).fill("0,5")
    expect(page.locator("#prediction")).to_have_css("opacity", "1")
    assert shown_observation(page)[name] == 0.5


def test_first_fields_are_those_that_the_joint_bell_relies_on(page, large):
    visit(page, large.url, "joint")
    assert set(page.locator(".field .name").all_inner_texts()[:2]) == {"x0", "x1"}


def test_the_two_leading_classes_never_share_a_colour(page, large):
    visit(page, large.url, "wide")
    legend = page.locator("#legend .swatch")
    assert [name[-2:] for name in legend.all_inner_texts()] == ["00", "10"]
    assert len(set(legend.evaluate_all(COLOURS))) == 2
