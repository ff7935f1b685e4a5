"""The report in a browser."""

from playwright.sync_api import expect

COLOUR = "swatch => getComputedStyle(swatch, '::before').backgroundColor"


def drawn(page, url):
    page.goto(url)
    charts = page.locator("[data-figure]").count()
    expect(page.locator("body")).to_have_attribute("data-drawn", str(charts))
    return charts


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
    colours = [swatch.evaluate(COLOUR) for swatch in page.locator(".legend .swatch").all()]
    boxes = page.get_by_label("Box plots: beak").locator("path.box").all()
    assert [box.evaluate("box => box.style.stroke") for box in boxes] == colours
    page.goto(f"{proxied}/#birds")
    expect(page.locator("#legend .swatch")).to_have_count(3)
    assert [each.evaluate(COLOUR) for each in page.locator("#legend .swatch").all()] == colours
    assert len(set(colours)) == 3
