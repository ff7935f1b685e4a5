import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import SETOSA, environment
from tests.web.playground import entry, field, settle, shown_observation, visit

CURVES = "chart => chart.data.map(({x, y}) => [x, y])"
MARKED = "([chart, value]) => chart.data.at(-1).x[0] === value"
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "flowers.csv"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def run_shown_command(page, **variables):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    variables |= environment() | {"no_proxy": "*"}
    command = ["sh", "-c", page.inner_text("#curl")]
    return json.loads(subprocess.run(command, env=variables, capture_output=True).stdout)


def test_answer_follows_the_values_behind_a_path_prefix(page, proxied):
    visit(page, proxied)
    expect(page.locator("#prediction")).to_have_text("versicolor")
    for name, value in SETOSA.items():
        entry(page, name).fill(str(value))
    expect(field(page, "petal_width")).to_contain_text("for setosa")
    expect(page.locator("#prediction")).to_have_text("setosa")
    expect(page.locator("#curl")).to_contain_text(f"{proxied}/model/iris@1/predict_proba")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Training report").click()
    expect(opened.value.locator("h1")).to_have_text("iris version 1")


def test_every_kind_of_model_shows_what_the_api_answers(page, server):
    visit(page, server.url)
    for name in ("birds", "mail", "numbered", "flags", "diabetes"):
        page.get_by_label("Model").select_option(name)
        expect(page.locator("#curl")).to_contain_text(f"/{name}@1/")
        best = max(server.ask(name, shown_observation(page))["probabilities"].values())
        expect(page.locator("#confidence")).to_have_text(
            f"{best:.1%}" if best < 0.999 else ">99.9%"
        )
        expect(page.locator(".curves").first.locator("svg").first).to_be_visible()
    page.get_by_label("Version").select_option("2")
    expect(page.locator("#report")).to_have_attribute("href", "model/diabetes@2/report")


def test_transformed_curves_are_densities_in_the_users_units(page, server):
    visit(page, server.url, "diabetes@2")
    chart = field(page, "Glucose").locator(".js-plotly-plot")
    *curves, _, (marked, _) = chart.evaluate(CURVES)
    assert [np.trapezoid(y, x) for x, y in curves] == pytest.approx([1, 1], abs=0.02)
    assert marked == [shown_observation(page)["Glucose"]] * 2


def test_marker_is_at_each_classs_density_even_beside_a_needle(page, serve, registry):
    random, name = np.random.default_rng(0), "a/b & c+d"
    rows = [[random.normal(5, [3, 1e-3][at % 2]), ["wide", "x&y"][at % 2]] for at in range(200)]
    registry.train("needle", [name, "label"], rows, "--method", "plain")
    server = serve(registry)
    visit(page, server.url)
    chart = field(page, name).locator(".js-plotly-plot")
    for value in (5.02, 8.3):
        entry(page, name).fill(str(value))
        page.wait_for_function(MARKED, arg=[chart.element_handle(), value])
        densities = server.ask("needle", [value], "explain")["features"][0]["density"]
        *curves, _, (_, heights) = chart.evaluate(CURVES)
        assert heights == pytest.approx(list(densities.values()), abs=1e-3)
    assert max(curves[1][1]) > 300


def test_curves_that_fail_to_load_are_asked_for_again(page, server, refusals):
    refusals.append(503)
    page.route("**/curves?*", lambda route: route.fulfill(status=503, json={"detail": "Busy."}))
    visit(page, server.url, "iris")
    expect(field(page, "sepal_width")).to_contain_text("could not be loaded. Busy.")
    page.unroute("**/curves?*")
    entry(page, "sepal_width").fill("3.3")
    expect(entry(page, "sepal_width slider")).to_have_value("3.3")
    expect(field(page, "sepal_width").locator("svg").first).to_be_visible()
    expect(page.locator("#fields .problem:visible")).to_have_count(0)


def test_only_the_curves_in_view_are_fetched(page, serve, registry):
    random, asked = np.random.default_rng(0), []
    rows = [[*random.normal(at % 14, 1, 60).round(2), f"c{at % 14}"] for at in range(140)]
    registry.train("wide", [*(f"f{at}" for at in range(60)), "label"], rows, "--method", "plain")
    page.on("request", lambda request: "/curves" in request.url and asked.append(request.url))
    server = serve(registry)
    visit(page, server.url)
    assert [url.count("classes=") for url in asked] == [2] * 12
    page.get_by_role("button", name="Show more features").click()
    page.locator(".field").last.scroll_into_view_if_needed()
    expect(page.locator(".field").last.get_by_role("slider")).to_be_visible()
    assert len(asked) < 40


def test_keyboard_alone_moves_a_value_and_marks_it_not_measured(page, server):
    visit(page, server.url, "iris")
    for _ in range(8):  # two pickers, two links, Reset, and the first field's three inputs
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#curl")).to_contain_text('"sepal_length":5.81,')
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    expect(field(page, "sepal_length")).to_contain_text("Left out of the answer")
    assert shown_observation(page)["sepal_length"] is None
    page.get_by_text("Work it out by hand").press("Enter")
    expect(page.locator("#steps")).to_contain_text("sepal_length not measured")
    expect(page.locator("#steps")).to_contain_text("mean 1.465, deviation 0.1824, density")


