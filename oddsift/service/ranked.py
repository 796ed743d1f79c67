"""Pages of the ranked table."""

from typing import Any

import numpy as np

from .cards import shown
from .session import Session
from .settings import MAX_FIELDS

MAX_PAGE = 500


def ranked(session: Session, start: int, stop: int) -> dict[str, Any]:
    """Rows `start:stop` of the ranking. Cells are keyed by position, as names may be anything."""
    with session.current() as scene:
        review, start = scene.whole.review, max(start, 0)
        rows = review.ranking.top(min(max(stop, start), start + MAX_PAGE))[start:]
        chosen = scene.table.take(rows)
        columns = zip(
            rows.tolist(),
            review.ranking.ranks_of(rows).tolist(),
            review.flagged()[rows].tolist(),
            review.explainer.sentences(chosen),
            chosen.cells(np.arange(len(rows))),
            strict=True,
        )
        data = [
            {"row": row, "rank": rank, "flagged": flagged, "reason": reason}
            | {"label": review.history.labels.get(row)}
            | {f"c{at}": shown(cell) for at, cell in enumerate(cells[:MAX_FIELDS])}
            for row, rank, flagged, reason, cells in columns
        ]
        return {"rowData": data, "rowCount": len(review.rows)}
