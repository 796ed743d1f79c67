"""Rows that equal a fitted row. They must score exactly as it does.

Taken for a new row, a fitted row would be its own nearest neighbour and pass for ordinary.
"""

from collections.abc import Callable

import numpy as np

from ..learners.base import Codes, join, take


def in_place(parts: Codes, later: np.ndarray) -> Codes:
    """`parts` lists first the rows for which `later` is false; this puts all back in order."""
    return take(parts, np.argsort(np.argsort(later, kind="stable")))


def _hashes(X: np.ndarray) -> np.ndarray:
    odd = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    return np.einsum("ij,j->i", np.ascontiguousarray(X).view(f"u{X.itemsize}"), odd)


class Twins:
    def __init__(self, fitted: np.ndarray) -> None:
        self._fitted, hashes = fitted, _hashes(fitted)
        self._order = np.argsort(hashes, kind="stable")
        self._sorted = hashes[self._order]

    def values(
        self, X: np.ndarray, known: Codes, compute: Callable[[np.ndarray | slice], Codes]
    ) -> Codes:
        """For each row of `X`: what its twin has in `known`, else what `compute` gives for it.

        `compute` takes positions in `X`.
        """
        if np.array_equal(X, self._fitted):
            return known
        hashes = _hashes(X)
        places = self._sorted.searchsorted(hashes).clip(max=len(self._sorted) - 1)
        twins, found = self._order[places], self._sorted[places] == hashes
        found[found] = (X[found] == self._fitted[twins[found]]).all(axis=1)
        if not found.any():
            return compute(slice(None))
        if found.all():
            return take(known, twins)
        return in_place(join(take(known, twins[found]), compute(np.flatnonzero(~found))), ~found)
