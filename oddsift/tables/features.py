"""From a table to the matrix that detectors see."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from oddsift.errors import InputError

from . import wording
from .rarity import Rarity
from .role import Role
from .scaling import Scale, fit_scale
from .table import Table
from .threads import each

# With blanks in more columns than this, a feature for each would drown the values themselves.
_MOST_BLANK_FEATURES = 3
_BLOCK_CELLS = 2**17
_BLOCK_ROWS = 2**15
_FEW_ROWS = 256
_FIRST_COMPARED = 6
# A stream has outgrown its preparation when a column's spread has changed by this factor, or when
# this share of its rows is out of range, newly blank or of a new category.
_SPREAD_FACTOR = 8.0
_DRIFT_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Preparation:
    """A fitted map from rows to features: numbers, then blanks, then categories.

    `sources` names the column behind each feature. One feature that pools the blanks of many
    columns goes under the column with the most. All state is arrays, strings and floats.
    """

    number_names: tuple[str, ...]
    scale: Scale
    # Positions among the numbers, and (columns, features) weights of a blank in each.
    blank_columns: np.ndarray
    blank_weights: np.ndarray
    rarities: tuple[Rarity, ...]
    sources: tuple[str, ...]
    notes: tuple[str, ...]

    @classmethod
    def fit(cls, table: Table) -> "Preparation":
        """Learn scales and frequencies from the number and category columns of `table`."""
        names = table.schema.number_names
        categories = [f.name for f in table.schema.fields if f.role is Role.CATEGORY]
        if not names and not categories:
            roles = [f"{wording.quoted(f.name)} ({f.role})" for f in table.schema.fields]
            raise InputError(
                f"No column holds numbers or categories to rank rows by: {wording.listed(roles)}. "
                "Add such a column, or give one of these the role of number or category."
            )
        if not len(table):
            raise InputError("The table has no rows.")
        scale, notes = fit_scale(table.numbers, names)
        blank_columns, weights, blank_sources, blank_notes = _fit_blanks(table, scale)
        worded = [table.column(name) for name in categories]
        rarities = tuple(each(Rarity.fit, worded, len(table) * len(worded)))
        constant = [name for name, varied in zip(names, scale.varied, strict=True) if not varied]
        constant += [rarity.name for rarity in rarities if len(rarity.categories) == 1]
        if len(constant) == len(names) + len(categories) and not (notes or blank_notes):
            notes.append("Nothing varies: every row is the same, so none is odder than another.")
        elif constant:
            notes.append(f"Always the same, so of no help in ranking: {wording.names(constant)}.")
        if varied := [rarity.name for rarity in rarities if len(rarity.categories) > 1]:
            notes.append(f"In {wording.names(varied)}, the rarer a value, the odder it counts.")
        if slips := [pair for rarity in rarities if (pair := rarity.lookalikes())]:
            notes.append(f"These count as different values: {wording.listed(slips)}.")
        notes += blank_notes + _repeats(table, categories)
        sources = (*names, *blank_sources, *categories)
        return cls(names, scale, blank_columns, weights, rarities, sources, tuple(notes))

    def transform(self, table: Table) -> np.ndarray:
        """Finite, C-contiguous float32 (n, d). Columns are found by name; absent ones are blank."""
        numbers = self.numbers_of(table)
        n_rows, width = numbers.shape
        features = np.empty((n_rows, len(self.sources)), np.float32)

        def rarities(rarity: Rarity) -> np.ndarray:
            if rarity.name not in table.schema.positions:
                return np.zeros(n_rows)
            return rarity.apply(table.column(rarity.name), n_rows <= _FEW_ROWS)

        words = each(rarities, self.rarities, n_rows * len(self.rarities))
        if (step := _BLOCK_CELLS // max(width, 1)) >= n_rows:
            self._fill(numbers, words, features)
        else:

            def fill(start: int) -> None:
                rows = slice(start, start + step)
                self._fill(numbers[rows], [values[rows] for values in words], features[rows])

            each(fill, range(0, n_rows, step), features.size)
        return features

    def _fill(self, values: np.ndarray, words: list[np.ndarray], features: np.ndarray) -> None:
        width, first_word = values.shape[1], features.shape[1] - len(words)
        features[:, :width] = self.scale.apply(values)
        if first_word > width:
            blank = self.scale.missing(values.T[self.blank_columns].T, self.blank_columns)
            rows = np.flatnonzero(blank.any(axis=1))
            features[:, width:first_word] = 0
            features[rows, width:first_word] = np.einsum("ij,jk", blank[rows], self.blank_weights)
        for at, rarities in enumerate(words, first_word):
            features[:, at] = rarities

    def outgrown(self, table: Table) -> bool:
        """Whether a stream's current window is so unlike the fitted rows that it needs a refit."""
        if not len(table):
            return False
        numbers = self.numbers_of(table)
        blank = np.isnan(numbers)
        newly_blank = np.delete(blank.mean(axis=0), self.blank_columns)
        if (newly_blank > _DRIFT_SHARE).any() or self._scale_drifted(numbers, blank):
            return True
        for rarity in self.rarities:
            if rarity.name in table.schema.positions:
                unseen = np.mean(rarity.apply(table.column(rarity.name)) == rarity.unseen)
                allowed = 0 if len(rarity.categories) == 1 else rarity.novelty + _DRIFT_SHARE
                if unseen > allowed:
                    return True
        return False

    def _scale_drifted(self, numbers: np.ndarray, blank: np.ndarray) -> bool:
        scale = self.scale
        scaled = scale.apply(numbers)
        ordinary = np.isfinite(numbers) & ~scale.missing(numbers, slice(None))
        scaled[~ordinary] = 0
        if (np.abs(scaled[:, scale.varied == 0]) > 1e-9).any():
            return True
        # Many rows far out, or nearly all of them huddled: one spike is neither.
        far = (np.abs(scaled) > _SPREAD_FACTOR).mean(axis=0)
        if (far > _DRIFT_SHARE).any():
            return True
        if len(numbers) < 30:
            return False
        full = ordinary.all(axis=0) & (scale.varied == 1) & ~blank.any(axis=0)
        spread = scaled[:, full].std(axis=0)
        # A column at rest says nothing about its scale, and a mostly-zero one often is.
        return bool(((spread > 0) & (spread < _SPREAD_FACTOR**-2)).any())

    def numbers_of(self, table: Table) -> np.ndarray:
        """The (n, k) values of the fitted number columns, found by name."""
        if table.schema.number_names == self.number_names:
            return table.numbers
        numbers = np.full((len(table), len(self.number_names)), np.nan, order="F")
        for at, name in enumerate(self.number_names):
            if name in table.schema.positions:
                numbers[:, at] = table.column(name).parsed
        return numbers


