"""Two accounts on one review, behind a URL prefix."""

import pytest
from playwright.sync_api import expect

from benchmarks.driving import Server, answer, exported, new_page, shown_row
from oddsift.store.accounts import Accounts
from oddsift.store.home import Home

PASSWORD = "a long password"
LINKS = "[...document.links].map(link => link.href)"


@pytest.fixture
def server(browser, tmp_path):
    for name in ("first", "second"):
        Accounts(Home(tmp_path / "home").engine).add(name, PASSWORD)
    with Server(tmp_path / "home", "--login", ODDSIFT_URL_PREFIX="/tools/odd") as running:
        yield running


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_selector(".top-bar")


def test_two_analysts_share_a_review_under_a_prefix(browser, server, payments_csv):
    first, second, strays = new_page(browser), new_page(browser), []
    ours = (server.first_page, "blob:", "data:")
    for page in (first, second):
        page.on("request", lambda sent: sent.url.startswith(ours) or strays.append(sent.url))
        page.on("pageerror", strays.append)
    first.goto(server.first_page)
    sign_in(first, "first")
    first.set_input_files("#upload", payments_csv)
    row = shown_row(first)
    second.goto(first.url)
    sign_in(second, "second")
    expect(second.locator("main")).to_contain_text("does not exist")

    first.click("#sharing summary")
    first.click("#members")
    first.get_by_role("option", name="second").click()
    expect(first.locator("#sharing-state")).to_have_text("Shared")
    first.reload()
    second.reload()
    assert shown_row(second) != shown_row(first) == row
    answer(first, "a")
    expect(first.locator("#label-count")).to_contain_text("1 label")
    second.goto(f"{first.url}?row={row}")
    expect(second.locator("#candidate")).to_contain_text("first said anomaly")
    answer(second, "n")
    second.click("#disputed button")
    expect(second.locator(".opinions")).to_contain_text("first: anomalyYou: normal")
    assert exported(second).oddsift_label[row] == "normal"

    # An answer that the server never got waits for its own account.
    second.route("**/answers", lambda route: route.abort())
    second.click("#advice [data-pick]")
    second.keyboard.press("z")
    second.click("#account summary")
    second.get_by_role("button", name="Sign out").click()
    second.wait_for_selector("[name=password]")
    second.unroute("**/answers")
    for name, label in (("first", "normal"), ("second", "anomaly")):
        second.context.clear_cookies()
        second.goto(first.url)
        sign_in(second, name)
        shown_row(second)
        assert exported(second).oddsift_label[row] == label

    for tab in first.locator(".tabs a").evaluate_all("links => links.map(link => link.href)"):
        first.goto(tab)
        first.wait_for_selector(".tabs")
        strays += [each for each in first.evaluate(LINKS) if not each.startswith(ours)]
    assert strays == []
    assert "Traceback" not in server.log
