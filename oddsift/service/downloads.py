"""The files that a review hands over. Each is written to `path` outside the session's lock."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from ..review.answers import write_answers
from ..review.archive import Saved
from ..review.results import Results, remark_columns, text_column
from ..workbench.report import report_of
from .session import Session


def by_people(session: Session) -> Callable[[range], dict[str, pa.Array]]:
    """For any rows: who answered them, where people have names, and the remarks on them."""
    authors, remarks = session.ledger.authors(), session.remarks.of()
    named = any(authors.values())
    return lambda rows: (
        (text_column("author", authors, rows) if named else {}) | remark_columns(remarks, rows)
    )


def export(session: Session, path: str, format: str = "csv") -> None:
    with session.current() as scene:
        review = scene.whole.review
        results = Results(review, labels=True, more=by_people(session)(review.rows))
    results.save(path, format)


def export_answers(session: Session, path: str) -> None:
    with session.current() as scene:
        table, labels = scene.table, scene.whole.review.labels
    with Path(path).open("wb") as out:
        write_answers(table, labels, session.remarks.of(), out)


def export_report(session: Session, path: str) -> None:
    name, remarks = session.stores.reviews.get(session.id).name, session.remarks.of()
    whole = session.snapshot()
    page = report_of(whole.review, name, remarks, whole.projection)
    Path(path).write_text(page, encoding="utf-8")


def export_review(session: Session, path: str) -> None:
    with session.current() as scene:
        saved = Saved.of(scene.whole.review, session.remarks.of())
    saved.write(path)
