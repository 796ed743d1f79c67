"""Three ways to lay out the same rows, so that distance means something different in each.

- Bent: each column goes through arcsinh, so that heavy tails do not drown the rest.
- Ranked: each column is replaced by the normal score of its rank.
- Whitened: correlations are taken out, so that a row that breaks one lies far away.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri
from sklearn.utils.extmath import randomized_svd

from .arrays import Rows, Scores, read_only
from .jit import kernel

VIEWS = ("bent", "ranked", "whitened")
BENT, RANKED, WHITENED = range(3)
_KNOT_LEVELS = ndtr(np.linspace(-3.3, 3.3, 32))
# Squares of whitened values must fit in float32.
_FARTHEST = 1e6
_MOST_AXES, _EXACT_AXES_UP_TO = 64, 256
_RIDGE = 1e-3
_SHORTEST_TAIL = 0.3


class Views(NamedTuple):
    """What `_lay_out` needs. The first arrays have an entry for each of d columns."""

    center: Scores
    scale: Scores
    knots: Rows
    """(d, 32) float32 quantiles, after centring and scaling."""
    heights: Rows
    """(d, 32) normal scores of the knots."""
    ends: Rows
    """(4, d): where each column all but ends, below and above, and the lengths of those tails."""
    mean: Scores
    gain: Scores
    axes: Rows
    """(at most 64, d) principal directions; none until `whitened` is called."""
    shrinks: Scores
    """The share of each direction that whitening takes away."""

    @classmethod
    def of(cls, X: Rows) -> "Views":
        """Fit all but the whitened view."""
        n, width = X.shape
        ordered = np.sort(X.T, axis=1).astype(np.float64)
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
        ordered = ordered.clip(-_FARTHEST, _FARTHEST).astype(np.float32)
        knots = np.ascontiguousarray(ordered[:, (_KNOT_LEVELS * n).astype(np.intp)])
        heights = ndtri(_middle_ranks(ordered, knots))
        few = min(2 + n // 1000, n // 10)
        more = min(8 * few, n // 4)
        low, inner_low, inner_high, high = ordered[:, [few, more, ~more, ~few]].T
        least = _SHORTEST_TAIL * np.maximum(1, (high - low) / 8)
        ends = np.array([low, high, inner_low - low + least, high - inner_high + least])
        none = np.zeros(width)
        return cls(center, scale, knots, heights, ends, none, none, np.empty((0, width)), none)

    def bent(self, X: Rows) -> Rows:
        """The bent view alone, up to rounding."""
        return np.arcsinh(((X - self.center) / self.scale).clip(-1e30, 1e30).astype(np.float32))

    def whitened(self, X: Rows, weights: Scores) -> "Views":
        """These views, with the whitened one fitted to the rows `X` under `weights`."""
        scaled = ((X - self.center) / self.scale).clip(self.knots[:, 1] - 3, self.knots[:, -2] + 3)
        spread = scaled.std(axis=0).clip(0.5)
        weights = weights / weights.sum()
        mean = weights @ scaled
        scaled -= mean
        scaled *= np.sqrt(weights)[:, None]
        scaled /= spread
        width = X.shape[1]
        # The weights all but silence a mostly-zero column, which is no thin direction for that.
        mostly_same = np.flatnonzero(np.mean(self.center == X, axis=0) > 0.5)
        restored = np.zeros((len(mostly_same), width))
        restored[np.arange(len(mostly_same)), mostly_same] = 1
        scaled = np.vstack([scaled, restored])
        if width <= _EXACT_AXES_UP_TO:
            variances, axes = np.linalg.eigh(scaled.T @ scaled)
            variances, axes = variances[::-1].clip(0), axes.T[::-1]
        else:
            _, roots, axes = randomized_svd(scaled, _MOST_AXES, n_iter=2, random_state=0)
            variances = roots**2
        # Few rows cannot tell a thin direction from one that they happened to miss.
        kept = min(_MOST_AXES, width, len(X) // 4)
        rest = max(np.vdot(scaled, scaled) - variances[:kept].sum(), 0) / max(width - kept, 1)
        floor = rest + _RIDGE
        return self._replace(
            mean=mean,
            gain=1 / (spread * np.sqrt(floor)),
            axes=np.ascontiguousarray(axes[:kept]),
            shrinks=1 - np.sqrt(floor / (variances[:kept] + _RIDGE)),
        )

    def __call__(self, X: Rows) -> tuple[Rows, Rows]:
        """The views, (3, n, d), and how many tail lengths each row strays past a column's end."""
        out, strays = np.empty((3, *X.shape), np.float32), np.zeros(len(X), np.float32)
        _lay_out(read_only(X), *self, out, strays)
        return out, strays


@kernel
def _middle_ranks(ordered: Rows, knots: Rows) -> Rows:
    """The share of each column that lies below each of its knots, with ties counting half."""
    shares = np.empty(knots.shape)
    n = ordered.shape[1]
    for column in range(len(knots)):
        below = through = 0
        for at in range(knots.shape[1]):
            while ordered[column, below] < knots[column, at]:
                below += 1
            while through < n and ordered[column, through] <= knots[column, at]:
                through += 1
            shares[column, at] = (below + through) / (2 * n)
    return shares


@kernel(fastmath={"reassoc", "contract"})
def _lay_out(
    X: Rows,
    center: Scores,
    scale: Scores,
    knots: Rows,
    heights: Rows,
    ends: Rows,
    mean: Scores,
    gain: Scores,
    axes: Rows,
    shrinks: Scores,
    out: Rows,
    strays: Rows,
) -> None:
    width = X.shape[1]
    centred, white = np.empty(width), np.empty(width)
    for row in range(len(X)):
        for column in range(width):
            exact = (X[row, column] - center[column]) / scale[column]
            size = min(abs(exact), 1e30)
            out[BENT, row, column] = np.copysign(np.log(size + np.sqrt(size * size + 1)), exact)
            value = np.float32(min(max(exact, -_FARTHEST), _FARTHEST))
            under, over = ends[0, column] - value, value - ends[1, column]
            strays[row] = max(strays[row], under / ends[2, column], over / ends[3, column])
            above = np.int32(0)
            for at in range(knots.shape[1]):
                above = np.int32(above + np.int32(knots[column, at] <= value))
            low, high = max(int(above) - 1, 0), min(int(above), knots.shape[1] - 1)
            past = value - knots[column, low]
            if low == high:
                rise = np.copysign(np.log1p(abs(past) / (1 + abs(knots[column, low]))), past)
            else:
                rise = heights[column, high] - heights[column, low]
                rise *= past / (knots[column, high] - knots[column, low])
            out[RANKED, row, column] = heights[column, low] + rise
            centred[column] = white[column] = (value - mean[column]) * gain[column]
        for axis in range(len(axes)):
            along = 0.0
            for column in range(width):
                along += axes[axis, column] * centred[column]
            along *= shrinks[axis]
            for column in range(width):
                white[column] -= along * axes[axis, column]
        for column in range(width):
            out[WHITENED, row, column] = white[column]
