"""The files that a review hands over. Each is written to `path` outside the session's lock."""

from pathlib import Path

from ..review.answers import write_answers
from ..review.archive import Saved
from ..review.results import Results
from ..workbench.report import report_of
from .session import Session


def export(session: Session, path: str, format: str = "csv") -> None:
    with session.current() as scene:
        results = Results(scene.whole.review, labels=True)
    results.add_remarks(session.remarks.of())
    results.save(path, format)


def export_answers(session: Session, path: str) -> None:
    with session.current() as scene:
        table, labels = scene.table, scene.whole.review.labels
    with Path(path).open("wb") as out:
        write_answers(table, labels, session.remarks.of(), out)


def export_report(session: Session, path: str) -> None:
    name, remarks = session.stores.reviews.get(session.id).name, session.remarks.of()
    with session.current() as scene:
        page = report_of(scene.whole.review, name, remarks, scene.whole.projection)
    Path(path).write_text(page, encoding="utf-8")


def export_review(session: Session, path: str) -> None:
    with session.current() as scene:
        saved = Saved.of(scene.whole.review, session.remarks.of())
    saved.write(path)
