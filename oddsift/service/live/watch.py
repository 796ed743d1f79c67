"""A stream's monitor and its storage, kept in step."""

import threading
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from oddsift.detectors import WindowedPCAKMeans

from ...errors import InputError, UnavailableError
from ...memo import Recent
from ...review import Review
from ...review.monitor import Monitor, Outcome, Tally
from ...review.verdicts import LEVEL
from ...store.streams import StreamStore
from ...streams import rolling
from ...streams.intake import Columns, united
from ...streams.source import Delivery
from ...streams.trace import Trace
from ...tables import Schema, Table
from ..analysis import new_review
from ..settings import Settings
from .plan import Plan

_TRACE_ON_RESUMING = 10_000
_REMEMBERED_ROWS = 2048


def _review(settings: Settings, plan: Plan) -> Review:
    published = WindowedPCAKMeans(window=settings.window, recheck_every=settings.recheck_every)
    return new_review(settings, published if plan.published else None, window=settings.window)


class Watch:
    """Built from storage alone, so a new one goes on where any other left off.

    Its model is fitted afresh on the last window. `lock` guards the review.
    """

    def __init__(self, store: StreamStore, settings: Settings, lock: threading.Condition) -> None:
        assert settings.stream is not None
        self._store, plan = store, Plan(**settings.stream)
        state = store.load()[1]
        self.position: Any = state.get("position")
        self.announced: int = state.get("announced", -1)
        """The first row of the last event that needs no announcing."""
        self._found = state.get("columns")
        self.monitor = Monitor(
            _review(settings, plan),
            Columns(plan.roles, span=plan.span),
            eager=plan.published,
            tally=Tally(**state.get("tally", {})),
            lock=lock,
        )
        self.review, self.tally = self.monitor.review, self.monitor.tally
        self._needed = settings.window + rolling.memory(plan.span)
        self._recalled: Recent[Table] = Recent(_REMEMBERED_ROWS)
        self.trace = Trace()
        if self.tally.rows:
            self._resume()

    def _resume(self) -> None:
        seen, store = self.tally.rows, self._store
        for chunk in store.chunks(seen - max(self._needed, _TRACE_ON_RESUMING), seen, cells=False):
            self.trace.write(chunk.first, chunk.verdicts[LEVEL].to_numpy())
        rows = self.stored(seen - self._needed, seen)[1]
        found = Schema.from_json(self._found) if self._found else None
        latest = next(iter(store.newest(1)), None)
        self.monitor.resume(rows, self.trace.levels(seen - len(rows), seen), found, latest)

    def stored(self, start: int, stop: int) -> tuple[int, pa.Table]:
        """The first of these rows that is still stored, and the cells from there on."""
        if not (chunks := list(self._store.chunks(start, stop))):
            raise InputError("These rows are past the stream's retention limit.")
        first = max(start, chunks[0].first)
        return first, united([c.cells for c in chunks]).slice(first - chunks[0].first, stop - first)

    def keep(self, delivery: Delivery, limit: int) -> Outcome:
        """Judge the rows, and store them with all that follows from them."""
        outcome, rows = self.monitor.take(delivery), None
        if outcome.grids:
            rows = united(outcome.grids), pa.concat_tables(outcome.verdicts)
            self.trace.write(outcome.first, rows[1][LEVEL].to_numpy())
        if delivery.position is not None:
            self.position = delivery.position
        if self._found is None and self.monitor.found:
            self._found = self.monitor.found.as_json()
        events = list(outcome.events.values())
        self._store.append(
            outcome.first, rows, events, self.state, limit=limit, spared=self._needed
        )
        return outcome

    @property
    def state(self) -> dict[str, Any]:
        kept = {"position": self.position, "announced": self.announced, "columns": self._found}
        return kept | {"tally": asdict(self.tally)}

    def take(self, rows: list[int]) -> Table:
        """Rows by id: from the window, else from storage, else as the label log has them."""
        if self.monitor.intake is None:
            raise UnavailableError("The stream is still warming up.")
        held = self.review.rows
        found = {row: table for row in rows if (table := self._recalled.get(str(row)))}
        missing = sorted(set(rows) - set(found))
        if beyond := [row for row in missing if not 0 <= row < held.stop]:
            raise InputError(f"There is no row {beyond[0]} in this stream of {held.stop:,} rows.")
        for row in missing:
            if row in held:
                found[row] = self.review.held.table.take([row - held.start])
        found |= self._recall([row for row in missing if row not in held])
        # A row on screen must still take its answer after retention has removed it.
        for row in missing[-_REMEMBERED_ROWS:]:
            self._recalled.set(str(row), found[row])
        return Table.concat(found[row] for row in rows) if rows else self.review.held.table.take([])

    def _recall(self, rows: list[int]) -> dict[int, Table]:
        assert self.monitor.intake
        oldest, grids = self._store.oldest_row() if rows else 0, []
        expired = [row for row in rows if row < oldest]
        answered = self._store.answered_cells(expired) if expired else {}
        grids += [pa.Table.from_pylist([answered[row]]) for row in expired if row in answered]
        wanted = np.array(rows[len(expired) :], np.int64)
        while len(wanted) and (
            chunk := next(self._store.chunks(row := int(wanted[0]), row + 1), None)
        ):
            inside = wanted < chunk.rows.stop
            grids.append(chunk.cells.take(wanted[inside] - chunk.first))
            wanted = wanted[~inside]
        if gone := [*(row for row in expired if row not in answered), *wanted.tolist()]:
            raise InputError(f"Row {gone[0] + 1:,} is past the stream's retention limit.")
        if not rows:
            return {}
        table = self.monitor.intake.recalled(united(grids))
        return {row: table.take(slice(at, at + 1)) for at, row in enumerate(rows)}
