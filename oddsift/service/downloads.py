"""The files that a review hands over. Each is written to `path` outside the session's lock."""

from ..review.results import Results
from .session import Session


def export(session: Session, path: str, format: str = "csv") -> None:
    with session.current() as scene:
        results = Results(scene.whole.review, labels=True)
    results.save(path, format)
