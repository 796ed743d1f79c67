import re

from playwright.sync_api import expect

from benchmarks.driving import answer, choose, exported, shown_row, upload
from oddsift.catalog import CATALOG

TITLES = {name: entry.title for name, entry in CATALOG["strategy"].items()}


def open_tab(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_filter_is_answered_noted_summed_up_and_undone_at_once(review):
    review.locator("#grid [col-id=c2] .ag-header-cell-filter-button").click()
    review.locator(".ag-filter-select").click()
    review.get_by_role("option", name="Less than or equal to").click()
    review.locator(".ag-filter-body input:visible").fill("8.4")
    expect(review.locator("#selection-text")).to_have_text(re.compile(r"^2\d rows selected"))
    count = int(review.inner_text("#selection-text").split()[0])
    review.keyboard.press("Escape")
    review.click("[data-action=all-note]")
    review.fill("#remark-kind", "night and day")
    review.keyboard.press("Enter")
    review.click("[data-action=all-anomaly]")
    expect(review.locator("#label-count")).to_have_text(f"{count} labels saved")
    expect(review.locator("#selection")).to_be_hidden()
    table = exported(review)
    assert (table["oddsift_label"].notna() == (table["hour"] <= 8.4)).all()
    assert (table["oddsift_kind"] == "night and day").sum() == count

    open_tab(review, "Rules")
    review.get_by_text("hour ≤").click()
    expect(review.locator("#selection-text")).to_contain_text(f"{count} answered")
    review.keyboard.press("z")
    expect(review.locator("#label-count")).to_have_text("0 labels saved")
    expect(review.locator("#selection-text")).to_have_text(f"{count} rows selected")


def test_map_table_and_timeline_share_the_selection(review):
    box = review.wait_for_selector("#map .main-svg").bounding_box()
    review.click("#lasso")
    review.mouse.move(box["x"] + 5, box["y"] + 60)
    review.mouse.down()
    for across, down in [(0.25, 0.2), (0.5, 0.2), (0.5, 0.98), (0.01, 0.98)]:
        review.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
    review.mouse.up()
    expect(review.locator("#selection-text")).to_contain_text("rows selected")
    review.click("#clear-selection")

    review.fill("#search", "00012")
    expect(review.locator("#selection-text")).to_have_text("11 rows selected")
    expect(review.locator("#grid [row-index='0'] [col-id=c0]")).to_contain_text("00012")
    open_tab(review, "Timeline")
    expect(review.locator("#peaks .traceselected .point")).to_have_count(11)
    expect(review.locator("#peaks .xtitle")).to_be_in_viewport()
    review.click("#clear-selection")

    open_tab(review, "Groups")
    review.locator(".entry").first.click()
    expect(review.locator("#selection-text")).to_contain_text("selected")
    open_tab(review, "Similar rows")
    expect(review.locator("#insight .row")).to_contain_text(f"Row {shown_row(review) + 1}")


def test_batches_and_made_up_rows(review):
    def use(strategy):
        review.click("#settings summary")
        choose(review, "#form .dash-dropdown:has(.choice) >> nth=-1", strategy)
        expect(review.locator("#form")).to_contain_text(strategy)
        review.click("#apply-settings")

    use(TITLES["batch-top-k"])
    cards = review.locator("#advice [data-open]")
    expect(cards.first).to_be_visible()
    size = cards.count()
    answer(review, "a")
    expect(cards).to_have_count(size - 1)
    review.click("[data-action=rest-normal]")
    expect(review.locator("#label-count")).to_have_text(f"{size} labels saved")
    use(TITLES["synth-random"])
    expect(review.locator("#candidate h2")).to_have_text("A made-up row")
    expect(review.locator("#map-current")).to_be_visible()
    answer(review, "n")
    expect(review.locator("#label-count")).to_have_text(f"{size + 1} labels saved")
    use(TITLES["top"])
    answer(review, "u")
    expect(review.locator("#candidate h2")).to_contain_text("Row ")


def test_markup_in_cells_stays_text(page, server, payments, tmp_path):
    table = payments.rename(columns={"amount": "<u>amount</u>"}).replace("web", "<u>web</u>")
    table.to_csv(path := tmp_path / "<u>.csv", index=False)
    upload(page, server, path)
    answer(page, "a")
    page.click("#look summary")
    choose(page, "#colour", "channel")
    page.keyboard.press("Escape")
    for tab, mark in [("Similar rows", "table"), ("Groups", ".entry"), ("Rules", ".entry")]:
        open_tab(page, tab)
        expect(page.locator(f"#insight {mark}").first).to_contain_text("<u>")
        assert page.locator("u").count() == 0


def test_a_click_that_has_to_wait_shows_progress(review):
    bar, held = review.locator("._dash-loading-callback, .busy").locator("visible=true"), []
    review.wait_for_selector("#grid [row-id]")
    for slow, click in [("**/discover", "[data-action=discover]"), ("**/_dash-update*", "#play")]:
        expect(bar).to_have_count(0)
        review.route(slow, lambda route: held.append(route))
        review.click(click)
        expect(bar).to_have_css("opacity", "1")
        while held:
            held.pop().continue_()
        review.unroute(slow)
