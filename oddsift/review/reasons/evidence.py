"""How surprising each value of some rows is: by itself, or beside the row's other values."""

from itertools import pairwise

import numpy as np

from ...tables import Table
from .findings import Finding, figure
from .norms import Norms
from .tails import UNUSUAL

_MOST_PARTNERS = 3
_PLAIN = 4
"""A value this many deviations from the median needs no partner to explain it."""
_MARGIN = 0.5
"""The nats by which a combination must be more surprising than its values."""


class Evidence:
    """`surprise` is in nats, and `typical_rows` are rows of the norms that would mend a value.

    Both are (rows, columns).
    """

    def __init__(self, norms: Norms, rows: Table) -> None:
        self._norms, self._rows = norms, rows
        self._written = norms.preparation.numbers_of(rows)
        self._values = norms.measured(self._written)
        self._width = self._values.shape[1]
        self._places = np.empty((len(rows), len(norms.categories)), int)
        alone = [norms.numbers.surprise(self._values, self._written)]
        for at, kind in enumerate(norms.categories):
            self._places[:, at] = kind.places(rows.column(kind.name))
            alone.append(kind.surprise(self._places[:, at]))
        self._alone = np.column_stack(alone)
        self.surprise = self._alone.copy()
        self.typical_rows = np.tile(norms.typical_rows, (len(rows), 1))
        self._weigh_relations()
        self._weigh_pairings()
        gaps, numbers = norms.numbers.gaps.surprise(self._values), self.surprise[:, : self._width]
        self._in_gap = gaps > numbers
        np.copyto(numbers, gaps, where=self._in_gap)

    def _weigh_relations(self) -> None:
        numbers, relations, alone = self._norms.numbers, self._norms.relations, self._alone
        at_odds, self._groups = relations.judge(self._values, self._places)
        plain = np.zeros(alone.shape, bool)
        plain[:, : self._width] = np.abs(self._values - numbers.middle) > _PLAIN * numbers.spread
        plain &= alone > UNUSUAL + 2
        rows, pairs = np.nonzero(at_odds)
        found = at_odds[rows, pairs]
        own, other = (rows, relations.columns[pairs]), (rows, relations.partners[pairs])
        broken = found > np.maximum(alone[own], alone[other]).clip(UNUSUAL) + _MARGIN
        broken &= ~plain[own] & ~plain[other]
        # Of two numbers at odds, the culprit is at odds with its other partners too, or is odder.
        guilt = alone / 2
        np.add.at(guilt, own, found / np.sqrt(np.bincount(relations.columns)[own[1]]))
        broken &= (guilt[own] >= guilt[other]) | (other[1] >= self._width)
        # Sorted by cell, and within a cell the most surprising first.
        cells = np.ravel_multi_index(own, alone.shape)
        order = np.flatnonzero(broken)[np.lexsort((-found[broken], cells[broken]))]
        cells, starts = np.unique(cells[order], return_index=True)
        self._broken = pairs[order].tolist()
        self._spans = dict(
            zip(cells.tolist(), pairwise([*starts.tolist(), len(order)]), strict=True)
        )
        worst = order[starts]
        self.surprise.flat[cells] = found[worst]
        typical = relations.typical_rows(pairs[worst], self._groups[rows[worst], pairs[worst]])
        self.typical_rows.flat[cells] = self._norms.sample[typical]

    def _weigh_pairings(self) -> None:
        self._mismatched = np.full(self._places.shape, -1)
        for (own, partner), pairing in self._norms.pairings.items():
            at_odds = pairing.surprise(self._places[:, own], self._places[:, partner])
            column, examples = self._width + own, self._norms.categories[own].typical_rows
            bar = self.surprise[:, column].clip(UNUSUAL) + _MARGIN
            for row in np.flatnonzero(at_odds > bar).tolist():
                self.surprise[row, column], self._mismatched[row, own] = at_odds[row], partner
                usual, _ = pairing.beside(self._places[row, partner])
                self.typical_rows[row, column] = examples[usual[0]]

    def finding(self, row: int, column: int) -> Finding:
        norms = self._norms
        if column >= self._width:
            return self._category_finding(row, column - self._width)
        value = self._values.item(row, column)
        if span := self._spans.get(row * len(norms.names) + column):
            pairs = self._broken[slice(*span)][:_MOST_PARTNERS]
            partners = norms.relations.partners[pairs].tolist()
            names, group = [norms.names[at] for at in partners], self._groups.item(row, pairs[0])
            context = self._shown(row, partners[0])
            return norms.relations.finding(pairs[0], group, value, names, context)
        written, in_gap = self._written.item(row, column), self._in_gap.item(row, column)
        return norms.numbers.finding(column, value, written, in_gap)

    def _category_finding(self, row: int, at: int) -> Finding:
        kinds, places = self._norms.categories, self._places[row].tolist()
        if (partner := self._mismatched.item(row, at)) >= 0:
            pairing = self._norms.pairings[at, partner]
            return pairing.finding(kinds[at], places[at], kinds[partner], places[partner])
        return kinds[at].finding(self._rows.column(kinds[at].name), row, places[at])

    def _shown(self, row: int, column: int) -> str:
        if column < self._width:
            return figure(self._values[row, column])
        at = column - self._width
        return self._norms.categories[at].values[self._places[row, at]]