def _fit_blanks(table: Table, scale: Scale) -> tuple[np.ndarray, np.ndarray, list[str], list[str]]:
    """The columns with blanks or codes for them, their weights, the features' sources, notes."""
    numbers, names = table.numbers, table.schema.number_names
    gaps = each(
        lambda at: np.flatnonzero(scale.missing(numbers[:, at], at)),
        range(len(names)),
        numbers.size,
    )
    counts = np.array([len(rows) for rows in gaps], np.intp)
    columns = np.flatnonzero(counts)
    empty = {
        names[at]: rows for at in columns if len(rows := gaps[at][np.isnan(numbers[gaps[at], at])])
    }
    treatment = "The median stands in, and the rarer a blank is, the odder it counts."
    notes = [f"There is no number in {wording.places(empty)}. {treatment}"] if empty else []
    # A blank weighs its surprise in nats, plus one so that common blanks still show.
    weights = 1 + np.log(len(table) / counts[columns])
    if len(columns) <= _MOST_BLANK_FEATURES:
        return columns, np.diag(weights), [names[at] for at in columns], notes
    pooled = np.zeros(len(table))
    for at, weight in zip(columns, weights, strict=True):
        pooled[gaps[at]] += weight
    weights /= max(1.0, float(pooled.std()))
    return columns, weights[:, None], [names[counts.argmax()]], notes


def _repeats(table: Table, categories: list[str]) -> list[str]:
    """A note on rows whose numbers and categories all equal those of an earlier row."""
    hashes = np.zeros(len(table), np.uint64)
    columns = [*table.numbers.T, *(table.column(name).codes for name in categories)]

    def mix(part: list[np.ndarray], start: int) -> None:
        block = hashes[start : start + _BLOCK_ROWS]
        for values in part:
            block ^= (values[start : start + _BLOCK_ROWS] + 0.0).view(np.uint64)
            block ^= block >> np.uint64(32)
            block *= np.uint64(0x9E3779B97F4A7C15)

    # The first few columns often tell all rows apart.
    for part in filter(None, (columns[:_FIRST_COMPARED], columns[_FIRST_COMPARED:])):
        each(partial(mix, part), range(0, len(table), _BLOCK_ROWS), len(table) * len(part))
        ordered = np.sort(hashes)
        if not (repeats := np.count_nonzero(ordered[1:] == ordered[:-1])):
            return []
    return [
        f"Repeated rows: {repeats:,} of {len(table):,} have the same numbers and categories as "
        "an earlier row. Equal rows get equal scores."
    ]
