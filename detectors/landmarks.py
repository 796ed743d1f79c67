"""How far rows lie from a few hundred landmark rows, at two scales in one pass.

The landmarks are dealt into 32 hands, and a row finds its nearest in each. The mean of those
distances is a wide view, which a tight bunch of anomalies cannot fool (Pang, Ting and Albrecht's
LeSiNN). The mean of the three smallest is a close view, like a nearest-neighbour distance.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import Rows
from .jit import greater, kernel, lesser
from .vectors import MASK, QUAD, Vectors, as_panels, choose, unpack

MEASURES = ("wide", "close", "length", "peak")
_HANDS = 32
# A tile of rows meets this many columns of deals at a time, which stay in the second cache.
_TILE, _DEAL_COLUMNS = 32, 1024


def as_landmarks(views: Rows) -> Rows:
    """From (views, m, d) to (views, deals, d, hands); the last deal is filled up with infinity."""
    count, size, width = views.shape
    rows = np.full((count, size + -size % _HANDS, width), np.inf, np.float32)
    rows[:, :size] = views
    return as_panels(rows.reshape(-1, width), _HANDS, 0).reshape(count, -1, width, _HANDS)


@intrinsic
def _two_nearest(typing: Any, rows: Any, landmarks: Any, afresh: Any, squares: Any) -> Any:
    """Start or lower `squares`, (4, 2, hands): from four `rows` to each hand's nearest two."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows, landmarks, afresh, squares = unpack(context, builder, signature, values)
        vectors = Vectors(context, builder, _HANDS)
        far = vectors.constant(np.inf)
        with vectors.each_part() as lane:
            best = [vectors.load(squares, MASK(at), lane) for at in range(2 * QUAD)]
            best = [vectors.variable(builder.select(afresh, far, known)) for known in best]
            with cgutils.for_range(builder, builder.extract_value(landmarks.shape, 0)) as deal:
                found = vectors.sum_columns(vectors.add_square, rows, landmarks, deal.index, lane)
                for new, first, second in zip(found, best[::2], best[1::2], strict=True):
                    beaten = choose(builder, ">", new, builder.load(first))
                    builder.store(choose(builder, "<", beaten, builder.load(second)), second)
                    builder.store(choose(builder, "<", new, builder.load(first)), first)
            for at, variable in enumerate(best):
                vectors.store(builder.load(variable), squares, MASK(at), lane)

    return types.void(rows, landmarks, types.boolean, squares), build


@kernel
def _measure(views: Rows, landmarks: Rows, squares: Rows, out: Rows) -> None:
    step = 1 + _DEAL_COLUMNS // (views.shape[2] + 1)
    for view in range(len(views)):
        rows, deals, at = views[view], landmarks[view], view * len(MEASURES)
        for row in range(len(rows)):
            if row % _TILE == 0:
                for deal in range(0, len(deals), step):
                    for quad in range(row, lesser(row + _TILE, len(rows)), QUAD):
                        some = deals[deal : deal + step]
                        _two_nearest(rows[quad : quad + QUAD], some, deal == 0, squares[quad - row])
            total = length = peak = np.float32(0)
            first = second = third = np.float32(np.inf)
            hands, met_itself, found = 0, False, squares[row % _TILE]
            for hand in range(_HANDS):
                square = found[0, hand]
                if square == 0 and not met_itself:
                    # A landmark is not its own neighbour, though its copies are.
                    square, met_itself = found[1, hand], True
                if square < np.inf:
                    distance = np.sqrt(square)
                    total, hands = total + distance, hands + 1
                    third = lesser(third, greater(second, distance))
                    second = lesser(second, greater(first, distance))
                    first = lesser(first, distance)
            for column in range(rows.shape[1]):
                length += rows[row, column] * rows[row, column]
                peak = greater(peak, abs(rows[row, column]))
            out[row, at] = wide = total / greater(hands, 1)
            out[row, at + 1] = lesser(wide, (first + second + third) / 3)
            out[row, at + 2], out[row, at + 3] = np.sqrt(length), peak


def measure(views: Rows, landmarks: Rows, out: Rows) -> None:
    """Write, view after view, each row's wide and close distances, length and largest value."""
    _measure(views, landmarks, np.empty((_TILE, 2, _HANDS), np.float32), out)
