import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from benchmarks.driving import answer, exported, upload
from oddsift import Review


def compared(page):
    page.get_by_role("link", name="Compare").click()
    page.wait_for_selector("#compare[data-state=done]")


def open_tab(page, title, view):
    page.locator("#evidence .tabs").get_by_role("button", name=title).click()
    page.wait_for_selector(f"[data-view={view}]")


def download(page, name):
    with page.expect_download() as fetched:
        page.get_by_role("button", name=f"Download {name}").click()
    return fetched.value.path()


def test_from_upload_through_comparison_to_adoption(review, payments):
    for key in "an":
        answer(review, key)
    before = exported(review)
    compared(review)
    board = pd.read_csv(download(review, "the leaderboard")).set_index("detector")
    auc = roc_auc_score(payments["label"], Review("envelope").ingest(payments))
    assert board["roc_auc"]["envelope"] == pytest.approx(auc)
    row = review.locator("[data-detector=envelope]")
    expect(row).to_contain_text(f"{auc:.3f}")
    expect(review.locator("#verdict")).to_contain_text(board["title"].iloc[0])
    open_tab(review, "Accuracy", "accuracy")
    expect(review.locator("[aria-label=ROC] .scatterlayer .trace")).to_have_count(len(board) + 1)
    assert download(review, "ROC as an image").read_bytes().startswith(b"\x89PNG")

    row.get_by_role("button", name="Use this one").click()
    expect(row).to_contain_text("In use")
    review.get_by_role("link", name="Review", exact=True).click()
    expect(review.locator("#detector")).to_contain_text("Elliptic envelope")
    expect(review.locator("#label-count")).to_have_text("2 labels saved")
    after = exported(review)
    assert after["oddsift_label"].equals(before["oddsift_label"])
    assert not np.allclose(after["oddsift_score"], before["oddsift_score"])


def test_a_blind_round_and_a_disputed_row(page, server, payments, tmp_path):
    hostile = {"amount": "<b>amount</b>", "hour": "<img src=//example.invalid>"}
    payments[["amount", "hour"]].rename(columns=hostile).to_csv(tmp_path / "t.csv", index=False)
    upload(page, server, tmp_path / "t.csv")
    compared(page)
    expect(page.locator("[data-view=maps]")).to_contain_text("<b>amount</b>")
    open_tab(page, "Your answers", "answers")
    page.locator("#verdict").get_by_role("button", name="Start a blind round").click()
    rows = int(page.inner_text("#blind [role=status]").split()[0])
    for left in range(rows, 0, -1):
        expect(page.locator("#blind [role=status]")).to_have_text(f"{left} to go")
        row = int(page.get_attribute("#blind-row", "data-row"))
        page.keyboard.press("a" if row < 20 else "n")
    expect(page.locator("#board thead")).to_contain_text("Blind round")

    open_tab(page, "Agreement", "agreement")
    link = page.locator("#disputed a").first
    row = int(link.inner_text().split()[1]) - 1
    link.click()
    expect(page.locator("#candidate")).to_have_attribute("data-row", str(row))
    expect(page.locator("#label-count")).to_have_text(f"{rows} labels saved")


def test_a_shape_shows_boundaries_a_replay_and_learning_curves(page, server):
    page.goto(server.url)
    page.get_by_role("button", name="Moons").click()
    expect(page.locator("#verdict h2")).to_contain_text("Local outlier factor")
    expect(page.locator("[data-view=maps] .contourlayer .contour")).to_have_count(12)
    open_tab(page, "Over time", "timeline")
    page.get_by_role("button", name="Replay as a stream").click()
    expect(page.locator("[data-view=timeline] h3")).to_have_text("One replay, side by side")
    page.wait_for_selector("#compare[data-state=done]")

    open_tab(page, "Learning", "learning")
    expect(page.locator("#simulate-seeds")).to_have_value("3")
    page.fill("#simulate-labels", "5")
    page.fill("#simulate-seeds", "1")
    page.click("#simulate")
    baseline = page.locator("#summary tr", has_text="No feedback")
    expect(page.locator("#summary")).to_contain_text("In use")
    baseline.get_by_role("button", name="Use this one").click()
    expect(baseline).to_contain_text("In use")
