"""Each row's nearest rows, at a cost per row that does not grow with the table.

The reference rows are halved along their widest direction until a cell is small, and a row is
compared with the one cell that it falls in. The halves overlap, so that a row beside a cut mostly
finds its neighbours across it: a spill tree (Liu, Moore, Gray and Yang 2004). A row that misses
them looks odd, so we compare the rows that look oddest with every reference.
"""

from typing import NamedTuple

import numpy as np

from oddsift.detectors import kernel, lesser

NEIGHBORS = 10
_CELL, _HALF = 256, 0.58
_HANDS = 64
_IDS = 2**15
# Rows x references, and the fewest references of a long table.
_PAIRS, _FEWEST_REFERENCES = 25_000**2, 8192
_AXIS_SAMPLE = 128
# Rows checked x references x columns, and the largest share of the rows to check by each measure.
_CHECK_WORK, _MOST_CHECKED = 8 * 10**8, 0.1
_FINEST = 1e-4


@kernel(fastmath={"reassoc", "contract"})
def _descend(places: np.ndarray, cuts: np.ndarray, homes: np.ndarray) -> None:
    """Write each row's cell. A row of `cuts` is a node's direction, then where it is cut."""
    for row in range(len(places)):
        node = 0
        while node < len(cuts):
            along = np.float32(0)
            for column in range(places.shape[1]):
                along += cuts[node, column] * places[row, column]
            node = 2 * node + 1 + (along > cuts[node, -1])
        homes[row] = node - len(cuts)


