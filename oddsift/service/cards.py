"""Rows as the page shows them: cards for the label panel."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ..labels import Label
from ..review import Review
from ..tables import Role, Table
from .analysis import Scene
from .settings import MAX_FIELDS

MAX_CELL = 500
_QUEUE_CELLS = 1500
_CURVE_POINTS = 200


def shown(cell: str) -> str:
    return cell if len(cell) <= MAX_CELL else cell[:MAX_CELL] + "…"


def queue_length(table: Table) -> int:
    """How many cards to send ahead, so that quick keys never wait for the server."""
    return int(np.clip(_QUEUE_CELLS // len(table.names), 6, 32))


def cards(rows: list[int], scene: Scene) -> list[dict[str, Any]]:
    """The scene's view ranks and places the rows, though a replay may not hold them."""
    if not rows:
        return []
    whole, view = scene.whole, scene.view
    table, review = scene.table, view.review
    chosen = scene.take(rows)
    positions = np.array([row - review.rows.start for row in rows if row in review.rows], int)
    ranks = iter(review.ranking.ranks_of(positions).tolist())
    places = iter(view.projection.drawn(positions).tolist())
    # A known label would sway the analyst, whose answer is meant to be their own.
    fields = [at for at, column in enumerate(table.columns) if column.role != Role.LABEL]
    explained = whole.review.explainer.explain(chosen)
    return [
        {
            "row": row,
            "rank": next(ranks) if row in review.rows else None,
            "place": next(places) if row in review.rows else None,
            "of": len(review.rows),
            "in_window": view is not whole,
            "label": review.history.labels.get(row),
            "findings": [asdict(finding) for finding in findings],
            "fields": [(table.names[at], shown(cells[at])) for at in fields[:MAX_FIELDS]],
            "more_fields": max(len(fields) - MAX_FIELDS, 0),
        }
        for row, cells, findings in zip(
            rows, chosen.cells(np.arange(len(rows))), explained, strict=True
        )
    ]


def upcoming(scene: Scene, showing: int | None) -> dict[str, Any]:
    """The card to show, the cards that follow it, and the very next card for either answer."""
    review, table = scene.view.review, scene.table
    asked = [query.key for query in review.ask(queue_length(table))]
    rows = asked if showing is None else [showing, *(row for row in asked if row != showing)]
    queue = cards(rows, scene)
    branches = {}
    history = review.history
    for label in (Label.ANOMALY, Label.NORMAL) if rows else ():
        try:
            review.adopt(history.then({rows[0]: label}), scene.take)
            branches[label] = cards([query.key for query in review.ask(1)], scene)
        finally:
            review.history = history
    return {"queue": queue, "branches": branches}


def progress(review: Review) -> dict[str, Any]:
    """Finds against labels, and against the known labels if the table has any."""
    history, truth = review.history, review.held.table.truth
    signs = history.signs[history.latest]
    found = np.concatenate([[0], np.cumsum(signs > 0)])
    steps = np.unique(np.linspace(0, len(signs), _CURVE_POINTS).round().astype(int))
    known = None
    if truth is not None:
        rows = history.rows[history.latest]
        met = truth[rows[rows >= 0]]
        known = {"total": int(truth.sum()), "met": int(met.sum())}
    return {
        "labels": len(signs),
        "anomalies": int(found[-1]),
        "unsure": int((signs == 0).sum()),
        "curve": np.column_stack([steps, found[steps]]).tolist(),
        "known": known,
    }
