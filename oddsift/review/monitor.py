"""A review that watches a stream: a verdict for each row on arrival, and events from those."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ..streams.events import Event, Events
from ..streams.intake import Columns, Intake, united
from ..streams.source import MOST_EXAMPLES, Delivery
from ..tables import Schema, Table, wording
from .loop import Review
from .verdicts import GLARING, Gauge, unjudged, verdicts_of

MOST_NOTES = 40
MOST_DRIFTS = 100
LONGEST_HOLD = 1000
"""Rows of one event after which the model may take them for the new normal."""
_LONGEST_STRIDE, _LONGEST_PIECE = 256, 1024
_BURST = 3
_LEFT_BEHIND, _CAUGHT_UP = 0.15, 0.03
"""Shares of alerts, over the budget, that start and end a chase after drifting rows."""


@dataclass
class Tally:
    """What a stream has met so far. All of it is JSON."""

    rows: int = 0
    alerts: int = 0
    events: int = 0
    malformed: int = 0
    dropped: int = 0
    caught: int = 0
    """Alerts that a known label calls anomalies."""
    known: int = 0
    """Anomalies by a known label, after the warm-up."""
    examples: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    drifts: list[int] = field(default_factory=list)

    def note(self, notes: list[str]) -> list[str]:
        """Keep the notes that are new, and return them."""
        new = [text for text in dict.fromkeys(notes) if text not in self.notes]
        self.notes = [*self.notes, *new][-MOST_NOTES:]
        return new


@dataclass
class Outcome:
    """What came of one delivery."""

    first: int
    grids: list[pa.Table] = field(default_factory=list)
    verdicts: list[pa.Table] = field(default_factory=list)
    events: dict[int, Event] = field(default_factory=dict)
    """Those that began or went on, by their first row."""
    notes: list[str] = field(default_factory=list)
    """Those not given before."""

    @property
    def begun(self) -> list[Event]:
        return [event for first, event in self.events.items() if first >= self.first]


class Monitor:
    """Drives a windowed `review`. However the rows are cut into deliveries, the verdicts are equal.

    The model learns at fixed rows, or after every row if `eager`. Unless eager, it waits for a
    burst of glaring alerts to end first, so that a burst does not come to look normal while it
    lasts. A flood of faint alerts is drift, which the model then follows stride by stride.
    `lock` is held while the review changes, about a thousand rows at a time.
    """

    def __init__(
        self,
        review: Review,
        columns: Columns,
        *,
        eager: bool = False,
        tally: Tally | None = None,
        lock: AbstractContextManager[Any] | None = None,
    ) -> None:
        assert review.window
        self.review, self.tally = review, tally or Tally()
        self.intake: Intake | None = None
        """None during the warm-up."""
        self._columns, self._eager, self._lock = columns, eager, lock or nullcontext()
        self._stride = 1 if eager else max(1, min(review.window // 8, _LONGEST_STRIDE))
        self.warm_up = review.window if eager else review.warm_up
        self._waiting: list[pa.Table] = []
        self._found: Schema | None = None
        self._burst: Event | None = None
        self._learnt_at, self._chasing = self.tally.rows, eager
        self._piece = _LONGEST_PIECE // self._stride * self._stride
        self._events, self._gauge = Events(columns.span), Gauge(review)

    @property
    def found(self) -> Schema | None:
        """The columns as they were found, before the user's choices; None until that is known."""
        return self.intake.found if self.intake else self._found

    @property
    def levels(self) -> np.ndarray:
        """On arrival, of at least the rows in the window. NaN in the warm-up."""
        return self._gauge.levels

    def resume(
        self, rows: pa.Table, levels: np.ndarray, found: Schema | None, latest: Event | None
    ) -> None:
        """Go on after `rows`, the last of `tally.rows`, with their levels and the last event."""
        self._waiting, self._found = [rows], found
        if latest:
            self._events.resume(latest, self.tally.rows)
        self._gauge.remember(levels)
        if self.tally.rows >= self.warm_up:
            self._settle()

    def take(self, delivery: Delivery) -> Outcome:
        outcome, tally = Outcome(self.tally.rows), self.tally
        for part in delivery.parts:
            if self.intake is None:
                part = self._warm_up(part, delivery.absent, outcome)
            if self.intake and len(part):
                self._judge(self.intake.fitting(part, delivery), outcome)
        with self._lock:
            tally.malformed += delivery.malformed
            tally.dropped += delivery.dropped
            tally.examples = [*tally.examples, *delivery.examples][-MOST_EXAMPLES:]
            outcome.notes += tally.note(delivery.notes)
        return outcome

    def check_columns(self) -> None:
        """Raise what the end of the warm-up would, for a stream that ends before it."""
        if self._waiting:
            Intake(united(self._waiting), self._found, self._columns)

    def _warm_up(
        self, part: Table | pa.Table, absent: set[str], outcome: Outcome
    ) -> Table | pa.Table:
        """Keep what the warm-up still needs of `part`, and return the rest."""
        count = min(self.warm_up - self.tally.rows, len(part))
        if isinstance(part, Table):
            self._found, grid = part.schema, part.take(slice(count)).to_arrow()
            rest = part.take(slice(count, None))
        else:
            grid, rest = part.slice(0, count), part.slice(count)
            # A field that only later records bring is not one of the stream's.
            later = [
                name for name in absent & {*grid.column_names} if grid[name].null_count == count
            ]
            grid = grid.drop_columns(later if len(later) < grid.num_columns else [])
        with self._lock:
            if self._waiting and set(grid.column_names) != set(self._waiting[-1].column_names):
                outcome.notes += self.tally.note([_changed_fields(self._waiting[-1], grid)])
            self._waiting.append(grid)
            self._gauge.remember(np.full(count, np.nan, np.float32))
            self.tally.rows += count
            outcome.grids.append(grid)
            outcome.verdicts.append(unjudged(count))
            if self.tally.rows >= self.warm_up:
                outcome.notes += self._settle()
        return rest

    def _settle(self) -> list[str]:
        rows, review = united(self._waiting), self.review
        intake = Intake(rows, self._found, self._columns)
        table = intake.extended(rows)
        review.resume(table, self.tally.rows)
        self.intake, self._waiting = intake, []
        assert review.model
        prepared = [f"During the warm-up: {text}" for text in review.model.preparation.notes]
        meaning = [table.truth_note or ""] if table.truth is not None and table.truth.any() else []
        first_time = self.tally.rows == self.warm_up
        return self.tally.note([*meaning, *intake.notes, *prepared]) if first_time else []

    def _judge(self, table: Table, outcome: Outcome) -> None:
        if not len(table):
            return
        tally, first, pieces = self.tally, self.tally.rows, []
        while (start := tally.rows - first) < len(table):
            with self._lock:
                ends = self._stride_ends()
                pieces.append(
                    judged := self._gauge.judge(table.take(slice(start, start + ends[-1])))
                )
                for levels in filter(len, np.split(judged.levels, ends)):
                    self._count(levels, outcome)
                    if tally.rows % self._stride == 0 and not self._in_burst():
                        self._learn()
        verdicts, reasons = verdicts_of(table, pieces)
        for event in outcome.events.values():
            event.reason = reasons.get(event.peak - first, event.reason)
        if (truth := table.truth) is not None:
            tally.caught += int(truth[list(reasons)].sum())
            tally.known += int(truth.sum())
        outcome.grids.append(table.to_arrow())
        outcome.verdicts.append(verdicts)

    def _stride_ends(self) -> list[int]:
        """In how many rows the next strides end, as far as the model is sure to stay the same.

        Those rows are judged together, which costs far less than stride by stride.
        """
        rows, stride = self.tally.rows, self._stride
        quiet = min(max(self.review.next_look - rows, 1), self._piece - rows % self._piece)
        quiet = 1 if self._chasing else quiet
        return list(range(stride - rows % stride, quiet + stride, stride))

    def _count(self, levels: np.ndarray, outcome: Outcome) -> None:
        tally = self.tally
        events = self._events.add(tally.rows, levels, self.review.budget, time.time())
        outcome.events |= {event.first: event for event in events}
        tally.events += sum(event.first >= tally.rows for event in events)
        tally.alerts += int(np.count_nonzero(levels > 1))
        tally.rows += len(levels)

    def _in_burst(self) -> bool:
        """Whether a dense run of alerts goes on, or has left too few usual rows to learn from."""
        row, event = self.tally.rows, self._events.latest
        dense = event and event.alerts >= max(_BURST, 0.75 * (event.last + 1 - event.first))
        if event and dense and event.last >= row - self._stride:
            last = self._levels_in(max(event.first, row - self._stride), event.last + 1)
            self._burst = event if np.median(last) > GLARING else self._burst
        if self._eager or not (burst := self._burst) or burst.last - burst.first >= LONGEST_HOLD:
            return False
        soon = row - burst.last <= 0.75 * min(burst.alerts, self.review.window or 0)
        return soon and row - self._learnt_at < 3 * LONGEST_HOLD

    def _levels_in(self, start: int, stop: int) -> np.ndarray:
        levels = self.levels
        first = self.review.rows.stop - len(levels)
        return levels[max(start - first, 0) : stop - first]

    def _learn(self) -> None:
        self._learnt_at = row = self.tally.rows
        # A chase begins only where a piece is sure to end, however the rows were delivered.
        if not self._eager and (self._chasing or row % self._piece == 0):
            share = np.mean(self._levels_in(row - self._stride, row) > 1)
            self._chasing = bool(
                share > self.review.budget + (_CAUGHT_UP if self._chasing else _LEFT_BEHIND)
            )
        if row == self.review.rows.stop:
            self.review.learn(now=self._chasing)
        if self.review.drifts[-1:] == [self.tally.rows - 1]:
            self.tally.drifts = [*self.tally.drifts[1 - MOST_DRIFTS :], self.tally.rows - 1]


def _changed_fields(before: pa.Table, after: pa.Table) -> str:
    changed = sorted(set(before.column_names) ^ set(after.column_names))
    return f"Some rows arrived without {wording.names(changed)}, taken as blank."
