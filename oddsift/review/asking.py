"""Queries, real and made up, and the pool that a strategy chooses them from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsift.detectors import OUTSIDE, SVDD

from ..errors import InputError
from ..history import History
from ..learners.base import NoLearning
from ..learners.refit import Refit
from ..memo import Memo, Recent
from ..strategies.base import CANDIDATES, Pool
from ..strategies.synthesis import Synthesis
from ..tables import Table, as_table
from .model import Model
from .sketch import Sketcher

if TYPE_CHECKING:
    import pandas as pd

    from .loop import Review

MADE_UP = range(-(2**52) + 1, -(2**32))
"""The ids of made-up rows. JavaScript holds each exactly; those nearer zero belong to `fit_on`."""


@dataclass(frozen=True, eq=False)
class Query:
    """A row that the review would like an answer for."""

    key: int
    """The id that its answer is kept under: the row, or for a made-up row one of `MADE_UP`."""
    score: float
    _table: Table = field(repr=False)
    _position: int = field(repr=False)

    @property
    def row(self) -> int | None:
        """Counts ingested rows from 0; None for a made-up row."""
        return None if self.key in MADE_UP else self.key

    @property
    def table(self) -> Table:
        return self._table.take(np.array([self._position]))

    @property
    def values(self) -> "pd.Series":
        """The row in its original columns."""
        return self.table.to_pandas().iloc[0]

    @property
    def cells(self) -> dict[str, str]:
        """The text of each column, which is all that `Review.remember` needs."""
        return dict(zip(self._table.names, self._table.cells([self._position])[0], strict=True))


def key_of(cells: Mapping[str, str]) -> int:
    text = json.dumps(sorted((name, cell) for name, cell in cells.items() if cell))
    return MADE_UP[int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) % len(MADE_UP)]


class Caches:
    """A strategy's cache for the rows held now. It is dropped when they or the model change."""

    def __init__(self) -> None:
        self._state: tuple[Model, int] | None = None
        self._cache: Memo[Any] = Recent(16)

    def of(self, model: Model, seen: int) -> Memo[Any]:
        if self._state != (model, seen):
            self._state, self._cache = (model, seen), Recent(16)
        return self._cache


def pool_of(review: "Review", caches: Caches) -> Pool:
    model, history, rows = review.model, review.history, review.rows
    if model is None:
        raise InputError("The stream is still warming up.")
    held, ranking, budget = review.held, review.ranking, review.budget
    own = isinstance(review.detector, SVDD) and isinstance(review.learner, Refit | NoLearning)

    def taught() -> tuple[np.ndarray, np.ndarray]:
        ids = history.rows[history.taught]
        within = (ids >= rows.start) & (ids < rows.stop)
        X = np.empty((len(ids), held.X.shape[1]), held.X.dtype)
        X[within] = held.X[ids[within] - rows.start]
        if not within.all():
            X[~within] = model.preparation.transform(review.look_up(ids[~within]))
        return X, history.signs[history.taught]

    return Pool(
        held.X,
        ranking.scores,
        *review.answered,
        model.ground,
        review.lesson,
        lambda: model.student,
        lambda: model.codes(held, rows.start),
        np.random.default_rng([review.seed, history.steps, rows.stop]),
        cut_off=lambda: OUTSIDE if own else ranking.threshold(budget),
        own_boundary=own,
        judge=lambda X: model.judge(history)(X),
        taught=taught,
        cache=caches.of(model, rows.stop),
    )


def waiting(strategy: Any, history: History) -> str | None:
    """A sentence on the answers that `strategy` lacks; None if it has enough."""
    signs = history.signs[history.taught]
    if lack := strategy.lacks(int((signs < 0).sum()), int((signs > 0).sum())):
        return f"This strategy needs {lack}. Until then, the oddest rows come first."
    return None


def synthesise(review: "Review", strategy: Synthesis, pool: Pool, count: int) -> list[Query]:
    """Up to `count` distinct made-up rows that have no answer yet."""
    table, model = review.held.table, review.model
    assert model

    def sketch() -> Sketcher:
        ends = [pool.X.argmin(axis=0), pool.X.argmax(axis=0)]
        rows = np.unique(np.concatenate([pool.shuffled[:CANDIDATES], *ends]))
        sources = model.preparation.sources
        return Sketcher(table.take(rows), pool.X[rows], sources, plausible=strategy.plausible)

    sketcher = pool.cache.fetch(f"sketcher/{strategy.plausible}", sketch)
    queries: dict[int, Query] = {}
    for _ in range(count):
        for point in strategy.propose(pool, sketcher.snap):
            key = key_of(cells := sketcher.cells(point))
            if key not in queries and key not in review.history.labels:
                # The model scores, and later learns, the row as it is shown.
                row = as_table([cells], like=table)
                score = pool.judge(model.preparation.transform(row))[0]
                queries[key] = Query(key, float(score), row, 0)
                break
        else:
            break
    return list(queries.values())
