"""Columns that compare a row with those just before it."""

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view

from ..tables import Role, Schema, Table
from ..tables.column import Field
from ..tables.grids import unique_names

KINDS = ("jump", "shift", "stuck")
MOST_COLUMNS = 50
_BASE_SPANS = 4
_FEWEST_REPEATS = 3


def memory(span: int) -> int:
    """How many earlier rows a row's features depend on."""
    return (1 + _BASE_SPANS) * span


def rolling_features(values: np.ndarray, earlier: np.ndarray, span: int) -> np.ndarray:
    """Three features, (n, 3k), of each column of `values`, (n, k), which follow the rows `earlier`.

    - jump: the change since the last row.
    - shift: the mean of the last `span` rows, less that of the four spans before them.
    - stuck: how many rows in a row have repeated the value, from three up to five spans.
      Fewer count as 0, as any rounded reading repeats now and then.

    A blank or infinite cell counts as the last value before it.
    """
    reach = memory(span)
    series = np.concatenate([earlier[-reach:], values]).T
    series = np.pad(series, ((0, 0), (reach + len(values) - series.shape[1], 0)), "constant",
                    constant_values=np.nan)  # fmt: skip
    places, known = np.arange(series.shape[1]), np.abs(series) < 1e30
    latest = np.maximum.accumulate(np.where(known, places, known.argmax(axis=1)[:, None]), axis=1)
    filled = np.take_along_axis(np.where(known, series, 0), latest, axis=1)
    steps = np.diff(filled, prepend=filled[:, :1])
    moved = (steps != 0) | ~known | (places <= known.argmax(axis=1)[:, None])
    stuck = places - np.maximum.accumulate(np.where(moved, places, 0), axis=1)
    stuck[stuck < _FEWEST_REPEATS] = 0
    # As a sum of steps, the shift is exactly 0 where nothing moved, however large the values.
    weights = np.concatenate(
        [np.arange(reach - span) / (reach - span), np.arange(span, 0, -1) / span]
    )
    shift = np.einsum("cnw,w->cn", sliding_window_view(steps, reach, axis=1)[:, 1:], weights)
    features = np.stack([steps[:, reach:], shift, np.minimum(stuck[:, reach:], reach)], axis=1)
    return _rounded(features.reshape(-1, len(values)).T)


def _rounded(values: np.ndarray) -> np.ndarray:
    """To six digits: people read these cells, and the rest is the noise of subtraction."""
    scale = 10 ** (5 - np.floor(np.log10(np.abs(values).clip(1e-30))))
    return np.round(values * scale) / scale


class Rolling:
    """Adds `rolling_features` of the first 50 number columns to the tables of a stream."""

    def __init__(self, plain: Schema, span: int) -> None:
        self._span, followed = span, plain.number_names[:MOST_COLUMNS]
        wanted = [f"{name} ({kind})" for name in followed for kind in KINDS]
        self._names = unique_names([*plain.names, *wanted])[len(plain.names) :]
        self.schema = Schema((*plain.fields, *(Field(name, Role.NUMBER) for name in self._names)))
        self._earlier = np.empty((0, len(followed)))

    def extend(self, table: Table) -> Table:
        """The next rows of the stream, with the new columns after their own."""
        if not self._names:
            return table
        values = table.numbers[:, :MOST_COLUMNS]
        features = rolling_features(values, self._earlier, self._span)
        self._earlier = np.concatenate([self._earlier, values])[-memory(self._span) :]
        cells = [*table.to_arrow().columns, *map(pa.array, features.T)]
        grid = pa.table(cells, names=self.schema.names)
        return Table(self.schema, grid, np.hstack([table.numbers, features]), table.notes)
