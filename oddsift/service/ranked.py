"""Pages of the ranked table."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..memo import Recent
from ..review import Review
from ..strategies.base import best_first
from ..workbench.filters import sort_order
from .analysis import Scene
from .cards import shown
from .selections import Selections
from .session import Facet, Session
from .settings import MAX_FIELDS

MAX_PAGE = 500


class Orders(Facet):
    """The rows as recently sorted columns order them."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._orders: Recent[np.ndarray] = Recent(2)

    def of(self, scene: Scene, key: str, descending: bool) -> np.ndarray:
        if key == "row":
            return np.arange(len(scene.table))[:: -1 if descending else 1]
        columns = {f"c{at}": column for at, column in enumerate(scene.table.columns)}
        if key not in columns:
            raise InputError(f"Rows cannot be sorted by {key!r}.")
        name = f"{scene.whole.id}/{key}/{descending}"
        return self._orders.fetch(name, lambda: sort_order(columns[key], descending))


def row_data(review: Review, rows: list[int]) -> list[dict[str, Any]]:
    """Rows for a table on the page. Cells are keyed by position, as names may be anything."""
    positions, chosen = np.array(rows, int), review.held.table.take(rows)
    flagged = review.ranking.scores[positions] > review.ranking.threshold(review.budget)
    ranks = review.ranking.ranks_of(positions).tolist()
    return [
        {"row": row, "rank": rank, "flagged": odd, "label": review.history.labels.get(row)}
        | {f"c{at}": shown(cell) for at, cell in enumerate(cells[:MAX_FIELDS])}
        for row, rank, odd, cells in zip(
            rows, ranks, flagged.tolist(), chosen.cells(slice(None)), strict=True
        )
    ]


def ranked(
    session: Session,
    start: int,
    stop: int,
    selection: str | None = None,
    sort: str = "rank",
    descending: bool = False,
) -> dict[str, Any]:
    """Rows `start:stop` of the selection, or of all rows, sorted by `rank`, `row` or a column."""
    start = max(start, 0)
    stop = min(max(stop, start), start + MAX_PAGE)
    with session.current() as scene:
        review, chosen = scene.whole.review, session.facet(Selections).get(selection)
        if sort == "rank":
            scores = -review.ranking.scores if descending else review.ranking.scores
            among = np.flatnonzero(chosen.chosen) if chosen else None
            order = (
                best_first(scores, stop)
                if among is None
                else among[best_first(scores[among], stop)]
            )
        else:
            order = session.facet(Orders).of(scene, sort, descending)
            order = order[chosen.chosen[order]] if chosen else order
        rows = order[start:stop].tolist()
        data, explainer, table = row_data(review, rows), scene.whole.explainer, scene.take(rows)
        total = int(chosen.chosen.sum()) if chosen else len(review.rows)
    remarks = session.remarks.of(rows)
    for row, reason in zip(data, explainer.sentences(table), strict=True):
        row |= {"reason": reason, "remark": str(remarks.get(row["row"], ""))}
    return {"rowData": data, "rowCount": total}
