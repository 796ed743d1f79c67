"""A review's findings, as columns beside the original rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from ..files import replacing
from ..labels import Label, Remark
from ..tables import write_table
from ..tables.bridge import from_numpy, strings
from ..tables.limits import EXPORT_FORMATS

if TYPE_CHECKING:
    from .loop import Review


def remark_columns(remarks: Mapping[int, Remark], rows: range) -> dict[str, pa.Array]:
    """A kind and a note for each of `rows`, if any of them has either."""
    given = {rows.index(row): remark for row, remark in remarks.items() if row in rows}
    at = np.array(list(given), np.int64)
    return {
        f"oddsift_{part}": _sparse_text(
            len(rows), at, [getattr(each, part) for each in given.values()]
        )
        for part in (("kind", "note") if given else ())
    }


def _sparse_text(length: int, positions: np.ndarray, texts: list[str]) -> pa.Array:
    places = np.zeros(length, np.int64)
    places[positions] = np.arange(1, len(texts) + 1)
    return strings(["", *texts]).take(from_numpy(places))


def finding_columns(
    scores: Any, ranks: Any, flagged: np.ndarray, reasons: list[str]
) -> dict[str, Any]:
    """The columns that every export adds. There is a reason for each flagged row."""
    return {
        "oddsift_score": scores,
        "oddsift_rank": ranks,
        "oddsift_flagged": flagged,
        "oddsift_reason": _sparse_text(len(flagged), np.flatnonzero(flagged), reasons),
    }


def label_column(labels: dict[int, Label], rows: range) -> dict[str, pa.Array]:
    given = {row: str(label) for row, label in labels.items() if row in rows}
    positions = np.array(list(given), np.int64) - rows.start
    return {"oddsift_label": _sparse_text(len(rows), positions, list(given.values()))}


class Results:
    """The findings at one moment. Taking them is quick; writing them needs the review no more."""

    def __init__(self, review: "Review", *, labels: bool) -> None:
        self._added: dict[str, pa.Array] = {}
        self._table, self._rows, self._explainer = review.held.table, review.rows, review.explainer
        self._ranking, self._flagged = review.ranking, review.flagged()
        self._labels = review.labels if labels else None

    def columns(self) -> dict[str, Any]:
        reasons = self._explainer.sentences(self._table.take(np.flatnonzero(self._flagged)))
        columns = finding_columns(self._ranking.scores, self._ranking.ranks, self._flagged, reasons)
        return columns if self._labels is None else columns | label_column(self._labels, self._rows)

    def add_remarks(self, remarks: Mapping[int, Remark]) -> None:
        self._added = remark_columns(remarks, self._rows)

    def save(self, target: str | Path | BinaryIO, format: str | None = None) -> None:
        """Write CSV, Excel or Parquet: `format`, else what the name ends in, else CSV."""
        if not isinstance(target, str | Path):
            return write_table(self._table, self.columns() | self._added, target, format or "csv")
        suffix = Path(target).suffix.lower().removeprefix(".")
        with replacing(Path(target)) as out:
            return self.save(out, format or (suffix if suffix in EXPORT_FORMATS else "csv"))
