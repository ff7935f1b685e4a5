"""/docs and /redoc in a browser, and the examples that they offer."""

import json
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support import SETOSA, birds, serving
from tests.web.checks import SCREENS

DOCS_OWN = re.compile("/openapi|/models$")


def operation(page, path):
    return page.locator(f'.opblock:has(.opblock-summary-path[data-path="{path}"])')


def try_out(page, path):
    """Send an operation's example as it stands, and return the response."""
    block = operation(page, path)
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    with page.expect_response(lambda response: not DOCS_OWN.search(response.url)) as answered:
        block.get_by_role("button", name="Execute").click()
    return answered.value


def authorise(page, key):
    page.get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").first.fill(key)
    page.locator(".auth-container button.authorize").first.click()


def test_examples_work_as_they_stand_behind_a_path_prefix(page, proxied):
    page.goto(f"{proxied}/docs")
    for path in (
        "/predict",
        "/model/{reference}/explain",
        "/model/{reference}/params",
        "/model/{reference}/curves",
        "/model/birds/predict_proba",
        "/model/odd/predict",
    ):
        response = try_out(page, path)
        assert (response.status, response.url.startswith(proxied)) == (200, True), path
    expect(operation(page, "/model/birds/predict_proba")).to_contain_text("Body Mass (g)")
    expect(operation(page, "/model/odd/predict")).to_contain_text("<b>x</b>")


def test_trying_out_is_no_traffic_but_its_curl_command_would_be(page, serve, examples):
    server = serve(examples)
    page.goto(f"{server.url}/docs")
    assert try_out(page, "/model/iris/predict").status == 200
    expect(page.locator(".curl-command")).to_contain_text("sepal_length")
    assert "trial" not in page.inner_text(".curl-command").lower()
    server.post("/model/iris/predict", json={"observations": [SETOSA] * 2})
    assert server.get("/model/iris/drift").json()["rows"] == 2


def test_models_appear_once_authorised_and_go_on_logout(page, keyed):
    page.goto(f"{keyed.url}/docs")
    expect(operation(page, "/predict")).to_be_visible()
    assert "sepal_length" not in page.content()
    authorise(page, "sesame")
    expect(operation(page, "/model/iris/predict")).to_be_visible()
    page.locator(".close-modal").click()
    assert try_out(page, "/model/iris/predict").json()["prediction"] == "versicolor"
    assert try_out(page, "/model/{reference}/predict").status == 200
    assert try_out(page, "/predict").status == 200
    expect(operation(page, "/predict").locator(".curl-command")).to_contain_text("Bearer sesame")
    page.locator(".auth-wrapper .authorize").click()
    page.get_by_role("button", name="Remove authorization").click()
    expect(operation(page, "/model/iris/predict")).to_have_count(0)
    expect(page.locator(".info")).to_contain_text("The models are hidden until you give a key")
    assert not re.search("sesame|versicolor", page.content())
    page.get_by_role("button", name="Authorize").click()
    expect(page.locator(".auth-container input").first).to_have_value("")


def test_wrong_key_is_said_to_be_refused(page, keyed, refusals):
    refusals.append(401)
    page.goto(f"{keyed.url}/docs")
    authorise(page, "barley")
    expect(page.locator(".auth-container").first).to_contain_text("That key was refused.")
    expect(page.locator(".modal-ux")).not_to_contain_text("Authorized")


def test_examples_can_be_picked_for_each_model(page, keyed):
    page.goto(f"{keyed.url}/docs")
    authorise(page, "sesame")
    expect(operation(page, "/model/iris/predict")).to_be_visible()
    page.locator(".close-modal").click()
    page.get_by_label("Examples for the model").select_option("birds")
    assert try_out(page, "/v2/models/{name}/infer").json()["model_name"] == "birds"
    assert try_out(page, "/model/{reference}/predict").json()["model"] == "birds"


def test_redoc_shows_real_names_behind_a_path_prefix(page, proxied):
    page.goto(f"{proxied}/redoc")
    expect(page.get_by_role("heading", name="Model odd")).to_be_visible()
    expect(page.locator("body")).to_contain_text("sepal_length")
    expect(page.locator("body")).to_contain_text("<b>x</b>")
    expect(page.locator("body")).to_contain_text(f"{proxied}/model/iris/predict")


def test_redoc_uses_the_key_that_the_playground_was_given(page, keyed, refusals):
    refusals.append(401)
    page.goto(keyed.url)
    page.get_by_label("API key").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.locator("#prediction")).to_have_text("versicolor")
    page.goto(f"{keyed.url}/redoc")
    expect(page.get_by_role("heading", name="Model iris")).to_be_visible()


def test_long_names_wrap_beside_the_sample_in_redoc(page, serve, registry):
    header, rows = birds()
    registry.train("long", ["beak_" * 30, "a wing " * 20, *header[2:]], rows, "--method", "plain")
    page.set_viewport_size(SCREENS["laptop"])
    page.goto(f"{serve(registry).url}/redoc")
    section = page.locator("[id^='tag/Model-long/operation/']").first
    section.get_by_role("button", name="expand observation").click()
    expect(section.locator("td[kind=field]", has_text="beak_beak")).to_be_visible()
    sample = section.get_by_role("heading", name="Request samples").bounding_box()
    ends = "all => all.map(each => each.getBoundingClientRect().right)"
    assert max(section.locator("td, td *").evaluate_all(ends)) <= sample["x"]


def example_requests(document):
    for path, operations in document["paths"].items():
        for method, described in operations.items():
            parts = {p["name"]: p["example"] for p in described.get("parameters", ())}
            query = {name: part for name, part in parts.items() if f"{{{name}}}" not in path}
            url = f"{path.format(**parts)}?{urlencode(query, doseq=True)}".rstrip("?")
            if "requestBody" not in described:
                yield method, url, None, {}
            for kind, content in described.get("requestBody", {}).get("content", {}).items():
                values = [each["value"] for each in content.get("examples", {}).values()]
                for value in values or [content["example"]]:
                    yield method, url, json.dumps(value), {"content-type": kind}


def test_every_example_works_in_a_registry_without_iris(registry):
    registry.train("birds", *birds(), "--method", "plain")
    with serving(registry.path) as server:
        requests = list(example_requests(server.get("/openapi.json").json()))
        for method, url, body, headers in requests:
            reply = server.request(method, url, content=body, headers=headers)
            assert reply.status_code == 200, (url, reply.text)
    assert len(requests) > 20


def test_every_example_works_for_a_picked_model_and_no_other_is_added(server):
    usual, picked = (server.get(f"/openapi.json?example={name}") for name in ("", "diabetes@2"))
    for method, url, body, headers in example_requests(picked.json()):
        reply = server.request(method, url, content=body, headers=headers)
        assert reply.status_code == 200, (url, reply.text)
    assert "Glucose" in str(picked.json()["paths"]["/v2/models/{name}/infer"])
    assert "Glucose" not in str(usual.json()["paths"]["/v2/models/{name}/infer"])
