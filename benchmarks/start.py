"""Cold starts: the help text, the first page, and the very first run, when kernels compile."""

import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from .common import parser, print_table, seconds
from .costs import run_python
from .driving import Server, launch, new_page
from .stopwatch import wait_for


def first_visit(page: Page, home: Path, **environment: str) -> tuple[float, ...]:
    """Seconds to the first page; and from there, clicking at once, to a question and a lesson."""
    start = time.perf_counter()
    with Server(home, **environment) as server:
        page.goto(server.url)
        wait_for(page, "#drop-zone")
        shown = time.perf_counter()
        page.get_by_text("Breast biopsies").click()
        wait_for(page, "#candidate[data-row]")
        asked = time.perf_counter()
        page.keyboard.press("a")
        wait_for(page, "#candidate header .chip")  # Its chance, once the answer has been learnt.
        return shown - start, asked - shown, time.perf_counter() - shown


def main() -> None:
    parser(__doc__, data=False).parse_args()
    helping = seconds(lambda: run_python("-m", "oddsift", "--help"), 5)
    print(f"`oddsift --help`: {helping:.2f} s\n")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page, kernels = new_page(launch(playwright)), str(Path(folder, "kernels"))
        runs = (
            [name, *first_visit(page, Path(folder, "home"), NUMBA_CACHE_DIR=kernels)]
            for name in ("First run", "Later runs")
        )
        header = ["Seconds", "First page", "Then an example's first question", "Its answer learnt"]
        print_table(header, runs)


if __name__ == "__main__":
    main()
