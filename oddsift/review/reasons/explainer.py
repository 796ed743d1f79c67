"""Choosing a row's reasons: what is unusual about it, weighed by what the model minds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ...tables import Preparation, Role, Table
from .columns import Categories, Numbers
from .findings import Finding
from .relations import Relations
from .tails import UNUSUAL

SHOWN = 3
_SUSPECTS = 5
_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 4_000_000
_BLOCK_CELLS = 1_000_000
_PLAIN = 4
"""A value this many deviations from the median needs no partner to explain it."""


class Norms:
    """What is typical of `table`, whose features are `X`. Columns count numbers first."""

    def __init__(self, table: Table, X: np.ndarray, preparation: Preparation) -> None:
        self.preparation, self.X = preparation, X
        names = preparation.number_names
        size = min(len(table), _SAMPLE_ROWS, _SAMPLE_CELLS // max(len(names), 1))
        self.sample = np.sort(np.random.default_rng(0).choice(len(table), size, replace=False))
        values = self.measured(preparation.numbers_of(table)[self.sample])
        with np.errstate(all="ignore"):
            self.numbers = Numbers(names, values)
            self.relations = Relations(self.numbers, values)
        kinds = [field.name for field in table.schema.fields if field.role is Role.CATEGORY]
        self.categories = [Categories(table.column(name)) for name in kinds]
        self.typical_rows = np.array(
            [*self.sample[self.numbers.typical_rows], *(c.typical_row for c in self.categories)]
        )
        places = {name: at for at, name in enumerate([*names, *kinds])}
        self.feature_columns = np.array([places[name] for name in preparation.sources])

    def measured(self, numbers: np.ndarray) -> np.ndarray:
        """These (n, k) numbers, with NaN for codes such as -9999."""
        return np.where(self.preparation.scale.missing(numbers, slice(None)), np.nan, numbers)


class _Case:
    """The evidence on a block of rows, as (rows, columns) arrays."""

    def __init__(self, norms: Norms, rows: Table) -> None:
        self._norms, self._rows = norms, rows
        self._written = norms.preparation.numbers_of(rows)
        self._values = norms.measured(self._written)
        kinds = [each.surprise(rows.column(each.name)) for each in norms.categories]
        alone = np.column_stack([norms.numbers.surprise(self._values, self._written), *kinds])
        self.surprise = alone.copy()
        self.typical_rows = np.tile(norms.typical_rows, (len(rows), 1))
        at_odds, self._expected = norms.relations.judge(self._values)
        columns, partners = norms.relations.columns, norms.relations.partners
        plain = np.abs(self._values - norms.numbers.middle) > _PLAIN * norms.numbers.spread
        plain &= alone[:, : plain.shape[1]] > UNUSUAL + 2
        bar = np.maximum(alone[:, columns], alone[:, partners]).clip(UNUSUAL) + 0.5
        broken = (at_odds > bar) & ~plain[:, columns] & ~plain[:, partners]
        # Of two columns at odds, the culprit is at odds with its other partners too, or is odder.
        guilt, counts = alone / 2, np.bincount(columns)[columns]
        np.add.at(guilt.T, columns, (at_odds / counts).T)
        broken &= guilt[:, columns] >= guilt[:, partners]
        self._broken: dict[tuple[int, int], list[int]] = {}
        found = np.argwhere(broken)[np.argsort(-at_odds[broken], kind="stable")]
        for row, pair in found.tolist():
            column = int(columns[pair])
            if (row, column) not in self._broken:
                self.surprise[row, column] = at_odds[row, pair]
                typical = norms.numbers.row_at(column, ndtr(self._expected[row, pair]))
                self.typical_rows[row, column] = norms.sample[typical]
            self._broken.setdefault((row, column), []).append(pair)

    def finding(self, row: int, column: int) -> Finding:
        width = self._values.shape[1]
        if column >= width:
            kind = self._norms.categories[column - width]
            return kind.finding(self._rows.column(kind.name), row)
        if pairs := self._broken.get((row, column), [])[:SHOWN]:
            expected = float(self._expected[row, pairs[0]])
            return self._norms.relations.finding(self._values[row], pairs, expected)
        value, written = (float(each[row, column]) for each in (self._values, self._written))
        return self._norms.numbers.finding(column, value, written)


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
            ("" if unusual else "No one value is unusual: ")
            + "; ".join(finding.sentence for finding in findings)
            for unusual, findings in self._explain(rows, 2)
        ]

    def _explain(self, rows: Table, count: int) -> list[tuple[bool, list[Finding]]]:
        found, step = [], max(1, _BLOCK_CELLS // (_SUSPECTS * self.norms.X.shape[1]))
        for start in range(0, len(rows), step):
            block = rows if len(rows) <= step else rows.take(slice(start, start + step))
            with np.errstate(all="ignore"):
                case = _Case(self.norms, block)
                for row, suspects in enumerate(self._suspects(case, block).tolist()):
                    unusual = [at for at in suspects if case.surprise[row, at] > UNUSUAL]
                    findings = [case.finding(row, at) for at in (unusual or suspects)[:count]]
                    found.append((bool(unusual), findings))
        return found

    def _suspects(self, case: _Case, rows: Table) -> np.ndarray:
        """Each row's most surprising columns; those whose mending lowers its score count more."""
        norms, each = self.norms, np.arange(len(rows))[:, None]
        suspects = np.argsort(-case.surprise, axis=1, kind="stable")[:, :_SUSPECTS]
        X = norms.preparation.transform(rows)[:, None]
        swapped = norms.feature_columns == suspects[:, :, None]
        mended = np.where(swapped, norms.X[case.typical_rows[each, suspects]], X)
        scores = self.judge(np.concatenate([X, mended], axis=1).reshape(-1, X.shape[2]))
        scores = scores.reshape(len(rows), -1)
        drops = (scores[:, :1] - scores[:, 1:]).clip(0)
        minded = 1.5 + drops / drops.max(axis=1, keepdims=True).clip(1e-300)
        weights = case.surprise[each, suspects].clip(0) * minded
        return suspects[each, np.argsort(-weights, axis=1, kind="stable")]
