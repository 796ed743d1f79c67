import gzip

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.driving import answer


def test_an_example_is_one_click_from_labelling(page, server):
    page.goto(server.url)
    page.get_by_text("Breast biopsies").click()
    answer(page, "a")
    expect(page.locator("#label-count")).to_have_text("1 label saved")
    page.go_back()
    expect(page.locator("#past-reviews")).to_contain_text("1 label")
    page.wait_for_selector("#upload", state="attached")
    page.keyboard.press("a")
    page.go_forward()
    expect(page.locator("#label-count")).to_have_text("1 label saved")


def test_a_dropped_file_opens(page, server, payments_csv):
    page.goto(server.url)
    page.wait_for_selector("#upload", state="attached")
    files = page.evaluate_handle(
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'drop.csv')); return d }",
        payments_csv.read_text(),
    )
    page.dispatch_event("#drop-zone", "drop", {"dataTransfer": files})
    expect(page.locator(".top-bar h1")).to_have_text("drop.csv")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", b"", "empty"),
        ("noise.csv", np.random.default_rng(0).bytes(5000), "binary"),
        ("one.csv", b"a,b\n1,2\n", "one row"),
        ("cut.npz", b"PK\x03\x04" + gzip.compress(b"x" * 99), "cut"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(page, server, name, content, cause):
    page.goto(server.url)
    page.set_input_files("#upload", {"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator("#import-error")).to_contain_text(name)
    assert cause in page.inner_text("#import-error").replace(name, "")
    page.reload()
    expect(page.locator("#past-reviews")).not_to_contain_text(name)


def test_a_review_is_renamed_reopened_and_deleted(review, server):
    page, address, name = review, review.url, "<b>March</b> & co"
    answer(page, "a")
    expect(page.locator("#label-count")).to_have_text("1 label saved")
    page.goto(server.url)
    page.get_by_label("Rename payments.csv").first.click()
    page.get_by_label("New name").fill(name)
    page.keyboard.press("Enter")
    page.get_by_role("link", name=name).click()
    expect(page.locator("#label-count")).to_have_text("1 label saved")
    assert page.url == address

    page.goto(server.url)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label(f"Delete {name}").click()
    expect(page.locator("#past-reviews")).not_to_contain_text(name)
    page.goto(address)
    expect(page.locator("main")).to_contain_text("does not exist")
