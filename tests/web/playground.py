"""Finding one's way around the playground."""

import json
import re

from playwright.sync_api import expect

NUMBERS = {"0,2": 0.2, " 1.5 ": 1.5, "-,5": -0.5, "0,125": 0.125, "2e1": 20}
NO_NUMBERS = dict.fromkeys(("6x3", "1,2,3", "1 2", "0x10", "1e999"), "Enter a number") | {
    "1,250": "Write 1250 or 1.250"
}


def visit(page, url, reference=""):
    page.goto(f"{url}/#{reference}")
    expect(page.locator("#drift-status")).not_to_be_empty()
    settle(page)


def settle(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def entry(page, name):
    return page.get_by_label(name, exact=True)


def field(page, name):
    return page.locator(".field").filter(has=entry(page, name))


def shown_observation(page):
    return observation_in(page.inner_text("#curl"))


def observation_in(command):
    return json.loads(re.search(r"-d '(.*)'", command)[1])["observation"]
