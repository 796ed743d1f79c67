import pandas as pd
from playwright.sync_api import expect

from benchmarks.driving import answer, choose, exported, upload


def open_data(page):
    page.get_by_role("link", name="Data").click()
    page.wait_for_selector("#columns table")


def test_a_role_changes_the_ranking_and_keeps_the_labels(review):
    answer(review, "a")
    before = exported(review)
    open_data(review)
    choose(review, "[data-column=amount] .dash-dropdown", "Ignore")
    expect(review.locator("[data-column=amount]")).to_have_attribute("data-role", "ignore")
    after = exported(review)
    assert after["oddsift_label"].equals(before["oddsift_label"])
    assert before["oddsift_reason"].str.contains("amount").any()
    assert not after["oddsift_reason"].str.contains("amount").any()


def test_known_labels_teach_only_when_imported(review):
    open_data(review)
    expect(review.locator("#known-label")).to_contain_text("20 anomalies")
    choose(review, "#anomaly-value", "0")
    expect(review.locator("#known-label")).to_contain_text("580 anomalies")
    review.click("#use-known")
    expect(review.locator(".toast")).to_contain_text("600 answers: 580 anomaly and 20 normal")
    review.get_by_role("link", name="Review", exact=True).click()
    expect(review.locator("#label-count")).to_have_text("600 labels saved")
    review.keyboard.press("z")
    expect(review.locator("#label-count")).to_have_text("0 labels saved")


def test_a_clean_table_turns_the_budget_into_a_false_alarm_rate(review, payments, tmp_path):
    payments[40:].drop(columns="hour").to_csv(tmp_path / "short.csv", index=False)
    payments[40:].to_csv(tmp_path / "clean.csv", index=False)
    open_data(review)
    review.set_input_files("[data-upload=clean-upload] input", tmp_path / "short.csv")
    expect(review.locator(".toast")).to_contain_text("lacks “hour”")
    review.set_input_files("[data-upload=clean-upload] input", tmp_path / "clean.csv")
    expect(review.locator("#clean-name")).to_contain_text("clean.csv")
    table = exported(review)
    assert table["oddsift_flagged"][20:40].all()
    assert table["oddsift_flagged"][40:].mean() < 0.03


def test_a_refused_export_says_why_and_keeps_the_page(page, server, payments, tmp_path):
    payments.assign(essay=["x" * 40_000, *[""] * 599]).to_csv(path := tmp_path / "é.csv")
    upload(page, server, path)
    page.click("#downloads summary")
    page.click("[data-kind=Excel]")
    expect(page.locator(".toast")).to_contain_text("Excel holds 32,767 characters")
    assert "400" in page.complaints.pop()
    with page.expect_download() as download:
        page.click("#export")
    assert download.value.suggested_filename == "é-oddsift.csv"
    expect(page.locator("#sending")).to_be_empty()


def test_another_sheet_opens_as_a_new_review(page, server, payments, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        payments.to_excel(book, sheet_name="March", index=False)
        payments[:77].to_excel(book, sheet_name="April", index=False)
    upload(page, server, path)
    open_data(page)
    choose(page, "#reading-fields .dash-dropdown >> nth=0", "April")
    page.click("#read-again")
    expect(page.locator("#candidate header")).to_contain_text("of 77")


def test_a_refused_file_can_be_tried_again_with_reading_options(page, server, tmp_path):
    (path := tmp_path / "two.csv").write_text("shop,none\nweb,2\n")
    page.goto(server.url)
    page.set_input_files("#upload", path)
    expect(page.locator("#import-error")).to_contain_text("one row")
    page.get_by_text("Say how the file is written").click()
    choose(page, "#import-help .dash-dropdown >> nth=3", "Data")
    page.click("#upload-again")
    expect(page.locator("#candidate header")).to_contain_text("of 2")
