"""What is typical of one category column, given another that goes with it, as country with shop.

The chance of a value b beside a is (rows with both + w · share of b) / (rows with a + w), leaving
out the row itself. The weight w is the one that predicts the table best: it is small where a all
but settles b, so a few rows of a shop suffice, and large where chance explains the pairs seen.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from .columns import Categories
from .findings import BARS, Finding, bars, place_among, share

_SCREENED_ROWS, _FITTED_ROWS = 4000, 250_000
_MOST_SCREENED, _MOST_KEPT = 300, 20
_WEIGHTS = 4.0 ** np.arange(-4, 5)[:, None]
_LEAST_GAIN = 0.05
"""The share of a column's entropy that its partner must explain."""
_FEWEST_ROWS = 4
_RAREST_SHARE = 0.25


class Pairing:
    """Learnt from the places of a column's values, and of its partner's, in the same rows."""

    def __init__(self, own: np.ndarray, given: np.ndarray) -> None:
        # One more place than was seen, and it stays empty: -1, the place of a new value.
        self._width = int(own.max()) + 2
        self._shares = np.bincount(own, minlength=self._width) / len(own)
        self._totals = np.bincount(given, minlength=int(given.max()) + 2)
        self._keys, self._counts = np.unique(given * self._width + own, return_counts=True)
        partners, values = np.divmod(self._keys, self._width)
        shares, totals = self._shares[values], self._totals[partners]
        chances = (self._counts - 1 + _WEIGHTS * shares) / (totals - 1 + _WEIGHTS)
        fits, alone = np.log(chances) @ self._counts, np.log(shares) @ self._counts
        self._weight = float(_WEIGHTS[fits.argmax(), 0])
        self.gain = float(1 - fits.max() / alone) if alone else 0.0
        # Where a partner goes with many values, each one is rare, and that is no news.
        met = np.bincount(partners, chances[fits.argmax()] * self._counts, len(self._totals))
        self._baselines = met / self._totals.clip(1)

    def surprise(self, own: np.ndarray, given: np.ndarray) -> np.ndarray:
        """In nats, for each row; 0 unless both values are known and seldom go together."""
        own = np.where(own < self._width, own, -1) % self._width
        given = np.where(given < len(self._totals), given, -1) % len(self._totals)
        keys, totals = given * self._width + own, self._totals[given]
        at = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        counts = np.where(self._keys[at] == keys, self._counts[at], 0)
        chances = ((counts - 1).clip(0) + self._weight * self._shares[own]) / (
            totals - 1 + self._weight
        )
        odd = (totals >= _FEWEST_ROWS) & (counts <= _RAREST_SHARE * totals) & (chances > 0)
        # Nothing can be shown to be rarer than one row in all.
        surprises = np.log(self._baselines[given] / chances).clip(max=np.log(self._totals.sum()))
        return np.where(odd, surprises, 0)

    def beside(self, given: int) -> tuple[np.ndarray, np.ndarray]:
        """The places seen beside one of the partner's, commonest first, and how often."""
        keys = slice(*self._keys.searchsorted(np.array([given, given + 1]) * self._width))
        order = np.argsort(-self._counts[keys], kind="stable")
        return self._keys[keys][order] % self._width, self._counts[keys][order]

    def finding(self, column: Categories, own: int, partner: Categories, given: int) -> Finding:
        values, counts = self.beside(given)
        name, value = column.name, column.values[own]
        typical = (
            f"when {partner.name} is {partner.values[given]}, "
            f"{share(counts[0] / counts.sum())} are “{column.values[values[0]]}”"
        )
        sentence = f"{name} is rare for its {partner.name}: {value} ({typical})"
        place = values.tolist().index(own) if own in values else -1
        at = place_among(place, len(values))
        return Finding(name, value, typical, sentence, bars(counts[:BARS]), at, (partner.name,))


def find_pairings(categories: Sequence[Categories], n_rows: int) -> dict[tuple[int, int], Pairing]:
    """The closest pairs, by column and partner. Of two, the one with less variety is judged."""
    varied = [at for at, each in enumerate(categories) if len(each.values) > 1]
    # Of very many columns, those near each other in the table are the likeliest to be related.
    near = (
        pair
        for apart in range(1, len(varied))
        for pair in zip(varied, varied[apart:], strict=False)
    )
    pairs = [
        (a, b) if categories[a].entropy <= categories[b].entropy else (b, a)
        for a, b in islice(near, _MOST_SCREENED)
    ]
    if not pairs:
        return {}
    rows = np.random.default_rng(0).choice(n_rows, min(n_rows, _FITTED_ROWS), replace=False)

    def fit(pair: tuple[int, int], count: int) -> Pairing:
        return Pairing(*(categories[at].known_places(rows[:count]) for at in pair))

    gains = {pair: fit(pair, _SCREENED_ROWS).gain for pair in pairs}
    closest = sorted(gains, key=lambda pair: -gains[pair])[:_MOST_KEPT]
    return {pair: fit(pair, _FITTED_ROWS) for pair in closest if gains[pair] >= _LEAST_GAIN}
