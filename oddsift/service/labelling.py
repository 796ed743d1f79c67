"""Taking answers, and saying which rows to ask about next."""

from typing import Any

from ..review.answers import known_answers, read_answers
from ..store.home import new_id
from . import cards
from .ledger import checked_rows
from .session import PATIENCE, Session


def answer(session: Session, events: list[Any], showing: int | None, author: str) -> dict[str, Any]:
    """Store `events`, then say what comes next, given that row `showing` is on screen."""
    with session.changed:
        session.changed.wait_for(lambda: session.ready or (events and session.table), PATIENCE)
        if showing is not None and session.table:
            session.take(checked_rows([showing]))
        if events:
            session.ledger.record(events, author)
        undone = session.ledger.catch_up()
        if not session.ready:
            return {"labels": len(session.ledger.history.labels)}
        with session.current() as scene:
            if events and events[-1].get("undo") and undone:
                showing = undone[0]
            return cards.progress(scene.whole.review) | cards.upcoming(scene, showing)


def card(session: Session, row: int) -> dict[str, Any]:
    with session.current() as scene:
        return cards.cards(checked_rows([row]), scene)[0]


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