@kernel(fastmath={"contract"})
def _deal(
    places: np.ndarray,
    rows: np.ndarray,
    cells: np.ndarray,
    panels: np.ndarray,
    ids: np.ndarray,
    hands: np.ndarray,
    squares: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Deal the keys of each of `cells` into its row's `hands`, which keep only their least.

    A key is a squared distance whose lowest bits give way to the id of the reference. Near rows
    seldom meet in one hand, and unlike a heap this needs no branches. `squares` and `keys` are
    room to work in: the same memory as float32 and as int32.
    """
    size = ids.shape[1]
    for visit in range(len(rows)):
        point, least = places[rows[visit]], hands[rows[visit]]
        panel, names = panels[cells[visit]], ids[cells[visit]]
        for at in range(size):
            squares[at] = 0
        for column in range(0, len(point), 4):
            a, b, c, d = point[column], point[column + 1], point[column + 2], point[column + 3]
            for at in range(size):
                e, f = panel[column, at] - a, panel[column + 1, at] - b
                g, h = panel[column + 2, at] - c, panel[column + 3, at] - d
                squares[at] = squares[at] + e * e + f * f + g * g + h * h
        for at in range(size):
            keys[at] = keys[at] & -_IDS | names[at]
        for start in range(0, size, _HANDS):
            dealt = keys[start : start + _HANDS]
            for hand in range(len(dealt)):
                least[hand] = lesser(least[hand], dealt[hand])


class _Cells(NamedTuple):
    panels: np.ndarray
    """(cells, columns, size) float32."""
    ids: np.ndarray
    """(cells, size) int32."""

    @classmethod
    def of(cls, references: np.ndarray, ids: np.ndarray) -> "_Cells":
        """An id of -1 is a gap, which is infinitely far from every row."""
        ids = np.pad(ids, [(0, 0), (0, -ids.shape[1] % _HANDS)], constant_values=-1)
        rows = np.vstack([references, np.full_like(references[0], np.inf)])[ids]
        return cls(np.ascontiguousarray(rows.transpose(0, 2, 1)), ids.clip(0).astype(np.int32))


def _widest(rows: np.ndarray) -> np.ndarray:
    """From (cells, n, d): about the direction in which each cell spreads most, (cells, d, 1)."""
    some = rows[:, :: -(-rows.shape[1] // _AXIS_SAMPLE)]
    # Drawn in, so that one wild row does not set the direction.
    some = some / np.sqrt(1 + np.einsum("ijk,ijk->ij", some, some))[..., None]
    some -= some.mean(axis=1, keepdims=True)
    axes = np.random.default_rng(0).standard_normal((rows.shape[2], 1), np.float32)
    for _ in range(6):
        axes = some.transpose(0, 2, 1) @ (some @ axes)
        axes /= np.abs(axes).max(axis=1, keepdims=True).clip(1e-30)
    return axes


def _grow(references: np.ndarray) -> tuple[np.ndarray, _Cells]:
    """The cuts of a complete tree, level by level, and its cells."""
    ids, cuts = np.arange(len(references))[None], np.empty((0, references.shape[1] + 1), np.float32)
    while (size := ids.shape[1]) > _CELL:
        rows, half = references.take(ids, axis=0), int(_HALF * size)
        axes = _widest(rows)
        along = (rows @ axes)[..., 0]
        order = along.argsort(axis=1)
        middles = np.take_along_axis(along, order[:, [size // 2]], axis=1)
        cuts = np.vstack([cuts, np.hstack([axes[..., 0], middles])])
        ids = np.take_along_axis(ids, order, axis=1)
        ids = np.hstack([ids[:, :half], ids[:, -half:]]).reshape(-1, half)
    return cuts, _Cells.of(references, ids)


def references_for(rows: int) -> int:
    """How many of that many rows can be neighbours; always fewer than a key has ids for."""
    return min(rows, max(_PAIRS // rows, _FEWEST_REFERENCES))


class Neighborhood:
    """Compares about `rows` rows with their nearest among `references`.

    All rows are float32, with a multiple of 4 columns.
    """

    def __init__(self, references: np.ndarray, rows: int) -> None:
        count = len(references)
        self._k = min(NEIGHBORS, count - 1)
        self._cuts, self._cells = _grow(references)
        ids = np.pad(np.arange(count), (0, -count % _CELL), constant_values=-1)
        self._all = _Cells.of(references, ids.reshape(-1, _CELL))
        distances, neighbors = self._in_cell(references)
        radii = distances.mean(axis=1)
        # Copies of a row are no distance apart, and need some radius all the same.
        self._least = max(0.02 * radii.clip(max=np.quantile(radii, 0.99)).mean(), _FINEST)
        self._radii = radii + self._least
        share = min(_CHECK_WORK / (rows * references.size), _MOST_CHECKED) * (count > _CELL)
        self._usual = np.quantile(self._summary(distances, neighbors)[1:], 1 - share, axis=1)

    def __call__(self, places: np.ndarray) -> np.ndarray:
        """(3, n): the radius, the distance to the two nearest, and a local outlier factor."""
        summary = self._summary(*self._in_cell(places))
        odd = np.flatnonzero((summary[1:] > self._usual[:, None]).any(axis=0))
        if len(odd):
            cells, rows = np.indices((len(self._all.ids), len(odd))).reshape(2, -1)
            summary[:, odd] = self._summary(*self._nearest(places[odd], self._all, rows, cells))
        return summary

    def _in_cell(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places, homes = np.ascontiguousarray(places), np.empty(len(places), np.uint16)
        _descend(places, self._cuts, homes)
        # Cell by cell, so that each is fetched from memory once.
        rows = homes.argsort(kind="stable")
        return self._nearest(places, self._cells, rows, homes[rows].astype(np.intp))

    def _nearest(
        self, places: np.ndarray, cells: _Cells, rows: np.ndarray, visited: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Distances to, and ids of, the nearest references, if `rows[i]` visits `visited[i]`."""
        hands = np.full((len(places), _HANDS), np.iinfo(np.int32).max, np.int32)
        room = np.empty(_CELL, np.float32)
        _deal(places, rows, visited, *cells, hands, room, room.view(np.int32))
        hands.sort(axis=1)
        # A reference row is not its own neighbour.
        keys = np.where(hands[:, :1] < _IDS, hands[:, 1 : self._k + 1], hands[:, : self._k])
        return np.sqrt((keys & -_IDS).view(np.float32)), keys & _IDS - 1

    def _summary(self, distances: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
        radii = np.einsum("ij->i", distances) / self._k + self._least
        around = np.einsum("ij->i", self._radii.take(neighbors)) / self._k
        closest = (distances[:, 0] + distances[:, min(1, self._k - 1)]) / 2
        return np.array([radii, closest, radii / around])
