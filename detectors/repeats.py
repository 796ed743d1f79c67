"""Finds rows that are exact copies of each other."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices, Rows, read_only
from .jit import kernel


@kernel
def _first_copies(X: Rows, bits: Indices, table: Indices, firsts: Indices) -> None:
    mask = np.uint64(len(table) - 1)
    for row in range(len(X)):
        code = np.uint64(0)
        for column in range(X.shape[1]):
            # 0.0 and -0.0 are equal, but their bits are not.
            word = np.uint64(bits[row, column]) * np.uint64(X[row, column] != 0)
            code = (code ^ word) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(32)
        code = (code * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
        while True:
            if table[code & mask] < 0:
                table[code & mask] = row
            other, column = table[code & mask], 0
            while column < X.shape[1] and X[row, column] == X[other, column]:
                column += 1
            if column == X.shape[1]:
                firsts[row] = other
                break
            code += np.uint64(1)


def distinct_rows(X: Rows) -> tuple[Indices, Indices]:
    """Return where each distinct row first stands, and for every row which of those it equals."""
    X, firsts = read_only(np.ascontiguousarray(X)), np.empty(len(X), np.intp)
    _first_copies(X, X.view(f"u{X.itemsize}"), np.full(2 << len(X).bit_length(), -1), firsts)
    is_first = firsts == np.arange(len(X))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts]


def row_keys(X: Rows) -> NDArray[np.void]:
    """One sortable value for each row, equal for equal rows."""
    return np.add(X, 0.0, dtype=np.float64, order="C").view(f"V{8 * X.shape[1]}").ravel()
