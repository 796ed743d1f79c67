"""Playing a table as a stream."""

import logging
import threading
import time
from typing import Any

from ..tables import Table
from .analysis import Analysis

TICK = 1 / 45
_log = logging.getLogger(__name__)


class Replay:
    """Feeds a windowed analysis on its own clock, however fast or slowly pages draw it.

    Every method is called with `changed` held; each step notifies it.
    """

    def __init__(self, analysis: Analysis, table: Table, changed: threading.Condition) -> None:
        self.analysis, self._table, self._changed = analysis, table, changed
        self.speed = 1.0
        self.error = ""
        self._player: threading.Thread | None = None
        self._behind = False

    @property
    def playing(self) -> bool:
        return self._player is not None

    @property
    def ended(self) -> bool:
        return self.analysis.review.rows.stop >= len(self._table)

    def describe(self) -> dict[str, Any]:
        rows = self.analysis.review.rows
        return {
            "playing": self.playing,
            "first": rows.start,
            "seen": rows.stop,
            "behind": self.playing and self._behind,
            "error": self.error,
        }

    def play(self) -> None:
        if not self.playing:
            self._player = threading.Thread(target=self._run, daemon=True)
            self._player.start()

    def pause(self) -> None:
        self._player = None
        self._changed.notify_all()

    def step(self, rows: int = 1) -> None:
        if not self.ended:
            seen = self.analysis.review.rows.stop
            self.analysis.advance(self._table.take(slice(seen, seen + rows)))
        if self.ended:
            self.pause()
        self._changed.notify_all()

    def _run(self) -> None:
        owed, last = 0.0, time.monotonic()
        while True:
            # Always sleep a little, so that answers and frames get their turn at the lock.
            time.sleep(max(last + TICK - time.monotonic(), 0.002))
            with self._changed:
                if self._player is not threading.current_thread():
                    return
                now = time.monotonic()
                owed += (now - last) * self.speed
                last = now
                # At most half a window at once, so that every row is on the map for a while.
                most = max(1, len(self.analysis.review.rows) // 2)
                self._behind = owed > 2 * most
                if rows := min(int(owed), most):
                    owed = min(owed - rows, most)
                    self._step_or_stop(rows)

    def _step_or_stop(self, rows: int) -> None:
        try:
            self.step(rows)
        except Exception as error:
            _log.exception("A replay failed")
            self.error = f"The replay stopped: {error}"
            self.pause()
