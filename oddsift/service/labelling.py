"""Taking answers, and saying which rows to ask about next."""

from itertools import islice
from typing import Any

from .. import catalog
from ..labels import Label
from ..review.answers import known_answers, read_answers
from ..store.home import new_id
from .analysis import Scene
from .cards import cards, progress
from .ledger import checked_rows
from .seats import Seats
from .session import PATIENCE, Session

_QUEUE_CELLS = 600
QUEUE_IN_COMPANY = 3
"""Rows sent ahead are kept from everyone else, so several analysts each get fewer."""


def answer(
    session: Session, events: list[Any], showing: int | None, author: str, batch: Any = None
) -> dict[str, Any]:
    """Store `events`, then say what comes next, given that `showing` and `batch` are on screen."""
    if (job := session.warm_up) and session.ledger.history.steps and not events:
        job.wait(PATIENCE)
    with session.changed:
        session.changed.wait_for(lambda: session.ready or (events and session.table), PATIENCE)
        on_screen = [
            *([] if showing is None else [showing]),
            *(checked_rows(batch) if batch else []),
        ]
        if on_screen and session.table:
            session.ledger.take(checked_rows(on_screen))
        if events:
            session.ledger.record(events, author)
        undone = session.ledger.catch_up()
        if not session.ready or (session.warm_up and session.ledger.history.steps):
            stage = job.describe()["stage"] if (job := session.warm_up) else ""
            return {"labels": len(session.ledger.history.labels), "learning": stage}
        with session.current() as scene:
            if events and events[-1].get("undo") and undone:
                showing = undone[0]
            upcoming = _upcoming(session, scene, showing, batch or [], author)
            return progress(scene.whole.review) | upcoming | {"disputed": session.ledger.disputed()}


def _upcoming(
    session: Session, scene: Scene, showing: int | None, batch: list[int], author: str
) -> dict[str, Any]:
    """The card to show, then those to follow it if keys come faster than the model learns."""
    review, entry = scene.view.review, catalog.entry("strategy", session.settings.strategy)
    seats = session.facet(Seats)
    taken = seats.taken(author)
    asked = [row for row in batch if row not in review.history.labels]
    if entry.family == "synthesis" and showing is not None and showing not in review.history.labels:
        batch, asked = [], []
    elif entry.family != "batch":
        ahead = min(
            max(_QUEUE_CELLS // len(scene.table.names), 4), QUEUE_IN_COMPANY if taken else 16
        )
        batch, asked = [], _ask(session, scene, ahead if entry.family == "pool" else 1, taken)
    elif not asked:
        # A batch stays as it is until all of it has been answered.
        batch = asked = _ask(session, scene, session.settings.batch_size or entry.batch_size, taken)
    rows = asked if showing is None else [showing, *(row for row in asked if row != showing)]
    seats.hold(author, rows)
    drawn = {
        card["row"]: card for card in cards(list(dict.fromkeys([*rows, *batch])), scene, session)
    }
    return {
        "queue": [drawn[row] for row in rows],
        "batch": [drawn[row] for row in batch],
        # In company, someone else's answer would soon make a card worked out ahead stale.
        "branches": entry.family == "pool" and not taken,
        "with_others": 0 if rows else len(taken),
        "fallback": review.fallback,
    }


def _ask(session: Session, scene: Scene, count: int, taken: set[int]) -> list[int]:
    asked = map(session.ledger.id_of, scene.view.review.ask(count + len(taken)))
    return list(islice((row for row in asked if row not in taken), count))


def branches(session: Session, row: int, author: str) -> dict[str, Any]:
    """The very next card for either answer about `row`."""
    found, seats = {}, session.facet(Seats)
    for label in () if session.warm_up else (Label.ANOMALY, Label.NORMAL):
        # The lock is let go in between, so that a real answer never waits for both.
        with session.current() as scene:
            scene.take(checked_rows([row]))
            try:
                session.ledger.teach(scene.view.review, {row: label})
                rows = _ask(session, scene, 1, seats.taken(author))
                seats.hold(author, rows, more=True)
                found[label] = cards(rows, scene, session)
            finally:
                session.ledger.teach(scene.view.review)
    return {label: drawn[0] for label, drawn in found.items() if drawn}


def discover(session: Session, passed: list[int], author: str) -> dict[str, Any] | None:
    """A card unlike the answered rows, and not one of those `passed` over."""
    with session.current() as scene:
        review, skipped = scene.view.review, set(checked_rows(passed) if passed else ())
        skipped |= session.facet(Seats).taken(author)
        ranked = catalog.build("strategy", "discover").select(review.pool(), len(skipped) + 1)
        rows = [row for at in ranked.tolist() if (row := review.rows[at]) not in skipped]
        session.facet(Seats).hold(author, rows[:1], more=True)
        return next(iter(cards(rows[:1], scene, session)), None)


def card(session: Session, row: int) -> dict[str, Any]:
    with session.current() as scene:
        return cards(checked_rows([row]), scene, session)[0]


def import_answers(session: Session, author: str, upload: dict[str, str] | None = None) -> str:
    """Store, as one step, the answers in an uploaded file or else in the known-label column."""
    with session.current() as scene:
        table = scene.table
    if upload:
        path = session.stores.home.upload(upload["id"], session.stores.reviews)
        try:
            found = read_answers(path, table, name=upload["name"])
        finally:
            session.stores.home.remove_files(upload["id"])
    else:
        found = known_answers(table)
    with session.changed:
        session.ledger.record_step(new_id(), found.labels, author)
    return found.summary
