"""Choosing a row's reasons: what is unusual about it, weighed by what the model minds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...tables import Table
from .evidence import Evidence
from .findings import Finding
from .norms import Norms
from .tails import UNUSUAL

SHOWN = 3
_SUSPECTS = 5
_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Explainer:
    norms: Norms
    judge: Callable[[np.ndarray], np.ndarray]
    """The model's scores for rows of features."""

    def explain(self, rows: Table, count: int = SHOWN) -> list[list[Finding]]:
        """From one to `count` findings for each row, the weightiest first."""
        return [findings for _, findings in self._explain(rows, count)]

    def sentences(self, rows: Table) -> list[str]:
        """One short reason for each row."""
        return [
            ("" if unusual else "No value is extreme. Least usual: ")
            + "; ".join(finding.sentence for finding in findings)
            for unusual, findings in self._explain(rows, 2)
        ]

    def _explain(self, rows: Table, count: int) -> list[tuple[bool, list[Finding]]]:
        found, step = [], max(1, _BLOCK_CELLS // (_SUSPECTS * self.norms.X.shape[1]))
        for start in range(0, len(rows), step):
            block = rows if len(rows) <= step else rows.take(slice(start, start + step))
            with np.errstate(all="ignore"):
                evidence = Evidence(self.norms, block)
                for row, suspects in enumerate(self._suspects(evidence, block).tolist()):
                    unusual = [at for at in suspects if evidence.surprise[row, at] > UNUSUAL]
                    findings = [evidence.finding(row, at) for at in (unusual or suspects)[:count]]
                    found.append((bool(unusual), findings))
        return found

    def _suspects(self, evidence: Evidence, rows: Table) -> np.ndarray:
        """Each row's most surprising columns; those whose mending lowers its score count more."""
        norms, each = self.norms, np.arange(len(rows))[:, None]
        suspects = np.argsort(-evidence.surprise, axis=1, kind="stable")[:, :_SUSPECTS]
        X = norms.preparation.transform(rows)[:, None]
        swapped = norms.feature_columns == suspects[:, :, None]
        mended = np.where(swapped, norms.X[evidence.typical_rows[each, suspects]], X)
        scores = self.judge(np.concatenate([X, mended], axis=1).reshape(-1, X.shape[2]))
        scores = scores.reshape(len(rows), -1)
        drops = (scores[:, :1] - scores[:, 1:]).clip(0)
        minded = 1.5 + drops / drops.max(axis=1, keepdims=True).clip(1e-300)
        weights = evidence.surprise[each, suspects].clip(0) * minded
        return suspects[each, np.argsort(-weights, axis=1, kind="stable")]
