"""The rows that a review holds."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ..tables import Table


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive rows, with their features and detector scores once there is a model."""

    table: Table
    X: np.ndarray
    scores: np.ndarray

    @staticmethod
    def unscored(table: Table) -> "Chunk":
        return Chunk(table, np.empty((len(table), 0), np.float32), np.full(len(table), np.nan))


class Window:
    """The latest `size` rows, or all of them. Row ids count from the first row ever added."""

    def __init__(self, size: int | None, first: int = 0) -> None:
        self.size = size
        self.seen = self._start = first
        self._chunks: deque[Chunk] = deque()
        self._length = 0

    def __len__(self) -> int:
        return min(self.seen - self._start, self.size or self.seen)

    @property
    def first(self) -> int:
        return self.seen - len(self)

    @property
    def newest(self) -> Table | None:
        return self._chunks[-1].table if self._chunks else None

    def add(self, chunk: Chunk) -> None:
        self._chunks.append(chunk)
        self.seen += len(chunk.X)
        self._length += len(chunk.X)
        while self.size and self._length - len(self._chunks[0].X) >= self.size:
            self._length -= len(self._chunks.popleft().X)

    def held(self) -> Chunk:
        """All rows as one chunk. Joining and trimming wait until now, so adding is cheap."""
        if len(self._chunks) > 1:
            table = Table.concat([chunk.table for chunk in self._chunks])
            keep = slice(len(table) - len(self), None)
            X = np.concatenate([chunk.X for chunk in self._chunks])
            scores = np.concatenate([chunk.scores for chunk in self._chunks])
            self.replace(Chunk(table.take(keep), X[keep], scores[keep]))
        return self._chunks[0]

    def latest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The features and scores of the last rows, without the cost of joining their tables."""
        chunks = self._chunks
        X, scores = (
            np.concatenate([c.X for c in chunks]),
            np.concatenate([c.scores for c in chunks]),
        )
        return X[-count:], scores[-count:]

    def replace(self, chunk: Chunk) -> None:
        """Swap in the same rows as a new model sees them."""
        self._chunks, self._length = deque([chunk]), len(chunk.X)

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return (rows >= self.first) & (rows < self.seen)
