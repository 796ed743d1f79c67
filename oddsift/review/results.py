"""A review's findings, as columns beside the original rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from ..files import replacing
from ..labels import Remark
from ..tables import write_table
from ..tables.bridge import from_numpy, strings
from ..tables.limits import EXPORT_FORMATS

if TYPE_CHECKING:
    from .loop import Review


def text_column(name: str, texts: Mapping[int, object], rows: range) -> dict[str, pa.Array]:
    """An added column for `rows`, blank but for those that `texts` has."""
    given = {row - rows.start: str(text) for row, text in texts.items() if row in rows}
    positions = np.array(list(given), np.int64)
    return {f"oddsift_{name}": _sparse_text(len(rows), positions, list(given.values()))}


def remark_columns(remarks: Mapping[int, Remark], rows: range) -> dict[str, pa.Array]:
    """A kind and a note for each of `rows`, unless there are no remarks at all."""
    if not remarks:
        return {}
    kinds = text_column("kind", {row: each.kind for row, each in remarks.items()}, rows)
    return kinds | text_column("note", {row: each.note for row, each in remarks.items()}, rows)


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


class Results:
    """The findings at one moment. Taking them is quick; writing them needs the review no more.

    `more` has further columns, which come last.
    """

    def __init__(
        self, review: "Review", *, labels: bool, more: Mapping[str, pa.Array] | None = None
    ) -> None:
        self._table, self._explainer = review.held.table, review.explainer
        self._ranking, self._flagged = review.ranking, review.flagged()
        self._added = text_column("label", review.labels, review.rows) if labels else {}
        self._added |= more or {}

    def columns(self) -> dict[str, Any]:
        reasons = self._explainer.sentences(self._table.take(np.flatnonzero(self._flagged)))
        columns = finding_columns(self._ranking.scores, self._ranking.ranks, self._flagged, reasons)
        return columns | self._added

    def save(self, target: str | Path | BinaryIO, format: str | None = None) -> None:
        """Write CSV, Excel or Parquet: `format`, else what the name ends in, else CSV."""
        if not isinstance(target, str | Path):
            return write_table(self._table, self.columns(), target, format or "csv")
        suffix = Path(target).suffix.lower().removeprefix(".")
        with replacing(Path(target)) as out:
            return self.save(out, format or (suffix if suffix in EXPORT_FORMATS else "csv"))
