"""What is typical of a table."""

import numpy as np

from ...tables import Preparation, Role, Table
from .columns import Categories, Numbers
from .pairings import find_pairings
from .relations import Relations

_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2_000_000
_RELATED_ROWS = 4000


class Norms:
    """Learnt from `table`, whose features are `X`. Columns are counted numbers first."""

    @np.errstate(all="ignore")
    def __init__(self, table: Table, X: np.ndarray, preparation: Preparation) -> None:
        self.preparation, self.X = preparation, X
        kinds = [field.name for field in table.schema.fields if field.role is Role.CATEGORY]
        self.names, width = (*preparation.number_names, *kinds), len(preparation.number_names)
        size = min(len(table), _SAMPLE_ROWS, _SAMPLE_CELLS // max(width, 1))
        self.sample = np.random.default_rng(0).choice(len(table), size, replace=False)
        values = self.measured(preparation.numbers_of(table).T.take(self.sample, axis=1).T)
        self.numbers = Numbers(preparation.number_names, values)
        self.categories = [Categories(table.column(name)) for name in kinds]
        rows = self.sample[:_RELATED_ROWS]
        places = np.array([each.known_places(rows) for each in self.categories], int)
        self.relations = Relations(
            self.numbers, values[: len(rows)], places.reshape(-1, len(rows)).T
        )
        self.pairings = find_pairings(self.categories, len(table))
        self.typical_rows = np.array(
            [*self.sample[self.numbers.typical_rows], *(c.typical_rows[0] for c in self.categories)]
        )
        columns = {name: at for at, name in enumerate(self.names)}
        self.feature_columns = np.array([columns[name] for name in preparation.sources])

    def measured(self, numbers: np.ndarray) -> np.ndarray:
        """These (n, k) numbers, with NaN for codes such as -9999."""
        return np.where(self.preparation.scale.missing(numbers, slice(None)), np.nan, numbers)
