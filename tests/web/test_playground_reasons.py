"""How the playground accounts for an answer: under a rule, and with terms beside the bells."""

import math
import re
from statistics import NormalDist

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import table_of, twisted
from tests.web.playground import entry, field, settle, shown_observation, visit
from tests.web.tables import rare_illness

CELLS = """rows => rows.map(row => [...row.cells].map(cell => cell.firstChild.textContent))"""


def steps(page):
    """Open the table of steps, and return each row's cells by its heading."""
    page.get_by_text("Work it out by hand").click()
    expect(page.locator("#steps tfoot")).to_be_visible()
    rows = page.locator("#steps tr").evaluate_all(CELLS)
    return {heading: cells for heading, *cells in rows}


def assert_terms_add_up(table):
    rows = list(table.values())[1 : list(table).index("Score") + 1]
    *terms, score = np.array(rows, dtype=float)
    assert np.sum(terms, axis=0) == pytest.approx(score, rel=2e-3, abs=2e-3)


def test_threshold_may_pick_the_less_likely_class_and_says_so(page, serve, registry):
    registry.train("rare", *rare_illness(), "--threshold", "0.1", "--unsure-below", "0.9")
    server = serve(registry)
    visit(page, server.url)
    expect(page.locator("#rule")).to_have_text(
        "Threshold: predicts “<i>ill</i>” from 10% up. Unsure if no class reaches 90%."
    )
    expect(page.locator("#prediction")).to_have_text("well")
    expect(page.locator("#overruled:visible, #unsure:visible, #balance:visible")).to_have_count(0)

    entry(page, "x").fill("1.6")
    ill, well = server.ask("rare", [1.6])["probabilities"].values()
    expect(page.locator("#prediction")).to_have_text("<i>ill</i>")
    expect(page.locator("#confidence")).to_have_text(f"{ill:.1%}")
    expect(page.locator("#overruled")).to_contain_text(f"likeliest class is well, at {well:.1%}")
    expect(page.locator("#balance")).to_contain_text(f"×{well / ill:.2g} for well")
    expect(page.locator("#unsure")).to_be_visible()
    table = steps(page)
    assert (table["Threshold"], table["Prediction"]) == (["0.1", ""], ["✓", ""])
    assert page.locator("main i").count() == 0


def test_costly_class_stays_in_sight_though_it_is_the_least_likely(page, serve, registry):
    random = np.random.default_rng(0)
    rows = [[random.normal(at % 9, 3), f"c{at % 9}"] for at in range(900)]
    registry.train("many", ["x", "y"], rows, "--method", "plain", "--cost", "c8=1000")
    server = serve(registry)
    visit(page, server.url)
    entry(page, "x").fill("0")
    share = server.ask("many", [0])["probabilities"]["c8"]
    expect(page.locator("#confidence")).to_have_text(f"{share:.1%}")
    expect(page.locator("#rule")).to_contain_text("Missing “c8” costs 1000, any other 1.")
    expect(page.locator("#probabilities .label").first).to_have_text("c8")
    table = steps(page)
    assert (table["Term"][-1], table["Prediction"][-1]) == ("c8", "✓")
    assert float(table["Probability × cost"][-1]) == pytest.approx(1000 * share, rel=1e-3)


def test_joint_bell_is_shared_out_among_the_features(page, serve, registry):
    registry.train("twisted", *table_of(*twisted()))
    server = serve(registry)
    visit(page, server.url)
    expect(page.locator("#rule")).to_be_hidden()
    entry(page, "x0").fill("65")
    entry(page, "x1").fill("35")
    entry(page, "x3 not measured").check()
    expect(field(page, "x3")).to_contain_text("Left out of the answer")
    expect(page.locator("#pushes")).to_contain_text("with the others ×")
    expect(page.locator("#joint-why")).to_be_visible()
    assert 0 in [each["weight"] for each in server.get("/model/twisted/params").json()["features"]]
    expect(page.locator("#fields")).not_to_contain_text("no weight")
    table = steps(page)
    assert [heading[:2] for heading in table if "together" in heading] == ["x0", "x1", "x2"]
    assert_terms_add_up(table)


