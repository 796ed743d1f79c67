"""Sources that play rows at a chosen speed: a table, or the generator."""

import time
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ..tables import Table, as_table
from .choices import KINDS
from .generator import Injector, drift, synthetic, with_truth
from .source import WAIT, Delivery, Source

Rows = Callable[[int, int], Table]
"""Rows from a start, up to a stop or fewer; none past the end. A row's id fixes its values."""

_TICK = 1 / 32
_BLOCK = 8192


class Played(Source):
    """Delivers `speed` rows a second, or all it can. It falls behind rather than drop any."""

    def __init__(self, rows: Rows, speed: float | None, position: int | None = None) -> None:
        self.speed = speed
        self._rows, self._next = rows, position or 0
        self._owed, self._last = 0.0, time.monotonic()

    def read(self) -> Delivery | None:
        count = self.appetite
        if speed := self.speed:
            due = max(_TICK, (1 - self._owed) / speed) if self._owed < count else 0
            time.sleep(min(max(self._last + due - time.monotonic(), 0), WAIT))
            now = time.monotonic()
            # After a stall it catches up, but not for ever.
            self._owed = min(self._owed + (now - self._last) * speed, 5 * speed + 1)
            self._last, count = now, min(int(self._owed), count)
            if not count:
                return None
        table = self._rows(self._next, self._next + count)
        self._next += len(table)
        self._owed = max(self._owed - len(table), 0)
        self.backlog, self.ended = int(self._owed), not len(table)
        return None if self.ended else Delivery([table], position=self._next)


def playing(
    table: Table | None,
    speed: float | None,
    *,
    share: float = 0,
    kinds: Sequence[str] = KINDS,
    drifts: str = "none",
    seed: int = 0,
    position: int | None = None,
) -> Played:
    """Play `table`, or endless synthetic rows, with a `share` of anomalies and with `drifts`."""
    if table and not share and drifts == "none":
        return Played(lambda start, stop: table.take(slice(start, stop)), speed, position)
    return Played(_generated(table, share, kinds, drifts, seed), speed, position)


def _generated(
    table: Table | None, share: float, kinds: Sequence[str], drifts: str, seed: int
) -> Rows:
    injector = Injector(table.numbers if table else synthetic(_BLOCK, seed), seed)

    @lru_cache(1)
    def block(number: int) -> Table:
        start = number * _BLOCK
        if table is None:
            plain = as_table(synthetic(_BLOCK, seed, number).round(3))
        elif not len(plain := table.take(slice(start, start + _BLOCK))):
            return plain
        numbers, truth = injector.inject(
            plain.numbers, share, kinds, np.random.default_rng([seed, number])
        )
        if drifts != "none":
            ids = start + np.arange(len(plain))
            numbers += injector.spread * drift(
                ids, numbers.shape[1], seed, gradual=drifts == "gradual"
            )
        return with_truth(plain, numbers if table else numbers.round(3), truth)

    def rows(start: int, stop: int) -> Table:
        number, first = divmod(start, _BLOCK)
        return block(number).take(slice(first, first + stop - start))

    return rows
