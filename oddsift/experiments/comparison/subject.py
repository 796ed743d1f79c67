"""The table that detectors are compared on, prepared once for all of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import InputError
from ...memo import Recent
from ...review.basis import require_columns
from ...tables import Preparation, Table, as_table, wording
from ...tables.truth import is_stated
from .planting import can_plant, plant

GRID = 72
"""Points along each side of a two-column table's score surface."""


@dataclass(frozen=True, eq=False)
class Subject:
    """`X` is the table as detectors see it. With `clean`, they are fitted on those rows instead."""

    table: Table
    preparation: Preparation
    X: np.ndarray
    clean: np.ndarray | None = None

    @staticmethod
    def prepare(table: Table, clean: Any = None) -> "Subject":
        if len(table) < 2:
            raise InputError("One row cannot be odd by itself: a comparison needs at least two.")
        if clean is None:
            preparation = Preparation.fit(table)
            return Subject(table, preparation, preparation.transform(table))
        require_columns(as_table(clean), table.schema.feature_names, "The clean table")
        clean = as_table(clean, like=table)
        preparation = Preparation.fit(clean)
        X, fitted = preparation.transform(table), preparation.transform(clean)
        return Subject(table, preparation, X, fitted)

    @cached_property
    def signs(self) -> np.ndarray:
        """(n,) +1 for a known anomaly, -1 for a row known to be normal, and otherwise 0."""
        truth, label = self.table.truth, self.table.schema.label
        if truth is None or label is None:
            return np.zeros(len(self.table), np.int8)
        normal = is_stated(self.table.column(label.name)) & ~truth
        # Where only the odd rows are marked, a blank says normal.
        return truth.astype(np.int8) - (normal if normal.any() else ~truth)

    @property
    def labelled(self) -> bool:
        return self.signs.min() < 0 < self.signs.max()

    @property
    def lack(self) -> str:
        """Why the table is not `labelled`."""
        if self.table.schema.label is None:
            return "No column is a known label."
        kind = "normal" if self.signs.max() > 0 else "an anomaly"
        return f"By {wording.quoted(self.table.schema.label.name)}, no row is {kind}."

    @property
    def notes(self) -> list[str]:
        notes = [self.table.truth_note, *self.table.notes, *self.preparation.notes]
        if self.labelled and (blank := np.count_nonzero(self.signs == 0)):
            notes.append(f"Ranked but not measured, for lack of a label: {blank:,} of the rows.")
        elif self.table.schema.label and not self.labelled:
            notes.append(f"{self.lack} The labels therefore measure nothing.")
        return [note for note in notes if note]

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Novelty mode: a random half of the normal rows to fit on, and all other rows to test."""
        normal = np.flatnonzero(self.signs < 0)
        fitted = np.zeros(len(self.table), bool)
        fitted[np.random.default_rng(seed).permutation(normal)[: len(normal) // 2]] = True
        return np.flatnonzero(fitted), np.flatnonzero(~fitted)

    @cached_property
    def plantable(self) -> bool:
        """Whether to plant anomalies: there are no labels to go by, but enough rows of numbers."""
        return not self.labelled and can_plant(self.X[:, : self.table.numbers.shape[1]])

    def planted(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """`plant` on this table; every contender gets the same rows."""
        width = self.table.numbers.shape[1]
        return self._planted.fetch(str(seed), lambda: plant(self.X, width, seed))

    @cached_property
    def _planted(self) -> Recent[tuple[np.ndarray, np.ndarray]]:
        return Recent(1)

    @cached_property
    def axes(self) -> np.ndarray | None:
        """(2, GRID) values that span a table of just two number columns; None for any other."""
        if len(self.preparation.sources) != 2 or self.table.numbers.shape[1] != 2:
            return None
        axes = []
        for values in self.table.numbers.T:
            values = values[np.abs(values) < 1e150]
            if not len(values):
                return None
            low, high = np.quantile(values, [0.02, 0.98])
            # One wild value must not squeeze all the others into a dot.
            reach = 2 * (high - low) or np.inf
            low, high = max(values.min(), low - reach), min(values.max(), high + reach)
            margin = 0.07 * (high - low) or 1.0
            axes.append(np.linspace(low - margin, high + margin, GRID))
        return np.array(axes)
