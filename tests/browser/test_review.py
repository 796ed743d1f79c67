import re

import pytest
from playwright.sync_api import expect
from scipy.io import loadmat

from benchmarks.driving import answer, choose, exported, shown_row, upload

# Notes which row is in the page at each key press, before any of our handlers runs.
WITNESS = """window.seen = [];
addEventListener("keydown", (e) => seen.push([candidate.dataset.row ?? null, e.key]), true);"""


def saved(page, count):
    expect(page.locator("#label-count")).to_have_text(re.compile(f"^{count} label"))


def labels_in(page):
    return exported(page)["oddsift_label"].dropna().to_dict()


def test_vowels_from_upload_to_export(page, server, shared_data):
    truth = loadmat(shared_data / "vowels.mat")["y"].ravel()
    upload(page, server, shared_data / "vowels.mat")
    saved(page, 0)
    for _ in range(100):
        answer(page, "a" if truth[shown_row(page)] else "n")
    saved(page, 100)
    page.click("#play")
    expect(page.locator("#replay-position")).to_contain_text("of 1,456")
    table = exported(page)
    assert len(table) == 1456
    assert table.loc[table["oddsift_label"] == "anomaly", "y"].sum() >= 45


def test_keys_buttons_and_undo(review):
    first = shown_row(review)
    answer(review, "a")
    second = shown_row(review)
    answer(review, "u")
    review.keyboard.press("z")
    expect(review.locator("#candidate")).to_have_attribute("data-row", str(second))
    review.click("[data-action=normal]")
    saved(review, 2)
    review.reload()
    saved(review, 2)
    assert labels_in(review) == {first: "anomaly", second: "normal"}
    review.goto(f"{review.url}?row=77")
    assert shown_row(review) == 77
    review.keyboard.press("?")
    expect(review.locator("#help")).to_be_visible()


@pytest.mark.parametrize("victim", ["nobody", "worker", "server"])
def test_rapid_keys_and_a_kill_lose_no_label(review, server, victim):
    review.evaluate(WITNESS)
    for press in range(30):
        review.keyboard.press("an"[press % 3 > 0], delay=20)
        if press == 12 and victim == "worker":
            server.workers[0].kill()
        elif press == 12 and victim == "server":
            server.kill()
    words = {"a": "anomaly", "n": "normal"}
    expected = {int(row): words[key] for row, key in review.evaluate("seen") if row}
    if victim == "server":
        server.start()
        review.reload()
    saved(review, len(expected))
    review.wait_for_selector("#job", state="hidden")
    assert len(expected) > 15
    assert labels_in(review) == expected
    review.wait_for_timeout(600)
    review.complaints[:] = [
        text for text in review.complaints if victim == "nobody" or "failed" not in text.lower()
    ]


def test_the_map_and_the_table_choose_the_row(review):
    first = shown_row(review)
    ring = review.wait_for_selector("#map-current").bounding_box()
    place = ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2
    row = review.locator("#grid .ag-row[row-index='3']").first
    row.locator("[col-id=row]").click()
    expect(review.locator("#candidate")).to_have_attribute("data-row", row.get_attribute("row-id"))
    review.mouse.move(*place)
    expect(review.locator("#map-tip")).to_contain_text(f"Row {first + 1} · rank 1")
    review.mouse.click(*place)
    expect(review.locator("#candidate")).to_have_attribute("data-row", str(first))
    review.mouse.wheel(0, -300)
    review.wait_for_timeout(500)  # Plotly applies a scroll once it has stopped.
    review.click("#reset-zoom")
    expect(review.locator("#reset-zoom")).to_be_hidden()


def test_detector_settings_and_budget_keep_the_labels(review):
    answer(review, "a")
    before = exported(review)
    choose(review, "#detector", "Local outlier factor")
    review.click("#settings summary")
    review.get_by_role("textbox", name="Neighbours").fill("0")
    expect(review.locator("#job")).to_be_hidden()
    review.click("#apply-settings")
    expect(review.locator("#settings-error")).to_contain_text("at least 1")
    review.get_by_role("textbox", name="Neighbours").fill("35")
    review.click("#apply-settings")
    expect(review.locator("#apply-settings")).to_be_hidden()
    review.locator("#budget [role=slider]").press("ArrowRight")
    expect(review.locator("#map-caption")).to_contain_text("12 circled")
    after = exported(review)
    assert after["oddsift_flagged"].sum() == 12
    assert after["oddsift_label"].equals(before["oddsift_label"])
    assert not after["oddsift_score"].equals(before["oddsift_score"])


def test_labelling_goes_on_while_a_replay_plays(review):
    position = review.locator("#replay-position")
    review.click("#step")
    expect(position).to_have_text("Rows 1–300 of 600")
    review.click("#step")
    expect(position).to_have_text("Rows 2–301 of 600")
    choose(review, "#speed", "5 rows/s")
    review.click("#play")
    expect(position).not_to_have_text("Rows 2–301 of 600")
    answer(review, "n")
    row = shown_row(review)
    saved(review, 1)
    review.wait_for_timeout(1500)
    assert shown_row(review) == row
    review.click("#pause")
    expect(review.locator("#play")).to_be_visible()
    review.click("#stop")
    expect(position).to_have_text("")


def test_a_decision_needs_no_scrolling(review):
    for part in ("#map", "#candidate", ".answers", "#label-count", "#grid"):
        expect(review.locator(part)).to_be_in_viewport(ratio=0.99)
    assert review.evaluate("document.documentElement.scrollHeight <= innerHeight")
