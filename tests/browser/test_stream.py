import json
import re

from playwright.sync_api import expect

from benchmarks.driving import answer, choose, exported, shown_row

RANGE = "document.querySelector('#map .js-plotly-plot').layout.xaxis.range"


def connect(page, server, source):
    page.goto(server.url)
    page.click("#connect-stream")
    page.click(f"#source >> text={source}")
    page.wait_for_selector(f"#connect-form[data-source={source.split()[0].lower()}]")
    page.click("#connect")


def rows_seen(page):
    return int(re.sub(r"\D", "", page.inner_text("#stream-figures .state dt")))


def wait_for_more_rows(page, count):
    wanted = rows_seen(page) + count
    while rows_seen(page) < wanted:
        page.wait_for_timeout(50)


def test_zoom_slider_and_card_stay_put_while_rows_flow(page, server):
    connect(page, server, "Generator")
    page.wait_for_selector("#inbox button")
    page.click("#inbox button")
    page.wait_for_selector("#candidate .event")
    page.wait_for_selector("#around svg")
    page.hover("#map")
    page.mouse.wheel(0, -400)
    page.wait_for_selector("#map-stage[data-zoomed]")
    page.locator("#budget [role=slider]").press("ArrowRight")
    expect(page.locator("#budget-text")).to_have_text("2%")
    choose(page, "#speed", "1,000 rows/s")
    row, zoom = shown_row(page), page.evaluate(RANGE)
    wait_for_more_rows(page, 2500)
    assert (shown_row(page), page.evaluate(RANGE)) == (row, zoom)
    expect(page.locator("#budget-text")).to_have_text("2%")

    page.click("#pause-stream")
    expect(page.locator("#stream-figures")).to_contain_text("Paused")
    answer(page, "a")
    expect(page.locator("#label-count")).not_to_have_text(re.compile("^0"))
    assert exported(page).oddsift_label[row] == "anomaly"
    page.goto(server.url)
    expect(page.locator("#past-reviews")).to_contain_text("Stopped stream")


def test_posted_rows_warm_up_and_their_text_stays_text(page, server):
    connect(page, server, "HTTP POST")
    expect(page.locator("#stream-figures")).to_contain_text("Waiting for rows")
    address = page.text_content("#post-example").split()[1]
    rows = [{"<b>size</b>": at % 7} for at in range(300)]
    assert page.request.post(address, data=json.dumps(rows[0])).ok
    expect(page.locator("#stream-figures")).to_contain_text(
        re.compile(r"1 of 100 rows\s*Warming up")
    )
    page.request.post(address, data='{"<img src=x>')
    page.request.post(address, data=json.dumps([*rows, {"<b>size</b>": 99}]))
    expect(page.locator("#malformed")).to_have_text("1")
    expect(page.locator("#stream-notes")).to_contain_text("<img src=x>")
    expect(page.locator("#inbox")).to_contain_text("<b>size</b> is high: 99")
    page.click("#pause-stream")
    expect(page.locator("#stream-figures")).to_contain_text("Paused")
    assert page.request.post(address, data=json.dumps(rows[0])).status == 503
