"""Moving rows from a source to whatever keeps them, and how fast that goes."""

import time
from collections import deque
from collections.abc import Callable

from .source import MOST_ROWS, Delivery, Source

_RECENT = 3.0
_TURN = 0.1


class Pump:
    """Reads only as fast as `keep` returns, and gives receipts only once it has."""

    def __init__(self, source: Source, keep: Callable[[Delivery], None]) -> None:
        self.source, self._keep = source, keep
        self._started = time.monotonic()
        self._recent: deque[tuple[float, int]] = deque([(self._started, 0)], maxlen=512)
        self._took, self._capacity = 0.0, float("inf")
        self._busy_since: float | None = None
        source.appetite = 256

    def run(self, going: Callable[[], bool] = lambda: True) -> None:
        """Until the source ends, or `going` says no."""
        try:
            while going() and not self.source.ended:
                if delivery := self.source.read():
                    self._pass_on(delivery)
        finally:
            self.source.close()

    def _pass_on(self, delivery: Delivery) -> None:
        rows, self._busy_since = delivery.rows, (start := time.monotonic())
        self._keep(delivery)
        for receipt in delivery.receipts:
            receipt()
        now, self._busy_since = time.monotonic(), None
        self._recent.append((now, self._recent[-1][1] + rows))
        self._took = max(now - start, 1e-6)
        if rows:
            # A slow detector takes smaller helpings, so that Pause is never far off.
            self._capacity = rows / self._took
            wanted = (self.source.appetite + self._capacity * _TURN) / 2
            self.source.appetite = int(min(max(wanted, 32), MOST_ROWS))

    @property
    def rate(self) -> float:
        """Rows a second, of late."""
        now, marks = time.monotonic(), list(self._recent)
        then, before = next((m for m in reversed(marks) if m[0] < now - _RECENT), marks[0])
        if before == marks[-1][1] and len(marks) > 1:
            then, before = marks[-2]  # Rows come less often than that.
        return (marks[-1][1] - before) / max(now - then, 1e-6)

    @property
    def lag(self) -> float:
        """About how many seconds a row that arrives now waits for its verdict."""
        since = self._busy_since
        busy = time.monotonic() - since if since else 0
        return max(self._took, busy) + self.source.backlog / max(self._capacity, self.rate)
