"""How far rows lie from a few hundred landmark rows, at two scales in one pass.

The landmarks are dealt into 32 hands, and a row finds its nearest in each. The mean of those
distances is a wide view, which a tight bunch of anomalies cannot fool (Pang, Ting and Albrecht's
LeSiNN). The mean of the three smallest is a close view, like a nearest-neighbour distance.
"""

import numpy as np

from .arrays import Rows
from .jit import kernel

MEASURES = ("wide", "close", "length", "peak")
_HANDS = 32


def as_landmarks(views: Rows) -> Rows:
    """From (views, m, d) to (views, d rounded up to a multiple of 4, m)."""
    count, size, width = views.shape
    landmarks = np.zeros((count, width + -width % 4, size), np.float32)
    landmarks[:, :width] = views.transpose(0, 2, 1)
    return landmarks


@kernel(fastmath={"contract", "nnan", "nsz"})
def measure(views: Rows, landmarks: Rows, out: Rows) -> None:
    """Write, view after view, each row's wide and close distances, length and largest value."""
    size = landmarks.shape[2]
    hands = min(_HANDS, size)
    point = np.zeros(landmarks.shape[1], np.float32)
    squares, nearest = np.empty(size, np.float32), np.empty(hands, np.float32)
    for view in range(len(views)):
        marks = landmarks[view]
        for row in range(views.shape[1]):
            length = peak = 0.0
            for column in range(views.shape[2]):
                point[column] = views[view, row, column]
                length += point[column] * point[column]
                peak = max(peak, abs(point[column]))
            for at in range(size):
                squares[at] = 0
            # Four columns a pass, since the running sums live in memory.
            for column in range(0, len(point), 4):
                a, b, c, d = point[column], point[column + 1], point[column + 2], point[column + 3]
                for at in range(size):
                    e, f = marks[column, at] - a, marks[column + 1, at] - b
                    g, h = marks[column + 2, at] - c, marks[column + 3, at] - d
                    squares[at] = squares[at] + e * e + f * f + g * g + h * h
            copies = np.int32(0)
            for at in range(size):
                copies = np.int32(copies + np.int32(squares[at] == 0))
            if copies:
                # A landmark is not its own neighbour, though its copies are.
                own, farthest = 0, squares[0]
                for at in range(size):
                    own = at if squares[at] == 0 else own
                    farthest = max(farthest, squares[at])
                squares[own] = farthest
            for hand in range(hands):
                nearest[hand] = squares[hand]
            for start in range(hands, size, hands):
                dealt = squares[start : start + hands]
                for hand in range(len(dealt)):
                    nearest[hand] = dealt[hand] if dealt[hand] < nearest[hand] else nearest[hand]
            for hand in range(hands):
                nearest[hand] = np.sqrt(nearest[hand])
            total = np.float32(0)
            first = second = third = np.float32(3e38)
            for hand in range(hands):
                distance = nearest[hand]
                total += distance
                third = min(third, max(second, distance))
                second = min(second, max(first, distance))
                first = min(first, distance)
            close = (first + second + third) / 3 if hands >= 3 else first
            out[row, 4 * view], out[row, 4 * view + 1] = total / hands, close
            out[row, 4 * view + 2], out[row, 4 * view + 3] = np.sqrt(length), peak
