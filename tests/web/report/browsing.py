"""Opening a report in the browser, and reading its charts."""

from playwright.sync_api import expect

from tests.web.conftest import PATIENCE_MS


def drawn(page, url):
    page.goto(url)
    charts = page.locator("[data-figure]").count()
    expect(page.locator("body")).to_have_attribute(
        "data-drawn", str(charts), timeout=4 * PATIENCE_MS
    )
    return charts


def open_report(page, registry, reference):
    file = registry.path.parent / f"{reference}.html"
    registry.run("report", reference, "-o", file)
    return drawn(page, file.as_uri())


def chart(page, label):
    return page.get_by_role("img", name=label, exact=True)


def ticks(chart, axis):
    return chart.locator(f".{axis}tick text").all_text_contents()


def traces(chart):
    return {each.get("name"): each for each in chart.evaluate("chart => chart.data")}
