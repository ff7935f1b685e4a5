"""The playground shows no figure that is wrong, or no longer true."""

import io

import pandas as pd
from playwright.sync_api import expect

from tests.support import SETOSA, birds
from tests.web.playground import (
    NO_NUMBERS,
    NUMBERS,
    entry,
    field,
    shown_observation,
    visit,
)

DIMMED = "0.3"


def choose_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": content})


def test_number_fields_never_misread(page, server):
    visit(page, server.url, "iris")
    for typed in NUMBERS | NO_NUMBERS:
        entry(page, "petal_width").clear()
        page.keyboard.type(typed)
        if typed in NUMBERS:
            assert shown_observation(page)["petal_width"] == NUMBERS[typed]
        else:
            expect(field(page, "petal_width")).to_contain_text(NO_NUMBERS[typed])
            assert "observation" not in page.inner_text("#curl")


def test_wheel_scrolls_the_page_and_leaves_the_value(page, server):
    visit(page, server.url, "iris")
    entry(page, "sepal_width").fill("1.6")
    entry(page, "sepal_width").hover()
    page.mouse.wheel(0, 100)
    page.wait_for_function("() => scrollY > 0")
    assert shown_observation(page)["sepal_width"] == 1.6


def test_page_follows_training_promotion_and_rollback(page, serve, examples):
    visit(page, serve(examples).url, "diabetes")
    chosen = page.locator("#version :checked")
    entry(page, "Glucose").fill("150")
    examples.run("promote", "diabetes@2")
    expect(chosen).to_have_text("2 · production")
    expect(page.locator("#curl")).to_contain_text("diabetes@2")
    expect(entry(page, "Glucose")).to_be_focused()
    choose_file(page, "one.csv", pd.DataFrame([shown_observation(page)]).to_csv().encode())
    expect(page.locator("#scored")).to_contain_text("Scored by diabetes@2")
    examples.run("rollback", "diabetes")
    examples.train("birds", *birds(), "--method", "plain")
    expect(chosen).to_have_text("1 · production")
    expect(page.locator("#scored")).to_be_empty()
    expect(page.get_by_label("Model")).to_contain_text("birds")


def test_answer_is_dimmed_while_it_is_late_and_gone_with_its_model(page, server):
    visit(page, server.url, "iris")
    entry(page, "petal_length").fill("43")
    note = field(page, "petal_length").get_by_text("Outlier")
    expect(note).to_have_css("opacity", "1")
    held = []
    page.route("**/explain", lambda route: held.append(route))
    with page.expect_request("**/explain"):
        entry(page, "petal_length").fill("4.4")
    for part in (
        note,
        *map(page.locator, ("#prediction", "#outlier", "#probabilities", "#pushes")),
    ):
        expect(part).to_have_css("opacity", DIMMED)
    with page.expect_request("**/birds@1/explain"):
        page.get_by_label("Model").select_option("birds")
    with page.expect_response("**/iris@1/explain"):
        held[0].continue_()
    expect(entry(page, "beak")).to_be_visible()
    expect(page.locator("#answer .answered:visible")).to_have_count(0)
    assert "versicolor" not in page.inner_text("main")
    held[-1].continue_()
    expect(page.locator("#prediction")).to_have_text("tern")


def test_all_is_dimmed_while_another_model_loads(page, server):
    visit(page, server.url, "iris")
    page.route("**/params", lambda route: None)  # it is never answered
    page.get_by_label("Model").select_option("birds")
    expect(page.locator("#workspace")).to_have_css("opacity", DIMMED)
    expect(page.locator("#report")).to_be_hidden()


def test_empty_field_leaves_no_answer_and_no_command(page, server):
    visit(page, server.url, "iris")
    entry(page, "petal_width").fill("")
    expect(page.locator("#no-answer")).to_have_text("No answer until petal_width is corrected.")
    expect(page.locator("#prediction")).to_have_css("opacity", DIMMED)
    expect(page.locator("#curl")).not_to_contain_text("curl")
    expect(page.get_by_role("button", name="Copy")).to_be_disabled()


