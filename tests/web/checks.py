"""What every page is held to: it fits each screen, and axe-core finds nothing serious."""

from axe_playwright_python.sync_playwright import Axe

SCREENS = {
    "laptop": {"width": 1366, "height": 650},
    "desktop": {"width": 1280, "height": 800},
    "phone": {"width": 360, "height": 740},
}

# Each control is scrolled to the top and to the bottom of the window, where sticky parts lie.
COVERED = """() => {
    const controls = document.querySelectorAll("a[href], button, input, select, summary");
    const isCovered = (control, block) => {
        control.scrollIntoView({block, inline: "nearest", behavior: "instant"});
        const {x, y, width, height} = control.getClientRects()[0];
        return !control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    };
    return [...controls]
        .filter(control => control.checkVisibility({visibilityProperty: true}))
        .filter(control => isCovered(control, "start") || isCovered(control, "end"))
        .map(control => control.outerHTML.slice(0, 100));
}"""
# Charts take a moment to follow a new size.
FITS = "() => document.documentElement.scrollWidth <= document.documentElement.clientWidth"


def assert_fits(page, screen):
    """At one of `SCREENS`, the page does not scroll sideways and no control is covered."""
    page.set_viewport_size(SCREENS[screen])
    page.wait_for_function(FITS)
    covered = page.evaluate(COVERED)
    assert not covered, covered


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    serious = [
        (each["id"], node["html"])
        for each in violations
        for node in each["nodes"]
        if each["impact"] in ("serious", "critical")
    ]
    assert not serious, serious
