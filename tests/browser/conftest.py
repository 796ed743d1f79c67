import pytest
from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.driving import PATIENCE_MS, Server, launch, new_page, upload

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser(unavailable):
    with sync_playwright() as playwright:
        try:
            yield launch(playwright)
        except Error as error:
            unavailable(f"Chromium is not on PATH, and Playwright has none: {error.message[:200]}")


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server") / "home") as running:
        yield running


@pytest.fixture
def page(browser, server):
    """A page that must end with no script error and no request to another host."""
    page = new_page(browser)
    page.complaints = complaints = []
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
    ours = (server.url, "blob:", "data:")
    page.on("request", lambda sent: sent.url.startswith(ours) or complaints.append(sent.url))
    yield page
    page.context.close()
    assert complaints == []
    assert "Traceback" not in server.log


@pytest.fixture
def review(page, server, payments_csv):
    upload(page, server, payments_csv)
    return page
