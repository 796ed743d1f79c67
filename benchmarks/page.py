"""The page in a real browser: upload to first question, key press to paint, and the live map."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from .common import parser, print_table
from .driving import Server, answer, choose, launch, new_page, upload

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


def write_table(folder: Path, rows: int) -> Path:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 20)) + rng.normal(0, 2, (5, 20))[rng.integers(5, size=rows)]
    pd.DataFrame(X.round(4)).add_prefix("sensor_").to_csv(
        path := folder / f"{rows}.csv", index=False
    )
    return path


def time_keys(page: Page, presses: int = 60) -> Iterator[tuple[str, float]]:
    page.wait_for_timeout(1000)
    page.evaluate(_TIME_KEYS)
    for press in range(presses):
        answer(page, "an"[press % 3 > 0])
        page.wait_for_timeout(450 if press % 4 == 0 else 200)
    yield "Key press to next row painted, p95, ms", np.percentile(page.evaluate("painted"), 95)
    yield "Key press to stored and reranked, p95, ms", np.percentile(page.evaluate("stored"), 95)


def frame_rate(page: Page, points: int) -> float:
    page.click("#settings summary")
    page.get_by_role("textbox", name="Window").fill(str(points))
    page.click("#apply-settings")
    choose(page, "#speed", "300 rows/s")
    page.click("#play")
    page.wait_for_selector("[data-replay=playing]")
    return page.evaluate(_COUNT_FRAMES, 8)


def measure(page: Page, server: Server, sizes: list[int]) -> Iterator[tuple[object, ...]]:
    upload(page, server, write_table(server.home, 500))
    for rows in sizes:
        path = write_table(server.home, rows)
        start = time.perf_counter()
        upload(page, server, path)
        yield f"{rows:,}", "Upload to first question, s", time.perf_counter() - start
        yield from ((f"{rows:,}", *figure) for figure in time_keys(page))
        if rows > 10_000:
            yield f"{rows:,}", "Replay of 5,000 points, frames/s", frame_rate(page, 5000)
            page.click("#stop")


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    sizes = options.parse_args().rows
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "home") as server,
        sync_playwright() as playwright,
    ):
        page = new_page(launch(playwright))
        print_table(["Rows × 20", "Measure", "Result"], measure(page, server, sizes))


if __name__ == "__main__":
    main()
