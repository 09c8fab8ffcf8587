import pytest
from playwright.sync_api import expect, sync_playwright

from alto_core.storage.store import Store
from tests.servers import Server, launch_chromium

# Workers run at low priority, so a fit can take many times as long beside another test's process.
# Speed is measured by the benchmarks.
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Open a page in a browser of its own. Script errors and outside requests fail the test."""
    contexts, faults = [], []

    def open_page(width=1440, height=900):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
        local = ("http://127.0.0.1:", "data:", "blob:", "file:")
        page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults, "\n".join(map(str, dict.fromkeys(faults)))


@pytest.fixture
def page(new_page):
    page, errors = new_page(), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    assert errors == []


@pytest.fixture
def analysis_url(server, study, add_analysis):
    """The address of a fresh, fitted analysis of the small study."""
    return f"{server.url}a/{add_analysis(Store(server.data_dir), study).id}"
