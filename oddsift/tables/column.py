"""One column: what was decided about it, and its values."""

from dataclasses import dataclass
from dataclasses import field as attribute
from functools import cached_property

import numpy as np

from .bridge import from_numpy, to_numpy
from .cells import Cells, as_category, as_text, encode, is_text, without_blanks
from .grids import Grid, column_of
from .numerals import parse_numbers
from .role import Role
from .times import parse_durations, parse_times


@dataclass(frozen=True)
class Field:
    """How a column is read. Later rows of a stream are read the same way."""

    name: str
    role: Role
    doubt: str | None = attribute(default=None, compare=False)
    decimal: str = "."
    unit: str = ""
    dated: bool = False
    day_first: bool = False
    # Lengths of time, written like 1:30:05.
    clocked: bool = False
    # For a known label: the values that mean normal, and a sentence that says so.
    normal: frozenset[str] = frozenset()
    meaning: str | None = None

    def parse(self, cells: Cells, out: np.ndarray) -> np.ndarray:
        """Fill `out` with the cells as float64: durations in seconds, dates since 1970."""
        if not (self.dated or self.clocked):
            return parse_numbers(cells, self.decimal, self.unit, out)
        out[:] = parse_times(cells, self.day_first) if self.dated else parse_durations(cells)
        return out


class Column:
    """A column of a `Table`. Each view of its values is computed when first used."""

    def __init__(
        self, field: Field, grid: Grid, position: int, parsed: np.ndarray | None = None
    ) -> None:
        self.field = field
        self.name = field.name
        self.role = field.role
        self.doubt = field.doubt
        self._grid = grid
        self._position = position
        self._parsed = parsed
        self._encoded: tuple[np.ndarray, tuple[str, ...]] | None = None

    def __repr__(self) -> str:
        return f"Column({self.name!r}, {self.role})"

    @property
    def cells(self) -> Cells:
        """The original cells."""
        return column_of(self._grid, self._position)

    @property
    def parsed(self) -> np.ndarray:
        """Like `numbers`, with infinities kept."""
        if self._parsed is None:
            self._parsed = self.field.parse(self.cells, np.empty(len(self._grid)))
        return self._parsed

    @cached_property
    def numbers(self) -> np.ndarray:
        """float64 (n,), NaN where there is no finite number. Dates are seconds since 1970."""
        infinite = np.isinf(self.parsed)
        return np.where(infinite, np.nan, self.parsed) if infinite.any() else self.parsed

    def _encode(self) -> tuple[np.ndarray, tuple[str, ...]]:
        if self._encoded is None:
            self._encoded = encode(self.cells)
        return self._encoded

    def few_words(self) -> list[str]:
        """Each row's category, '' for none. For a few rows, this is far quicker than `codes`."""
        if isinstance(self._grid, np.ndarray):
            values = self._grid[:, self._position].tolist()
            if all(type(value) is str for value in values):
                return list(map(as_category, values))
        return list(map(as_category, as_text(self.cells).to_pylist()))

    @property
    def codes(self) -> np.ndarray:
        """int32 (n,) positions in `categories`, -1 for an empty cell."""
        return self._encode()[0]

    @property
    def categories(self) -> tuple[str, ...]:
        """The values in these rows, in order of first appearance: each table has its own."""
        return self._encode()[1]


def unread_rows(column: Column) -> np.ndarray:
    """The rows of a number column whose cells are neither numbers nor ways to write a blank."""
    blank = np.isnan(column.parsed)
    if not blank.any() or not is_text(column.cells):
        return np.empty(0, np.intp)
    written = without_blanks(column.cells.filter(from_numpy(blank)).combine_chunks())
    return np.flatnonzero(blank)[to_numpy(written.is_valid())]
