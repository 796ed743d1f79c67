"""Asking about a stream's events, and taking answers for them."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ...review.verdicts import LEVEL
from ...streams.events import Event
from .. import labelling
from ..cards import cards
from ..ledger import checked_rows
from ..seats import Seats
from .session import StreamSession

_QUEUE = 8
_INBOX = 40


def _event_of(session: StreamSession, row: int) -> Event | None:
    """The event that `row` is an alert of. The quiet rows within one are just rows."""
    if (event := session.store.event_at(row)) and row not in (event.peak, *event.examples):
        chunk = next(session.store.chunks(row, row + 1, cells=False), None)
        return event if chunk and chunk.verdicts[LEVEL][row - chunk.first].as_py() > 1 else None
    return event


def _widened(session: StreamSession, answer: Any) -> Any:
    """An answer for one alert goes to its event's examples too, in the same step."""
    if not isinstance(answer, dict) or answer.get("undo") is True:
        return answer
    rows = checked_rows(answer.get("rows"))
    session.ledger.take(rows)
    if len(rows) > 1 or not (event := _event_of(session, rows[0])):
        return answer
    oldest = session.store.oldest_row()
    others = [row for row in (*event.examples, event.peak) if row >= oldest]
    return answer | {"rows": [*rows, *others]}


def _with_event(session: StreamSession, card: dict[str, Any]) -> dict[str, Any]:
    event = _event_of(session, card["row"])
    return card | {"in_window": True, "event": event and asdict(event)}


def _to_review(session: StreamSession) -> list[Event]:
    """The open events that were oddest on arrival, in the order that the answers since suggest."""
    with session.changed:
        events, review = session.store.oddest_open(_INBOX), session.watching().review
        if not (events and review.model and review.lesson):
            return events
        X = review.model.preparation.transform(session.take([event.peak for event in events]))
        scores = review.model.judge(review.history)(X)
    return [events[at] for at in np.argsort(-scores, kind="stable")]


def answer(
    session: StreamSession, events: list[Any], showing: int | None, author: str, batch: Any = None
) -> dict[str, Any]:
    """As `labelling.answer`, whose `events` are answers. The stream's open events come first."""
    widened = [_widened(session, each) for each in events]
    outlook = labelling.answer(session, widened, showing, author, batch)
    if "queue" not in outlook:
        return outlook
    stays = showing is not None or bool(events and events[-1].get("undo"))
    queue = [_with_event(session, card) for card in outlook["queue"][:stays]]
    on_screen = [card["event"]["first"] for card in queue if card["event"]]
    with session.current() as scene:
        seats = session.facet(Seats)
        taken = seats.taken(author)
        free = [e for e in _to_review(session) if e.first not in on_screen and e.peak not in taken]
        free = free[: labelling.QUEUE_IN_COMPANY if taken else _QUEUE]
        for card, event in zip(cards([e.peak for e in free], scene, session), free, strict=True):
            queue.append(card | {"in_window": True, "event": asdict(event)})
        if len(free) < 2:
            # Then the strategy's own questions, about rows that were no alerts.
            others = (_with_event(session, card) for card in outlook["queue"][stays:])
            queue += [card for card in others if not card["event"]]
        seats.hold(author, [card["row"] for card in queue])
    return outlook | {"queue": queue, "branches": False}


def card(session: StreamSession, row: int) -> dict[str, Any]:
    return _with_event(session, labelling.card(session, row))


def discover(session: StreamSession, passed: list[int], author: str) -> dict[str, Any] | None:
    found = labelling.discover(session, passed, author)
    return found and _with_event(session, found)


def inbox(session: StreamSession, order: str) -> dict[str, Any]:
    """The `oddest` events without an answer, or the `newest` of all."""
    session.watching()
    store, labels = session.store, session.ledger.history.labels
    events = store.newest(_INBOX) if order == "newest" else _to_review(session)
    listed = [asdict(event) | {"label": event.label(labels)}
              for event in events]  # fmt: skip
    return {"events": listed, "open": store.count_open(), "order": order}


def oddest_between(session: StreamSession, start: int, stop: int) -> int:
    """The row with the highest level among those that a spot on the timeline stands for."""
    return session.watching().trace.peak(start, stop)
