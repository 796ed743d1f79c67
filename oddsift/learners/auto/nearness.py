"""The part of the kernel that lets an answer teach the rows right beside it.

Nearness has no short list of features, so a sum over answers costs rows x answers. We count it in
whole numbers. Such sums do not depend on their order, so a table's sums can be carried over from
whichever lesson was scored before, visiting only the answers whose weight has changed, and still
equal to the last bit what a fresh start would give.
"""

from collections import deque

import numpy as np

from oddsift.detectors import in_blocks, kernel

FULL = 1024
"""The nearness of a row to itself."""
SHARES, WIDTHS = (0.5, 0.5), (2.2, 9.0)
_TILE = 256
_REMEMBERED_FROM_ROWS = 4096


def _weigh(
    places: np.ndarray,
    radii: np.ndarray,
    marks: np.ndarray,
    mark_radii: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add weight x nearness to `out`: (marks, rows), or (1, rows) for the sum over the marks.

    In each view nearness is a rational quadratic kernel whose length is set by both rows' radii.
    It shrinks where the radii differ, or a lone row would be near to all (Paciorek and Schervish
    2004).
    """
    # Columns a power of two apart would push each other out of the cache while being filled.
    panel = np.zeros((2, places.shape[2], _TILE + 16), np.float32)
    _weigh_tiles(places, radii, marks, mark_radii, weights, out, panel, np.ones((4, _TILE), "f4"))


@kernel(fastmath={"contract"})
def _weigh_tiles(
    places: np.ndarray,
    radii: np.ndarray,
    marks: np.ndarray,
    mark_radii: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    panel: np.ndarray,
    room: np.ndarray,
) -> None:
    width, reach, squares, near = places.shape[2], room[:2], room[2], room[3]
    for start in range(0, len(places), _TILE):
        tile, tile_radii = places[start : start + _TILE], radii[start : start + _TILE]
        size = len(tile) + -len(tile) % 32
        for row in range(len(tile)):
            for view in range(2):
                reach[view, row] = tile_radii[row, view]
                for column in range(width):
                    panel[view, column, row] = tile[row, view, column]
        for mark in range(len(marks)):
            for row in range(size):
                near[row] = 0.5
            for view in range(2):
                point, rows = marks[mark, view], panel[view]
                for row in range(size):
                    squares[row] = 0
                for at in range(0, width, 4):
                    a, b, c, d = point[at], point[at + 1], point[at + 2], point[at + 3]
                    for row in range(size):
                        e, f = rows[at, row] - a, rows[at + 1, row] - b
                        g, h = rows[at + 2, row] - c, rows[at + 3, row] - d
                        squares[row] = squares[row] + e * e + f * f + g * g + h * h
                own, share = mark_radii[mark, view], np.float32(FULL * SHARES[view])
                stretch = np.float32(WIDTHS[view])
                for row in range(size):
                    other = reach[view, row]
                    both = own * own + other * other
                    root = stretch * (own + own) * other / (stretch * both + squares[row])
                    near[row] += share * root * root
            sums, weight = out[mark % len(out), start : start + _TILE], weights[mark]
            for row in range(len(sums)):
                sums[row] += weight * np.int32(near[row])


def nearness(places: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """(n, n) int32, for every pair of these rows."""
    out = np.zeros((len(places), len(places)), np.int32)
    _weigh(places, radii, places, radii, np.ones(len(places), np.int32), out)
    return out


Marks = dict[bytes, int]
"""Whole-number weights by the bytes of a row's places and radii."""


def as_marks(places: np.ndarray, radii: np.ndarray, weights: np.ndarray) -> Marks:
    used = np.flatnonzero(weights)
    packed = np.concatenate([places[used], radii[used, :, None]], axis=2)
    marks: Marks = {}
    for row, weight in zip(packed, weights[used].tolist(), strict=True):
        key = row.tobytes()
        marks[key] = marks.get(key, 0) + weight
    return marks


def _changes(old: Marks, new: Marks) -> Marks:
    return {key: new.get(key, 0) - old.get(key, 0) for key, _ in old.items() ^ new.items()}


class NearnessSums:
    """Sums nearness over marks, remembering the last few sums over large tables."""

    def __init__(self) -> None:
        self._recent: deque[tuple[np.ndarray, Marks, np.ndarray]] = deque(maxlen=6)

    def __call__(self, places: np.ndarray, radii: np.ndarray, marks: Marks) -> np.ndarray:
        """(n,) int32, which the caller must not change."""
        todo, known = marks, None
        for rows, old, old_sums in tuple(self._recent):
            # Holding `rows` keeps its memory from being handed to another table.
            same = rows.__array_interface__ == places.__array_interface__
            if same and len(changes := _changes(old, marks)) < len(todo):
                todo, known = changes, old_sums
        sums = np.zeros(len(places), np.int32) if known is None else known.copy()
        if todo:
            packed = np.frombuffer(b"".join(todo), np.float32).reshape(len(todo), 2, -1)
            weights = np.fromiter(todo.values(), np.int32, len(todo))
            new = packed[:, :, :-1].copy(), packed[:, :, -1].copy(), weights
            block = _TILE * max(2, min(64, 4096 // len(todo)))
            in_blocks(
                lambda a, b: _weigh(places[a:b], radii[a:b], *new, sums[None, a:b]),
                len(places),
                block,
            )
        if len(places) >= _REMEMBERED_FROM_ROWS:
            self._recent.append((places, marks, sums))
        return sums
