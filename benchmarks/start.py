"""Cold starts: the help text, the first page, and the very first run, when kernels compile."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from .common import parser, print_table, seconds
from .costs import run_python
from .driving import Server, answer, launch, new_page


def first_visit(page: Page, home: Path, **environment: str) -> tuple[float, float]:
    """Seconds from starting to the first page, and from a click on an example to an answer."""
    start = time.perf_counter()
    with Server(home, **environment) as server:
        page.goto(server.url)
        page.wait_for_selector("#drop-zone")
        shown = time.perf_counter()
        page.get_by_text("Breast biopsies").click()
        answer(page, "a")
        page.get_by_text("1 label saved").wait_for()
        return shown - start, time.perf_counter() - shown


def measure(page: Page, folder: Path) -> Iterator[tuple[str, float]]:
    yield "`oddsift --help`", seconds(lambda: run_python("-m", "oddsift", "--help"), 5)
    for name in ("first run", "later runs"):
        times = first_visit(page, folder / "home", NUMBA_CACHE_DIR=str(folder / "kernels"))
        yield f"Start to first page, {name}", times[0]
        yield f"Then an example, clicked at once, to a stored answer, {name}", times[1]


def main() -> None:
    parser(__doc__, data=False).parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        print_table(["Measure", "Seconds"], measure(new_page(launch(playwright)), Path(folder)))


if __name__ == "__main__":
    main()
