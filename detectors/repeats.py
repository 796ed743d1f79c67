"""Finds rows that are exact copies of each other."""

import numpy as np

from .arrays import Indices, Rows
from .jit import kernel


@kernel
def _first_copies(bits: Indices, table: Indices, firsts: Indices) -> None:
    mask = np.uint64(len(table) - 1)
    for row in range(len(bits)):
        code = np.uint64(0)
        for column in range(bits.shape[1]):
            code = (code ^ bits[row, column]) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(32)
        code = (code * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
        while True:
            if table[code & mask] < 0:
                table[code & mask] = row
            other, column = table[code & mask], 0
            while column < bits.shape[1] and bits[row, column] == bits[other, column]:
                column += 1
            if column == bits.shape[1]:
                firsts[row] = other
                break
            code += np.uint64(1)


def distinct_rows(X: Rows) -> tuple[Indices, Indices]:
    """Return where each distinct row first stands, and for every row which of those it equals."""
    # Adding zero turns -0.0 into 0.0, so that equal numbers have equal bits.
    bits = np.add(X, 0.0, order="C").view(f"u{X.itemsize}")
    firsts = np.empty(len(X), np.intp)
    _first_copies(bits, np.full(2 << len(X).bit_length(), -1), firsts)
    is_first = firsts == np.arange(len(X))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts]
