import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.driving import answer, shown_row

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}


def violations(page):
    found = Axe().run(page, options=WCAG).response["violations"]
    return {f"{rule['id']}: {node['html'][:200]}" for rule in found for node in rule["nodes"]}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_pages_meet_wcag(review, server, scheme):
    review.emulate_media(color_scheme=scheme)
    answer(review, "a")
    review.fill("#search", "web")
    review.wait_for_selector("#selection-text strong")
    review.click("#settings summary")
    found = violations(review)
    review.get_by_role("button", name="Rules", exact=True).click()
    review.wait_for_selector(".entry")
    found |= violations(review)
    address = review.url
    for url, mark in [
        (f"{address}/data", "#columns table"),
        (f"{address}/compare", "text=Use this one"),
        (server.url, "#past-reviews li"),
    ]:
        review.goto(url)
        review.wait_for_selector(mark)
        found |= violations(review)
    assert not found, "\n".join(sorted(found))


def test_a_group_can_be_answered_without_a_pointer(review):
    def tab_to(selector):
        for _ in range(80):
            review.keyboard.press("Tab")
            if review.evaluate("s => document.activeElement.matches(s)", selector):
                outline = "getComputedStyle(document.activeElement).outlineStyle"
                assert review.evaluate(outline) != "none"
                return review.keyboard.press("Enter")
        return pytest.fail(f"Tab never reaches {selector}")

    first = shown_row(review)
    review.keyboard.press("d")
    expect(review.locator("#candidate")).not_to_have_attribute("data-row", str(first))
    tab_to("#drawer .tabs > :nth-child(3)")
    review.wait_for_selector(".entry")
    tab_to(".entry")
    review.wait_for_selector("#selection-text strong")
    tab_to("[data-action=all-normal]")
    expect(review.locator("#label-count")).not_to_have_text("0 labels saved")


def test_a_tablet_needs_no_sideways_scrolling(review):
    for width, height in [(1024, 768), (768, 1024)]:
        review.set_viewport_size({"width": width, "height": height})
        expect(review.locator(".answers")).to_be_in_viewport(ratio=0.99)
        expect(review.locator("#theme")).to_be_in_viewport(ratio=0.99)
        assert review.evaluate("document.documentElement.scrollWidth <= innerWidth")
        review.click("#settings summary")
        expect(review.locator("#settings .sheet")).to_be_in_viewport(ratio=0.99)
        review.keyboard.press("Escape")
