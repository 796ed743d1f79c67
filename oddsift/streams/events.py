"""Alerts that follow one another, as one event."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..labels import Label

MOST_EXAMPLES = 8
_CALM = 0.6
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
    """Groups alerts. An event outlasts one calm row for each alert that it has had.

    That stops at 50 rows, and sooner under a large `budget`, where unrelated alerts would chain up.
    `lull` allows that many more rows, for features that look back over several. A row just under
    the threshold is not calm, so a value that hovers there makes one event, not many.
    """

    def __init__(self, lull: int = 0) -> None:
        self._lull, self._calm = lull, 0
        self.latest: Event | None = None

    def resume(self, latest: Event, seen: int) -> None:
        self.latest, self._calm = latest, seen - latest.last - 1

    def add(self, first: int, levels: np.ndarray, budget: float, now: float) -> list[Event]:
        """Take the levels of the next rows, and return the events that they began or continued."""
        changed: dict[int, Event] = {}
        longest, alerts = (
            min(_LONGEST_LULL, _CHANCE_OF_JOINING / budget),
            np.flatnonzero(levels > 1),
        )
        so_far = np.cumsum(levels < _CALM)
        *calms, self._calm = np.diff([-self._calm, *so_far[alerts], so_far[-1]]).tolist()
        for at, level, calm in zip(alerts.tolist(), levels[alerts].tolist(), calms, strict=True):
            row, event = first + at, self.latest
            if event is None or calm > self._lull + min(event.alerts, longest):
                self.latest = event = Event(row, row, row, level, now)
            event.add(row, level)
            changed[event.first] = event
        return list(changed.values())
