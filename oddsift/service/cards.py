"""Rows as the page shows them: cards for the label panel."""

from typing import Any

import numpy as np

from ..review import Review, confidence
from ..tables import Role
from .analysis import Scene
from .session import Session
from .settings import MAX_FIELDS

MAX_CELL = 500
_DOUBTS = 3


def shown(cell: str) -> str:
    return cell if len(cell) <= MAX_CELL else cell[:MAX_CELL] + "…"


def cards(rows: list[int], scene: Scene, session: Session) -> list[dict[str, Any]]:
    """The scene's view ranks and places the rows, though it may not hold them."""
    if not rows:
        return []
    review, projection, chosen = scene.view.review, scene.view.projection, scene.take(rows)
    held = [row for row in rows if row in review.rows]
    positions = np.array(held, int) - review.rows.start
    ranks = dict(zip(held, review.ranking.ranks_of(positions).tolist(), strict=True))
    places = dict(zip(held, projection.drawn(positions).tolist(), strict=True))
    odds = confidence.chances(review, positions)
    chances = {} if odds is None else dict(zip(held, odds.tolist(), strict=True))
    if review.model and (made_up := [row for row in rows if row < 0]):
        X = review.model.preparation.transform(scene.take(made_up))
        places |= dict(zip(made_up, projection.place(X).tolist(), strict=True))
    # A known label would sway the analyst, whose answer is meant to be their own.
    fields = [at for at, field in enumerate(chosen.schema.fields) if field.role != Role.LABEL]
    explained, remarks = scene.whole.explainer.explain(chosen), session.remarks.of(rows)
    return [
        {
            "row": row,
            "rank": ranks.get(row),
            "chance": chances.get(row),
            "place": places.get(row),
            "of": len(review.rows),
            "in_window": len(review.rows) < review.rows.stop or scene.view is not scene.whole,
            "label": review.history.labels.get(row),
            "opinions": list(session.ledger.opinions(row).items()),
            "remark": str(remarks.get(row, "")),
            "findings": list(map(vars, findings)),
            "fields": [(chosen.names[at], shown(cells[at])) for at in fields[:MAX_FIELDS]],
            "more_fields": max(len(fields) - MAX_FIELDS, 0),
        }
        for row, cells, findings in zip(rows, chosen.cells(slice(None)), explained, strict=True)
    ]


def progress(review: Review) -> dict[str, Any]:
    """Finds against labels, and against the known labels if the table has any."""
    history, truth = review.history, review.held.table.truth
    curve = history.finds().tolist()
    known = None
    if truth is not None and review.rows.start == 0:
        known = {"total": int(truth.sum()), "met": int(truth[review.answered[0]].sum())}
    outlook = confidence.outlook(review)
    return {
        "doubts": [row for row in confidence.doubts(review) if row >= 0][:_DOUBTS],
        "exhausted": bool(outlook and outlook.exhausted),
        "labels": curve[-1][0],
        "anomalies": curve[-1][1],
        "curve": curve,
        "known": known,
    }
