"""LODA: histograms of sparse random projections."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from .arrays import Indices, Rows, Scores, Seed
from .blocks import in_blocks
from .cells import EMPTY, CellEnsemble, Cells
from .jit import allocating_kernel
from .parameters import require_count

# Rows are counted once, in _FINE bins; each divisor up to _MOST_BINS is then a candidate.
_FINE, _MOST_BINS = 720, 240
_OUTSIDE = 256 - _MOST_BINS
_FLOOR = 1e-8
_TILE = 256


class Projections(NamedTuple):
    """Projection j of a row x is the sum of `weights[j] * (x - centre)[columns[j]]`."""

    centre: Rows
    columns: Indices
    weights: Rows


@register_jitable
def _transpose(tile: Rows, centre: Rows, panel: Rows) -> None:
    for column in range(len(panel)):
        for row in range(len(tile)):
            panel[column, row] = tile[row, column] - centre[column]


@register_jitable
def _project(panel: Rows, columns: Indices, weights: Rows, values: Scores) -> None:
    for row in range(len(values)):
        values[row] = 0.0
    for term in range(len(columns)):
        column, weight = panel[columns[term]], weights[term]
        for row in range(len(values)):
            values[row] += weight * column[row]


@allocating_kernel
def _find_ranges(X: Rows, onto: Projections, lows: Scores, highs: Scores) -> None:
    panel, values = np.empty((X.shape[1], _TILE)), np.empty(_TILE)
    for start in range(0, len(X), _TILE):
        tile = X[start : start + _TILE]
        _transpose(tile, onto.centre, panel)
        for j in range(len(lows)):
            _project(panel, onto.columns[j], onto.weights[j], values[: len(tile)])
            low, high = lows[j], highs[j]
            for row in range(len(tile)):
                low = values[row] if values[row] < low else low
                high = values[row] if values[row] > high else high
            lows[j], highs[j] = low, high


@allocating_kernel
def _bin_rows(
    X: Rows, onto: Projections, ranges: Rows, bins: Indices, counts: Indices, cells: Cells
) -> None:
    """Add each row to `counts`, (projections, bins), or else write its bins to `cells`.

    A value outside its range gets one of the last cells: the next each time its distance doubles.
    """
    panel, values = np.empty((X.shape[1], _TILE)), np.empty(_TILE)
    found = np.empty(_TILE, np.uint32)
    for start in range(0, len(X), _TILE):
        tile = X[start : start + _TILE]
        _transpose(tile, onto.centre, panel)
        for j in range(len(bins)):
            _project(panel, onto.columns[j], onto.weights[j], values[: len(tile)])
            low, high, last = ranges[0, j], ranges[1, j], bins[j] - 1.0
            scale, strays = bins[j] / max(high - low, 1e-12), False
            for row in range(len(tile)):
                at = (values[row] - low) * scale
                at = at if at < last else last
                found[row] = np.int32(at if at > 0 else 0.0)
                strays |= (values[row] < low) | (values[row] > high)
            for row in range(len(tile) * strays):
                gap = max(low - values[row], values[row] - high)
                if gap > 0:
                    found[row] = _MOST_BINS + int(min(np.log2(1 + gap * scale), _OUTSIDE - 1))
            if len(counts):
                for row in range(len(tile)):
                    counts[j, found[row]] += 1
            else:
                for row in range(len(tile)):
                    cells[start + row, j] = found[row]


@allocating_kernel
def _choose_bins(fine: Indices, n: int, bins: Indices) -> None:
    """Maximise the penalised likelihood of Birgé and Rozenholc (2006) for each histogram."""
    most = min(_MOST_BINS, max(2.0, n / np.log(max(n, 2))))
    below, known = np.zeros(_FINE + 1, np.int64), np.zeros(min(n, 1024) + 1)
    for count in range(1, len(known)):
        known[count] = count * np.log(count)
    for j in range(len(fine)):
        for i in range(_FINE):
            below[i + 1] = below[i] + fine[j, i]
        best = -np.inf
        # One bin, which the rule prefers for a few rows, would score them all alike.
        for size in range(2, int(most) + 1):
            if _FINE % size == 0:
                fit, step = n * np.log(size) - size - np.log(size) ** 2.5, _FINE // size
                for i in range(size):
                    count = below[(i + 1) * step] - below[i * step]
                    fit += known[count] if count < len(known) else count * np.log(count)
                if fit > best:
                    best, bins[j] = fit, size


class LODA(CellEnsemble):
    """Rows in thin bins of many random projections are odd (Pevný 2016).

    Each projection mixes ⌈√d⌉ standardised columns. Oddness is the mean of -ln density. With
    `n_bins=None` each histogram takes the divisor of 720, 2 to 240, that Birgé and Rozenholc's
    rule prefers. `partial_fit` keeps the projections and counts the last `window` rows.

    We depart from the paper: the number of projections is fixed; an empty bin counts as half a
    row; and beyond a histogram's ends the density falls with the squared distance, down to 1e-8.

    Attributes:
        projections_: see `Projections`.
        ranges_: (2, n_projections) the two ends of each histogram.
        n_bins_: (n_projections,) its bins, which are its first cells.
    """

    def __init__(
        self,
        *,
        n_projections: int = 100,
        n_bins: int | None = None,
        window: int = 512,
        contamination: float | str = 0.01,
        random_state: Seed = None,
    ) -> None:
        self.n_projections = n_projections
        self.n_bins = n_bins
        self.window = window
        self.contamination = contamination
        self.random_state = random_state

    def _build(self, X: Rows) -> Scores:
        count, width = require_count("n_projections", self.n_projections), X.shape[1]
        if self.n_bins is not None:
            require_count("n_bins", self.n_bins, most=_MOST_BINS)
        terms = width - int(width - np.sqrt(width))
        columns = np.sort(self._rng.random((count, width)).argsort(axis=1)[:, :terms], axis=1)
        weights = self._rng.standard_normal((count, terms))
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        # Measured from a row, a constant column has no spread at all, not a rounding error.
        shifted = X - X[0].astype(float)
        mean = np.einsum("ij->j", shifted) / len(X)
        shifted -= mean
        spread = np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / len(X))
        del shifted
        weights /= np.where(spread > 1e-150, spread, 1)[columns]
        self.projections_ = Projections(X[0] + mean, columns, weights)
        self._n_members, self.replaced_ = count, np.arange(count)
        return self._roll(X, len(X))

    def _roll(self, held: Rows, fresh: int) -> Scores:
        centre, columns, weights = self.projections_
        count, n = len(columns), len(held)
        self.ranges_ = np.repeat([[np.inf], [-np.inf]], count, axis=1)
        self.n_bins_ = np.full(count, self.n_bins or _FINE)
        fine = np.zeros((count, self.n_bins or _FINE), np.int64)

        def tally(a: int, b: int) -> None:
            onto = Projections(centre, columns[a:b], weights[a:b])
            _find_ranges(held, onto, self.ranges_[0, a:b], self.ranges_[1, a:b])
            ranges, nowhere = self.ranges_[:, a:b].copy(), np.empty((0, 0), np.uint8)
            _bin_rows(held, onto, ranges, self.n_bins_[a:b], fine[a:b], nowhere)
            if self.n_bins is None:
                _choose_bins(fine[a:b], n, self.n_bins_[a:b])

        in_blocks(tally, count, max(25, 100_000 // n))
        counts, least = np.zeros((count, 256)), np.full(256, EMPTY)
        least[_MOST_BINS:] = 0
        for size in np.unique(self.n_bins_):
            alike = self.n_bins_ == size
            counts[alike, :size] = fine[alike].reshape(alike.sum(), size, -1).sum(axis=2)
        thinner_end = np.minimum(counts[:, 0], counts[np.arange(count), self.n_bins_ - 1])
        counts[:, _MOST_BINS:] = np.outer(thinner_end.clip(1), EMPTY / 4.0 ** np.arange(_OUTSIDE))
        spans = self.ranges_[1] - self.ranges_[0]
        areas = (n * np.where(spans > 1e-12, spans, 1) / self.n_bins_)[:, None]
        return self._adopt(
            self._cells(held),
            lambda fewer: -np.log(((counts - fewer).clip(least) / areas).clip(_FLOOR)),
        )

    def _place(self, X: Rows, cells: Cells) -> None:
        nowhere = np.empty((0, 0), np.int64)
        _bin_rows(X, self.projections_, self.ranges_, self.n_bins_, nowhere, cells)
