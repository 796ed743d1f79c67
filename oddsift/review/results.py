"""A review's findings, as columns beside the original rows."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from ..files import replacing
from ..tables import write_table
from ..tables.limits import EXPORT_FORMATS

if TYPE_CHECKING:
    from .loop import Review


def _sparse_text(length: int, positions: np.ndarray, texts: list[str]) -> pa.Array:
    places = np.zeros(length, np.int64)
    places[positions] = np.arange(1, len(texts) + 1)
    return pa.array(["", *texts], pa.string()).take(places)


class Results:
    """The findings at one moment. Taking them is quick; writing them needs the review no more."""

    def __init__(self, review: "Review", *, labels: bool) -> None:
        self._table, self._rows, self._explainer = review.held.table, review.rows, review.explainer
        self._ranking, self._flagged = review.ranking, review.flagged()
        self._labels = review.labels if labels else None

    def columns(self) -> dict[str, Any]:
        length, positions = len(self._table), np.flatnonzero(self._flagged)
        reasons = self._explainer.sentences(self._table.take(positions))
        columns = {
            "oddsift_score": self._ranking.scores,
            "oddsift_rank": self._ranking.ranks,
            "oddsift_flagged": self._flagged,
            "oddsift_reason": _sparse_text(length, positions, reasons),
        }
        if self._labels is not None:
            given = {row: str(label) for row, label in self._labels.items() if row in self._rows}
            positions = np.array(list(given), np.int64) - self._rows.start
            columns["oddsift_label"] = _sparse_text(length, positions, list(given.values()))
        return columns

    def save(self, target: str | Path | BinaryIO, format: str | None = None) -> None:
        """Write CSV, Excel or Parquet: `format`, else what the name ends in, else CSV."""
        if not isinstance(target, str | Path):
            return write_table(self._table, self.columns(), target, format or "csv")
        suffix = Path(target).suffix.lower().removeprefix(".")
        with replacing(Path(target)) as out:
            return self.save(out, format or (suffix if suffix in EXPORT_FORMATS else "csv"))
