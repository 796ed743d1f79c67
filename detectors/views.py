"""Three ways to lay out the same rows, so that distance means something different in each.

- Bent: each column goes through arcsinh, so that heavy tails do not drown the rest.
- Ranked: each column is replaced by the normal score of its rank.
- Whitened: correlations are taken out, so that a row that breaks one lies far away.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from .arrays import Rows, Scores, read_only
from .blocks import in_blocks
from .jit import greater, kernel, lesser
from .whitening import Whitening

VIEWS = ("bent", "ranked", "whitened")
BENT, RANKED, WHITENED = range(3)
_KNOT_LEVELS = ndtr(np.linspace(-3.3, 3.3, 32))
# Squares of scaled and of whitened values must fit in float32.
_WILDEST, _FARTHEST = 1e18, 1e6
_SHORTEST_TAIL = 0.3
# Work on this many values at a time stays in the processor's second cache.
_BLOCK_VALUES = 2**16


class Columns(NamedTuple):
    """What a sample shows of each of d columns by itself."""

    center: Scores
    scale: Scores
    knots: Rows
    """(d, 32) float32 quantiles, after centring and scaling."""
    heights: Rows
    """(d, 32) normal scores of the knots."""
    ends: Rows
    """(d, 4): where each column all but ends, below and above, and the lengths of those tails."""

    @classmethod
    def of(cls, X: Rows) -> "Columns":
        parts: dict[int, Columns] = {}
        block = max(16, _BLOCK_VALUES // len(X))
        in_blocks(lambda a, b: parts.update({a: cls._of_few(X[:, a:b])}), X.shape[1], block)
        in_order = (parts[start] for start in sorted(parts))
        return cls(*map(np.concatenate, zip(*in_order, strict=True)))

    @classmethod
    def _of_few(cls, X: Rows) -> "Columns":
        n = len(X)
        ordered = np.sort(np.ascontiguousarray(X.T)).astype(np.float64)
        center = ordered[:, n // 2].copy()
        ordered -= center[:, None]
        cut = min(max(1, n // 200), (n - 1) // 2)
        scale = np.abs(ordered[:, cut : n - cut]).mean(axis=1)
        if not scale.all():
            scale = np.where(scale > 0, scale, np.abs(ordered).mean(axis=1))
        # The mean understates a mostly-zero column's spread, and every other value would seem wild.
        scale /= np.sqrt(np.mean(ordered != 0, axis=1).clip(0.1))
        # In a column that never varied, any change is to stand out.
        scale = np.where(scale > 0, scale, 1e-3 * np.maximum(np.abs(center), 1)).clip(1e-150)
        ordered /= scale[:, None]
        ordered = ordered.clip(-_FARTHEST, _FARTHEST, out=ordered).astype(np.float32)
        knots = np.ascontiguousarray(ordered[:, (_KNOT_LEVELS * n).astype(np.intp)])
        # Of the values that equal a knot, half count as below it.
        ranks = [
            column.searchsorted(at) + column.searchsorted(at, "right")
            for column, at in zip(ordered, knots, strict=True)
        ]
        few = min(2 + n // 1000, n // 10)
        more = min(8 * few, n // 4)
        low, inner_low, inner_high, high = ordered[:, [few, more, ~more, ~few]].T
        least = _SHORTEST_TAIL * np.maximum(1, (high - low) / 8)
        ends = np.column_stack([low, high, inner_low - low + least, high - inner_high + least])
        return cls(center, scale, knots, ndtri(np.array(ranks) / (2 * n)), ends)

    def scaled(self, X: Rows) -> Rows:
        """The rows centred and scaled, in float32."""
        out = np.empty(X.shape, np.float32)

        def work(start: int, stop: int) -> None:
            exact = (X[start:stop] - self.center) / self.scale
            out[start:stop] = exact.clip(-_WILDEST, _WILDEST, out=exact)

        in_blocks(work, len(X), 1 + _BLOCK_VALUES // X.shape[1])
        return out


def bend(scaled: Rows) -> Rows:
    """The bent view alone, up to rounding. NumPy's own arcsinh takes ten times as long."""
    size = np.abs(scaled)
    return np.copysign(np.log(size + np.sqrt(size * size + np.float32(1))), scaled)


class Views:
    """Fitted to `scaled` rows, which it overwrites; `weights` shape the whitened view."""

    def __init__(self, columns: Columns, scaled: Rows, weights: Scores) -> None:
        mostly_same = np.flatnonzero(np.mean(scaled == 0, axis=0) > 0.5)
        scaled.clip(columns.knots[:, 1] - 3, columns.knots[:, -2] + 3, out=scaled)
        spread = scaled.std(axis=0).clip(0.5)
        weights = (weights / weights.sum()).astype(np.float32)
        mean = np.einsum("i,ij->j", weights, scaled)
        scaled -= mean
        scaled *= np.sqrt(weights)[:, None]
        scaled /= spread
        # The weights all but silence a mostly-zero column, which is no thin direction for that.
        restored = np.zeros((len(mostly_same), len(mean)), np.float32)
        restored[np.arange(len(mostly_same)), mostly_same] = 1
        self._whitening = Whitening.of(np.vstack([scaled, restored]), len(scaled))
        gain = (1 / (spread * self._whitening.deviation)).astype(np.float32)
        self._model = *columns, mean, gain

    def __call__(self, X: Rows) -> tuple[Rows, Rows]:
        """The views, (3, n, d), and how many tail lengths each row strays past a column's end."""
        out, strays = np.empty((3, *X.shape), np.float32), np.empty(len(X), np.float32)
        _lay_out(read_only(X), *self._model, out, strays)
        self._whitening.apply(out[WHITENED])
        return out, strays


@kernel
def _lay_out(
    X: Rows,
    center: Scores,
    scale: Scores,
    knots: Rows,
    heights: Rows,
    ends: Rows,
    mean: Rows,
    gain: Rows,
    out: Rows,
    strays: Rows,
) -> None:
    """Write the bent and ranked views, and the centred rows that are yet to be whitened."""
    for row in range(len(X)):
        stray = np.float32(0)
        for column in range(X.shape[1]):
            exact = (X[row, column] - center[column]) / scale[column]
            size = np.float32(lesser(abs(exact), _WILDEST))
            out[BENT, row, column] = np.copysign(
                np.log(size + np.sqrt(size * size + np.float32(1))), exact
            )
            value = np.float32(lesser(greater(exact, -_FARTHEST), _FARTHEST))
            under, over = ends[column, 0] - value, value - ends[column, 1]
            if greater(under, over) > 0:
                stray = greater(stray, greater(under / ends[column, 2], over / ends[column, 3]))
            # A binary search of the 32 knots, without branches.
            low = np.uint64(0)
            for half in (16, 8, 4, 2, 1):
                low += np.uint64(half * (knots[column, low + np.uint64(half)] <= value))
            inside = (value >= knots[column, 0]) & (low < 31)
            high = low + np.uint64(inside)
            past = value - knots[column, low]
            if low == high:
                rise = np.copysign(np.log1p(abs(past) / (1 + abs(knots[column, low]))), past)
            else:
                rise = heights[column, high] - heights[column, low]
                rise *= past / (knots[column, high] - knots[column, low])
            out[RANKED, row, column] = heights[column, low] + rise
            out[WHITENED, row, column] = (value - mean[column]) * gain[column]
        strays[row] = stray
