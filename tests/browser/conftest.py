import pytest

from tests.browser.support import Visitor, chromium


# Playwright keeps an event loop running, which Django's and asyncio's tests can't share: stop it with this package.
@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """`visit(server, path)` returns a new tab, signed in as the admin. An error in any page fails the test."""
    visitor = Visitor(browser)
    yield visitor.visit
    visitor.close()
    assert visitor.errors == []
