import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.components import system
from tests.web.site import Site

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def browser():
    executable = system("chromium")
    expect.set_options(timeout=60_000)  # The limit only stops a broken test from hanging.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=_QUIET)


@pytest.fixture
def page(browser):
    """Fails the test if the page's own script does."""
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        made, errors = context.new_page(), []
        made.on("pageerror", lambda error: errors.append(error))
        yield made
    assert errors == []


@pytest.fixture
def site(bench):
    return Site(bench)
