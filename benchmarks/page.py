"""The page in a real browser: upload to first question, key press to paint, and the live map."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from .common import parser, print_table
from .driving import Server, answer, choose, launch, new_page, shown_row, upload
from .shapes import SHAPES, write_table

# A task queued from inside a frame runs once that frame is painted.
_TIME_KEYS = """
window.painted = []; window.stored = [];
let pressed;
addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
const note = (times) => () => setTimeout(() => times.push(performance.now() - pressed));
let row = candidate.dataset.row;
new MutationObserver(() => {
  if (candidate.dataset.row && candidate.dataset.row !== row) note(painted)();
  row = candidate.dataset.row;
}).observe(candidate, { attributeFilter: ["data-row"] });
const count = document.getElementById("label-count");
new MutationObserver(note(stored)).observe(count, { childList: true });
"""
# The caption under the map changes with each new frame that is drawn.
_COUNT_FRAMES = """(seconds) => new Promise((resolve) => {
  let frames = 0;
  const caption = document.getElementById("replay-position");
  new MutationObserver(() => frames++).observe(caption, { childList: true });
  setTimeout(() => resolve(frames / seconds), 1000 * seconds);
})"""


def time_keys(page: Page, presses: int = 60) -> Iterator[tuple[str, float]]:
    page.wait_for_timeout(1000)
    page.evaluate(_TIME_KEYS)
    for press in range(presses):
        answer(page, "an"[press % 3 > 0])
        page.wait_for_timeout(450 if press % 4 == 0 else 200)
    yield "Key press to next row painted, p95, ms", np.percentile(page.evaluate("painted"), 95)
    yield "Key press to stored and reranked, p95, ms", np.percentile(page.evaluate("stored"), 95)


def time_clicks(page: Page) -> Iterator[tuple[str, float]]:
    marks = {"Similar rows": "table", "Groups": ".entry", "Rules": ".entry", "Timeline": ".js-line"}
    for tab, mark in (marks | {"Model": ".barlayer"}).items():
        page.wait_for_timeout(500)
        start = time.perf_counter()
        page.get_by_role("button", name=tab, exact=True).click()
        page.wait_for_selector(
            f'#drawer[data-tab="{tab.split()[0].lower()}"] #insight {mark}', state="attached"
        )
        yield f"{tab} tab, s", time.perf_counter() - start
    page.get_by_role("button", name="Ranking", exact=True).click()
    start = time.perf_counter()
    with page.expect_download() as download:
        page.click("#export")
    download.value.path()
    yield "CSV export, s", time.perf_counter() - start


def frame_rate(page: Page, points: int) -> float:
    page.click("#settings summary")
    page.get_by_role("textbox", name="Window").fill(str(points))
    page.click("#apply-settings")
    choose(page, "#speed", "300 rows/s")
    page.click("#play")
    page.wait_for_selector("[data-replay=playing]")
    return page.evaluate(_COUNT_FRAMES, 8)


def measure(
    page: Page, server: Server, shape: str, sizes: list[int]
) -> Iterator[tuple[object, ...]]:
    upload(page, server, write_table(server.home, "narrow", 500))
    for rows in sizes:
        path = write_table(server.home, shape, rows)
        page.goto(server.url)
        page.wait_for_selector("#upload", state="attached")
        start = time.perf_counter()
        page.set_input_files("#upload", path)
        shown_row(page)
        yield f"{rows:,}", "Upload to first question, s", time.perf_counter() - start
        yield from ((f"{rows:,}", *figure) for figure in time_keys(page))
        yield from ((f"{rows:,}", *figure) for figure in time_clicks(page))
        if rows > 10_000:
            yield f"{rows:,}", "Replay of 5,000 points, frames/s", frame_rate(page, 5000)
            page.click("#stop")


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    options.add_argument("--shape", choices=SHAPES, default="narrow")
    chosen = options.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "home") as server,
        sync_playwright() as playwright,
    ):
        page = new_page(launch(playwright))
        print_table(["Rows", "Measure", "Result"], measure(page, server, chosen.shape, chosen.rows))


if __name__ == "__main__":
    main()