def test_failed_answer_is_said_and_asked_for_again(page, server, refusals):
    refusals.append(503)
    visit(page, server.url, "iris")
    page.route("**/explain", lambda route: route.fulfill(status=503, json={"detail": "Busy."}))
    entry(page, "petal_length").fill("7")
    expect(page.locator("#no-answer")).to_have_text("Busy.")
    expect(page.locator("#prediction")).to_have_css("opacity", DIMMED)
    page.unroute("**/explain")
    expect(page.locator("#prediction")).to_have_text("virginica")


def test_answer_goes_when_the_key_stops_working(page, keyed, refusals):
    refusals.append(401)
    page.goto(keyed.url)
    for key in ("   ", "sésame"):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("#key-problem")).to_contain_text("Enter the key")
    page.get_by_label("API key").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.locator("#prediction")).to_have_text("versicolor")
    page.route("**/models", lambda route: route.continue_(headers={"x-api-key": "revoked"}))
    expect(page.locator("#key-problem")).to_have_text("That key was not accepted.")
    expect(page.locator("#workspace")).to_be_hidden()


def test_address_that_is_no_reference_gets_a_plain_message(page, server, refusals):
    refusals += [404, 422]
    page.goto(f"{server.url}/#100%")
    expect(page.locator("#failure")).to_contain_text("'100%'")


def test_what_was_typed_stays_when_the_version_changes(page, server):
    visit(page, server.url, "diabetes@1")
    entry(page, "Glucose").fill("150,5")
    entry(page, "BMI not measured").check()
    before = shown_observation(page)
    page.get_by_label("Version").select_option("2")
    expect(page.locator("#curl")).to_contain_text("diabetes@2")
    expect(entry(page, "Glucose")).to_have_value("150,5")
    expect(entry(page, "BMI not measured")).to_be_checked()
    assert shown_observation(page) == before


def test_usual_value_in_an_unusual_combination_is_called_so(page, server):
    visit(page, server.url, "iris")
    entry(page, "petal_width").fill("0.2")
    expect(field(page, "petal_width")).to_contain_text("suits setosa, but its combination")
    expect(page.locator("#outlier")).to_contain_text("an unusual combination")
    entry(page, "petal_width").fill("20")
    expect(field(page, "petal_width")).to_contain_text("far from those of every class")
    expect(page.locator("#outlier")).to_contain_text("far from every class in petal_width")


def test_target_is_named_and_so_are_the_reports_warnings(page, server):
    visit(page, server.url, "numbered")
    expect(page.locator("#target")).to_have_text("Prediction of y")
    expect(page.locator("#legend li")).to_have_text(["y = 0", "y = 1"])
    expect(page.locator("#because")).to_contain_text("for y = ")
    page.get_by_label("Model").select_option("iris")
    expect(page.locator("#findings")).to_contain_text("Correlated features")
    expect(page.locator("#findings")).not_to_contain_text("Better than guessing")


def test_workbook_is_scored_and_a_files_error_names_it_and_no_flag(page, server, refusals):
    refusals.append(422)
    visit(page, server.url, "iris")
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as sheets:
        pd.DataFrame().to_excel(sheets, sheet_name="Cover")
        pd.DataFrame([SETOSA]).to_excel(sheets, sheet_name="Flowers")
    with page.expect_download() as download:
        choose_file(page, "flowers.xlsx", book.getvalue())
    assert pd.read_csv(download.value.path())["prediction"].tolist() == ["setosa"]
    expect(page.locator("#scored")).to_contain_text("Read the sheet 'Flowers'.")
    choose_file(page, "birds.csv", b"beak,wing\n1,2\n")
    expect(page.locator("#scored")).to_contain_text("birds.csv has no column 'sepal_length'")
    expect(page.locator("#scored")).not_to_contain_text("--")
