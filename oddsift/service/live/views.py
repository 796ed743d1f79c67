"""What the stream's page draws: the map, the timeline and figures, and a row's surroundings."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import InputError
from ...review.reasons.findings import figure
from ...review.results import text_column
from ...review.verdicts import LEVEL
from ...streams.written import write_rows
from ..downloads import by_people
from ..frames import MAX_RINGS, pack
from ..ledger import checked_rows
from ..looks import Drawing, Look, Scales
from ..session import PATIENCE
from .session import StreamSession

_BINS = 500
_CONTEXT, _MOST_CONTEXT = 50, 2000
_CHARTS, _CHART_POINTS = 3, 160


def frame(
    session: StreamSession, version: int, stamp: str = "", look: Any = None, row: int | None = None
) -> bytes:
    """The map, with the rows circled that were alerts on arrival. It waits for new rows."""

    def is_due() -> bool:
        drawn = session.drawn
        return drawn is None or drawn.version != version or drawn.is_behind

    with session.changed:
        session.changed.wait_for(lambda: session.ready and is_due(), PATIENCE)
        with session.current() as scene:
            held, drawing = scene.view.review.rows, Drawing(scene, Look(), session.facet(Scales))
            alerts = np.flatnonzero(session.watching().monitor.levels[-len(held) :] > 1)
            extra = {"first": held.start, "current": drawing.where(row)}
            return pack(scene.view, drawing, None, stamp, extra, alerts[-MAX_RINGS:])


def pulse(session: StreamSession, span: int) -> dict[str, Any]:
    """How the stream stands. It takes no lock, so it answers while a slow detector is at work."""
    watch, feed, webhook = session.watching(), session.feed, session.webhook
    pump = feed.pump if feed and feed.running else None
    troubles = [feed.trouble if feed and feed.running else "", session.webhook_refusal]
    if webhook:
        lost = (
            f"The webhook was too slow for {webhook.dropped:,} events." if webhook.dropped else ""
        )
        troubles += [webhook.trouble, lost]
    return asdict(watch.tally) | {
        "state": "live" if session.running else "ended" if session.ended else "paused",
        "warm_up": None if session.ready else watch.monitor.warm_up,
        "rate": pump.rate if pump else 0,
        "lag": pump.lag if pump else 0,
        "troubles": list(filter(None, troubles)),
        "timeline": watch.trace.binned(span, _BINS),
    }


def around(session: StreamSession, row: int) -> dict[str, Any]:
    """The number columns in which a row or its event stands out most, over the rows near it."""
    watch, (row,) = session.watching(), checked_rows([row])
    own, intake = session.take([row]), watch.monitor.intake
    assert intake
    event = session.store.event_at(row)
    first, last = (event.first, event.last) if event else (row, row)
    first, last = max(first, row - _MOST_CONTEXT), min(last, row + _MOST_CONTEXT)
    context = max(_CONTEXT, (last - first) // 2)
    start, grid = watch.stored(first - context, last + 1 + context)
    names = intake.plain.number_names
    values = intake.recalled(grid).numbers[:, : len(names)]
    known = np.ma.masked_where(~(np.abs(values) < 1e300), values)
    before = known[: max(first - start, _CONTEXT)]
    with np.errstate(all="ignore"):
        gaps = np.abs(own.numbers[0, : len(names)] - before.mean(axis=0))
        odd = np.nan_to_num((gaps / (before.std(axis=0) + 1e-12)).filled(0))
    reason = event.reason if event else ""
    order = sorted(range(len(names)), key=lambda at: (f"{names[at]} " not in reason, -odd[at]))
    return {
        "start": start,
        "count": len(grid),
        "marked": [first, last],
        "row": row,
        "complete": start + len(grid) > last + context,
        "charts": [
            _chart(names[at], known[:, at]) for at in order[:_CHARTS] if known[:, at].count()
        ],
    }


def _chart(name: str, values: np.ma.MaskedArray) -> dict[str, Any]:
    """Points from 0 to 1 on both axes. Thinning keeps each stretch's lowest and highest value."""
    low, high = float(values.min()), float(values.max())
    places = np.flatnonzero(~np.ma.getmaskarray(values))
    heights = (
        (values.compressed() - low) / (high - low) if high > low else np.full(len(places), 0.5)
    )
    stretches = np.array_split(np.arange(len(places)), min(len(places), _CHART_POINTS))
    kept = np.unique(
        [each[pick(heights[each])] for each in stretches for pick in (np.argmin, np.argmax)]
    )
    points = np.column_stack([(places[kept] + 0.5) / len(values), heights[kept]]).round(4)
    return {"name": name, "low": figure(low), "high": figure(high), "points": points.tolist()}


def export(session: StreamSession, path: str, format: str = "csv") -> None:
    """Every stored row with its verdict on arrival. An event's answer goes to all its alerts."""
    if format != "csv":
        raise InputError("A stream is exported as CSV.")
    watch = session.watching()
    with session.changed:
        session.ledger.catch_up()
        labels, stop, intake = session.ledger.history.labels, watch.tally.rows, watch.monitor.intake
        people = by_people(session)
    answered = session.store.answered_events()
    names = list(intake.plain.names) if intake else []
    with Path(path).open("wb") as out:
        for chunk in session.store.chunks(0, stop):
            rows, names = chunk.rows, names or chunk.cells.column_names
            alerts = rows.start + np.flatnonzero(chunk.verdicts[LEVEL].to_numpy() > 1)
            shared = {
                row: label
                for event in answered
                if event.first < rows.stop
                and event.last >= rows.start
                and (label := event.label(labels))
                for row in alerts[(alerts >= event.first) & (alerts <= event.last)].tolist()
            }
            added = chunk.verdicts.drop_columns(LEVEL)
            numbers = {"oddsift_row": pa.array(np.arange(rows.start, rows.stop) + 1)}
            answers = text_column("label", shared | labels, rows)
            for name, cells in (answers | people(rows) | numbers).items():
                added = added.append_column(name, cells)
            write_rows(chunk.cells, names, added, out, header=not out.tell())
