"""Alerts that follow one another, as one event."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..labels import Label

MOST_EXAMPLES = 8
_LONGEST_LULL = 50
_CHANCE_OF_JOINING = 0.2


@dataclass
class Event:
    """Rows are ids, from 0. `first` names the event; all else may change while it lasts."""

    first: int
    last: int
    peak: int
    """The oddest row."""
    level: float
    """The peak's: 0 is a typical row and 1 is the threshold."""
    at: float
    """When the first row arrived, in seconds since 1970."""
    reason: str = ""
    alerts: int = 0
    examples: list[int] = field(default_factory=list)
    """A few of the alerts, evenly spread. They learn an answer that is given to the event."""

    def add(self, row: int, level: float) -> None:
        if level > self.level:
            self.peak, self.level = row, level
        # Whenever the examples are full, every other one goes and they are taken half as often.
        stride = 1 << (self.alerts // MOST_EXAMPLES).bit_length()
        if self.alerts % stride == 0:
            if len(self.examples) == MOST_EXAMPLES:
                self.examples = self.examples[::2]
            self.examples.append(row)
        self.last, self.alerts = row, self.alerts + 1

    def label(self, labels: Mapping[int, Label]) -> Label | None:
        """An answer outlasts a new peak, as it is given to the first row too."""
        return labels.get(self.peak) or labels.get(self.first)

    def announcement(self) -> dict[str, Any]:
        names = ("first", "last", "peak", "alerts", "level", "reason", "at")
        return {name: getattr(self, name) for name in names}


class Events:
    """Groups alerts. An event outlasts one quiet row for each alert that it has had.

    That stops at 50 rows, and sooner under a large `budget`, where unrelated alerts would chain up.
    `lull` allows that many more rows, for features that look back over several.
    """

    def __init__(self, lull: int = 0, latest: Event | None = None) -> None:
        self._lull, self.latest = lull, latest

    def open_at(self, row: int, budget: float) -> Event | None:
        """The event that an alert in this row would continue."""
        event, longest = self.latest, min(_LONGEST_LULL, _CHANCE_OF_JOINING / budget)
        if event and row - event.last - 1 <= self._lull + min(event.alerts, longest):
            return event
        return None

    def add(self, rows: np.ndarray, levels: np.ndarray, budget: float, now: float) -> list[Event]:
        """Take alerts in order, and return the events that they began or continued."""
        changed: dict[int, Event] = {}
        for row, level in zip(rows.tolist(), levels.tolist(), strict=True):
            event = self.open_at(row, budget) or Event(row, row, row, level, now)
            self.latest = event
            event.add(row, level)
            changed[event.first] = event
        return list(changed.values())
