"""The report can be read whole: on any screen, on paper, and with any names."""

import re
import shutil
import subprocess
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import Registry
from tests.web.checks import SCREENS, assert_accessible, assert_fits
from tests.web.report.browsing import chart, open_report, ticks, traces

FEATURES = [f"customer_average_monthly_spend_over_the_last_{n}_months" for n in ("six", "ten")]
CLASSES = [
    *(f"非常に満足している長期契約のお客様（{side}日本エリア）" for side in "東西"),
    *(f"{'Cancelled within ninety days of a rise in price, ' * 2}by {n}" for n in ("post", "call")),
]
A4_WIDTH, MARGIN = 595, 33  # in points

# Whatever a chart writes outside its own box is cut off, or lies over its neighbour.
SPILLED = """() => [...document.querySelectorAll(".chart text")].filter(text => {
    const [own, box] = [text, text.closest(".chart")].map(each => each.getBoundingClientRect());
    return own.width && (own.left < box.left - 1 || own.right > box.right + 1);
}).length === 0"""
# The charts' words while they are on paper, taken before the page draws them for the screen again.
KEEP_PRINTED = """addEventListener("afterprint", () => {
    window.printed = [...document.querySelectorAll(".chart")].map(chart =>
        [...chart.querySelectorAll("text")]
            .filter(text => text.checkVisibility({opacityProperty: true}))
            .map(text => text.textContent).join("")
    );
})"""
IS_ON_TOP = """cell => {
    const {x, y, width, height} = cell.getBoundingClientRect();
    return cell.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    registry, random = Registry(tmp_path_factory.mktemp("r") / "models"), np.random.default_rng(0)
    rows = [
        [*random.normal(at % 4, size=2), CLASSES[(at + at // 80) % 4], CLASSES[at % 4]]
        for at in range(120)
    ]
    header = [*FEATURES, "plan", "顧客区分"]
    registry.train("long", header, rows, "--method", "plain")
    registry.train("two", header, [row for row in rows if row[-1] in CLASSES[1:3]])
    rows = [[*random.normal([at % 6, at % 30 // 6], 0.4), f"kind{at % 30:02}"] for at in range(900)]
    registry.train("many", ["across", "up", "kind"], rows, "--method", "plain")
    return registry


@pytest.mark.parametrize("name", ["long", "two", "many"])
def test_it_fits_each_screen_and_is_accessible(page, awkward, name):
    open_report(page, awkward, name)
    for screen in SCREENS:
        assert_fits(page, screen)
        page.wait_for_function(SPILLED)
        assert page.locator(".scores .scroll").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert_accessible(page)


def test_long_names_stay_distinct_and_can_be_read_in_full(page, awkward):
    page.set_viewport_size(SCREENS["phone"])
    open_report(page, awkward, "long")
    assert sorted(ticks(chart(page, "Feature importance"), "y")) == [*FEATURES, "plan"]
    bars = chart(page, "Categories by class: plan")
    labels, notes = ticks(bars, "y"), bars.locator("~ .note").all_text_contents()
    assert labels[2:] == CLASSES[:2]
    assert [each[:3] for each in labels[:2]] == ["[1]", "[2]"]
    assert notes == [f"[1] {CLASSES[3]}", f"[2] {CLASSES[2]}"]
    matrix = page.get_by_role("region", name="Confusion matrix")
    assert matrix.evaluate("e => e.scrollWidth <= e.clientWidth")
    for name in CLASSES:
        expect(matrix.get_by_role("rowheader", name=name)).to_be_visible()


def test_thirty_classes_keep_their_names_in_view_and_every_region_is_explained(page, awkward):
    page.set_viewport_size(SCREENS["phone"])
    open_report(page, awkward, "many")
    matrix = page.get_by_role("region", name="Confusion matrix")
    matrix.scroll_into_view_if_needed()
    matrix.evaluate("e => e.scrollTo(e.scrollWidth, e.scrollHeight)")
    for role in ("rowheader", "columnheader"):
        assert matrix.get_by_role(role, name="kind29").evaluate(IS_ON_TOP)
    regions = traces(chart(page, "up against across: decision regions"))
    assert (np.max([each["z"] for each in regions.values()], axis=0) >= 0).all()
    expect(page.get_by_text("any of the 20 other classes")).to_be_visible()


def read(file, mode):
    return subprocess.check_output(["pdftotext", mode, file, "-"], encoding="utf-8")


def sheets(file):
    """Return the boxes of each sheet's words, as (left, top, right, bottom)."""
    word = r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">'
    return [
        [tuple(map(float, box)) for box in re.findall(word, sheet)]
        for sheet in read(file, "-bbox").split("<page")[1:]
    ]


def overlap(one, other):
    """Return the shorter side of the rectangle that two boxes share."""
    return min(min(one[at + 2], other[at + 2]) - max(one[at], other[at]) for at in (0, 1))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="reading the PDF needs `pdftotext`")
@pytest.mark.parametrize("screen", ["laptop", "phone"])
def test_the_printed_sheets_hold_every_chart_and_column_whole(page, awkward, tmp_path, screen):
    page.set_viewport_size(SCREENS[screen])
    page.add_init_script(KEEP_PRINTED)
    charts = open_report(page, awkward, "many")
    file = tmp_path / "many.pdf"
    page.pdf(path=file, format="A4")

    for words in sheets(file):
        assert all(left > MARGIN and right < A4_WIDTH - MARGIN for left, _, right, _ in words)
        assert not [pair for pair in combinations(words, 2) if overlap(*pair) > 4]
    letters = Counter("".join(each.split()) for each in page.evaluate("printed"))
    assert letters.total() == charts
    texts = ["".join(sheet.split()) for sheet in read(file, "-raw").split("\f")]
    assert [own for own, n in letters.items() if sum(text.count(own) for text in texts) < n] == []
    lines = read(file, "-layout")
    scores = awkward.version("many").artifact.metrics.held_out
    for at, row in enumerate(scores.confusion):
        cells = [f"kind{at:02}", *row, f"{scores.recall[at]:.1%}", f"{scores.precision[at]:.1%}"]
        assert re.search(" +".join(map(str, cells)), lines)
    assert_fits(page, screen)
