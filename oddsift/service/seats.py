"""Keeping the analysts of one review from being asked about the same row."""

import time
from collections.abc import Callable, Iterable

from .session import Facet, Session

AWAY_AFTER = 600
"""Seconds of silence after which an analyst's rows are offered to the others."""
_OVERLAP = 3
"""Seconds for which rows stay held after newer ones were sent: the page may still show them."""


class Seats(Facet):
    """The rows that each analyst's page has been sent. Use it under the session's lock.

    Nothing is stored: after a restart, each page's next request holds its row again.
    """

    def __init__(self, session: Session, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(session)
        self._clock = clock
        self._held: dict[str, dict[int, float]] = {}

    def taken(self, author: str) -> set[int]:
        """The unanswered rows that others hold."""
        now, answered = self._clock(), self.session.ledger.history.labels
        held = (rows.items() for name, rows in self._held.items() if name != author)
        return {row for rows in held for row, end in rows if end > now and row not in answered}

    def hold(self, author: str, rows: Iterable[int], *, more: bool = False) -> None:
        """Hold these rows for `author`: in place of their earlier ones, unless they are `more`."""
        now = self._clock()
        latest = now + (AWAY_AFTER if more else _OVERLAP)
        old = {
            row: min(end, latest) for row, end in self._held.get(author, {}).items() if end > now
        }
        self._held[author] = old | dict.fromkeys(rows, now + AWAY_AFTER)
