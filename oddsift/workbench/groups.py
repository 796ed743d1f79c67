"""Flagged rows that are one incident: look-alikes, and runs of consecutive rows."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from ..review import Review
from ..tables import Column, Role, Table

MOST_ROWS = 1500
_CENTRE_ROWS, _CENTRE_CELLS = 5000, 500_000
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
    """That of its most typical row."""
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
    places = np.empty(len(table), np.intp)
    places[np.argsort(column.numbers, kind="stable")] = np.arange(len(table))
    return places[positions]


def _distances(X: np.ndarray) -> np.ndarray:
    """Between each two of (n, d) rows, as a share of their mean length: (n, n)."""
    apart = X @ X.T
    squares = apart.diagonal().copy()
    apart *= -2
    apart += squares
    apart += squares[:, None]
    np.sqrt(apart.clip(0, out=apart), out=apart)
    halves = np.sqrt(squares).clip(1e-9) / 2
    apart /= halves + halves[:, None]
    return apart


class Gathering:
    """The oddest flagged rows, gathered. `members` has each group's positions, oddest first."""

    def __init__(self, review: Review) -> None:
        self._review, held = review, review.held
        positions = review.ranking.top(min(int(review.flagged().sum()), MOST_ROWS))
        places = _places_in_time(held.table, positions)
        self._places = dict(zip(positions.tolist(), places.tolist(), strict=True))
        groups, apart = np.zeros(len(positions), int), np.zeros((len(positions),) * 2)
        if len(positions) > 1:
            step = max(len(held.X) // _CENTRE_ROWS, held.X.size // _CENTRE_CELLS) + 1
            centre = np.median(held.X[::step], axis=0).astype(float)
            groups = _grouped(apart := _distances(held.X[positions] - centre), places)
        self.members = [positions[groups == each] for each in dict.fromkeys(groups.tolist())]
        to_fellows = np.einsum("ij,ij->i", apart, groups == groups[:, None])
        self._to_fellows = dict(zip(positions.tolist(), to_fellows.tolist(), strict=True))

    def described(self, members: list[np.ndarray]) -> list[Group]:
        """Some of `members` with their reasons, which take far longer than the gathering."""
        review = self._review
        typical = [min(at.tolist(), key=self._to_fellows.__getitem__) for at in members]
        reasons = review.explainer.sentences(review.held.table.take(typical))
        return [
            Group((at + review.rows.start).tolist(), reason, self._span(at))
            for at, reason in zip(members, reasons, strict=True)
        ]

    def _span(self, positions: np.ndarray) -> tuple[str, str] | None:
        places = [self._places[at] for at in positions.tolist()]
        if len(places) < 2 or max(places) - min(places) > 2 * _GAP * len(places):
            return None
        ends, table = positions[[np.argmin(places), np.argmax(places)]], self._review.held.table
        if column := time_column(table):
            first, last = (row[table.schema.positions[column.name]] for row in table.cells(ends))
        else:
            first, last = (f"row {self._review.rows[end] + 1:,}" for end in ends)
        return first, last


def _grouped(apart: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A number for each row: clusters of look-alikes, joined where they meet in an episode."""
    kinds = fcluster(linkage(squareform(apart, checks=False), "average"), _ALIKE, "distance")
    order = np.argsort(places)
    earlier, later = order[:-1], order[1:]
    runs = (places[later] - places[earlier] <= _GAP) & (apart[earlier, later] < _RELATED)
    links = (np.ones(runs.sum()), (kinds[earlier[runs]], kinds[later[runs]]))
    _, merged = connected_components(coo_array(links, (kinds.max() + 1,) * 2), directed=False)
    return merged[kinds]


def find_groups(review: Review) -> list[Group]:
    """The oddest flagged rows, gathered. A row like no other is a group of one."""
    gathering = Gathering(review)
    return gathering.described(gathering.members)
