"""Long work on a thread of its own, with progress and Cancel."""

import logging
import secrets
import threading
from collections.abc import Callable
from typing import Any

from oddsift.detectors import watch_progress

from ..compiling import NOTICE, is_compiling
from ..errors import InputError, UnavailableError

_log = logging.getLogger(__name__)


class _CancelledError(BaseException):
    """Not an Exception, so that no library's error handling swallows it."""


class Job:
    """Cancel takes effect at once for callers; the work ends at its next progress report."""

    def __init__(self, title: str, work: Callable[[], object]) -> None:
        self.id = secrets.token_hex(4)
        self.title = self.stage = title
        self.share = 0.0
        self.state = "running"
        self.error = ""
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)

    def start(self) -> "Job":
        self._thread.start()
        return self

    @property
    def running(self) -> bool:
        return self.state == "running"

    def cancel(self) -> None:
        self._end("cancelled")

    def wait(self, seconds: float) -> None:
        self._ended.wait(seconds)

    def describe(self) -> dict[str, Any]:
        names = ("id", "title", "stage", "share", "state", "error")
        told = {name: getattr(self, name) for name in names}
        return told | {"stage": NOTICE} if is_compiling() else told

    def _end(self, state: str, error: str = "") -> None:
        if self.running:
            self.error, self.state = error, state
            self._ended.set()

    def _watch(self, share: float, stage: str | None) -> None:
        if not self.running:
            raise _CancelledError
        self.share, self.stage = share, stage or self.stage

    def _run(self, work: Callable[[], object]) -> None:
        try:
            with watch_progress(self._watch):
                work()
        except _CancelledError:
            pass
        except (InputError, UnavailableError) as error:
            self._end("failed", str(error))
        except MemoryError:
            self._end("failed", "This needs more memory than the machine has free.")
        except Exception as error:
            _log.exception("A job failed: %s", self.title)
            self._end("failed", f"{self.title} failed: {error}")
        self._end("done")