def test_a_gap_that_is_evidence_has_its_own_step(page, serve, registry):
    random = np.random.default_rng(0)
    rows = [
        [None if random.random() < 0.1 + at % 2 * 0.6 else random.normal(), random.normal(at % 2)]
        for at in range(400)
    ]
    registry.train("gaps", ["age", "x", "y"], [[*r, "ab"[at % 2]] for at, r in enumerate(rows)])
    server = serve(registry)
    visit(page, server.url)
    expect(page.locator("#pushes")).to_contain_text("being measured ×")
    entry(page, "age not measured").check()
    expect(field(page, "age")).to_contain_text("for b (not being measured is evidence)")
    expect(page.locator("#pushes")).to_contain_text("not measured ×")
    table, term = steps(page), server.get("/model/gaps/params").json()["features"][0]["missingness"]
    [cells] = [cells for heading, cells in table.items() if "That age is not" in heading]
    expected = [term["weight"] * math.log(rate) for rate in term["rates"]]
    assert list(map(float, cells)) == pytest.approx(expected, rel=1e-3)
    expect(page.locator("#steps")).to_contain_text(f"frequency {term['rates'][1]:.4g}")
    assert_terms_add_up(table)


def test_each_term_can_be_worked_out_from_the_figures_beside_it(page, serve, registry):
    random = np.random.default_rng(0)
    rows = [
        [2007.3 + random.normal(at % 2, 0.5), *random.poisson([3, 3 + 4 * (at % 2)]), at % 2]
        for at in range(300)
    ]
    registry.train("m", ["year", "hello", "money", "y"], rows, "--counts", "hello,money")
    visit(page, serve(registry).url)
    entry(page, "year").fill("2007.9")
    entry(page, "money").fill("4")
    settle(page)
    table = steps(page)

    def figures(name):
        """Return a row's weight, and its first class's term and working."""
        [heading] = [each for each in table if each.startswith(name)]
        row = page.locator("#steps tr", has_text=heading)
        working = re.findall(r"-?\d[\d.e+-]*", row.locator("td .note").first.inner_text())
        weight = heading.partition("weight ")[2] or 1
        return map(float, [weight, table[heading][0], *working])

    _, term, prior, bias = figures("Log prior")
    assert bias and term == pytest.approx(math.log(prior) + bias, abs=1e-3)
    expect(page.locator("#pushes")).to_contain_text("prior and bias")
    weight, term, mean, deviation, density = figures("year =")
    assert density == pytest.approx(NormalDist(mean, deviation).pdf(2007.9), rel=0.01)
    assert term == pytest.approx(weight * math.log(density), rel=0.01)
    weight, term, frequency, power = figures("money =")
    assert term == pytest.approx(weight * math.log(frequency**power), rel=0.01)


def test_outlier_warning_knows_which_features_have_no_weight(page, serve, registry):
    random = np.random.default_rng(0)
    signal = random.normal(np.arange(300) % 2 * 3)
    rows = [[x, x + random.normal(), x + random.normal(), at % 2] for at, x in enumerate(signal)]
    registry.train("echo", ["x", "echo", "again", "y"], rows, "--method", "naive")
    weights = {f.name: f.term.weight for f in registry.version("echo").artifact.model.features}
    idle, warning = min(weights, key=weights.get), page.locator("#outlier")
    visit(page, serve(registry).url)
    usual = shown_observation(page)[idle]
    entry(page, idle).fill("500")
    expect(warning).to_contain_text(f"in {idle}. That has no weight, so it does not change")
    entry(page, "x").fill("500")
    expect(warning).to_contain_text("Do not trust this answer")
    entry(page, idle).fill(str(usual))
    for name in filter(weights.get, weights):
        entry(page, f"{name} not measured").check()
    expect(warning).to_contain_text("nothing that the model gives weight to was measured")
