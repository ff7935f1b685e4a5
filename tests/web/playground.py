"""Finding one's way around the playground."""

import json
import re

from playwright.sync_api import expect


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
    return json.loads(re.search(r"-d '(.*)'", page.inner_text("#curl"))[1])["observation"]
