"""The playground in Firefox, for a user whose language writes decimal commas."""

import shutil

import pytest

from tests.support import SETOSA, wait_until
from tests.web.firefox import ARROW_RIGHT, PATIENCE_SECONDS, german_firefox
from tests.web.playground import NO_NUMBERS, NUMBERS, observation_in


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("the Firefox tests need `firefox-esr` on PATH")
    with german_firefox(program, tmp_path_factory.mktemp("profile")) as firefox:
        yield firefox


@pytest.fixture
def page(firefox, server):
    firefox.call("Navigate", url=server.url)
    assert firefox.call("ExecuteScript", script="return (0.2).toLocaleString()") == "0,2"
    wait_for(firefox, "#prediction", "versicolor")
    return firefox


def wait_for(page, selector, text):
    wait_until(lambda: text in page.text(selector), PATIENCE_SECONDS)


def test_main_path(page):
    for name, value in SETOSA.items():
        page.retype(f"#field-{name}", str(value).replace(".", ","))
    wait_for(page, "#prediction", "setosa")
    assert observation_in(page.text("#curl")) == SETOSA
    page.on("[aria-label='sepal_length slider'][max]", "ElementSendKeys", text=ARROW_RIGHT)
    wait_for(page, "#curl", '"sepal_length":5.01,')
    assert page.on(".curves svg", "IsElementDisplayed")
    page.on("[aria-label='sepal_width not measured']", "ElementClick")
    page.on("summary", "ElementClick")
    wait_for(page, "#steps", "sepal_width not measured")
    page.on("#model [value=birds]", "ElementClick")
    wait_for(page, "#prediction", "tern")


def test_number_fields_never_misread(page):
    for typed, meant in NUMBERS.items():
        page.retype("#field-petal_width", typed)
        assert observation_in(page.text("#curl"))["petal_width"] == meant
    for typed, message in NO_NUMBERS.items():
        page.retype("#field-petal_width", typed)
        assert message in page.text(".field:has(#field-petal_width)")
        assert "observation" not in page.text("#curl")
