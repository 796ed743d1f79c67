"""The rows to compare an odd one with."""

import numpy as np

from ..review import Review
from ..tables.threads import each

_BLOCK_CELLS = 200_000


def _nearest(X: np.ndarray, x: np.ndarray, allowed: np.ndarray, count: int) -> list[int]:
    if len(X) == 0:
        return []
    step = _BLOCK_CELLS // X.shape[1] + 1

    def squared(start: int) -> np.ndarray:
        apart = X[start : start + step] - x
        return np.einsum("ij,ij->i", apart, apart)

    squares = np.concatenate(each(squared, range(0, len(X), step), X.size))
    squares[~allowed] = np.inf
    nearest = np.argpartition(squares, min(count, len(X) - 1))[:count]
    return [at for at in nearest[np.argsort(squares[nearest])].tolist() if allowed[at]]


def similar_rows(review: Review, row: int, count: int = 3) -> tuple[list[int], list[int]]:
    """Ids of the nearest ordinary rows, and of the nearest answered ones, to a row held.

    An ordinary row was called normal, or has no answer and is not among the oddest 5% or flagged.
    """
    X, first, (positions, given) = review.held.X, review.rows.start, review.answered
    signs = np.zeros(len(X), np.int8)
    signs[positions] = given
    ordinary = ~(review.flagged() | review.ranking.flagged(0.05)) & (signs == 0) | (signs < 0)
    answered = np.flatnonzero(signs)
    ordinary[row - first] = False
    usual = _nearest(X, X[row - first], ordinary, count)
    known = _nearest(X[answered], X[row - first], answered != row - first, count)
    return [first + at for at in usual], (first + answered[known]).tolist()
