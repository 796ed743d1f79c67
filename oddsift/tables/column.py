"""One column: what was decided about it, and its values."""

from collections.abc import Callable
from dataclasses import dataclass
from dataclasses import field as attribute
from functools import cached_property

import numpy as np

from .bridge import from_numpy, to_numpy
from .cells import Cells, encode, is_text, without_blanks
from .numerals import parse_numbers
from .role import Role
from .times import parse_times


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
    # For a known label: the values that mean normal, and a sentence that says so.
    normal: frozenset[str] = frozenset()
    meaning: str | None = None

    def parse(self, cells: Cells) -> np.ndarray:
        """The cells as float64; dates as seconds since 1970."""
        if self.dated:
            return parse_times(cells, self.day_first)
        return parse_numbers(cells, self.decimal, self.unit)


class Column:
    """A column of a `Table`. Each view of its values is computed when first used."""

    def __init__(
        self, field: Field, cells: Callable[[], Cells], parsed: np.ndarray | None = None
    ) -> None:
        self.field = field
        self.name = field.name
        self.role = field.role
        self.doubt = field.doubt
        self._cells = cells
        self._parsed = parsed

    def __repr__(self) -> str:
        return f"Column({self.name!r}, {self.role})"

    @property
    def cells(self) -> Cells:
        """The original cells."""
        return self._cells()

    @cached_property
    def parsed(self) -> np.ndarray:
        """Like `numbers`, with infinities kept."""
        return self.field.parse(self.cells) if self._parsed is None else self._parsed

    @cached_property
    def numbers(self) -> np.ndarray:
        """float64 (n,), NaN where there is no finite number. Dates are seconds since 1970."""
        infinite = np.isinf(self.parsed)
        return np.where(infinite, np.nan, self.parsed) if infinite.any() else self.parsed

    @cached_property
    def _encoded(self) -> tuple[np.ndarray, tuple[str, ...]]:
        return encode(self.cells)

    @property
    def codes(self) -> np.ndarray:
        """int32 (n,) positions in `categories`, -1 for an empty cell."""
        return self._encoded[0]

    @property
    def categories(self) -> tuple[str, ...]:
        """The values in these rows, in order of first appearance: each table has its own."""
        return self._encoded[1]


def unread_rows(column: Column) -> np.ndarray:
    """The rows of a number column whose cells are neither numbers nor ways to write a blank."""
    blank = np.isnan(column.parsed)
    if not blank.any() or not is_text(column.cells):
        return np.empty(0, np.intp)
    written = without_blanks(column.cells.filter(from_numpy(blank)))
    return np.flatnonzero(blank)[to_numpy(written.is_valid())]
