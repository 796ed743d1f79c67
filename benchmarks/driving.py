"""A real server and a real browser, for the page's benchmarks, tests and screenshots."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Browser, Page, Playwright

ROOT = Path(__file__).resolve().parents[1]
LAPTOP = {"width": 1366, "height": 768}
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 120_000))
"""A first start compiles the kernels, perhaps on a busy machine."""


class Server:
    """`oddsift serve` in a process of its own, which keeps its port when it is started again."""

    def __init__(self, home: Path, *arguments: str, **environment: str) -> None:
        self.home, self.port, self._arguments = home, 0, arguments
        self._environment = os.environ | {"ODDSIFT_HOME": str(home)} | environment
        self._log = home.with_name(home.name + ".log")
        self.start()

    def start(self) -> None:
        command = [sys.executable, "app.py", "--no-browser", f"--port={self.port}"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *self._arguments], cwd=ROOT, env=self._environment, stderr=log
            )
        while not (found := re.search(r"oddsift is at (http://\S+?:(\d+))(\S*)", self.log)):
            if self.process.poll() is not None:
                raise RuntimeError(f"The server did not start:\n{self.log}")
            time.sleep(0.05)
        self.url, self.port, self.first_page = found[1], int(found[2]), found[1] + found[3]

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def workers(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    @property
    def peak_gigabytes(self) -> float:
        """The most memory that the worker has held. Only Linux tells."""
        status = Path(f"/proc/{self.workers[0].pid}/status")
        found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
        return int(found[1]) / 2**20 if found else float("nan")

    def kill(self) -> None:
        """As a power cut would: nothing gets to tidy up."""
        for process in [*self.workers, self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()


def launch(playwright: Playwright) -> Browser:
    """The Chromium on PATH, else Playwright's own."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=path)


def new_page(browser: Browser, **options: object) -> Page:
    page = browser.new_context(**{"viewport": LAPTOP} | options).new_page()
    page.set_default_timeout(PATIENCE_MS)
    return page


def upload(page: Page, server: Server, path: Path) -> None:
    """Open a file, and wait for its first question."""
    page.goto(server.url)
    page.set_input_files("#upload", path)
    page.wait_for_selector("#candidate[data-row]")


def shown_row(page: Page) -> int:
    return int(page.wait_for_selector("#candidate[data-row]").get_attribute("data-row"))


def answer(page: Page, key: str) -> None:
    """Press a key, and wait for the next row."""
    row = shown_row(page)
    page.keyboard.press(key)
    page.wait_for_selector(f'#candidate[data-row]:not([data-row="{row}"])')


def exported(page: Page) -> pd.DataFrame:
    """The review's CSV export, fetched as its button does."""
    with page.expect_download() as download:
        page.click("#export")
    return pd.read_csv(download.value.path())


def choose(page: Page, dropdown: str, option: str) -> None:
    page.click(dropdown)
    page.get_by_role("option").filter(has_text=option).first.click()
