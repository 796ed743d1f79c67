"""Moving rows from a source to whatever keeps them, and how fast that goes."""

import time
from collections import deque
from collections.abc import Callable

from oddsift.detectors import one_blas_thread

from .source import MOST_ROWS, Delivery, Source

_RECENT = 3.0


class Pump:
    """Reads only as fast as `keep` returns, and gives receipts only once it has.

    Of a backlog it takes about `turn` seconds' work at once, within the bounds `rows`.
    """

    def __init__(
        self,
        source: Source,
        keep: Callable[[Delivery], None],
        *,
        turn: float = 0.1,
        rows: tuple[int, int] = (32, MOST_ROWS),
    ) -> None:
        self.source, self._keep = source, keep
        self._turn, (self._fewest, self._most) = turn, rows
        self._recent: deque[tuple[float, int]] = deque([(time.monotonic(), 0)], maxlen=512)
        self._took, self._capacity = 0.0, float("inf")
        self._busy_since: float | None = None
        source.appetite = max(256, self._fewest)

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
        # A window's matrices are small, and further threads would only spin between refits.
        with one_blas_thread():
            self._keep(delivery)
        for receipt in delivery.receipts:
            receipt()
        now, self._busy_since = time.monotonic(), None
        self._recent.append((now, self._recent[-1][1] + rows))
        self._took = max(now - start, 1e-6)
        if rows:
            # A slow detector takes smaller helpings, so that Pause is never far off.
            self._capacity = rows / self._took
            wanted = (self.source.appetite + self._capacity * self._turn) / 2
            self.source.appetite = int(min(max(wanted, self._fewest), self._most))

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
