"""The playground on each screen, and for those who cannot see it."""

import pytest

from tests.web.checks import SCREENS, assert_accessible, assert_fits
from tests.web.playground import visit


@pytest.mark.parametrize("screen", SCREENS)
def test_nothing_is_covered_or_off_the_side(page, server, screen):
    visit(page, server.url, "birds")
    assert_fits(page, screen)


def test_axe_finds_nothing_serious(page, server):
    visit(page, server.url, "birds")
    assert_accessible(page)
