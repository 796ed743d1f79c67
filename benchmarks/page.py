"""All that the review's pages do, in a real browser, on tables of each shape and size."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from .common import parser, print_table, short
from .driving import Server, answer, choose, launch, new_page, shown_row, upload
from .features.cases import sizes
from .shapes import SHAPES, write_table
from .stopwatch import changes_per_second, time_action, time_keys, wait_for

TABS = {
    "Similar rows": "table",
    "Groups": ".entry",
    "Rules": ".entry",
    "Timeline": ".js-line",
    "Model": ".barlayer",
}
EXPORTS = {"CSV": "export.csv", "Report": "report.html", "Saved review": "review.oddsift"}


class Visit:
    """One review, used from upload to comparison. `figures` are in seconds unless they say."""

    def __init__(self, page: Page, server: Server) -> None:
        self.page, self.server = page, server
        self.figures: dict[str, float] = {}
        self.silences: list[float] = []

    def load(self, name: str, act: Callable[[], object], selector: str) -> None:
        """Time what loads a new page, during which the browser shows progress itself."""
        start = time.perf_counter()
        act()
        wait_for(self.page, selector)
        self.figures[name] = time.perf_counter() - start

    def action(self, name: str, act: Callable[[], object], condition: str) -> None:
        self.page.wait_for_timeout(500)
        self.figures[name], silence = time_action(self.page, act, condition)
        self.silences.append(silence)

    def button(self, name: str) -> Callable[[], None]:
        return self.page.get_by_role("button", name=name, exact=True).click

    def open(self, path: Path) -> None:
        page = self.page
        page.goto(self.server.url)
        page.wait_for_selector("#upload", state="attached")
        send = partial(page.set_input_files, "#upload", path)
        self.load("Upload to first question", send, "#candidate[data-row]")
        page.wait_for_timeout(2000)  # As long as it takes to read a row.
        learnt = "$('#candidate header .chip')"  # The next row's chance.
        self.action("First answer, to reranked", lambda: answer(page, "a"), learnt)

    def label(self) -> None:
        page = self.page

        def press() -> None:
            for at in range(40):
                answer(page, "an"[at % 3 > 0])
                page.wait_for_timeout(450 if at % 4 == 0 else 200)

        times = time_keys(page, press)
        self.figures["Key to next row painted, p95"] = np.percentile(times["painted"], 95)
        self.figures["Key to stored and reranked, p95"] = np.percentile(times["stored"], 95)
        other_row = f"!['{shown_row(page)}', undefined].includes(candidate.dataset.row)"
        self.action("Something different", lambda: page.keyboard.press("d"), other_row)
        undone = "$('#label-count').textContent.startsWith('40 ')"
        self.action("Undo", lambda: page.keyboard.press("z"), undone)

    def explore(self) -> None:
        page = self.page
        for tab, mark in TABS.items():
            shown = f"$('#drawer[data-tab={tab.split()[0].lower()}] #insight {mark}')"
            self.action(f"{tab} tab", self.button(tab), shown)
        self.button("Ranking")()
        first = "#grid [row-index='0']"
        moved = f"$(\"{first}[row-id]:not([row-id='{page.get_attribute(first, 'row-id')}'])\")"
        self.action("Sort by a column", page.locator("#grid .ag-header [col-id=c1]").click, moved)

        search = partial(page.locator("#search").press_sequentially, "1.23")
        self.action("Search all cells", search, "$('#selection:not([hidden])')")
        page.click("#clear-selection")

    def export(self) -> None:
        page = self.page
        for name, file in EXPORTS.items():
            page.click("#downloads summary")
            start = time.perf_counter()
            with page.expect_download() as download:
                page.click(f"#downloads [data-file$='{file}']")
            download.value.path()
            self.figures[f"Export: {name}"] = time.perf_counter() - start
            download.value.delete()

    def replay(self) -> None:
        page = self.page
        page.click("#settings summary")
        page.get_by_role("textbox", name="Window").fill("5000")
        page.click("#apply-settings")
        choose(page, "#speed", "300 rows/s")
        self.action("Start a replay", self.button("Play"), "$('[data-replay=playing]')")
        # The caption under the map changes with each new frame that is drawn.
        frames = changes_per_second(page, "replay-position", 1.5)
        self.figures["Replay of up to 5,000 points, frames/s"] = frames
        page.click("#stop")

    def move_on(self) -> None:
        page = self.page
        ranked = "window.asked ||= $('#candidate:not([data-row])'), asked && candidate.dataset.row"
        forest = partial(choose, page, "#detector", "Isolation forest")
        self.action("Change the detector", forest, f"({ranked})")
        self.load("Reload", page.reload, "#candidate[data-row]")
        self.load("Data page", page.get_by_role("link", name="Data").click, "#columns table")
        compare = page.get_by_role("link", name="Compare").click
        self.load("Compare page, first result", compare, "#board td > :is(.chip, button)")


def measure(browser: Browser, folder: Path, shape: str, rows: int) -> dict[str, float]:
    """Each table gets a server of its own, so that the peak of memory is its own too."""
    with tempfile.TemporaryDirectory(dir=folder) as own, Server(Path(own) / "home") as server:
        visit = Visit(page := new_page(browser), server)
        upload(page, server, write_table(Path(own), "mixed", 500))
        visit.open(write_table(Path(own), shape, rows))
        for part in (visit.label, visit.explore, visit.export, visit.replay, visit.move_on):
            part()
        page.context.close()
        return visit.figures | {
            "Longest wait without progress": max(visit.silences),
            "The worker's peak, GB": server.peak_gigabytes,
        }


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--rows", type=int, nargs="+", help="in place of each shape's three sizes")
    options.add_argument("--shapes", choices=SHAPES, nargs="+", default=SHAPES)
    chosen = options.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch(playwright)
        shapes = {
            shape: [measure(browser, Path(folder), shape, n) for n in chosen.rows or sizes(shape)]
            for shape in chosen.shapes
        }

    def cell(name: str, cases: list[dict[str, float]]) -> str:
        return " / ".join(short(case[name]) for case in cases)

    names = shapes[chosen.shapes[0]][0]
    lines = ([name, *(cell(name, cases) for cases in shapes.values())] for name in names)
    print_table(["The page, seconds", *map(str.capitalize, shapes)], lines)


if __name__ == "__main__":
    main()
