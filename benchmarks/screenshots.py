"""Draws the pictures in README.md and docs/ by going through the walk-through."""

import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from oddsift.streams.examples import EXAMPLES

from .common import parser
from .driving import ROOT, Server, answer, launch, new_page, shown_row, upload

PICTURES = ROOT / "docs" / "pictures"


def snap(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(2000)
    page.screenshot(path=PICTURES / f"{name}.png")


def answer_by(page: Page, is_anomaly: pd.Series, count: int) -> None:
    for _ in range(count):
        answer(page, "a" if is_anomaly[shown_row(page)] else "n")
        page.wait_for_timeout(400)


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_selector(".entry")


def main() -> None:
    tables = parser(__doc__).parse_args().data / "tables"
    PICTURES.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "home") as server,
        sync_playwright() as playwright,
    ):
        page = new_page(launch(playwright))
        (pump := Path(folder) / "pump.csv").write_bytes(EXAMPLES["pump"].csv())
        upload(page, server, pump)
        answer_by(page, pd.read_csv(pump)["label"] != "normal", 24)
        snap(page, "review")

        upload(page, server, tables / "birdstrikes.csv")
        answer_by(page, pd.read_csv(tables / "birdstrikes.csv")["Cost Total $"] >= 100_000, 30)
        open_tab(page, "Rules")
        page.locator(".entry").first.click()
        snap(page, "rules")
        page.click("#downloads summary")
        with page.expect_download() as download:
            page.get_by_text("One page with findings").click()
        download.value.save_as(report := Path(folder) / "report.html")
        page.goto(report.as_uri())
        snap(page, "report")

        page.emulate_media(color_scheme="dark")
        upload(page, server, tables / "TonyGrove2014.csv")
        open_tab(page, "Groups")
        page.locator(".entry").nth(1).click()
        snap(page, "groups")

        page.emulate_media(color_scheme="light")
        upload(page, server, tables / "KDDTest+.txt")
        page.get_by_role("link", name="Data").click()
        page.wait_for_selector("#columns table")
        snap(page, "data")


if __name__ == "__main__":
    main()