def test_answer_does_not_cover_what_is_below_the_fields(page, server):
    visit(page, server.url, "iris")
    page.get_by_text("Work it out by hand").click()
    page.get_by_role("button", name="Refresh").scroll_into_view_if_needed()
    answer, below = (page.locator(name).bounding_box() for name in ("#answer", "#extras"))
    assert answer["y"] + answer["height"] <= below["y"]


def test_outliers_and_errors_appear_beside_their_field(page, server, refusals):
    refusals.append(422)
    visit(page, server.url, "iris")
    entry(page, "petal_length").fill("43")
    expect(field(page, "petal_length")).to_contain_text("Outlier")
    expect(field(page, "petal_width")).not_to_contain_text("Outlier")
    entry(page, "petal_width").fill("")
    expect(field(page, "petal_width")).to_contain_text("Enter a number")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#fields .problem:visible")).to_have_count(0)
    page.get_by_label("Model").select_option("mail")
    entry(page, "money").fill("-1")
    expect(field(page, "money")).to_contain_text("greater than or equal to 0")


def test_a_burst_of_changes_is_one_request(page, server):
    visit(page, server.url, "iris")
    sent = []
    page.on("request", lambda request: request.url.endswith("/models") or sent.append(request.url))
    entry(page, "petal_length").evaluate("""input => [3, 2, 43].forEach(value => {
        input.value = value;
        input.dispatchEvent(new Event("input", {bubbles: true}));
    })""")
    expect(field(page, "petal_length")).to_contain_text("Outlier")
    assert sent == [f"{server.url}/model/iris@1/explain"]


def test_names_stay_text_and_fit_a_phone(page, server):
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, server.url, "odd")
    page.get_by_text("Work it out by hand").click()
    expect(page.locator("#steps")).to_contain_text("<b>x</b> = ")
    expect(entry(page, "<b>x</b>")).to_be_visible()
    expect(page.locator("#legend")).to_contain_text("<i>bas</i>")
    assert page.locator("main b, main i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_wide_model_with_many_classes_and_names_that_a_shell_would_read(page, serve, registry):
    names = ["it's $(echo x) `y` \\", "__proto__", *(f"f{at}" for at in range(18))]
    random = np.random.default_rng(0)
    rows = [
        [*random.normal(at % 14, 2, 20).round(2), f"<b>{at % 3}</b>", f"c{at % 14}"]
        for at in range(280)
    ]
    registry.train("wide", [*names, "kind", "label"], rows, "--method", "plain")
    server = serve(registry)
    visit(page, server.url)
    expect(page.locator(".field")).to_have_count(12)
    expect(page.locator("#legend li")).to_have_count(2)
    page.get_by_role("button", name="Show more features").click()
    field(page, "kind").scroll_into_view_if_needed()
    expect(field(page, "kind").locator(".xtick").first).to_have_text("<b>0</b>")
    assert run_shown_command(page)["prediction"] == page.inner_text("#prediction")


def test_dropped_file_is_scored_and_only_real_traffic_shows_as_drift(
    page, serve, examples, refusals
):
    refusals.append(422)
    server = serve(examples)
    visit(page, server.url, "iris")
    with page.expect_download() as download:
        page.evaluate(DROP, ",".join(SETOSA) + "\n5,3.2,1.5,0.3" * 300)
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert download.value.suggested_filename == "flowers-scored.csv"
    assert [row["prediction"] for row in rows] == ["setosa"] * 300
    for _ in range(5):
        entry(page, "petal_width slider").press("ArrowRight")
        settle(page)
    server.post("/model/iris/predict", json={"observations": [SETOSA] * 250})
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("#drift-status")).to_contain_text("4 of 4 features drifted in the last 250")
    assert "Trial" not in page.inner_text("#curl")
    expect(page.locator("#drift-charts .js-plotly-plot")).to_have_count(4)
    wrong = {"name": "wrong.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"}
    page.set_input_files("#file", wrong)
    expect(page.locator("#scored")).to_contain_text(re.compile("not scored.*sepal_length"))


def test_unknown_model_is_named_and_another_can_be_picked(page, server, refusals):
    refusals.append(404)
    page.goto(f"{server.url}/#irsi")
    expect(page.locator("#failure")).to_contain_text("irsi")
    page.get_by_label("Model").select_option("iris")
    expect(page.locator("#prediction")).to_have_text("versicolor")
    expect(page.locator("#failure")).to_be_hidden()


def test_key_is_asked_for_and_never_shown(page, keyed, refusals):
    refusals.append(401)
    urls = []
    page.context.on("request", lambda request: urls.append(request.url))
    page.goto(keyed.url)
    for key in ("wrong", "sesame"):
        expect(page.get_by_label("API key")).to_be_focused()
        expect(page.locator("#key-problem")).to_be_visible(visible=key == "sesame")
        page.keyboard.type(f"{key}\n")
    expect(page.locator("#prediction")).to_have_text("versicolor")
    page.reload()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Training report").click()
    expect(opened.value.locator(".js-plotly-plot").first).to_be_visible()
    assert "sesame" not in page.content() + " ".join(urls)
    assert run_shown_command(page, API_KEY="sesame")["prediction"] == "versicolor"


def test_unchanged_script_is_not_sent_twice(server):
    tag = server.get("/static/plotly.min.js").headers["etag"]
    assert server.get("/static/plotly.min.js", headers={"if-none-match": tag}).status_code == 304
