"""Flagged rows that are one incident: look-alikes, and runs of consecutive rows."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from ..review import Review
from ..tables import Column, Role, Table

MOST_ROWS = 1500
_ALIKE = 0.5
"""Rows are alike when their distance is under this share of their distance from the centre."""
_RELATED = 0.9
_GAP = 3
"""Related rows at most this far apart in time order are one episode."""


@dataclass(frozen=True)
class Group:
    rows: list[int]
    """Row ids, the oddest first."""
    reason: str
    span: tuple[str, str] | None
    """When it began and ended, if its rows are an episode."""


def time_column(table: Table) -> Column | None:
    """The column that alone says when each row happened, if there is one."""
    times = [column for column in table.columns if column.role is Role.TIME]
    dated = [column for column in times if column.field.dated]
    return dated[0] if dated else times[0] if len(times) == 1 else None


def _places_in_time(table: Table, positions: np.ndarray) -> np.ndarray:
    column = time_column(table)
    if column is None or not (np.diff(column.numbers) < 0).any():
        return positions
    return np.argsort(np.argsort(column.numbers, kind="stable"))[positions]


def find_groups(review: Review) -> list[Group]:
    """The oddest flagged rows, gathered. A row like no other is a group of one."""
    held = review.held
    positions = review.ranking.top(min(int(review.flagged().sum()), MOST_ROWS))
    if len(positions) == 0:
        return []
    X = held.X[positions] - np.median(held.X[:: len(held.X) // 5000 + 1], axis=0)
    sizes = np.linalg.norm(X, axis=1)
    apart = squareform(pdist(X)) / (0.5 * (sizes + sizes[:, None])).clip(1e-9)
    kinds = np.zeros(1, int)
    if len(X) > 1:
        kinds = fcluster(linkage(squareform(apart, checks=False), "average"), _ALIKE, "distance")
    places = _places_in_time(held.table, positions)
    order = np.argsort(places)
    earlier, later = order[:-1], order[1:]
    runs = (places[later] - places[earlier] <= _GAP) & (apart[earlier, later] < _RELATED)
    links = (np.ones(runs.sum()), (kinds[earlier[runs]], kinds[later[runs]]))
    _, merged = connected_components(coo_array(links, (kinds.max() + 1,) * 2), directed=False)
    members = [np.flatnonzero(merged[kinds] == each) for each in dict.fromkeys(merged[kinds])]
    reasons = review.explainer.sentences(held.table.take([positions[at[0]] for at in members]))
    return [
        Group(
            (positions[at] + review.rows.start).tolist(),
            reason,
            _span(review, positions[at], places[at]),
        )
        for at, reason in zip(members, reasons, strict=True)
    ]


def _span(review: Review, positions: np.ndarray, places: np.ndarray) -> tuple[str, str] | None:
    if len(places) < 2 or np.ptp(places) > 2 * _GAP * len(places):
        return None
    ends, table = positions[[places.argmin(), places.argmax()]], review.held.table
    if column := time_column(table):
        first, last = (row[table.schema.positions[column.name]] for row in table.cells(ends))
        return first, last
    return f"row {review.rows[ends[0]] + 1:,}", f"row {review.rows[ends[1]] + 1:,}"
